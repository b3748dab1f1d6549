//! What meta holds in memory for one database. A recovery loses all of it.

use super::graph::{Graph, Sequence};
use super::independent::Independent;
use super::tracker::Tracker;
use super::{Members, RefreshProgress};
use model::prelude::*;
use model::{ActorId, Cluster, DatabaseId, Epoch, GraphId, JobId, WorkerId};

#[derive(Clone, Debug)]
pub(super) struct DatabaseState {
    pub graph: Graph,
    pub sequence: Sequence,
    pub paused: bool,
    pub committed: Option<Epoch>,
    /// The jobs in the database graph.
    pub jobs: BTreeSet<JobId>,
    /// Those of them that are being created. A job has no tracker until a completion pass takes its `add` barrier.
    pub creating: BTreeMap<JobId, Option<Tracker>>,
    pub independent: BTreeMap<JobId, Independent>,
    /// Tables that are being refreshed.
    pub refreshes: BTreeMap<JobId, Refresh>,
    /// Refresh reports that wait for the next commit.
    pub refresh_reports: Vec<RefreshProgress>,
}

/// The actors that have reported each stage of a table's refresh.
#[derive(Clone, Debug, Default)]
pub(super) struct Refresh {
    pub listed: BTreeSet<ActorId>,
    pub loaded: BTreeSet<ActorId>,
}

impl DatabaseState {
    pub(super) fn new(id: DatabaseId, sequence: Sequence, committed: Option<Epoch>) -> Self {
        Self {
            graph: Graph::new(GraphId::of_database(id), Arc::default()),
            sequence,
            paused: false,
            committed,
            jobs: BTreeSet::new(),
            creating: BTreeMap::new(),
            independent: BTreeMap::new(),
            refreshes: BTreeMap::new(),
            refresh_reports: Vec::new(),
        }
    }

    pub(super) fn id(&self) -> DatabaseId {
        self.graph.id.database
    }

    pub(super) fn graphs(&self) -> impl Iterator<Item = &Graph> {
        core::iter::once(&self.graph).chain(self.independent.values().map(|job| &job.graph))
    }

    pub(super) fn graph_mut(&mut self, job: Option<JobId>) -> Option<&mut Graph> {
        match job {
            Some(job) => self.independent.get_mut(&job).map(|job| &mut job.graph),
            None => Some(&mut self.graph),
        }
    }

    pub(super) fn needs(&self, worker: WorkerId) -> bool {
        self.graphs().any(|graph| graph.needs(worker))
    }

    /// To be called whenever the actors or tables of `jobs` have changed.
    pub(super) fn count_members(&mut self, cluster: &Cluster) {
        self.graph.members = Members::of_jobs(cluster, self.jobs.iter().copied());
    }

    pub(super) fn finished_jobs(&self) -> impl Iterator<Item = JobId> + '_ {
        let finished =
            self.creating.iter().filter(|(_, tracker)| tracker.as_ref().is_some_and(Tracker::is_complete));
        finished.map(|(&job, _)| job)
    }
}
