//! What RisingWave will not do, and how it says so.

use core::fmt;

use serde::Serialize;

use model::prelude::*;
use model::{Fragment, FragmentId};

/// What RisingWave does when it meets a [`PlacementRefusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Consequence {
    /// The statement fails, and nothing else happens.
    Reject,
    /// The statement fails, and the database goes through recovery.
    Recover,
    /// The meta process ends.
    Crash,
}

impl Consequence {
    /// What would happen, for a message. It has no full stop.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Reject => "RisingWave would reject this",
            Self::Recover => "RisingWave would fail and go into recovery",
            Self::Crash => "RisingWave's meta node would crash",
        }
    }
}

macro_rules! kinds {
    ($($kind:ident: $consequence:ident, $words:literal, $remedy:literal;)*) => {
        /// The rule that was broken.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum RefusalKind { $($kind,)* }

        impl RefusalKind {
            /// The usual consequence, RisingWave's own words and the remedy. Either text may be empty.
            fn facts(self) -> (Consequence, &'static str, &'static str) {
                match self { $(Self::$kind => (Consequence::$consequence, $words, $remedy),)* }
            }
        }
    };
}

kinds! {
    // Attaching a job.
    Cycle: Reject, "graph is not a DAG", "";
    UpstreamNotFound: Reject, "upstream fragment not found", "Create the upstream first, or open a dump that has it";
    NameTaken: Reject, "", "Give the new job another name";
    UnreadableUpstream: Reject, "", "Read from a table, a materialized view or a shared source";
    UnexpectedUpstream: Reject, "", "";
    Irreplaceable: Reject, "", "Drop the jobs that read it first";
    DroppedColumn: Reject, "unable to drop the column", "Keep the column, or drop the job that reads it first";
    DuplicateEdge: Crash, "", "";
    MixedScans: Reject, "must be either all snapshot_backfill or no snapshot_backfill",
        "Run SET streaming_use_snapshot_backfill = false and create the job again";
    SnapshotScanInTable: Reject, "snapshot_backfill not enabled for table and source", "";
    SnapshotFlagMissing: Crash, "", "";
    ExchangeAtRoot: Reject, "there should be no ExchangeNode on the top of the plan node", "";
    MalformedOperator: Crash, "", "";
    // Distribution.
    IncompatibleRequirements: Reject, "cannot fulfill scheduling requirements for fragment: incompatible requirements",
        "Create the jobs involved with the same streaming_max_parallelism";
    TableVnodeCount: Reject, "failed to align vnode count for table", "Keep the job's max_parallelism";
    // Ensembles.
    DistributionMismatch: Crash, "", "";
    BadSingleton: Crash, "", "";
    ActorCountMismatch: Crash, "equal upstream downstream actor count", "";
    PartnerMissing: Crash, "cannot find matched target actor", "";
    BitmapMismatch: Crash, "bitmap mismatch", "";
    WorkerMismatch: Crash, "disagree on worker placement", "";
    DifferentVnodeCounts: Crash, "different vnode counts", "";
    NotRunning: Crash, "", "";
    InconsistentOverrides: Reject, "inconsistent parallelism settings", "Give every entry the same parallelism";
    MultipleJobs: Reject, "Multiple jobs found in no-shuffle ensemble", "";
    // Settings and assignment.
    ExceedsMaxParallelism: Reject, "should not exceed max parallelism",
        "Choose a lower parallelism, or create the job again with a higher streaming_max_parallelism";
    InvalidSetting: Reject, "", "";
    NoWorkers: Recover, "no workers to assign; assignment is meaningless",
        "Add a compute node to that resource group, or move the job to another";
    NoActors: Recover, "no actors to assign; assignment is meaningless", "Choose a parallelism of 1 or more";
    // Wiring and splits.
    WrongDispatcher: Crash, "", "";
    VnodeOwnership: Crash, "", "";
    SplitPartnerMissing: Recover, "no upstream actors found", "";
    SplitAssignmentMissing: Recover, "upstream assignment not found", "";
    // Rescheduling.
    Blocked: Reject, "blocked by creating unreschedulable backfill jobs", "Wait for the backfill to end, or cancel it";
    BordersOnBackfill: Reject, "cannot reschedule jobs", "Wait for the backfill to end, or cancel it";
    NoStreamingWorkers: Reject, "no active streaming workers for reschedule", "Keep at least one compute node";
    NotAnEntry: Reject, "", "Set the parallelism of the entry instead";
    // Earlier releases.
    NotInRelease: Reject, "", "";
    NoSlots: Reject, "no available slots to schedule", "Add or uncordon a compute node";
    NotEnoughSlots: Reject, "not enough parallelism to schedule", "Choose a lower parallelism, or add a compute node";
    MoreActorsThanVnodes: Crash, "parallelism should be limited by vnode count in previous steps", "";
    RingExhausted: Reject, "Could not distribute tasks due to capacity constraints.", "Add a compute node";
    FailedToSchedule: Reject, "Failed to schedule", "";
    UnschedulableWorker: Reject, "unschedulable", "Uncordon the worker, or move the actors off it first";
    NotCreated: Reject, "", "Wait until the job is created";
    ImpossiblePlan: Reject, "", "";
    // A question with no answer: about something that the cluster lacks, or with a value that means nothing.
    BadRequest: Reject, "", "";
}

