//! From a statement and the cluster as it is to the job graph that RisingWave's frontend would send to meta.

mod attach;
mod catalog;
mod create;
mod demands;
mod ids;
mod replace;
mod session;
mod shapes;
mod stream;

pub use catalog::{dependents, root_of};
pub use create::Planned;
pub use replace::PlannedReplacement;

use demands::complete;

use crate::model::{Cluster, JobId};
use crate::prelude::*;

/// One SQL session, and the catalog's id counters.
#[derive(Clone, Debug)]
pub struct Planner {
    session: session::Session,
    ids: ids::Ids,
    /// The sinks that were created with `auto.schema.change`.
    schema_followers: BTreeSet<JobId>,
}

impl Planner {
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            session: session::Session::new(catalog::first_database(cluster)),
            ids: ids::Ids::after(cluster),
            schema_followers: BTreeSet::new(),
        }
    }

    /// An id for a database or a subscription, which share their id space with jobs and tables.
    pub fn next_object_id(&mut self) -> u32 {
        self.ids.object()
    }
}

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::scenario::Refusal(alloc::format!($($message)*)))
    };
}
use refuse;
