//! From a statement and the cluster as it is to the job graph that RisingWave's frontend would send to meta.

mod attach;
mod catalog;
mod create;
mod ids;
mod pasted;
mod replace;
mod session;
mod shapes;
mod stream;

pub use catalog::{dependents, root_of, upstream_jobs};
pub use create::Planned;
pub use ids::operators;
pub use replace::PlannedReplacement;

use super::StatementRefusal;
use meta::placement;
use model::prelude::*;
use model::{Cluster, JobGraph, JobId, PlanReader};

/// One SQL session, and the catalog's id counters.
#[derive(Clone, Debug)]
pub struct Planner {
    session: session::Session,
    ids: ids::Ids,
    /// The sinks that were created with `auto.schema.change`.
    schema_followers: BTreeSet<JobId>,
    read_plan: PlanReader,
}

impl Planner {
    /// A new session on `cluster`, which reads pasted plans with `read_plan`.
    pub fn new(cluster: &Cluster, read_plan: PlanReader) -> Self {
        Self {
            session: session::Session::new(
                catalog::first_database(cluster),
                meta::placement::release_of(cluster),
            ),
            ids: ids::Ids::after(cluster),
            schema_followers: BTreeSet::new(),
            read_plan,
        }
    }

    /// An id for a database or a subscription, which share their id space with jobs and tables.
    pub fn next_object_id(&mut self) -> u32 {
        self.ids.object()
    }
}

/// Fills in what follows from the operators: flags, distributions and the edges from other jobs.
fn complete(
    cluster: &Cluster,
    graph: JobGraph,
    replaces: Option<JobId>,
) -> Result<JobGraph, StatementRefusal> {
    Ok(placement::prepare(cluster, graph, replaces)?.graph)
}

impl From<placement::PlacementRefusal> for StatementRefusal {
    fn from(refusal: placement::PlacementRefusal) -> Self {
        Self(refusal.to_string())
    }
}

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::scenario::StatementRefusal(alloc::format!($($message)*)))
    };
}
use refuse;
