//! Rescheduling up to v2.6, where actors survive and have their vnodes edited.
//! Mirrors `rebalance_actor_vnode` in `stream/scale.rs` of v2.4.0.

use core::cmp::Reverse;

use super::assign::{actor_quotas, amount_of, tally};
use super::distribution::{is_single, vnode_count};
use super::refusal::{Result, refuse};
use super::template::partner_key;
use super::{ActorIds, Choice, Ensemble, Placer, Rendering, Scheduler, Share, derived, slots, splits};
use model::prelude::*;
use model::{Actor, ActorId, Actors, Cluster, Fragment, Known, Origin, Parallelism, WorkerId};

/// An actor in the course of a rebalance.
struct Holder {
    /// The partner key that it had before. `None` for one that is created.
    was: Option<Option<u32>>,
    id: ActorId,
    worker: WorkerId,
    /// Ascending.
    vnodes: Vec<u32>,
    aim: usize,
}

impl Placer {
    /// Edits the actors of `chosen` to suit their settings. Ensembles that keep their counts are left out.
    pub(super) fn rebalance_ensembles(
        &self,
        cluster: &Cluster,
        chosen: &[Ensemble],
        ids: &mut ActorIds,
    ) -> Result<Rendering> {
        let scheduler = Scheduler::of(self.release)?;
        let mut rendering = Rendering::new();
        for ensemble in chosen {
            let (job, entry) = ensemble.leader(cluster)?;
            let sizing = self.sizing(cluster, job, entry, None);
            if job.settings.parallelism.get() == Some(Parallelism::Custom) && !sizing.single {
                continue;
            }
            if sizing.weights.is_empty() {
                refuse!(NoSlots, [entry], "No schedulable worker is left for {}", job.title());
            }
            let count = sizing.actor_count();
            let fills_slots = matches!(sizing.choice, Choice::Adaptive(_))
                && !sizing.single
                && u64::from(count) == sizing.total_weight();
            let aims = match scheduler {
                Scheduler::Ring if fills_slots => sizing.weights.to_vec(),
                Scheduler::Ring => slots::ring_counts(job.id, &sizing.weights, count)?,
                _ => actor_quotas(job.id, &sizing.weights, count),
            };
            let now = tally(entry.actor_list().iter().filter_map(|actor| actor.worker));
            let on = |shares: &[Share], worker| i64::from(amount_of(shares, worker));
            let change = |&Share { worker, .. }: &Share| (worker, on(&aims, worker) - on(&now, worker));
            let plan: BTreeMap<WorkerId, i64> =
                aims.iter().chain(&now).map(change).filter(|&(_, change)| change != 0).collect();
            if plan.is_empty() {
                continue;
            }
            if !job.is_created() {
                refuse!(NotCreated, [entry], "{} is still being created", job.title());
            }
            if count == 0 {
                refuse!(ImpossiblePlan, [entry], "{} would be left with no actors", entry.title());
            }
            rendering.extend(edit(cluster, ensemble, entry, &plan, derived(sizing.assumed), ids));
        }
        splits::reassign(cluster, &mut rendering)?;
        Ok(rendering)
    }
}

/// Carries out a change in actor count on each worker, for an entry and the fragments that follow it.
fn edit(
    cluster: &Cluster,
    ensemble: &Ensemble,
    entry: &Fragment,
    plan: &BTreeMap<WorkerId, i64>,
    origin: Origin,
    ids: &mut ActorIds,
) -> Rendering {
    let guessed = entry.actors.as_ref().is_some_and(|actors| actors.vnodes == Some(Origin::Assumed));
    let origin = Some(if guessed { Origin::Assumed } else { origin });
    let holders = move_vnodes(entry, plan);
    let sets: Vec<_> = holders
        .iter()
        .map(|holder| (!is_single(entry)).then(|| holder.vnodes.iter().copied().collect()))
        .collect();
    let mut rendering = Rendering::new();
    for member in ensemble.members(cluster) {
        let old: BTreeMap<_, _> =
            member.actor_list().iter().map(|actor| (partner_key(actor), actor.id)).collect();
        let mut list: Vec<Actor> = Vec::new();
        for (holder, vnodes) in holders.iter().zip(&sets) {
            let id = holder.was.and_then(|key| old.get(&key).copied()).or_else(|| ids.take(1).next());
            list.extend(id.map(|id| Actor {
                id,
                worker: Some(holder.worker),
                vnodes: Option::clone(vnodes),
                splits: Vec::new(),
            }));
        }
        list.sort_by_key(|actor| actor.id);
        rendering.insert(
            member.id,
            Actors {
                list: list.into(),
                ids: Origin::Assumed,
                workers: origin,
                vnodes: origin,
                ..Actors::default()
            },
        );
    }
    rendering
}

/// The kept and the created actors, with their vnodes afterwards.
fn move_vnodes(entry: &Fragment, plan: &BTreeMap<WorkerId, i64>) -> Vec<Holder> {
    let (mut removed, mut kept, mut created) = (Vec::new(), Vec::new(), Vec::new());
    let mut plan = plan.clone();
    // A worker that shrinks loses its highest ids.
    for actor in entry.actor_list().iter().rev() {
        let worker = actor.worker.unwrap_or_default();
        let vnodes = actor.vnodes.iter().flat_map(|vnodes| vnodes.iter()).collect();
        let holder = Holder { was: Some(partner_key(actor)), id: actor.id, worker, vnodes, aim: 0 };
        match plan.get_mut(&worker).filter(|change| **change < 0) {
            Some(change) => {
                *change += 1;
                removed.push(holder);
            }
            None => kept.push(holder),
        }
    }
    for (worker, change) in plan {
        created.extend((0..change).map(|_| Holder {
            was: None,
            id: ActorId(0),
            worker,
            vnodes: Vec::new(),
            aim: 0,
        }));
    }
    for holders in [&mut removed, &mut kept] {
        holders.sort_by_key(|holder| (Reverse(holder.vnodes.len()), holder.id));
    }

    let (count, after) = (vnode_count(entry) as usize, (kept.len() + created.len()).max(1));
    let freed: usize = removed.iter().map(|holder| holder.vnodes.len()).sum();
    let surplus = freed.saturating_sub(removed.len() * (count / entry.actor_list().len().max(1)));
    let first_served = created.len().saturating_sub(surplus);
    let (early, late) = created.split_at_mut(first_served);
    for (rank, holder) in late.iter_mut().rev().chain(&mut kept).chain(early).enumerate() {
        holder.aim = count / after + usize::from(rank < count % after);
    }

    // Actors give up their highest vnodes in the order of this list, and take vnodes in the reverse order.
    let leaving = removed.len();
    let mut line: Vec<Holder> = removed.into_iter().chain(kept).chain(created).collect();
    let mut given = Vec::new();
    for giver in &mut line {
        given.extend(giver.vnodes.drain(giver.aim.min(giver.vnodes.len())..).rev());
    }
    let mut given = given.into_iter();
    for taker in line.iter_mut().rev() {
        taker.vnodes.extend(given.by_ref().take(taker.aim - taker.vnodes.len()));
        taker.vnodes.sort_unstable();
    }
    line.split_off(leaving)
}
