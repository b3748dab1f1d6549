//! `std` has a panic handler, and there can be only one. So this builds only if nothing under the core links `std`.

#![no_std]

use barrierscope_core::model::Cluster;
use barrierscope_core::placement::complete;
use barrierscope_core::scenario::Scenario;
use barrierscope_core::simulate::Run;

pub use barrierscope_core::barrier::Meta;

/// The cluster with every actor placed.
pub fn place(cluster: &Cluster) -> Cluster {
    complete(cluster).cluster
}

/// A scenario that stands alone, run to its end through the state machine.
pub fn simulate(scenario: &str) -> Option<Run> {
    let mut run = Run::alone(&Scenario::parse(scenario).ok()?)?;
    run.advance(run.duration());
    Some(run)
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
