//! Streaming jobs and their settings.

use super::{DatabaseId, Fact, FragmentId, JobId, Known, Label, Origin};
use crate::prelude::*;

/// The kind of object whose `CREATE` made a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobKind {
    Table,
    MaterializedView,
    Index,
    Sink,
    /// A shared source.
    Source,
}

impl JobKind {
    /// As SQL names it, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::MaterializedView => "materialized view",
            Self::Index => "index",
            Self::Sink => "sink",
            Self::Source => "source",
        }
    }
}

/// How far a job's creation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobStatus {
    /// Its first barrier is not yet committed.
    Initial,
    Creating,
    Created,
}

/// How the number of actors is chosen: as a fixed count, or to follow the workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parallelism {
    Fixed(u32),
    Adaptive,
    /// Set by hand through risectl, in older releases.
    Custom,
}

/// How an adaptive job turns the workers' total weight into an actor count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    Auto,
    Full,
    Bounded(u32),
    Ratio(f32),
}

/// The settings that decide how many actors a job has, and where.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobSettings {
    pub parallelism: Option<Fact<Parallelism>>,
    pub strategy: Option<Fact<Strategy>>,
    /// These two replace the two above until the job is `Created`.
    pub backfill_parallelism: Option<Fact<Parallelism>>,
    pub backfill_strategy: Option<Fact<Strategy>>,
    pub max_parallelism: Option<Fact<u32>>,
    /// `None`: its database's.
    pub resource_group: Option<Fact<String>>,
    /// Set for a batch-refresh view.
    pub refresh_interval_secs: Option<Fact<u32>>,
}

/// A streaming job: the fragments that keep one table, view, index, sink or shared source up to date.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub id: JobId,
    pub label: Label,
    pub origin: Origin,
    /// The input only refers to it, as the upstream of something else.
    pub stub: bool,
    /// It comes from an `EXPLAIN`, and may never have run.
    pub planned: bool,
    pub name: Option<Fact<String>>,
    pub schema: Option<Fact<String>>,
    pub kind: Option<Fact<JobKind>>,
    pub database: Option<Fact<DatabaseId>>,
    /// From an input that names its database without giving the id.
    pub database_name: Option<Fact<String>>,
    pub status: Option<Fact<JobStatus>>,
    pub settings: JobSettings,
    /// Its SQL as the input has it, which may hold credentials.
    pub definition: Option<Fact<String>>,
    /// Ascending. Exactly the fragments whose `job` is this one.
    pub fragments: Vec<FragmentId>,
}

impl Job {
    /// Its name, or failing that a description.
    pub fn title(&self) -> String {
        let kind = match (self.stub, self.planned) {
            (true, _) => "upstream",
            (_, true) => "planned",
            _ => "unnamed",
        };
        match (self.name.value(), self.label) {
            (Some(name), _) => name.clone(),
            (None, Label::Own) => format!("job {}", self.id),
            (None, Label::Local(ordinal)) => format!("{kind} job {ordinal}"),
            (None, Label::Unnumbered) => format!("{kind} job"),
        }
    }

    /// Whether it is a view that is refreshed in batches.
    pub fn is_batch_refresh(&self) -> bool {
        self.settings.refresh_interval_secs.is_some()
    }

    /// Whether its backfill is over. A job of unknown status is taken to be created.
    pub fn is_created(&self) -> bool {
        self.status.get().is_none_or(|status| status == JobStatus::Created)
    }

    /// Its database, or the default one if that is unknown.
    pub fn database_id(&self) -> DatabaseId {
        self.database.get().unwrap_or(super::Database::DEFAULT_ID)
    }
}
