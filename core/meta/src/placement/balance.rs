//! Spots layouts in which some actors own far more vnodes than others.

use core::fmt;

use serde::{Deserialize, Serialize};

use super::assign::{actor_quotas, vnode_quotas};
use super::{Scheduler, Sizing};
use model::prelude::*;
use model::text::list;
use model::{FragmentId, JobId};

/// A layout whose busiest actor owns at least a quarter more vnodes than its idlest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Lopsided {
    pub job_id: JobId,
    /// The entry fragment, if it is its own parallelism that decides.
    pub fragment_id: Option<FragmentId>,
    /// Each actor's vnode count, descending.
    pub vnodes: Vec<u32>,
    /// The closest parallelisms on either side that share the vnodes evenly, the nearer first. None is below half.
    pub even: Vec<u32>,
}

impl Lopsided {
    /// Whether actors that own these numbers of vnodes are lopsided.
    pub fn applies(scheduler: Scheduler, vnodes: &[u32]) -> bool {
        // The other schedulers give every actor the same share, to within rounding.
        let by_weight = matches!(scheduler, Scheduler::Current | Scheduler::WideIndex);
        let extremes = vnodes.iter().max().zip(vnodes.iter().min());
        by_weight && extremes.is_some_and(|(most, fewest)| most - fewest >= 2 && most * 4 >= fewest * 5)
    }

    /// The warning for actors that own these numbers of vnodes, if they are lopsided.
    pub fn of(scheduler: Scheduler, sizing: &Sizing, mut vnodes: Vec<u32>) -> Option<Self> {
        if !Self::applies(scheduler, &vnodes) {
            return None;
        }
        vnodes.sort_unstable_by(|a, b| b.cmp(a));
        let count = vnodes.len() as u32;
        let above = (count + 1..=sizing.vnode_count.min(sizing.max_parallelism))
            .find(|&other| is_even(sizing, other));
        let below = (count.div_ceil(2)..count).rev().find(|&other| is_even(sizing, other));
        let mut even: Vec<u32> = above.into_iter().chain(below).collect();
        even.sort_by_key(|other| other.abs_diff(count));
        Some(Self { job_id: sizing.job, fragment_id: None, vnodes, even })
    }
}

/// Whether `count` actors would be within one vnode, or a twentieth, of each other. The quotas alone tell.
fn is_even(sizing: &Sizing, count: u32) -> bool {
    if sizing.weights.is_empty() {
        return false;
    }
    let actors = actor_quotas(sizing.job, &sizing.weights, count);
    let vnodes = vnode_quotas(sizing.job, &sizing.weights, &actors, sizing.vnode_count);
    let (mut most, mut fewest) = (0, u32::MAX);
    for (actors, vnodes) in actors.iter().zip(vnodes) {
        most = most.max(vnodes.amount.div_ceil(actors.amount));
        fewest = fewest.min(vnodes.amount / actors.amount);
    }
    most - fewest <= (most / 20).max(1)
}

impl fmt::Display for Lopsided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.vnodes[..] {
            [most, _, _, _, _, _, _, _, .., fewest] => {
                write!(f, "{} actors own from {fewest} to {most}", self.vnodes.len())
            }
            _ => write!(f, "{} actors own {}", self.vnodes.len(), list(&self.vnodes, 8)),
        }?;
        f.write_str(" vnodes, because vnodes follow the workers' weights and not their actor counts.")?;
        match self.even[..] {
            [] => Ok(()),
            [only] => write!(f, " Parallelism {only} would be even."),
            [nearest, other, ..] => write!(f, " Parallelism {nearest} would be even, and so would {other}."),
        }
    }
}
