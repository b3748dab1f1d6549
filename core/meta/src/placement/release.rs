//! The scheduler of each release.

use super::refusal::{Result, refuse};
use model::prelude::*;
use model::{Cluster, Feature, Known, Release};

/// The release whose rules place the cluster.
pub fn release_of(cluster: &Cluster) -> Release {
    cluster.release.get().unwrap_or(Release::CURRENT)
}

/// The ways in which RisingWave has turned weights into a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheduler {
    /// A hash ring picks slots, which own ranges of vnodes.
    Ring,
    /// Weights pick slots, which own ranges of vnodes.
    WeightedSlots,
    /// As today's, but an actor's index is hashed as 64 bits.
    WideIndex,
    /// As `WideIndex`, but a worker's vnodes follow its actor count.
    VnodesByActors,
    Current,
}

impl Scheduler {
    /// The one that lays out a new job.
    pub fn of(release: Release) -> Result<Self> {
        if release.predates_table() {
            refuse!(NotInRelease, [], "Barrierscope places actors for v2.0 and later, not for {release}")
        }
        let by_feature = [
            (Feature::RenderAtInjection, Self::Current),
            (Feature::VnodesByActors, Self::VnodesByActors),
            (Feature::AssignedVnodes, Self::WideIndex),
            (Feature::HashRing, Self::Ring),
        ];
        let found = by_feature.into_iter().find(|&(feature, _)| release.has(feature));
        Ok(found.map_or(Self::WeightedSlots, |(_, scheduler)| scheduler))
    }

    /// Whether each actor owns one range of vnodes, as up to v2.5.
    pub fn uses_slots(self) -> bool {
        matches!(self, Self::Ring | Self::WeightedSlots)
    }
}

/// Whether a reschedule keeps actors and edits their vnodes, as it did up to v2.6.
pub fn edits_in_place(release: Release) -> bool {
    !release.has(Feature::FullRender)
}

/// Reads a release that Barrierscope can place actors for.
pub fn parse_release(text: &str) -> Result<Release> {
    let Some(release) = Release::parse(text) else {
        refuse!(NotInRelease, [], "`{text}` is not a release: write one like 2.1 or 2.6.3")
    };
    Scheduler::of(release)?;
    if !release.is_known() {
        refuse!(NotInRelease, [], "Barrierscope knows {}, and not {release}", Release::KNOWN);
    }
    Ok(release)
}
