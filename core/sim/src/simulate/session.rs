//! What the frontend knows during a run: the statements to issue, and those that wait for an answer.

use core::fmt::Display;

use super::budget::Budget;
use super::{CommandOutcome, Millis};
use crate::scenario::{Planner, Statement};
use meta::barrier::{Caller, HEARTBEAT_MS, SubscriptionId};
use model::prelude::*;
use model::{DatabaseId, FragmentId, JobId};

/// What came of a statement so far, or why it is refused.
pub(crate) type Verdict = Result<CommandOutcome, String>;

pub(super) fn no_effect(reason: impl Display) -> Verdict {
    Ok(CommandOutcome::NoEffect(reason.to_string()))
}

/// `Done` if something changed.
pub(crate) fn done_if(changed: bool, otherwise: &str) -> Verdict {
    if changed { Ok(CommandOutcome::Done) } else { no_effect(otherwise) }
}

/// A statement that is yet to be issued.
#[derive(Clone, Debug)]
pub(crate) struct Pending {
    /// In the scenario.
    pub position: u32,
    pub statement: Statement,
    /// For one of the set-up: the database in use where it stands, and its verdict if that is already in.
    pub database: Option<DatabaseId>,
    pub settled: Option<Verdict>,
}

impl Pending {
    fn due(&self) -> Millis {
        self.statement.at.unwrap_or(0)
    }
}

/// The answers that a statement has had, of those that it waits for.
#[derive(Clone, Debug)]
pub(crate) struct Awaited {
    pub missing: u32,
    pub outcome: CommandOutcome,
}

/// A `CREATE` that has not returned.
#[derive(Clone, Debug)]
pub(crate) struct Creating {
    pub job: JobId,
    pub database: DatabaseId,
    pub schema: Option<String>,
    pub name: String,
}

/// What the frontend knows. A statement's position in `script` is its number as a command.
#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub planner: Planner,
    pub budget: Budget,
    pub script: Arc<[Pending]>,
    /// The rows of the jobs whose size is not the assumed one.
    pub rows: BTreeMap<JobId, u64>,
    pub subscriptions: BTreeMap<SubscriptionId, (DatabaseId, String)>,
    pub issued: usize,
    pub callers: BTreeMap<Caller, u32>,
    pub caller_count: u32,
    pub awaited: BTreeMap<u32, Awaited>,
    pub creating: BTreeMap<u32, Creating>,
    /// Statements that may need what a `CREATE` of the same instant makes, and whether one has returned since.
    pub parked: VecDeque<u32>,
    pub retry: bool,
    /// `INSERT`s that wait for a fragment to take rows again.
    pub inserting: Vec<(u32, FragmentId)>,
    /// Tables that are reloaded on a schedule, until their timers are set.
    pub schedules: Vec<(JobId, Millis)>,
    pub heartbeat_ms: Millis,
    pub always_starts_paused: bool,
}

impl Session {
    pub(crate) fn new(planner: Planner) -> Self {
        Self {
            planner,
            budget: Budget::default(),
            script: Arc::default(),
            rows: BTreeMap::new(),
            subscriptions: BTreeMap::new(),
            issued: 0,
            callers: BTreeMap::new(),
            caller_count: 0,
            awaited: BTreeMap::new(),
            creating: BTreeMap::new(),
            parked: VecDeque::new(),
            retry: false,
            inserting: Vec::new(),
            schedules: Vec::new(),
            heartbeat_ms: HEARTBEAT_MS,
            always_starts_paused: false,
        }
    }

    pub(crate) fn next_due(&self) -> Option<Millis> {
        if self.retry { Some(0) } else { self.script.get(self.issued).map(Pending::due) }
    }

    pub(crate) fn has_issued_at(&self, now: Millis) -> bool {
        self.script[..self.issued].last().is_some_and(|last| last.due() == now)
    }

    /// Whether a `CREATE` that stands before `command`, at the same time, has yet to return.
    pub(crate) fn follows_create(&self, command: u32) -> bool {
        let due = |command: u32| self.script[command as usize].due();
        let earlier = self.creating.range(..command).next_back().map(|(&other, _)| other);
        earlier.is_some_and(|other| due(other) == due(command))
    }
}
