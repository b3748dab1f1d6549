//! How much a run may place. A few statements can ask for more than any memory holds.

use meta::placement::Placer;
use model::prelude::*;
use model::text::grouped;
use model::{Cluster, JobGraph, MAX_ACTORS};

/// Placing a job takes a draw for each of its actors and vnodes on each of its workers.
const MAX_DRAWS: u64 = 100_000_000;

/// What the jobs that a run has created have taken so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Budget {
    actors: u64,
    draws: u64,
}

impl Budget {
    /// Counts a new job in, unless it would pass a limit.
    pub(crate) fn take(&mut self, cluster: &Cluster, graph: &JobGraph) -> Result<(), String> {
        let (placer, mut actors, mut draws) = (Placer::new(cluster), 0, 0);
        for fragment in &graph.fragments {
            let sizing = placer.sizing(cluster, &graph.job, fragment, None);
            let count = u64::from(sizing.actor_count());
            actors += count;
            draws =
                draws.max((count + u64::from(sizing.vnode_count)) * count.min(sizing.weights.len() as u64));
        }
        let after = Self { actors: self.actors + actors, draws: self.draws + draws };
        let (limit, what) = match after {
            Self { actors, .. } if actors > MAX_ACTORS => (MAX_ACTORS, "actors"),
            Self { draws, .. } if draws > MAX_DRAWS => {
                (MAX_DRAWS, "draws to place actors and vnodes on workers")
            }
            _ => {
                *self = after;
                return Ok(());
            }
        };
        let (job, limit) = (graph.job.title(), grouped(limit));
        Err(format!("with {job}, the new jobs would pass Barrierscope's limit of {limit} {what}"))
    }
}
