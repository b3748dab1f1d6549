//! What a caller can ask of meta.

use model::prelude::*;
use model::{
    Cluster, DatabaseId, FragmentId, Job, JobGraph, JobId, JobKind, Known, Parallelism, SourceId, Strategy,
};

/// Names a caller in its answer. The driver gives each request a number of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caller(pub u32);

/// Subscriptions share the catalog's id space with jobs, so the driver picks an id that no job has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SubscriptionId(pub u32);

/// A subscription that the catalog has. It keeps `retention_secs` of its upstream's change log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ActiveSubscription {
    pub id: SubscriptionId,
    pub upstream: JobId,
    pub retention_secs: u64,
}

/// A statement, as it reaches meta. Meta first applies it to the catalog, which may refuse it, and then queues it
/// for a barrier in the database of the object that it names.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Flush(DatabaseId),
    /// `risectl meta pause` sends one to each database in turn.
    Pause(DatabaseId),
    Resume(DatabaseId),
    /// Limits every fragment of `job` that has an operator of this kind. `None` lifts the limit.
    Throttle {
        job: JobId,
        kind: ThrottleKind,
        rate_limit: Option<u32>,
    },
    /// `ALTER FRAGMENT … SET RATE_LIMIT`.
    ThrottleFragment {
        fragment: FragmentId,
        kind: ThrottleKind,
        rate_limit: Option<u32>,
    },
    Create(Box<Creation>),
    /// Without `cascade` it is refused if another job or a subscription depends on one of them.
    Drop {
        jobs: Vec<JobId>,
        cascade: bool,
    },
    /// `CANCEL JOBS`.
    Cancel(JobId),
    /// Drops every job of the database, and then the database.
    DropDatabase(DatabaseId),
    /// `ALTER … SET PARALLELISM` or `RESOURCE_GROUP`. A deferred change is only stored.
    Resize {
        job: JobId,
        change: Resize,
        deferred: bool,
    },
    /// Places jobs of one database afresh with their present settings, as automatic scaling does.
    Reschedule(Vec<JobId>),
    Replace(Box<ReplacePlan>),
    /// Split discovery found these splits, old and new, for the source that `job` reads.
    ChangeSplits {
        job: JobId,
        splits: Vec<String>,
    },
    CreateSubscription {
        id: SubscriptionId,
        upstream: JobId,
        retention_secs: u64,
    },
    DropSubscription(SubscriptionId),
    AlterSubscriptionRetention {
        id: SubscriptionId,
        retention_secs: u64,
    },
    ChangeConnectorProperties {
        job: JobId,
        properties: BTreeMap<String, String>,
    },
    Refresh(Connector),
    /// Meta queues these two itself, when the workers report.
    ListFinish(Connector),
    LoadFinish(Connector),
    ResetSource(Connector),
    InjectSourceOffsets {
        connector: Connector,
        offsets: BTreeMap<String, String>,
    },
    ResumeBackfill(BackfillTarget),
}

/// A source, and the job that runs it: a table with a connector, or the shared source itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Connector {
    pub job: JobId,
    pub source: SourceId,
}

/// The backfills that a `ResumeBackfill` starts: all of a job's, or one fragment's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackfillTarget {
    Job(JobId),
    Fragment(FragmentId),
}

/// The kind of operator that a rate limit applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThrottleKind {
    Source,
    Backfill,
    Dml,
    Sink,
}

/// A change to a setting that decides where a job's actors are.
#[derive(Clone, Debug, PartialEq)]
pub enum Resize {
    Parallelism(Parallelism, Option<Strategy>),
    /// The parallelism that it has until it is `Created`. `None` makes it the same as afterwards.
    BackfillParallelism(Option<u32>),
    /// `None` returns to the database's group.
    ResourceGroup(Option<String>),
    /// `ALTER FRAGMENT`, for a fragment of the job. `None` clears the override.
    Fragment(FragmentId, Option<Parallelism>),
}

