//! Rescheduling up to v2.6, where actors survive and have their vnodes edited.

use core::cmp::Reverse;

use super::assign::{actor_quotas, amount_of, tally, total};
use super::distribution::{is_single, vnode_count};
use super::refusal::refuse;
use super::render::is_created;
use super::template::partner_key;
use super::{
    ActorIds, Choice, Ensemble, PlacementRefusal, Placer, Rendering, Scheduler, Share, derived, slots, splits,
};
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
    ) -> Result<Rendering, PlacementRefusal> {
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
            let change = |share: &Share| {
                (
                    share.worker,
                    i64::from(amount_of(&aims, share.worker)) - i64::from(amount_of(&now, share.worker)),
                )
            };
            let plan: BTreeMap<WorkerId, i64> =
                aims.iter().chain(&now).map(change).filter(|&(_, change)| change != 0).collect();
            if !plan.is_empty() {
                rendering.extend(edit(cluster, ensemble, entry, &plan, derived(sizing.assumed), ids)?);
            }
        }
        splits::redeal(cluster, &mut rendering)?;
        Ok(rendering)
    }
}

/// Carries out a plan of the kind that risectl took up to v2.6: a change in actor count on each worker, for one
/// fragment and those that follow it.
pub fn rebalance(
    cluster: &Cluster,
    fragment: &Fragment,
    plan: &BTreeMap<WorkerId, i64>,
    ids: &mut ActorIds,
) -> Result<Rendering, PlacementRefusal> {
    let Some(ensemble) =
        super::ensembles(cluster).into_iter().find(|ensemble| ensemble.entries.contains(&fragment.id))
    else {
        refuse!(
            NotAnEntry,
            [fragment],
            "{} follows another fragment through a no-shuffle edge",
            fragment.title()
        )
    };
    let mut rendering = edit(cluster, &ensemble, fragment, plan, Origin::Computed, ids)?;
    splits::redeal(cluster, &mut rendering)?;
    Ok(rendering)
}

fn check_plan(
    cluster: &Cluster,
    entry: &Fragment,
    plan: &BTreeMap<WorkerId, i64>,
) -> Result<(), PlacementRefusal> {
    let name = entry.title();
    if cluster.jobs.get(&entry.job).is_some_and(|job| !is_created(job)) {
        refuse!(NotCreated, [entry], "{} is still being created", cluster.job_title(entry.job));
    }
    let now = tally(entry.actor_list().iter().filter_map(|actor| actor.worker));
    let mut after = total(&now) as i64;
    for (&worker, &change) in plan {
        let usable =
            cluster.workers.get(&worker).is_some_and(|worker| worker.is_unschedulable.get() != Some(true));
        if change > 0 && !usable {
            refuse!(
                UnschedulableWorker,
                [entry],
                "{name} would gain actors on worker {worker}, which is cordoned or gone"
            );
        }
        if change < -i64::from(amount_of(&now, worker)) {
            refuse!(
                ImpossiblePlan,
                [entry],
                "{name} has {} actors on worker {worker}, fewer than are to go",
                amount_of(&now, worker)
            );
        }
        after = after.saturating_add(change);
    }
    match after {
        _ if is_single(entry) && after != 1 => {
            refuse!(ImpossiblePlan, [entry], "{name} is a singleton, which can only move")
        }
        0 => refuse!(ImpossiblePlan, [entry], "{name} would be left with no actors"),
        _ if after > vnode_count(entry).into() => {
            refuse!(ImpossiblePlan, [entry], "{name} would have more actors than vnodes")
        }
        _ => Ok(()),
    }
}

fn edit(
    cluster: &Cluster,
    ensemble: &Ensemble,
    entry: &Fragment,
    plan: &BTreeMap<WorkerId, i64>,
    origin: Origin,
    ids: &mut ActorIds,
) -> Result<Rendering, PlacementRefusal> {
    check_plan(cluster, entry, plan)?;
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
    Ok(rendering)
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

    // Givers are taken from the front of the line, and takers from its back.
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
