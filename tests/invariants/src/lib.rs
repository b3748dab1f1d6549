//! Checks a run against what must always hold of RisingWave's barriers.
//!
//! The checker sees only a run's events. It keeps books of its own and calls nothing of the state machine, so that a
//! mistake there is not repeated here. [`trial`] puts random scenarios through it.

#![no_std]

extern crate alloc;

mod backfills;
mod callers;
mod commits;
mod generate;
mod graphs;
mod independent;
mod ledger;
mod members;
mod schedule;
mod templates;
mod trial;

use core::fmt;

pub use generate::Case;
pub use trial::{Failure, Fault, Tally, trial};

use meta::barrier;
use model::prelude::*;
use sim::simulate::{Millis, RunEvent, RunEventKind};

macro_rules! invariants {
    ($($name:ident $statement:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Invariant {
            $(#[doc = $statement] $name,)*
        }

        impl Invariant {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn statement(self) -> &'static str {
                match self {
                    $(Self::$name => $statement,)*
                }
            }
        }
    };
}

invariants! {
    EpochsRise "A barrier leads from one whole millisecond to a later one",
    EpochsChain "A graph's next barrier starts where its last one ended",
    CheckpointList "A checkpoint covers exactly the epochs since the one before",
    CommandsCheckpoint "Merges, and all commands but Resume, ride on checkpoints",
    Frequency "Checkpoints come at least as often as checkpoint_frequency says",
    InFlightLimit "At the in-flight limit only commands get a barrier",
    ChangeOnCheckpoint "A plain barrier changes neither actors nor tables",
    CollectSet "A barrier is collected from the living actors and those that it builds",
    ActorIds "One meta process gives no actor id twice",
    Order "Barriers are collected and completed in the order of their injection",
    OneCommit "One commit runs at a time, and names no graph or table twice",
    CommitsRise "A table is committed only at checkpoints, each later than the last",
    CommitTogether "A commit moves all the tables of its graph",
    PauseAlternates "Pause and resume take turns, and a new job is told which came last",
    ReplayMirrors "After its fake epochs a snapshot job repeats its database's barriers",
    SnapshotFirst "A snapshot job commits only once its snapshot is committed",
    MergeOnce "A job merges once, with a twin for each actor, and gives up its subscriptions",
    PinsHold "The change log is kept from every pin onwards",
    BackfillOrder "A scan starts only after those ordered before it",
    CreatedOnce "A job is created once, by the commit that covers the end of its backfill",
    RecoveryRewinds "Recovery restarts at the committed epoch, and what it lost stays lost",
    IdleIsEmpty "An idle batch-refresh job has no graph, and each run takes it further",
    Isolation "With isolation, a failing actor leaves the other databases running",
    Liveness "Once the faults end, every caller is answered and every backfill finishes",
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub invariant: Invariant,
    pub at: Millis,
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { invariant, at, detail } = self;
        write!(f, "{invariant:?} is broken at {at} ms: {detail}. ({}.)", invariant.statement())
    }
}

#[derive(Debug, Default)]
struct Findings {
    now: Millis,
    violations: Vec<Violation>,
}

/// Records a violation unless the condition holds.
macro_rules! require {
    ($findings:expr, $invariant:ident, $holds:expr, $($detail:tt)*) => {
        if !$holds {
            let (invariant, at) = ($crate::Invariant::$invariant, $findings.now);
            $findings.violations.push($crate::Violation { invariant, at, detail: alloc::format!($($detail)*) });
        }
    };
}
use require;

#[derive(Debug, Default)]
pub struct Checker {
    findings: Findings,
    ledger: ledger::Ledger,
    graphs: graphs::Graphs,
    members: members::Members,
    schedule: schedule::Schedule,
    commits: commits::Commits,
    independent: independent::IndependentJobs,
    backfills: backfills::Backfills,
    callers: callers::Callers,
}

impl Checker {
    /// Takes the next event of a run.
    pub fn observe(&mut self, event: &RunEvent) {
        let Self { findings, ledger, .. } = self;
        findings.now = event.at;
        self.callers.observe(&event.what, ledger, findings);
        match &event.what {
            RunEventKind::Start { cluster, .. } => self.members.start(cluster),
            RunEventKind::Input(input) => {
                self.schedule.input(input);
                self.backfills.input(input);
                if matches!(**input, barrier::MetaInput::CommitFailed) {
                    self.commits.abandon();
                }
            }
            RunEventKind::Meta(event) => {
                self.graphs.observe(event, findings);
                self.members.observe(event, findings);
                self.schedule.observe(event, ledger, findings);
                self.commits.observe(event, ledger, findings);
                self.independent.observe(event, ledger, findings);
                self.backfills.observe(event, ledger, findings);
            }
            _ => {}
        }
        // Last, so that each rule sees the state before the event.
        ledger.record(&event.what);
    }

    /// Of every invariant but liveness, which only the end of a run can break.
    pub fn violations(&self) -> &[Violation] {
        &self.findings.violations
    }

    /// Whether a recovery is under way that RisingWave's own rules never let succeed: a creating job has committed
    /// and its pin is ahead of its database, or meta must start paused, without isolation, while a snapshot job is in
    /// its own graph.
    pub fn is_beyond_recovery(&self) -> bool {
        self.callers.is_beyond_recovery(&self.ledger)
    }

    /// What is left undone. It breaks liveness if the run's faults have ended and it has had time.
    pub fn unfinished(&self) -> Option<Violation> {
        let detail = self.callers.unfinished()?;
        Some(Violation { invariant: Invariant::Liveness, at: self.findings.now, detail })
    }
}
