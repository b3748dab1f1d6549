//! Which actors of a creating job have finished their backfill, and which fragments may start theirs.
//! Mirrors `apply_progress` in `barrier/progress.rs`, and `finish_fragment` in `barrier/backfill_order_control.rs`.

use super::shape::{backfills, is_tracked};
use super::{BackfillProgress, Panic};
use model::prelude::*;
use model::{ActorId, Cluster, Flags, Fragment, FragmentId, JobId};

/// In each pair the first fragment must finish before the second starts.
#[derive(Clone, Debug, Default)]
pub(super) struct Order(BTreeSet<(FragmentId, FragmentId)>);

impl Order {
    /// The user's order, and each locality provider after all scans and after the providers upstream of it.
    pub(super) fn new(fragments: &[&Fragment], chosen: &[(FragmentId, FragmentId)]) -> Self {
        let mut pairs: BTreeSet<_> = chosen.iter().copied().collect();
        let provides = |fragment: &Fragment| fragment.has(Flags::LOCALITY_PROVIDER);
        let by_id: BTreeMap<_, _> = fragments.iter().map(|&fragment| (fragment.id, fragment)).collect();
        for &provider in fragments.iter().filter(|fragment| provides(fragment)) {
            let mut upstream = BTreeSet::new();
            let mut open = vec![provider];
            while let Some(fragment) = open.pop() {
                let inputs = fragment.inputs.iter().filter_map(|edge| by_id.get(&edge.upstream).copied());
                open.extend(inputs.filter(|input| upstream.insert(input.id)));
            }
            let earlier = fragments
                .iter()
                .filter(|other| backfills(other) && (!provides(other) || upstream.contains(&other.id)));
            pairs.extend(earlier.map(|other| (other.id, provider.id)));
        }
        Self(pairs)
    }

    /// The fragments that wait for another.
    pub(super) fn held(&self) -> Vec<FragmentId> {
        self.predecessor_counts().into_keys().collect()
    }

    /// Whether it names only these fragments' backfills, and lets each of them start in the end.
    pub(super) fn is_sound(&self, fragments: &[&Fragment]) -> bool {
        let ids = || fragments.iter().filter(|fragment| backfills(fragment)).map(|fragment| fragment.id);
        let mut waiting = self.predecessor_counts();
        let mut open: Vec<_> = ids().filter(|id| !waiting.contains_key(id)).collect();
        while let Some(fragment) = open.pop() {
            open.extend(self.release(fragment, &mut waiting));
        }
        let known: BTreeSet<_> = ids().collect();
        waiting.is_empty() && self.0.iter().all(|(_, after)| known.contains(after))
    }

    fn predecessor_counts(&self) -> BTreeMap<FragmentId, u32> {
        let mut counts = BTreeMap::new();
        for &(_, after) in &self.0 {
            *counts.entry(after).or_default() += 1;
        }
        counts
    }

    /// The successors for which `finished` was the last obstacle.
    fn release(&self, finished: FragmentId, waiting: &mut BTreeMap<FragmentId, u32>) -> Vec<FragmentId> {
        let successors = self.0.range((finished, FragmentId(0))..=(finished, FragmentId(u32::MAX)));
        let released = successors.filter_map(|&(_, after)| {
            let count = waiting.get_mut(&after)?;
            *count -= 1;
            (*count == 0).then(|| waiting.remove(&after).map(|_| after))?
        });
        released.collect()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tracker {
    actors: BTreeMap<ActorId, BackfillProgress>,
    /// By fragment: its actors that are not done. A fragment with none is absent.
    unfinished: BTreeMap<FragmentId, usize>,
    order: Order,
    /// By fragment: its unfinished predecessors.
    waiting: BTreeMap<FragmentId, u32>,
    /// Backfill fragments that are free to run and have not finished.
    running: BTreeSet<FragmentId>,
    start_list: Vec<FragmentId>,
}

impl Tracker {
    pub(super) fn new(cluster: &Cluster, job: JobId, order: Order) -> Self {
        let waiting = order.predecessor_counts();
        let ids =
            cluster.fragments_of(job).filter(|fragment| backfills(fragment)).map(|fragment| fragment.id);
        let running = ids.filter(|id| !waiting.contains_key(id)).collect();
        let mut tracker = Self { order, waiting, running, ..Self::default() };
        tracker.restart(cluster, job);
        tracker
    }

    /// Tracks the job's present actors, the new ones from nothing. A fragment that follows another job keeps its
    /// actors through a reschedule, and they do not report twice. The order keeps what it has released.
    pub(super) fn restart(&mut self, cluster: &Cluster, job: JobId) {
        let earlier = core::mem::take(&mut self.actors);
        self.unfinished.clear();
        for fragment in cluster.fragments_of(job).filter(|fragment| is_tracked(fragment)) {
            for actor in fragment.actor_list() {
                let new = BackfillProgress {
                    actor: actor.id,
                    fragment: fragment.id,
                    ..BackfillProgress::default()
                };
                let progress = earlier.get(&actor.id).copied().unwrap_or(new);
                self.actors.insert(actor.id, progress);
                if !progress.done {
                    *self.unfinished.entry(fragment.id).or_default() += 1;
                }
            }
        }
        self.start_list = self.running.iter().copied().collect();
    }

    pub(super) fn is_complete(&self) -> bool {
        self.unfinished.is_empty()
    }

    pub(super) fn consumed_rows(&self) -> u64 {
        self.actors.values().fold(0, |rows, actor| rows.saturating_add(actor.consumed_rows))
    }

    /// A job that has finished starts nothing more.
    pub(super) fn take_start_list(&mut self) -> Vec<FragmentId> {
        let list = core::mem::take(&mut self.start_list);
        if self.is_complete() { Vec::new() } else { list }
    }

    pub(super) fn apply(&mut self, report: &BackfillProgress) -> Result<(), Panic> {
        let complete = self.is_complete();
        let Some(actor) = self.actors.get_mut(&report.actor).filter(|_| !complete) else { return Ok(()) };
        if actor.done {
            return if report.done { Err(Panic::DoneTwice(report.actor)) } else { Ok(()) };
        }
        (actor.done, actor.consumed_rows) = (report.done, report.consumed_rows);
        let fragment = actor.fragment;
        if let Some(count) = self.unfinished.get_mut(&fragment).filter(|_| report.done) {
            *count -= 1;
            if *count == 0 {
                self.finish(fragment);
            }
        }
        Ok(())
    }

    fn finish(&mut self, fragment: FragmentId) {
        self.unfinished.remove(&fragment);
        // A fragment that was done while still held releases its successors only when its own turn comes.
        let mut finished = Vec::from_iter(self.running.take(&fragment));
        while let Some(fragment) = finished.pop() {
            for successor in self.order.release(fragment, &mut self.waiting) {
                if self.unfinished.contains_key(&successor) {
                    self.running.insert(successor);
                    self.start_list.push(successor);
                } else {
                    finished.push(successor);
                }
            }
        }
    }
}
