//! Checks the barrier state machine against a trace recorded from a real RisingWave.
//!
//! The trace's inputs (slots, commands, workers' reports, finished commits, failures, the clock) are fed to
//! the state machine, and everything that it then decides is compared with what the trace says that RisingWave decided.

#![no_std]

extern crate alloc;

mod commands;
mod compare;
mod driver;
mod files;
mod graphs;
mod renaming;
mod report;
mod sql;
mod unlisted;
mod workers;

use self::driver::{Driver, Guesses};
use self::files::Recording;
pub use self::files::{Files, TraceError, split_ids};
pub use self::report::{Borrowed, Difference, Replay};

/// Runs the state machine on a trace's inputs, and compares what it decides with the trace.
pub fn replay(files: &Files) -> Result<Replay, TraceError> {
    let recording = Recording::read(files)?;
    let first = Driver::run(&recording, Guesses::default())?;
    if first.differences.is_empty() {
        return Ok(first);
    }
    // A difference counts only if no value of the unrecorded inputs explains it.
    let mut others = Guesses::others(&recording).filter_map(|guesses| Driver::run(&recording, guesses).ok());
    Ok(others.find(|other| other.differences.is_empty()).unwrap_or(first))
}
