//! What is worked out once for each state of the cluster, rather than for every frame.

use meta::placement::{Ensemble, ensembles};
use model::prelude::*;
use model::{Cluster, FragmentId, JobId, WorkerId};

#[derive(Default)]
pub(crate) struct GraphSummary {
    pub ensembles: Vec<Ensemble>,
    /// How many actors each worker runs.
    pub loads: BTreeMap<WorkerId, u64>,
    /// For each job, the other jobs that it reads, and those that it feeds.
    pub neighbours: BTreeMap<JobId, [BTreeSet<JobId>; 2]>,
}

impl GraphSummary {
    pub(crate) fn of(cluster: &Cluster) -> Self {
        let mut loads = BTreeMap::new();
        let actors = cluster.fragments.values().flat_map(|fragment| fragment.actor_list());
        actors.filter_map(|actor| actor.worker).for_each(|worker| *loads.entry(worker).or_default() += 1);
        let mut neighbours: BTreeMap<_, [BTreeSet<_>; 2]> = BTreeMap::new();
        for (edge, into) in cluster.edges() {
            if let Some(from) = cluster.fragments.get(&edge.upstream).filter(|from| from.job != into.job) {
                neighbours.entry(into.job).or_default()[0].insert(from.job);
                neighbours.entry(from.job).or_default()[1].insert(into.job);
            }
        }
        Self { ensembles: ensembles(cluster), loads, neighbours }
    }

    pub(crate) fn ensemble_of(&self, fragment: FragmentId) -> Option<&Ensemble> {
        self.ensembles.iter().find(|ensemble| ensemble.fragments.binary_search(&fragment).is_ok())
    }
}