/// Why RisingWave would not make a placement, and what it would do instead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlacementRefusal {
    pub kind: RefusalKind,
    pub consequence: Consequence,
    /// What is wrong, naming the things in conflict. It has no full stop.
    pub message: String,
    /// The fragments that it names.
    pub fragments: Vec<FragmentId>,
}

pub(super) type Result<T, E = PlacementRefusal> = core::result::Result<T, E>;

impl PlacementRefusal {
    /// A refusal with its kind's usual consequence, naming no fragment.
    pub fn new(kind: RefusalKind, message: String) -> Self {
        Self { kind, consequence: kind.facts().0, message, fragments: Vec::new() }
    }

    pub(super) fn about(kind: RefusalKind, fragments: &[&Fragment], message: String) -> Self {
        Self { fragments: fragments.iter().map(|fragment| fragment.id).collect(), ..Self::new(kind, message) }
    }

    /// The same fault met before any barrier is injected, where an error starts no recovery.
    pub(super) fn before_injection(mut self) -> Self {
        if self.consequence == Consequence::Recover {
            self.consequence = Consequence::Reject;
        }
        self
    }

    /// What RisingWave's own error says, to search logs for.
    pub fn words(&self) -> Option<&'static str> {
        Some(self.kind.facts().1).filter(|words| !words.is_empty())
    }

    /// What a user can do about it. It has no full stop.
    pub fn remedy(&self) -> Option<&'static str> {
        Some(self.kind.facts().2).filter(|remedy| !remedy.is_empty())
    }
}

impl fmt::Display for PlacementRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.", self.message)?;
        // These two are about the question asked, which may never reach RisingWave.
        if !matches!(self.kind, RefusalKind::BadRequest | RefusalKind::NotInRelease) {
            write!(f, " {}", self.consequence.sentence())?;
            self.words().map_or(Ok(()), |words| write!(f, " (\"{words}\")"))?;
            f.write_str(".")?;
        }
        self.remedy().map_or(Ok(()), |remedy| write!(f, " {remedy}."))
    }
}

impl core::error::Error for PlacementRefusal {}

/// Returns a [`PlacementRefusal`] of a kind, about some fragments, with a formatted message.
macro_rules! refuse {
    ($kind:ident, [$($fragment:expr),*], $($message:tt)+) => {
        return Err($crate::placement::PlacementRefusal::about(
            $crate::placement::RefusalKind::$kind,
            &[$($fragment),*],
            format!($($message)+),
        ))
    };
}
pub(crate) use refuse;
