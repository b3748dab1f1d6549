//! What differs between two placements of one cluster.

use serde::{Deserialize, Serialize};

use super::distribution::{is_single, vnode_count};
use super::ensemble::is_no_shuffle;
use super::render::same_layout;
use super::wiring::channels;
use super::{ActorIds, Lopsided, Placer, ensembles};
use model::prelude::*;
use model::{Actors, Cluster, Fragment, FragmentId, JobId, Origin, VnodeSet, WorkerId};

/// More warnings than this would be of one kind, and finding each one's even choices takes time.
const MOST_WARNINGS: usize = 20;

/// How many of something there are, and how many go and come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Turnover {
    pub before: u64,
    pub after: u64,
    pub removed: u64,
    pub added: u64,
}

impl Turnover {
    fn count(&mut self, before: u64, after: u64, kept: u64) {
        self.before += before;
        self.after += after;
        self.removed += before.saturating_sub(kept);
        self.added += after.saturating_sub(kept);
    }
}

impl core::fmt::Display for Turnover {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let [before, after, removed, added] =
            [self.before, self.after, self.removed, self.added].map(model::text::grouped);
        write!(f, "{before} → {after} ({removed} go, {added} new)")
    }
}

/// A fragment that is new, or whose actors' workers or vnodes change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct FragmentMove {
    pub fragment_id: FragmentId,
    pub job_id: JobId,
    pub actors_before: u32,
    pub actors_after: u32,
    /// How many vnodes change worker. A singleton counts as one vnode.
    pub moved_count: u32,
    /// Those vnodes, as `0,8,11-12`.
    pub moved: String,
}

/// A job with a fragment that moves because it follows another job through no-shuffle edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Dragged {
    pub job_id: JobId,
    pub by: JobId,
}

/// What a change does to a cluster's actors, channels and vnodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Impact {
    pub fragments: Vec<FragmentMove>,
    pub actors: Turnover,
    pub channels: Turnover,
    /// Vnodes that change worker, summed over fragments.
    pub vnodes_moved: u64,
    /// The vnodes of all fragments that were there before.
    pub vnodes: u64,
    pub dragged: Vec<Dragged>,
    /// At most one for each job that moves or is named in a change, and at most 20.
    pub lopsided: Vec<Lopsided>,
    /// The lopsided jobs beyond those.
    pub also_lopsided: Vec<JobId>,
    /// Whether a layout on either side rests on an assumption.
    pub assumed: bool,
}

/// The worker of each vnode.
pub fn owners(fragment: &Fragment) -> Vec<Option<WorkerId>> {
    if is_single(fragment) {
        return vec![fragment.actor_list().first().and_then(|actor| actor.worker)];
    }
    let mut owners = vec![None; vnode_count(fragment) as usize];
    for actor in fragment.actor_list() {
        for vnode in actor.vnodes.iter().flat_map(VnodeSet::iter) {
            owners.get_mut(vnode as usize).into_iter().for_each(|owner| *owner = actor.worker);
        }
    }
    owners
}

/// The fragments of a completed cluster for which it is only assumed which worker has which vnodes. That can be
/// certain even where the actor of each vnode is not.
pub fn guessed_layouts(cluster: &Cluster) -> BTreeSet<FragmentId> {
    let mut placer = Placer::new(cluster);
    let mut guessed = BTreeSet::new();
    for ensemble in ensembles(cluster) {
        let mut is_certain = |actors: &Actors| {
            let scheduler =
                placer.render_scheduler().ok().filter(|_| actors.workers != Some(Origin::Assumed))?;
            let sizing = placer.sizing_of(cluster, &ensemble).ok().filter(|sizing| !sizing.assumed)?;
            let expected = placer.fresh(scheduler, &sizing).ok()?.actors(&mut ActorIds::default());
            Some(same_layout(&actors.list, &expected.list, |_, _| true))
        };
        for member in ensemble.members(cluster) {
            let doubtful = member
                .actors
                .as_ref()
                .filter(|actors| [actors.workers, actors.vnodes].contains(&Some(Origin::Assumed)));
            if doubtful.is_some_and(|actors| is_certain(actors) != Some(true)) {
                guessed.insert(member.id);
            }
        }
    }
    guessed
}

