//! A session's variables, and the settings that they give a new job.

use super::{Planner, refuse};
use crate::scenario::{MetaSetting, RateLimitKind, StatementRefusal, Variable};
use meta::placement::{self, Choice};
use model::{Cluster, DatabaseId, Feature, JobKind, JobSettings, Release, VnodeSet};

#[derive(Clone, Debug)]
pub struct Session {
    database: DatabaseId,
    sizing: placement::SessionDefaults,
    /// By `JobKind`.
    parallelism_by_kind: [Option<Choice>; 5],
    /// By `RateLimitKind`.
    rate_limits: [Option<u32>; 4],
    implicit_flush: bool,
    pub use_snapshot_backfill: bool,
    pub background_ddl: bool,
    pub sink_decouple: Option<bool>,
}

impl Session {
    /// With the defaults of `release`.
    pub fn new(database: DatabaseId, release: Release) -> Self {
        Self {
            database,
            sizing: placement::SessionDefaults::default(),
            parallelism_by_kind: [None; 5],
            rate_limits: [None; 4],
            implicit_flush: false,
            use_snapshot_backfill: release.has(Feature::SnapshotBackfillByDefault),
            background_ddl: false,
            sink_decouple: None,
        }
    }

    pub fn rate_limit(&self, kind: RateLimitKind) -> Option<u32> {
        self.rate_limits[kind as usize]
    }

    pub fn job_settings(&self, kind: JobKind, backfills: bool) -> Result<JobSettings, StatementRefusal> {
        let parallelism_for_kind = self.parallelism_by_kind[kind as usize];
        Ok(placement::SessionDefaults { parallelism_for_kind, ..self.sizing }.settings(kind, backfills)?)
    }
}

impl Planner {
    /// The database in use.
    pub fn database(&self) -> DatabaseId {
        self.session.database
    }

    pub fn implicit_flush(&self) -> bool {
        self.session.implicit_flush
    }

    pub fn uses_snapshot_backfill(&self) -> bool {
        self.session.use_snapshot_backfill
    }

    pub fn set(&mut self, cluster: &Cluster, variable: &Variable) -> Result<(), StatementRefusal> {
        match *variable {
            Variable::Database(ref name) => self.session.database = self.find_database(cluster, name)?,
            Variable::Parallelism(None, value) => self.session.sizing.parallelism = value.choice(),
            Variable::Parallelism(Some(kind), value) => {
                self.session.parallelism_by_kind[kind as usize] = value.choice()
            }
            Variable::BackfillParallelism(Some(0)) => {
                refuse!("streaming_parallelism_for_backfill must be DEFAULT or a positive number")
            }
            Variable::BackfillParallelism(count) => self.session.sizing.parallelism_for_backfill = count,
            Variable::MaxParallelism(count @ 2..=VnodeSet::MAX_COUNT) => {
                self.session.sizing.max_parallelism = Some(count)
            }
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
            self.session.sizing.meta_default = count;
        }
    }
}
