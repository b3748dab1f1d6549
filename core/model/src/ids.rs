//! Identifiers. Zero is a real id for every kind.

use core::fmt;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// A job has the id of its table, sink or shared source.
    JobId,
    FragmentId,
    /// Changes at every reschedule and recovery, and recurs after meta restarts.
    ActorId,
    WorkerId,
    DatabaseId,
    /// A state table, or a job's own table.
    TableId,
    SourceId,
    /// One paste or file.
    InputId,
}

/// How the key of a job or fragment relates to the input. Every `EXPLAIN` numbers its fragments from 0, so the
/// input's ids cannot always serve as keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Label {
    /// The key is the cluster's own id.
    #[default]
    Own,
    /// The input calls it this, a number local to one plan. The key is the same number if that was free.
    /// For a job: its place among those that would otherwise have the same title.
    Local(u32),
    /// The input gives it no number, and the key is ours.
    Unnumbered,
}

/// A set of actors that receives one sequence of barriers: a database's graph, or one independent job's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GraphId {
    pub database: DatabaseId,
    /// `None` for the database graph.
    pub job: Option<JobId>,
}

impl GraphId {
    /// The graph that a database's ordinary jobs share.
    pub fn of_database(database: DatabaseId) -> Self {
        Self { database, job: None }
    }

    /// The graph of a snapshot backfill or a batch refresh.
    pub fn of_job(database: DatabaseId, job: JobId) -> Self {
        Self { database, job: Some(job) }
    }

    /// Reads RisingWave's form: the database in the high half, and the job or `0xFFFFFFFF` in the low half.
    pub fn from_raw(raw: u64) -> Self {
        let low = raw as u32;
        Self { database: DatabaseId((raw >> 32) as u32), job: (low != u32::MAX).then_some(JobId(low)) }
    }

    /// RisingWave's form, which [`GraphId::from_raw`] reads.
    pub fn raw(self) -> u64 {
        u64::from(self.database.0) << 32 | u64::from(self.job.map_or(u32::MAX, |job| job.0))
    }
}
