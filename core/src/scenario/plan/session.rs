//! A session's variables, and the settings that they give a new job.

use super::{Planner, refuse};
use crate::model::{Cluster, DatabaseId, Fact, JobKind, JobSettings, Parallelism, Strategy, VnodeSet};
use crate::scenario::{MetaSetting, ParallelismValue, RateLimitKind, Refusal, Variable};

#[derive(Clone, Debug)]
pub struct Session {
    database: DatabaseId,
    parallelism: ParallelismValue,
    /// By `JobKind`.
    parallelism_by_kind: [ParallelismValue; 5],
    /// `meta.default_parallelism`, if it is a number.
    default_parallelism: Option<u32>,
    backfill_parallelism: Option<u32>,
    max_parallelism: u32,
    /// By `RateLimitKind`.
    rate_limits: [Option<u32>; 4],
    implicit_flush: bool,
    pub use_snapshot_backfill: bool,
    pub background_ddl: bool,
    pub sink_decouple: Option<bool>,
}

impl Session {
    pub fn new(database: DatabaseId) -> Self {
        Self {
            database,
            parallelism: ParallelismValue::Default,
            parallelism_by_kind: Default::default(),
            default_parallelism: None,
            backfill_parallelism: None,
            max_parallelism: VnodeSet::DEFAULT_COUNT,
            rate_limits: [None; 4],
            implicit_flush: false,
            use_snapshot_backfill: true,
            background_ddl: false,
            sink_decouple: None,
        }
    }

    pub fn rate_limit(&self, kind: RateLimitKind) -> Option<u32> {
        self.rate_limits[kind as usize]
    }

    pub fn job_settings(&self, kind: JobKind, backfills: bool) -> Result<JobSettings, Refusal> {
        let requested = match (self.parallelism_by_kind[kind as usize], self.parallelism) {
            (ParallelismValue::Default, general) => general,
            (specific, _) => specific,
        };
        let backfill = self.backfill_parallelism.filter(|_| backfills);
        let most = self.max_parallelism;
        let fixed = if let ParallelismValue::Fixed(count) = requested { Some(count) } else { None };
        if let Some(count) = fixed.max(backfill).filter(|&count| count > most) {
            refuse!("specified parallelism {count} should not exceed max parallelism {most}");
        }
        let (parallelism, strategy) = match (fixed.or(self.default_parallelism), requested) {
            (Some(count), _) => (Parallelism::Fixed(count), None),
            (None, ParallelismValue::Adaptive(strategy)) => (Parallelism::Adaptive, Some(strategy)),
            (None, _) => (Parallelism::Adaptive, Some(default_strategy(kind))),
        };
        Ok(JobSettings {
            parallelism: Some(Fact::computed(parallelism)),
            strategy: strategy.map(Fact::computed),
            backfill_parallelism: backfill.map(|count| Fact::computed(Parallelism::Fixed(count))),
            max_parallelism: Some(Fact::computed(most)),
            ..JobSettings::default()
        })
    }
}

fn default_strategy(kind: JobKind) -> Strategy {
    Strategy::Bounded(match kind {
        JobKind::Table | JobKind::Source => 4,
        JobKind::Sink => 8,
        JobKind::MaterializedView | JobKind::Index => 64,
    })
}

impl Planner {
    /// The database in use.
    pub fn database(&self) -> DatabaseId {
        self.session.database
    }

    pub fn implicit_flush(&self) -> bool {
        self.session.implicit_flush
    }

    pub fn set(&mut self, cluster: &Cluster, variable: &Variable) -> Result<(), Refusal> {
        match *variable {
            Variable::Database(ref name) => self.session.database = self.find_database(cluster, name)?,
            Variable::Parallelism(None, value) => self.session.parallelism = value,
            Variable::Parallelism(Some(kind), value) => {
                self.session.parallelism_by_kind[kind as usize] = value
            }
            Variable::BackfillParallelism(Some(0)) => {
                refuse!("streaming_parallelism_for_backfill must be DEFAULT or a positive number")
            }
            Variable::BackfillParallelism(count) => self.session.backfill_parallelism = count,
            Variable::MaxParallelism(count @ 2..=VnodeSet::MAX_COUNT) => self.session.max_parallelism = count,
            Variable::MaxParallelism(_) => {
                refuse!("streaming_max_parallelism must be from 2 to {}", VnodeSet::MAX_COUNT)
            }
            Variable::UseSnapshotBackfill(on) => self.session.use_snapshot_backfill = on,
            Variable::BackgroundDdl(on) => self.session.background_ddl = on,
            Variable::ImplicitFlush(on) => self.session.implicit_flush = on,
            Variable::SinkDecouple(on) => self.session.sink_decouple = Some(on),
            Variable::RateLimit(kind, limit) => self.session.rate_limits[kind as usize] = limit,
        }
        Ok(())
    }

    /// Takes note of the one setting of meta that bears on planning.
    pub fn configure(&mut self, setting: MetaSetting) {
        if let MetaSetting::DefaultParallelism(count) = setting {
            self.session.default_parallelism = count;
        }
    }
}
