//! Cuts a big cluster down: to what feeds something or is fed by it, and to jobs folded shut.

use serde::{Deserialize, Serialize};

use super::Selection;
use model::prelude::*;
use model::{Cluster, FragmentId, JobId};

/// Which way along the edges a focus reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    Upstream,
    Downstream,
}

/// Which part of the cluster is shown, and which jobs are folded into one box.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lens {
    /// Show only this job or fragment, and what lies in one direction from it.
    pub focus: Option<(Selection, Direction)>,
    pub fold_all: bool,
    /// The jobs that are the other way than `fold_all` says.
    pub exceptions: BTreeSet<JobId>,
}

impl Lens {
    /// Whether the job is drawn as one box.
    pub fn is_folded(&self, job: JobId) -> bool {
        self.fold_all != self.exceptions.contains(&job)
    }

    /// Folds a job that is open, and opens one that is folded.
    pub fn toggle(&mut self, job: JobId) {
        if !self.exceptions.remove(&job) {
            self.exceptions.insert(job);
        }
    }

    /// The fragments in focus. `None` is all of them, also while the focus names something that does not exist.
    pub(crate) fn kept(&self, cluster: &Cluster) -> Option<BTreeSet<FragmentId>> {
        let (selection, direction) = self.focus?;
        let mut open: Vec<_> = match selection {
            Selection::Job(job) => cluster.fragments_of(job).map(|fragment| fragment.id).collect(),
            other => other.fragment().filter(|id| cluster.fragments.contains_key(id)).into_iter().collect(),
        };
        let mut next: BTreeMap<FragmentId, Vec<FragmentId>> = BTreeMap::new();
        for (edge, into) in cluster.edges() {
            match direction {
                Direction::Upstream => next.entry(into.id).or_default().push(edge.upstream),
                Direction::Downstream => next.entry(edge.upstream).or_default().push(into.id),
            }
        }
        let mut kept = BTreeSet::new();
        while let Some(id) = open.pop() {
            kept.insert(id);
            open.extend(next.remove(&id).unwrap_or_default());
        }
        (!kept.is_empty()).then_some(kept)
    }
}
