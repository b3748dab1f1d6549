//! The settings that a scenario can change.

use super::{DatabaseSetting, RateLimitKind, StatementRefusal};
use meta::placement::Choice;
use model::prelude::*;
use model::{JobKind, Strategy};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ParallelismValue {
    #[default]
    Default,
    Fixed(u32),
    Adaptive(Strategy),
}

impl ParallelismValue {
    /// `None` for `DEFAULT`.
    pub fn choice(self) -> Option<Choice> {
        match self {
            Self::Default => None,
            Self::Fixed(count) => Some(Choice::Fixed(count)),
            Self::Adaptive(strategy) => Some(Choice::Adaptive(strategy)),
        }
    }
}

/// A session variable. It bears on the statements that follow.
#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// `USE`.
    Database(String),
    /// `streaming_parallelism`, or with a kind `streaming_parallelism_for_…`.
    Parallelism(Option<JobKind>, ParallelismValue),
    BackfillParallelism(Option<u32>),
    MaxParallelism(u32),
    UseSnapshotBackfill(bool),
    BackgroundDdl(bool),
    ImplicitFlush(bool),
    SinkDecouple(bool),
    RateLimit(RateLimitKind, Option<u32>),
}

/// A system parameter, or an entry of meta's configuration file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetaSetting {
    BarrierIntervalMs(u32),
    CheckpointFrequency(u32),
    PerDatabaseIsolation(bool),
    PauseOnNextBootstrap(bool),
    /// 0 lifts the limit.
    MaxConcurrentCreatingStreamingJobs(u32),

    InFlightBarrierNums(u32),
    SnapshotBackfillBarrierAmplificationFactor(u32),
    SnapshotBackfillFinishMaxLaggedBarriers(u32),
    DisableRecovery(bool),
    CleanAllForegroundJobsOnRecovery(bool),
    PauseOnNextBootstrapOffline(bool),
    DisableAutomaticParallelismControl(bool),
    MaxHeartbeatIntervalSecs(u32),
    /// `None` is `Full`.
    DefaultParallelism(Option<u32>),
}

const MIN_BARRIER_INTERVAL_MS: u32 = 50;

impl MetaSetting {
    /// Whether RisingWave accepts the value.
    pub fn check(self) -> Result<(), StatementRefusal> {
        match self {
            Self::BarrierIntervalMs(..MIN_BARRIER_INTERVAL_MS) => Err(StatementRefusal(format!(
                "barrier_interval_ms must be at least {MIN_BARRIER_INTERVAL_MS}"
            ))),
            Self::CheckpointFrequency(0) => {
                Err(StatementRefusal("checkpoint_frequency must be at least 1".to_owned()))
            }
            _ => Ok(()),
        }
    }
}

impl DatabaseSetting {
    /// Whether RisingWave accepts the value.
    pub fn check(self) -> Result<(), StatementRefusal> {
        let setting = match self {
            Self::BarrierIntervalMs(value) => value.map(MetaSetting::BarrierIntervalMs),
            Self::CheckpointFrequency(value) => value.map(MetaSetting::CheckpointFrequency),
        };
        setting.map_or(Ok(()), MetaSetting::check)
    }
}
