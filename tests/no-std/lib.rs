//! `std` has a panic handler, and there can be only one. So this builds only if nothing under the engine links `std`.

#![no_std]

extern crate barrierscope_core;

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
