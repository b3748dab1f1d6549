//! Await trees for browsing: by job and fragment, with actors that are doing the same thing folded together.

use serde::{Deserialize, Serialize};

use super::Quote;
use crate::prelude::*;
use crate::{ActorId, Epoch, FragmentId, JobId, Place, WorkerId};

/// The await trees of one job, by fragment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobTrees {
    pub job: Option<JobId>,
    pub title: String,
    pub fragments: Vec<FragmentTrees>,
}

/// The await trees of one fragment, with like actors folded together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FragmentTrees {
    pub fragment: Option<FragmentId>,
    pub title: String,
    /// Those that hold a barrier first, then by epoch.
    pub groups: Vec<LikeActors>,
}

/// Actors of one fragment, on one epoch, whose trees have the same spans.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LikeActors {
    /// Each with its worker and the first line of its tree.
    pub actors: Vec<(ActorId, Option<WorkerId>, Place)>,
    /// Such as `blocked on output`.
    pub state: String,
    pub holds_barrier: bool,
    /// Whether they have yet to pass the barrier that is being held.
    pub owes_barrier: bool,
    pub epoch: Option<Epoch>,
    /// The longest that one of them has been on that epoch.
    pub age_ms: u64,
    /// The first actor's tree.
    pub tree: Quote,
}
