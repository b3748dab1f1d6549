//! Runs a scenario on a cluster: a clock and a model of actors drive the barrier state machine.

mod history;
mod moment;

pub use history::*;
pub use moment::*;

/// Simulated time: whole milliseconds since the run began.
pub type Millis = u64;