/// A `CREATE` of any kind of job. The graph decides the kind: a fragment flagged `SNAPSHOT_BACKFILL_STREAM_SCAN`
/// gives the job a graph of its own, and `settings.refresh_interval_secs` makes that a batch refresh. A scan
/// operator of type `CrossDbSnapshotBackfill` names its upstream, to which it has no edge.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Creation {
    /// Without actors: meta places them. Edges from other jobs are in the fragments' inputs, even for a batch
    /// refresh, whose edges carry nothing.
    pub graph: JobGraph,
    /// `background_ddl`: the caller is answered at the first commit instead of at the end of the backfill.
    pub background: bool,
    /// `backfill_order`: in each pair the first fragment finishes before the second starts.
    pub backfill_order: Vec<(FragmentId, FragmentId)>,
    /// `CREATE SINK … INTO`. Meta adds the edge into the table.
    pub into_table: Option<JobId>,
    /// `REPLACE SINK`: the sink that this one succeeds.
    pub replaces_sink: Option<JobId>,
    /// `since_timestamp`, in Unix milliseconds.
    pub since_ms: Option<u64>,
    /// The splits of each fragment that reads a source.
    pub splits: BTreeMap<FragmentId, Vec<String>>,
}

/// `ALTER TABLE … ADD COLUMN` and the like: a job keeps its id and tables, and gets new fragments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReplacePlan {
    pub job: JobId,
    /// The new fragments, with free ids, under the temporary job id that their placement depends on.
    pub graph: JobGraph,
    /// Sinks that follow the job's schema. Each one's fragment is rebuilt under the given free id.
    pub following_sinks: Vec<(JobId, FragmentId)>,
}

impl Command {
    /// As RisingWave's `Command` calls it.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Flush(_) => "Flush",
            Self::Pause(_) => "Pause",
            Self::Resume(_) => "Resume",
            Self::Throttle { .. } | Self::ThrottleFragment { .. } => "Throttle",
            Self::Create(_) => "CreateStreamingJob",
            Self::Drop { .. } | Self::Cancel(_) | Self::DropDatabase(_) => "DropStreamingJobs",
            Self::Resize { .. } | Self::Reschedule(_) => "RescheduleIntent",
            Self::Replace(_) => "ReplaceStreamJob",
            Self::ChangeSplits { .. } => "SourceChangeSplit",
            Self::CreateSubscription { .. } => "CreateSubscription",
            Self::DropSubscription(_) => "DropSubscription",
            Self::AlterSubscriptionRetention { .. } => "AlterSubscriptionRetention",
            Self::ChangeConnectorProperties { .. } => "ConnectorPropsChange",
            Self::Refresh(_) => "Refresh",
            Self::ListFinish(_) => "ListFinish",
            Self::LoadFinish(_) => "LoadFinish",
            Self::ResetSource(_) => "ResetSource",
            Self::InjectSourceOffsets { .. } => "InjectSourceOffsets",
            Self::ResumeBackfill(_) => "ResumeBackfill",
        }
    }

    /// Recovery holds these back instead of refusing them, since the catalog has already lost their objects.
    pub(super) fn is_drop(&self) -> bool {
        matches!(self, Self::Drop { .. } | Self::DropSubscription(_))
    }

    /// As meta logs it.
    pub(super) fn describe(&self, cluster: &Cluster) -> String {
        let describe_job = |job: &Job| {
            let kind = match job.kind.get() {
                Some(JobKind::Table) => "Table",
                Some(JobKind::Index) => "Index",
                Some(JobKind::Sink) => "Sink",
                Some(JobKind::Source) => "Source",
                Some(JobKind::MaterializedView) | None => "MaterializedView",
            };
            format!("{kind}: {}({})", job.title(), job.id)
        };
        let detail = match self {
            Self::Create(creation) => describe_job(&creation.graph.job),
            Self::Replace(replacement) => {
                cluster.jobs.get(&replacement.job).map(describe_job).unwrap_or_default()
            }
            Self::Drop { jobs, .. } => jobs.iter().map(JobId::to_string).collect::<Vec<_>>().join(", "),
            Self::CreateSubscription { id, .. } | Self::DropSubscription(id) => id.0.to_string(),
            Self::AlterSubscriptionRetention { id, retention_secs } => {
                format!("{} -> {retention_secs}", id.0)
            }
            Self::Refresh(connector) | Self::ListFinish(connector) | Self::LoadFinish(connector) => {
                format!("{} (source: {})", connector.job, connector.source)
            }
            Self::ResetSource(connector) | Self::InjectSourceOffsets { connector, .. } => {
                connector.source.to_string()
            }
            Self::ResumeBackfill(BackfillTarget::Job(job)) => format!("job={job}"),
            Self::ResumeBackfill(BackfillTarget::Fragment(fragment)) => format!("fragment={fragment}"),
            _ => return self.name().to_owned(),
        };
        format!("{}: {detail}", self.name())
    }
}
