//! What is worked out once for each state of the cluster, rather than for every frame.

use crate::model::{Cluster, FragmentId, WorkerId};
use crate::placement::{Ensemble, ensembles};
use crate::prelude::*;

#[derive(Default)]
pub struct Survey {
    pub ensembles: Vec<Ensemble>,
    /// How many actors each worker runs.
    pub loads: BTreeMap<WorkerId, u64>,
}

impl Survey {
    pub fn of(cluster: &Cluster) -> Self {
        let mut loads = BTreeMap::new();
        let actors = cluster.fragments.values().flat_map(|fragment| fragment.actor_list());
        actors.filter_map(|actor| actor.worker).for_each(|worker| *loads.entry(worker).or_default() += 1);
        Self { ensembles: ensembles(cluster), loads }
    }

    pub fn ensemble_of(&self, fragment: FragmentId) -> Option<&Ensemble> {
        self.ensembles.iter().find(|ensemble| ensemble.fragments.binary_search(&fragment).is_ok())
    }
}
