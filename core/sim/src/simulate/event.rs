//! What happens in a run, and its JSON form.

use serde::Serialize;

use super::{CommandOutcome, Millis};
use meta::barrier::{self, Config, MetaInput, Record};
use model::prelude::*;
use model::{ChangefeedState, Cluster};

/// Something that happened in a run, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct RunEvent {
    pub at: Millis,
    pub what: RunEventKind,
}

/// What happened. A `command` is a position in [`History::commands`](super::History::commands).
#[derive(Clone, Debug, PartialEq)]
pub enum RunEventKind {
    /// The first event: the cluster after the set-up, and meta's configuration.
    Start {
        unix_ms: u64,
        cluster: Arc<Cluster>,
        config: Config,
    },
    /// Meta is given this. Its own timers, and the modelled workers' answers, are left out.
    Input(Box<MetaInput>),
    Meta(barrier::MetaEvent),
    /// A statement is issued. `statement` is its position in the scenario.
    Statement {
        command: u32,
        statement: Option<u32>,
        text: String,
    },
    Notice {
        command: u32,
        text: String,
    },
    Outcome {
        command: u32,
        outcome: CommandOutcome,
    },
    Changefeed {
        name: String,
        state: ChangefeedState,
        has_resume_safepoint: bool,
    },
}

impl RunEvent {
    /// The event as a line of JSON, unless it only passes between the parts of the simulation.
    pub fn json(&self) -> Option<impl Serialize + '_> {
        let own = match &self.what {
            RunEventKind::Input(_) | RunEventKind::Meta(barrier::MetaEvent::Answered { .. }) => return None,
            RunEventKind::Meta(event) => return Some(Line::Meta(Record { ms: self.at, event })),
            &RunEventKind::Start { unix_ms, .. } => Own::Start { unix_ms },
            RunEventKind::Statement { command, text, .. } => Own::Statement { id: *command, text },
            RunEventKind::Notice { command, text } => Own::Notice { id: *command, text },
            RunEventKind::Outcome { command, outcome } => match outcome {
                CommandOutcome::Waiting => return None,
                CommandOutcome::Done => Own::Done { id: *command },
                CommandOutcome::NoEffect(reason) => Own::NoEffect { id: *command, reason },
                CommandOutcome::Refused(reason) => Own::Refused { id: *command, reason },
            },
            &RunEventKind::Changefeed { ref name, state, has_resume_safepoint } => {
                Own::Changefeed { name, state, gc_safepoint: has_resume_safepoint }
            }
        };
        Some(Line::Own { ms: self.at, own })
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Line<'a> {
    Meta(Record<'a>),
    Own {
        ms: Millis,
        #[serde(flatten)]
        own: Own<'a>,
    },
}

#[derive(Serialize)]
#[serde(tag = "ev", rename_all = "snake_case")]
enum Own<'a> {
    Start { unix_ms: u64 },
    Statement { id: u32, text: &'a str },
    Notice { id: u32, text: &'a str },
    Done { id: u32 },
    NoEffect { id: u32, reason: &'a str },
    Refused { id: u32, reason: &'a str },
    Changefeed { name: &'a str, state: ChangefeedState, gc_safepoint: bool },
}
