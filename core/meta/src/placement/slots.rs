//! The slot scheduler of v2.0 to v2.5: a hash ring picks the workers, and each slot owns one range of vnodes.
//! Mirrors `schedule_units_for_slots` in `stream/scale.rs` of v2.4.0.

use core::hash::Hasher;

use siphasher::sip::SipHasher13;

use super::assign::{tally, total};
use super::refusal::{Result, refuse};
use super::{Share, TemplateActor};
use model::JobId;
use model::prelude::*;

const POINTS_PER_WORKER: u32 = 1024;

fn hash(words: &[u32]) -> u64 {
    let mut hasher = SipHasher13::new();
    for word in words {
        hasher.write(&word.to_le_bytes());
    }
    hasher.finish()
}

/// The most of `count` actors that the ring gives a worker. RisingWave divides first, and its rounding error counts.
pub(super) fn limit(count: u32, weight: u32, total: u64) -> u32 {
    libm::ceil(f64::from(count) * (f64::from(weight) / total as f64)) as u32
}

/// How many of `count` actors each worker gets. Those that get none are left out.
pub(super) fn ring_counts(job: JobId, weights: &[Share], count: u32) -> Result<Vec<Share>> {
    let mut ring = Vec::new();
    for (index, share) in weights.iter().enumerate() {
        ring.extend((0..POINTS_PER_WORKER).map(|point| (hash(&[job.0, share.worker.0, point]), index)));
    }
    // Of two workers on one point, the higher id keeps it.
    ring.sort_unstable_by_key(|&(point, index)| (point, core::cmp::Reverse(index)));
    ring.dedup_by_key(|&mut (point, _)| point);

    let sum = total(weights);
    let mut room: Vec<u32> = weights.iter().map(|share| limit(count, share.amount, sum)).collect();
    let mut tasks: Vec<u64> = (0..count).map(|task| hash(&[job.0, task])).collect();
    tasks.sort_unstable();
    let mut chosen = Vec::new();
    for task in tasks {
        let (below, above) = ring.split_at(ring.partition_point(|&(point, _)| point < task));
        let Some(&(_, index)) = above.iter().chain(below).find(|&&(_, index)| room[index] > 0) else {
            refuse!(RingExhausted, [], "No worker can take an actor of job {job}")
        };
        room[index] -= 1;
        chosen.push(weights[index].worker);
    }
    Ok(tally(chosen))
}

/// Slots in order of worker, each with the next range of vnodes.
pub(super) fn ranges(counts: &[Share], vnode_count: u32) -> Vec<TemplateActor> {
    let slots = (total(counts) as u32).max(1);
    let start = |slot: u32| slot * (vnode_count / slots) + slot.min(vnode_count % slots);
    let workers = counts.iter().flat_map(|share| (0..share.amount).map(|_| share.worker));
    let placed =
        |(slot, worker)| TemplateActor { worker, vnodes: Some((start(slot)..start(slot + 1)).collect()) };
    (0..).zip(workers).map(placed).collect()
}
