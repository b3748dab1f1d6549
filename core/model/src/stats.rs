//! Samples of the dashboard's streaming counters.

use super::{Epoch, FragmentId, Place};
use crate::prelude::*;

/// Whether a sample holds counters or rates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StatsForm {
    /// Running totals: a rate takes two samples.
    #[default]
    Totals,
    /// From Prometheus: one sample holds rates.
    Rates,
}

/// One edge. RisingWave omits zeros, so they are zero here.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ChannelStats {
    /// In totals the upstream's actors, 0 if the channel has outlived them. In rates the downstream's.
    pub actors: u32,
    /// In totals, nanoseconds summed over the actors. In rates, a ratio from 0 to 1.
    pub blocked: f64,
    /// Rows, or rows a second.
    pub received: f64,
    pub sent: f64,
}

/// One fragment in a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FragmentStats {
    pub actors: u32,
    /// Not the oldest actor's: each worker reports its most advanced one.
    pub epoch: Option<Epoch>,
}

/// One answer of the dashboard about the flow on every edge.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatsSample {
    /// It breaks off, so an edge that it lacks may be the one that matters.
    pub cut: bool,
    pub place: Place,
    pub form: StatsForm,
    /// Known only if Barrierscope took the sample itself.
    pub taken_unix_ms: Option<u64>,
    /// By upstream and downstream fragment. A missing edge is unknown, not idle.
    pub channels: BTreeMap<(FragmentId, FragmentId), ChannelStats>,
    pub fragments: BTreeMap<FragmentId, FragmentStats>,
}
