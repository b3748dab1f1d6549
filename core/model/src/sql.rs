//! Statements for a real cluster, as values. Each knows its target, its database, its risk and the releases that take it.

use core::fmt;

use serde::{Deserialize, Serialize};

use super::{Cluster, Feature, Flags, FragmentId, JobId, JobKind, Known, Label, Origin};
use crate::prelude::*;
use crate::text::sql_name;

/// What running something can cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    #[default]
    Safe,
    /// It stops streaming for a while.
    Interrupts,
    /// It removes a job or loses data.
    Destroys,
}

impl Risk {
    /// The word that marks a step, unless it is safe.
    pub fn warning(self) -> Option<&'static str> {
        match self {
            Self::Safe => None,
            Self::Interrupts => Some("interrupts"),
            Self::Destroys => Some("destroys"),
        }
    }
}

/// A job as a statement names it. What the input does not tell is `None`, and is printed in angle brackets.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub id: Option<JobId>,
    pub name: Option<String>,
    pub schema: Option<String>,
    pub database: Option<String>,
    pub kind: Option<JobKind>,
    /// The cluster has other databases. The name then includes its own, and RisingWave refuses it in any other.
    pub among_databases: bool,
}

impl Target {
    /// A job of which only the kind is known.
    pub fn some(kind: JobKind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    /// A job of the cluster. Nothing that is only assumed of it is used.
    pub fn of(cluster: &Cluster, id: JobId) -> Self {
        let Some(job) = cluster.jobs.get(&id) else { return Self { id: Some(id), ..Self::default() } };
        let by_flags = cluster.fragments_of(id).find_map(|fragment| {
            let flags = fragment.flags.filter(|flags| flags.origin != Origin::Assumed)?.value;
            let kinds = [(Flags::SINK, JobKind::Sink), (Flags::DML, JobKind::Table)];
            kinds.into_iter().find(|&(flag, _)| flags.has(flag)).map(|(_, kind)| kind)
        });
        let database = job.database.filter(|database| database.origin != Origin::Assumed).get();
        let database = database.and_then(|id| cluster.databases.get(&id)?.name.as_ref());
        let database = database.filter(|name| name.origin != Origin::Assumed).or(job.database_name.as_ref());
        Self {
            id: (job.label == Label::Own).then_some(id),
            name: job.name.value().cloned(),
            schema: job.schema.value().cloned(),
            database: database.map(|name| name.value.clone()),
            kind: job.kind.filter(|kind| kind.origin != Origin::Assumed).get().or(by_flags),
            among_databases: cluster.databases.len() > 1,
        }
    }

    /// `finance.invoices`, with its database in front where the cluster has others.
    pub fn full_name(&self) -> String {
        let database = match &self.database {
            _ if !self.among_databases => String::new(),
            Some(database) => sql_name(database) + ".",
            None => "<database>.".to_owned(),
        };
        let schema = self.schema.as_deref().map_or_else(|| "<schema>".to_owned(), sql_name);
        let name = match (&self.name, self.id) {
            (Some(name), _) => sql_name(name),
            (None, Some(id)) => format!("<name of job {id}>"),
            (None, None) => "<name>".to_owned(),
        };
        format!("{database}{schema}.{name}")
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.map_or("<kind of job>".to_owned(), |kind| kind.name().to_ascii_uppercase());
        write!(f, "{kind} {}", self.full_name())
    }
}

/// What a rate limit slows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Source,
    Backfill,
    Sink,
    Dml,
}

impl Limit {
    /// Its setting in SQL.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Source => "source_rate_limit",
            Self::Backfill => "backfill_rate_limit",
            Self::Sink => "sink_rate_limit",
            Self::Dml => "dml_rate_limit",
        }
    }
}

/// A session variable that shapes the jobs created after it is set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionVariable {
    SinkDecouple,
    SplitDistinct,
    UnalignedJoin,
    NoSnapshotBackfill,
    MaxParallelism(String),
}