impl Impact {
    /// Compares two completed clusters. An actor id that is in both is one actor. `named` jobs are checked for balance
    /// even if they do not move.
    pub(super) fn between(before: &Cluster, after: &Cluster, named: &BTreeSet<JobId>) -> Self {
        let mut impact = Self {
            assumed: [before, after].iter().any(|side| !guessed_layouts(side).is_empty()),
            ..Self::default()
        };
        // For each fragment: its actors before, afterwards, and in both.
        let mut counts: BTreeMap<FragmentId, [usize; 3]> = BTreeMap::new();
        for new in after.fragments.values() {
            let old = before.fragments.get(&new.id);
            let (was, is) = (old.map_or(&[][..], Fragment::actor_list), new.actor_list());
            let kept =
                is.iter().filter(|actor| was.binary_search_by_key(&actor.id, |old| old.id).is_ok()).count();
            counts.insert(new.id, [was.len(), is.len(), kept]);
            impact.actors.count(was.len() as u64, is.len() as u64, kept as u64);
            impact.vnodes += u64::from(old.map_or(0, vnode_count));
            if !same_layout(was, is, |_, _| true) {
                let pairs = (0..).zip(old.map(owners).unwrap_or_default()).zip(owners(new));
                let moved: VnodeSet =
                    pairs.filter(|((_, from), to)| from != to).map(|((vnode, _), _)| vnode).collect();
                impact.vnodes_moved += u64::from(moved.len());
                impact.fragments.push(FragmentMove {
                    fragment_id: new.id,
                    job_id: new.job,
                    actors_before: was.len() as u32,
                    actors_after: is.len() as u32,
                    moved_count: moved.len(),
                    moved: moved.to_string(),
                });
            }
        }
        for (edge, into) in after.edges() {
            if let Some((from, to)) = counts.get(&edge.upstream).zip(counts.get(&into.id)) {
                let of = |side: usize| {
                    if to[side] == 0 { 0 } else { channels(is_no_shuffle(edge), from[side], to[side]) }
                };
                impact.channels.count(of(0), of(1), of(2));
            }
        }
        impact.judge_ensembles(after, named);
        impact
    }

    /// The part of all vnodes that changes worker, to the nearest per cent.
    pub fn percent_moved(&self) -> u64 {
        (self.vnodes_moved * 200 / self.vnodes.max(1)).div_ceil(2)
    }

    /// How a fragment changes. `None` if it stays as it is.
    pub fn of_fragment(&self, id: FragmentId) -> Option<&FragmentMove> {
        self.fragments
            .binary_search_by_key(&id, |moved| moved.fragment_id)
            .ok()
            .map(|index| &self.fragments[index])
    }

    fn judge_ensembles(&mut self, after: &Cluster, named: &BTreeSet<JobId>) {
        let placer = Placer::new(after);
        let mut dragged = BTreeSet::new();
        let mut judged = Vec::new();
        for ensemble in ensembles(after) {
            let Ok((job, entry)) = ensemble.leader(after) else { continue };
            let moves =
                |member: &&Fragment| self.of_fragment(member.id).is_some_and(|moved| moved.actors_before > 0);
            let followers = ensemble.members(after).filter(|member| member.job != job.id).filter(moves);
            dragged.extend(followers.map(|member| Dragged { job_id: member.job, by: job.id }));
            if self.of_fragment(entry.id).is_some() || named.contains(&job.id) {
                judged.push((!named.contains(&job.id), ensemble, entry));
            }
        }
        self.dragged = dragged.into_iter().collect();
        judged.sort_by_key(|&(unnamed, ..)| unnamed);
        let Ok(scheduler) = placer.render_scheduler() else { return };
        let mut found = BTreeSet::new();
        for (_, ensemble, entry) in judged {
            let sizes =
                entry.actor_list().iter().filter_map(|actor| actor.vnodes.as_ref().map(VnodeSet::len));
            let sizes: Vec<_> = sizes.collect();
            if !Lopsided::applies(scheduler, &sizes) {
                continue;
            }
            let Some(sizing) = placer.sizing_of(after, &ensemble).ok().filter(|_| found.insert(entry.job))
            else {
                continue;
            };
            if self.lopsided.len() < MOST_WARNINGS {
                let fragment_id = entry.parallelism_override.map(|_| entry.id);
                let lopsided = Lopsided::of(scheduler, &sizing, sizes);
                self.lopsided.extend(lopsided.map(|lopsided| Lopsided { fragment_id, ..lopsided }));
            } else {
                self.also_lopsided.push(entry.job);
            }
        }
    }
}
