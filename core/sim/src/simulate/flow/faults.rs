//! The faults that are injected into the actors of one fragment.

use model::prelude::*;

/// The actors that a fault affects. It outlives them, and affects their successors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FaultTarget {
    All,
    /// The actor at this position, or the last if there are now fewer.
    Position(u32),
}

impl FaultTarget {
    pub(super) fn includes(self, position: usize, count: usize) -> bool {
        match self {
            Self::All => true,
            Self::Position(own) => (own as usize).min(count.saturating_sub(1)) == position,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Faults {
    /// Rows a second.
    pub slow: BTreeMap<FaultTarget, u64>,
    pub stuck: BTreeSet<FaultTarget>,
    /// The share of the rows that have one key, which falls to the first actor.
    pub hot_percent: u8,
}

impl Faults {
    pub(super) fn affects(&self, position: usize, count: usize) -> bool {
        (self.hot_percent > 0 && position == 0)
            || self.slow.keys().chain(&self.stuck).any(|target| target.includes(position, count))
    }

    pub(super) fn rate(&self, position: usize, count: usize) -> Option<u64> {
        self.slow.iter().filter(|(target, _)| target.includes(position, count)).map(|(_, &rate)| rate).min()
    }
}
