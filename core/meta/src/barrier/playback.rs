//! The inputs that a real cluster's meta node was given.

use super::{Meta, MetaInput};
use model::prelude::*;

/// The run, to be played again: give a copy of `start` each input at its time, in Unix milliseconds.
#[derive(Clone, Debug)]
pub struct Playback {
    pub start: Meta,
    pub start_ms: u64,
    pub inputs: Vec<(u64, MetaInput)>,
    pub statements: Vec<RecordedStatement>,
}

/// Something that was done to the recorded cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedStatement {
    pub start_ms: u64,
    pub end_ms: u64,
    pub text: String,
    pub error: Option<String>,
}
