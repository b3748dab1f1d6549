//! From what a user writes to a job's parallelism settings.

use core::fmt;

use super::refusal::{Result, refuse};
use model::prelude::*;
use model::{Fact, Feature, Job, JobKind, JobSettings, Known, Parallelism, Release, Strategy, VnodeSet};

/// A parallelism as SQL spells it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Fixed(u32),
    Adaptive(Strategy),
}

impl Choice {
    /// Reads a number, `adaptive`, `bounded(8)` or `ratio(0.5)`, in any letter case.
    pub fn parse(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let argument = |name: &str| {
            let inner = lower.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')?;
            inner.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then_some(inner)
        };
        let bound = argument("bounded").and_then(|bound| bound.parse().ok()).filter(|&bound| bound > 0);
        let ratio = argument("ratio").and_then(|ratio| ratio.parse().ok()).filter(|&ratio| ratio <= 1.0);
        Ok(match (lower.as_str(), lower.parse(), bound, ratio) {
            ("adaptive" | "auto", ..) => Self::Adaptive(Strategy::Auto),
            ("full", ..) => Self::Adaptive(Strategy::Full),
            (_, Ok(count), ..) => Self::Fixed(count),
            (_, _, Some(bound), _) => Self::Adaptive(Strategy::Bounded(bound)),
            (.., Some(ratio)) => Self::Adaptive(Strategy::Ratio(ratio)),
            _ => refuse!(
                InvalidSetting,
                [],
                "`{text}` is not a parallelism: write a number, adaptive, bounded(n) with n from 1, or ratio(r) with r from 0 to 1"
            ),
        })
    }

    /// A job's own setting.
    pub fn of(settings: &JobSettings) -> Self {
        match settings.parallelism.get() {
            Some(Parallelism::Fixed(count)) => Self::Fixed(count),
            _ => Self::Adaptive(settings.strategy.get().unwrap_or(Strategy::Auto)),
        }
    }

    /// What a job of this kind gets when nothing is set.
    pub fn default_for(kind: JobKind, release: Release) -> Self {
        Self::Adaptive(match kind {
            _ if !release.has(Feature::StrategyByKind) => Strategy::Auto,
            JobKind::Table | JobKind::Source => Strategy::Bounded(4),
            JobKind::Sink => Strategy::Bounded(8),
            JobKind::MaterializedView | JobKind::Index => Strategy::Bounded(64),
        })
    }

    /// As the catalog stores it, apart from the strategy.
    pub fn parallelism(self) -> Parallelism {
        match self {
            Self::Fixed(count) => Parallelism::Fixed(count),
            Self::Adaptive(_) => Parallelism::Adaptive,
        }
    }

    /// Its strategy, unless it is a fixed count.
    pub fn strategy(self) -> Option<Strategy> {
        match self {
            Self::Fixed(_) => None,
            Self::Adaptive(strategy) => Some(strategy),
        }
    }

    /// Makes it a job's setting. A fixed value clears the strategy.
    pub fn store(self, settings: &mut JobSettings) {
        settings.parallelism = Some(Fact::computed(self.parallelism()));
        settings.strategy = self.strategy().map(Fact::computed);
    }

    /// The actors that it asks of workers whose weights add up to `total`.
    pub fn target(self, total: u64) -> u64 {
        match self {
            Self::Fixed(count) => count.into(),
            Self::Adaptive(Strategy::Auto | Strategy::Full) => total,
            Self::Adaptive(Strategy::Bounded(bound)) => total.min(bound.into()),
            // RisingWave multiplies in 32 bits, so that 0.53 of 100 is 52.
            Self::Adaptive(Strategy::Ratio(ratio)) => ((total as f32 * ratio) as u64).max(1),
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(count) => write!(f, "{count}"),
            Self::Adaptive(Strategy::Auto | Strategy::Full) => f.write_str("adaptive"),
            Self::Adaptive(Strategy::Bounded(bound)) => write!(f, "bounded({bound})"),
            Self::Adaptive(Strategy::Ratio(ratio)) => write!(f, "ratio({ratio})"),
        }
    }
}

/// The variables that decide a new job's settings. `None` is `default`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SessionDefaults {
    /// `streaming_parallelism_for_table`, or the like for the job's kind.
    pub parallelism_for_kind: Option<Choice>,
    pub parallelism: Option<Choice>,
    pub parallelism_for_backfill: Option<u32>,
    pub max_parallelism: Option<u32>,
    /// `meta.default_parallelism`, if it is a number.
    pub meta_default: Option<u32>,
}

impl SessionDefaults {
    /// The settings of a new job of this kind. `backfills` says whether it scans anything.
    pub fn settings(&self, kind: JobKind, backfills: bool) -> Result<JobSettings> {
        let chosen = self.parallelism_for_kind.or(self.parallelism);
        let chosen = match chosen.unwrap_or(Choice::default_for(kind, Release::CURRENT)) {
            Choice::Fixed(0) => Choice::Adaptive(Strategy::Auto),
            other => other,
        };
        let backfill = self.parallelism_for_backfill.filter(|&count| backfills && count > 0);
        let mut settings = JobSettings {
            backfill_parallelism: backfill.map(|count| Fact::computed(Parallelism::Fixed(count))),
            max_parallelism: Some(Fact::computed(self.max_parallelism.unwrap_or(VnodeSet::DEFAULT_COUNT))),
            ..JobSettings::default()
        };
        chosen.store(&mut settings);
        check(&settings, "the job")?;
        // Meta's default is no request, so it may exceed the maximum.
        if let (Choice::Adaptive(_), Some(count)) = (chosen, self.meta_default) {
            Choice::Fixed(count).store(&mut settings);
        }
        Ok(settings)
    }
}

pub(super) fn max_parallelism(settings: &JobSettings) -> u32 {
    settings.max_parallelism.get().unwrap_or(VnodeSet::DEFAULT_COUNT)
}

/// Refuses settings that no statement could give `job`.
pub(super) fn check(settings: &JobSettings, job: &str) -> Result<()> {
    let most = max_parallelism(settings);
    if !(2..=VnodeSet::MAX_COUNT).contains(&most) {
        refuse!(InvalidSetting, [], "The max_parallelism of {job} is {most}, but must be from 2 to 32768");
    }
    [settings.parallelism.get(), settings.backfill_parallelism.get()]
        .into_iter()
        .flatten()
        .try_for_each(|parallelism| check_request(parallelism, most, job))
}

pub(super) fn check_request(parallelism: Parallelism, most: u32, subject: &str) -> Result<()> {
    match parallelism {
        Parallelism::Fixed(count) if count > most => {
            refuse!(
                ExceedsMaxParallelism,
                [],
                "Parallelism {count} is more than the {most} that {subject} allows"
            )
        }
        _ => Ok(()),
    }
}

/// Gives a job RisingWave's defaults where it has no settings.
pub(super) fn fill_defaults(job: &mut Job, release: Release) {
    let choice = Choice::default_for(job.kind.get().unwrap_or(JobKind::MaterializedView), release);
    let settings = &mut job.settings;
    settings.max_parallelism.get_or_insert(Fact::assumed(VnodeSet::DEFAULT_COUNT));
    if settings.parallelism.is_none() {
        settings.parallelism = Some(Fact::assumed(choice.parallelism()));
        // Earlier releases look to the system's strategy.
        if release.has(Feature::StrategyByKind) && settings.strategy.is_none() {
            settings.strategy = choice.strategy().map(Fact::assumed);
        }
    }
}
