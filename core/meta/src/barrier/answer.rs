//! What a caller is told. Names in these are already titles, ready to print.

use thiserror::Error;

use crate::placement;
use model::prelude::*;
use model::{ActorId, DatabaseId, FragmentId, JobId, WorkerId};

/// How a command ended, as its caller is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Done,
    /// It succeeded and changed nothing.
    NoEffect(NoEffect),
    /// It was refused, or failed on the way.
    Refused(CommandRefusal),
}

/// Each completes the sentence "No effect, because …".
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum NoEffect {
    #[error("the database has no streaming job")]
    NoJob,
    #[error("the database is already paused")]
    AlreadyPaused,
    #[error("the database is not paused")]
    NotPaused,
    #[error("the actors are already where the settings put them")]
    LayoutUnchanged,
    #[error("{0} has no backfill fragment")]
    NoBackfill(String),
    #[error("{0} is not being created")]
    NotCreating(String),
    #[error("{0} already has these splits")]
    SplitsUnchanged(String),
    #[error("{0} keeps the splits that it has, since RisingWave drops none for its connector")]
    SplitsKept(String),
    #[error("{0} is past its snapshot, so the limit is only stored for its next actors")]
    LimitOnlyStored(String),
}

/// Where RisingWave's own message is known, it opens ours, so that a search finds both.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum CommandRefusal {
    #[error("cluster is under recovering")]
    Recovering,
    #[error("meta is not running")]
    MetaDown,
    #[error("interrupted by a recovery: {0}")]
    Interrupted(String),
    #[error("cancelled")]
    Cancelled,
    #[error("there is no job {0}")]
    UnknownJob(JobId),
    #[error("there is no fragment {0}")]
    UnknownFragment(FragmentId),
    #[error("there is no database {0}")]
    UnknownDatabase(DatabaseId),
    #[error("there is no subscription {0}")]
    UnknownSubscription(u32),
    #[error("the id {0} is taken")]
    IdTaken(u32),
    #[error("the command names no job")]
    NothingNamed,
    #[error("{0} is still being created")]
    StillCreating(String),
    #[error("{0} is being replaced or dropped")]
    Busy(String),
    #[error("{0} is in another database")]
    OtherDatabase(String),
    #[error("{job} is used by {dependent}")]
    HasDependent { job: String, dependent: String },
    #[error("no job can be built on {0}, which is refreshed in batches")]
    OnBatchRefresh(String),
    #[error("a batch-refresh view requires snapshot backfill, and may not read a source")]
    BatchRefreshNeedsSnapshot,
    #[error("a table, a source, a sink into a table or a replacing sink cannot use snapshot backfill")]
    SnapshotNotAllowed,
    #[error("must be either all snapshot_backfill or no snapshot_backfill")]
    MixedScans,
    #[error("Some upstream tables are not subscribed: {0} needs a subscription")]
    NotSubscribed(String),
    #[error("a cross-database scan cannot be combined with a backfill order")]
    OrderAcrossDatabases,
    #[error("the backfill order has a cycle, or names a fragment that does not backfill")]
    BadOrder,
    #[error("database of cross db upstream table {0} not found")]
    CrossDatabaseUpstream(JobId),
    #[error("since_timestamp cannot be resolved: {0}")]
    SinceTimestamp(&'static str),
    #[error("cannot create streaming job with snapshot backfill when paused")]
    SnapshotWhilePaused,
    #[error("cannot reschedule jobs: the backfill of {creating} is reading {job}")]
    RescheduleBlocked { job: String, creating: String },
    #[error("the parallelism of {job} must be from 1 to {most}")]
    BadParallelism { job: String, most: u32 },
    #[error("{job} has no {what}")]
    Lacks { job: String, what: &'static str },
    #[error("{0} is already being refreshed")]
    AlreadyRefreshing(String),
    #[error("the database has had no barrier yet")]
    NoState,
    #[error("{0} is not a backfill in the database graph")]
    NotResumable(String),
    #[error("worker {0} cannot be reached")]
    Unreachable(WorkerId),
    #[error("{0}")]
    Placement(placement::PlacementRefusal),
}

impl From<placement::PlacementRefusal> for CommandRefusal {
    fn from(refusal: placement::PlacementRefusal) -> Self {
        Self::Placement(refusal)
    }
}

/// A condition on which RisingWave's meta process ends.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Panic {
    #[error("recovery is disabled, and this needed one: {0}")]
    RecoveryDisabled(String),
    #[error("the database graph has no job, but an independent job remains")]
    OrphanedIndependentJob,
    #[error("actor {0} reported its backfill done twice")]
    DoneTwice(ActorId),
    #[error("{0}")]
    Placement(placement::PlacementRefusal),
}
