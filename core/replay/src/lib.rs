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
mod sql;
mod unlisted;
mod workers;

use serde::Serialize;
use serde_json::Value;

pub use self::compare::split_ids;
use self::driver::{Driver, Guesses};
use self::files::Recording;
use meta::barrier::Playback;
use model::prelude::*;

/// The text of a trace's three files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Files<'a> {
    pub trace: &'a str,
    pub actions: &'a str,
    pub catalog: &'a str,
}

impl Files<'_> {
    pub const TRACE: &'static str = "trace.jsonl";
    pub const ACTIONS: &'static str = "actions.jsonl";
    pub const CATALOG: &'static str = "catalog.jsonl";
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}, line {line}: {message}")]
pub struct TraceError {
    pub file: &'static str,
    pub line: u32,
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Replay {
    /// How many `inject` events were compared.
    pub barriers: u32,
    /// How many `committed` events were compared.
    pub commits: u32,
    pub differences: Vec<Difference>,
    /// What only the recorded output could tell, and so is not checked: how often each kind was taken from it.
    pub not_checked: BTreeMap<Borrowed, u32>,
    #[serde(skip)]
    pub playback: Playback,
}

/// `expected` is what the trace says, and `actual` what the machine decided, in the trace's actor ids. For a whole
/// event that only one side has, `field` is `ev` and the other side is null.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Difference {
    /// Of the trace, from 1.
    pub line: u32,
    /// A path into the event: `mutation.add.addedActors`.
    pub field: String,
    pub expected: Value,
    pub actual: Value,
}

/// An input that neither the statements nor the catalog hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Borrowed {
    JobGraph,
    DispatcherType,
    SplitIds,
    BackfillOrder,
    ThrottleArguments,
    WorkerMembership,
}

impl Borrowed {
    pub fn description(self) -> &'static str {
        match self {
            Self::JobGraph => "the fragments of a job that no catalog snapshot shows",
            Self::DispatcherType => "whether the edge into a singleton scan shuffles",
            Self::SplitIds => "the ids of a source's splits",
            Self::BackfillOrder => "a backfill order that RisingWave chose",
            Self::ThrottleArguments => "the target and limit of a throttle with no known statement",
            Self::WorkerMembership => "when a worker registered or expired",
        }
    }
}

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
