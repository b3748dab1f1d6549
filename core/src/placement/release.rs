//! What differs between RisingWave's releases.

use super::Refusal;
use super::refusal::refuse;
use crate::model::{Cluster, Known, Release};
use crate::prelude::*;

/// Operators demand vnode counts, and undistributed state tables have one vnode.
pub(super) const VNODE_DEMANDS: Release = Release::new(2, 2, 0);
pub(super) const GROUPS_AND_STRATEGIES: Release = Release::new(2, 3, 0);
/// A reschedule lays a job out from nothing, rather than editing its actors.
pub(super) const FULL_RENDER: Release = Release::new(2, 7, 0);
/// A new job's actors are made at injection, and each kind of job has its own default strategy.
pub(super) const RENDER_AT_INJECTION: Release = Release::new(3, 0, 0);
pub(super) const NO_CORDON: Release = Release::new(3, 2, 0);
const LAST_OF_V2: u16 = 8;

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
    pub fn of(release: Release) -> Result<Self, Refusal> {
        Ok(match (release.major, release.minor, release.patch) {
            (0..2, ..) => {
                refuse!(NotInRelease, [], "Barrierscope places actors for v2.0 and later, not for {release}")
            }
            (2, 0..5, _) => Self::Ring,
            (2, 5, _) => Self::WeightedSlots,
            (2, 6, 3..) => Self::VnodesByActors,
            (2, ..) => Self::WideIndex,
            _ => Self::Current,
        })
    }

    pub fn uses_slots(self) -> bool {
        matches!(self, Self::Ring | Self::WeightedSlots)
    }
}

/// Whether a reschedule keeps actors and edits their vnodes, as it did up to v2.6.
pub fn edits_in_place(release: Release) -> bool {
    release < FULL_RENDER
}

/// Whether the release is one whose rules were read.
pub(super) fn is_known(release: Release) -> bool {
    let series = Release { patch: 0, ..release };
    series <= Release::CURRENT && (release.major != 2 || release.minor <= LAST_OF_V2)
}

/// Reads a release that Barrierscope can place actors for.
pub fn parse_release(text: &str) -> Result<Release, Refusal> {
    let Some(release) = Release::parse(text) else {
        refuse!(NotInRelease, [], "`{text}` is not a release: write one like 2.1 or 2.6.3")
    };
    Scheduler::of(release)?;
    if !is_known(release) {
        let Release { major, minor, .. } = Release::CURRENT;
        refuse!(
            NotInRelease,
            [],
            "Barrierscope knows v2.0 to v2.{LAST_OF_V2} and v3.0 to v{major}.{minor}, and not {release}"
        );
    }
    Ok(release)
}
