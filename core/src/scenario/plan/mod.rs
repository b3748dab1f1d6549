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

use super::Refusal;
use crate::model::{Cluster, JobGraph, JobId};
use crate::placement;
use crate::prelude::*;

/// One SQL session, and the catalog's id counters.
#[derive(Clone, Debug)]
pub struct Planner {
    session: session::Session,
    ids: ids::Ids,
    /// The sinks that were created with `auto.schema.change`.
    schema_followers: BTreeSet<JobId>,
    /// Called through a pointer, so that a program which never sets it links no importer.
    read_plan: Option<pasted::Reader>,
}

impl Planner {
    pub fn new(cluster: &Cluster) -> Self {
        Self { read_plan: Some(Self::pasted), ..Self::without_plans(cluster) }
    }

    /// It refuses a job that is given as a pasted plan.
    pub fn without_plans(cluster: &Cluster) -> Self {
        Self {
            session: session::Session::new(
                catalog::first_database(cluster),
                crate::placement::release_of(cluster),
            ),
            ids: ids::Ids::after(cluster),
            schema_followers: BTreeSet::new(),
            read_plan: None,
        }
    }

    /// An id for a database or a subscription, which share their id space with jobs and tables.
    pub fn next_object_id(&mut self) -> u32 {
        self.ids.object()
    }
}

/// Fills in what follows from the operators: flags, distributions and the edges from other jobs.
fn complete(cluster: &Cluster, graph: JobGraph, replaces: Option<JobId>) -> Result<JobGraph, Refusal> {
    Ok(placement::prepare(cluster, graph, replaces)?.graph)
}

impl From<placement::Refusal> for Refusal {
    fn from(refusal: placement::Refusal) -> Self {
        Self(refusal.to_string())
    }
}

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::scenario::Refusal(alloc::format!($($message)*)))
    };
}
use refuse;