/// A statement that changes a cluster. Values are spelled as in SQL, or are placeholders in angle brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sql {
    Resize(Target, String),
    /// A resize that is only stored, for the next recovery to apply.
    ResizeDeferred(Target, String),
    /// A fragment of the job, unless the input does not give its id.
    ResizeFragment(Target, Option<FragmentId>, String),
    Limit(Target, Limit, String),
    /// Limits the scans in one fragment of the job.
    LimitFragment(Target, Option<FragmentId>, String),
    /// To the resource group of this name.
    Move(Target, String),
    /// One `key = value` of the job's own configuration.
    Configure(Target, &'static str),
    /// In the session in which the job is to be created.
    Set(Target, SessionVariable),
    Cancel(Target),
    Drop(Target),
    /// In milliseconds, of the database with this name or else of the system.
    BarrierInterval(Option<String>, u64),
    /// For every adaptive job: `Auto`, `Bounded(8)` or `Ratio(0.5)`.
    SystemStrategy(String),
    PauseOnBootstrap,
    Recover,
}

impl Sql {
    /// The job that it is about, unless it is about the whole cluster.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Resize(target, _)
            | Self::ResizeDeferred(target, _)
            | Self::ResizeFragment(target, ..)
            | Self::Limit(target, ..)
            | Self::LimitFragment(target, ..)
            | Self::Move(target, _)
            | Self::Configure(target, _)
            | Self::Set(target, _)
            | Self::Cancel(target)
            | Self::Drop(target) => Some(target),
            Self::BarrierInterval(..) | Self::SystemStrategy(_) | Self::PauseOnBootstrap | Self::Recover => {
                None
            }
        }
    }

    /// What running it can cost.
    pub fn risk(&self) -> Risk {
        match self {
            Self::Cancel(_) | Self::Drop(_) => Risk::Destroys,
            Self::PauseOnBootstrap | Self::Recover => Risk::Interrupts,
            _ => Risk::Safe,
        }
    }

    /// Which releases take it. For a job of unknown kind, this is the answer for the likeliest kind.
    pub fn support(&self) -> Support {
        use {Feature as F, JobKind as K};
        let kind = self.target().and_then(|target| target.kind);
        Support::With(match (self, kind) {
            (Self::Resize(..) | Self::ResizeDeferred(..), _) => match kind {
                Some(K::Table) => F::ResizeTable,
                Some(K::MaterializedView) | None => F::ResizeView,
                Some(K::Index) => F::ResizeIndex,
                Some(K::Sink) => F::ResizeSink,
                Some(K::Source) => F::ResizeSource,
            },
            (Self::ResizeFragment(..), _) => F::ResizeFragment,
            (Self::Limit(_, Limit::Source, _), Some(K::Source) | None) => F::LimitSource,
            (Self::Limit(_, Limit::Source, _), Some(K::Table)) => F::LimitTableSource,
            (Self::Limit(_, Limit::Dml, _), Some(K::Table) | None) => F::LimitDml,
            (Self::Limit(_, Limit::Sink, _), Some(K::Sink) | None) => F::LimitSink,
            (Self::Limit(_, Limit::Backfill, _), Some(K::MaterializedView) | None) => F::LimitViewBackfill,
            (Self::Limit(_, Limit::Backfill, _), Some(K::Table)) => F::LimitTableBackfill,
            (Self::Limit(_, Limit::Backfill, _), Some(K::Sink)) => F::LimitSinkBackfill,
            (Self::LimitFragment(..), _) => F::LimitFragment,
            (Self::Move(..), Some(K::MaterializedView) | None) => F::MoveView,
            (Self::Move(..), Some(K::Index)) => F::MoveIndex,
            (Self::Move(..), Some(K::Sink)) => F::MoveSink,
            (Self::Limit(..) | Self::Move(..), _) => return Support::Never,
            (Self::Configure(..), _) => F::JobConfig,
            (Self::Set(_, SessionVariable::SinkDecouple), _) => F::SinkDecouple,
            (Self::Set(_, SessionVariable::SplitDistinct), _) => F::SplitDistinct,
            (Self::Set(_, SessionVariable::UnalignedJoin), _) => F::UnalignedJoin,
            (Self::Set(_, SessionVariable::NoSnapshotBackfill), _) => F::SnapshotBackfill,
            (Self::Set(_, SessionVariable::MaxParallelism(_)), _) => F::MaxParallelism,
            (Self::Cancel(_), _) => F::CancelJobs,
            (Self::BarrierInterval(Some(_), _), _) => F::DatabaseParameters,
            (Self::PauseOnBootstrap, _) => F::PauseOnBootstrap,
            (Self::SystemStrategy(_), _) => F::Strategies,
            (Self::Recover, _) => F::Recover,
            (Self::Drop(_) | Self::BarrierInterval(None, _), _) => return Support::Always,
        })
    }

    /// The comments that go above it: in which database to run it, and how to find a schema that is not known.
    pub fn comments(&self) -> Vec<String> {
        let Some(target) = self.target() else { return Vec::new() };
        let database = match &target.database {
            // A line break in the name would end the comment.
            Some(name) => format!("-- In database {}:", sql_name(name).replace(char::is_control, " ")),
            None => "-- In the job's database, which the input does not name:".to_owned(),
        };
        let is_named = !matches!(
            self,
            Self::ResizeFragment(..) | Self::LimitFragment(..) | Self::Set(..) | Self::Cancel(_)
        );
        let lookup = target.id.filter(|_| is_named && target.schema.is_none()).map(|id| {
            format!(
                "-- To find <schema>: SELECT s.name FROM rw_schemas s JOIN rw_relations r ON r.schema_id = s.id WHERE r.id = {id};"
            )
        });
        [database].into_iter().chain(lookup).collect()
    }
}

