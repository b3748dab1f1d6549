//! The three files of a recorded trace.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| barrierscope_fuzz::traces(bytes));
