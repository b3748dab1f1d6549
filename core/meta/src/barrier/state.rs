//! What meta keeps besides its databases: the catalog's records, the commit task and the recoveries under way.

use super::graph::{Effect, Pending};
use super::{ActiveSubscription, Caller, Commit, Creation, RefreshProgress, SubscriptionId, ThrottleKind};
use model::prelude::*;
use model::{DatabaseId, Epoch, FragmentId, JobId, TableId};

/// What the catalog holds besides the cluster. It outlives recoveries and restarts.
#[derive(Clone, Debug, Default)]
pub(super) struct Catalog {
    /// Jobs that are not yet `Created`, from the moment that their command is queued.
    pub creating: BTreeMap<JobId, Creating>,
    /// `CREATE` statements that wait for one of the concurrent slots.
    pub waiting: VecDeque<(Caller, Box<Creation>)>,
    /// Jobs that have left the catalog and still run.
    pub dropped: BTreeSet<JobId>,
    pub dropped_databases: BTreeSet<DatabaseId>,
    /// Jobs whose successor is not yet committed.
    pub replacing: BTreeSet<JobId>,
    pub subscriptions: BTreeMap<SubscriptionId, ActiveSubscription>,
    pub rate_limits: BTreeMap<(FragmentId, ThrottleKind), Option<u32>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Creating {
    /// Until it is answered, the statement holds one of the concurrent slots.
    pub caller: Option<Caller>,
    pub background: bool,
    /// Its first commit deletes the sink that it succeeds, so from then on no recovery may delete it.
    pub replaces_sink: bool,
    pub order: Vec<(FragmentId, FragmentId)>,
    pub snapshot_epoch: Option<Epoch>,
    pub first_commit_ms: Option<u64>,
}

/// The one commit task. It holds all that it needs, because it finishes even if its graphs are reset meanwhile.
#[derive(Clone, Debug, Default)]
pub(super) struct Task {
    pub commit: Arc<Commit>,
    pub taken: Vec<Pending>,
    /// By database: the bounds of its change logs.
    pub bounds: BTreeMap<DatabaseId, BTreeMap<TableId, Epoch>>,
    pub refresh_reports: Vec<RefreshProgress>,
    pub stored: bool,
}

impl Task {
    /// Whether it holds a barrier of this database, or of any if `None`.
    pub(super) fn concerns(&self, database: Option<DatabaseId>) -> bool {
        self.commit.barriers.iter().any(|barrier| database.is_none_or(|id| id == barrier.graph.database))
    }

    pub(super) fn add(&mut self, pending: Pending, finished_jobs: impl IntoIterator<Item = JobId>) {
        let commit = Arc::make_mut(&mut self.commit);
        commit.barriers.push(pending.barrier.clone());
        commit.finished_jobs.extend(finished_jobs);
        if let Effect::Created { tables, .. } = &pending.effect {
            commit.new_tables.extend(tables);
        }
        self.taken.push(pending);
    }
}

#[derive(Clone, Debug)]
pub(super) struct Recovery {
    pub reason: String,
    pub began_ms: u64,
    pub paused: bool,
    pub stage: Stage,
    pub failed_attempts: usize,
    pub next_attempt_ms: u64,
    /// Those who said `RECOVER`.
    pub callers: Vec<Caller>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// The workers have not yet confirmed that they dropped the database's graphs.
    Resetting,
    Waiting,
    /// `Initial` barriers are in flight.
    Initializing,
}