/// Which releases take a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Always,
    With(Feature),
    Never,
}

impl fmt::Display for Sql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |id: Option<u32>, noun| id.map_or_else(|| format!("<{noun} id>"), |id| id.to_string());
        let fragment = |id: &Option<FragmentId>| number(id.map(|id| id.0), "fragment");
        match self {
            Self::Resize(job, value) => write!(f, "ALTER {job} SET PARALLELISM = {value};"),
            Self::ResizeDeferred(job, value) => write!(f, "ALTER {job} SET PARALLELISM = {value} DEFERRED;"),
            Self::ResizeFragment(_, id, value) => {
                write!(f, "ALTER FRAGMENT {} SET PARALLELISM = {value};", fragment(id))
            }
            Self::Limit(job, limit, value) => write!(f, "ALTER {job} SET {} = {value};", limit.setting()),
            Self::LimitFragment(_, id, value) => {
                write!(f, "ALTER FRAGMENT {} SET RATE_LIMIT = {value};", fragment(id))
            }
            Self::Move(job, group) => write!(f, "ALTER {job} SET RESOURCE_GROUP TO {};", sql_name(group)),
            Self::Configure(job, entry) => write!(f, "ALTER {job} SET CONFIG ({entry});"),
            Self::Set(_, variable) => match variable {
                SessionVariable::SinkDecouple => f.write_str("SET sink_decouple = true;"),
                SessionVariable::SplitDistinct => f.write_str("SET rw_force_split_distinct_agg = true;"),
                SessionVariable::UnalignedJoin => f.write_str("SET streaming_enable_unaligned_join = true;"),
                SessionVariable::NoSnapshotBackfill => {
                    f.write_str("SET streaming_use_snapshot_backfill = false;")
                }
                SessionVariable::MaxParallelism(most) => write!(f, "SET streaming_max_parallelism = {most};"),
            },
            Self::Cancel(job) => write!(f, "CANCEL JOBS {};", number(job.id.map(|id| id.0), "job")),
            Self::Drop(job) => write!(f, "DROP {job};"),
            Self::BarrierInterval(Some(database), ms) => {
                write!(f, "ALTER DATABASE {} SET barrier_interval_ms = {ms};", sql_name(database))
            }
            Self::BarrierInterval(None, ms) => write!(f, "ALTER SYSTEM SET barrier_interval_ms = {ms};"),
            Self::PauseOnBootstrap => f.write_str("ALTER SYSTEM SET pause_on_next_bootstrap TO true;"),
            Self::SystemStrategy(strategy) => {
                write!(f, "ALTER SYSTEM SET adaptive_parallelism_strategy = '{strategy}';")
            }
            Self::Recover => f.write_str("RECOVER;"),
        }
    }
}

/// The statements as lines to copy, each under its comments unless those were just given.
pub fn script(statements: &[Sql]) -> Vec<String> {
    let (mut lines, mut given) = (Vec::new(), Vec::new());
    for statement in statements {
        let comments = statement.comments();
        lines.extend(comments.iter().filter(|comment| !given.contains(*comment)).cloned());
        lines.push(statement.to_string());
        given = comments;
    }
    lines
}
