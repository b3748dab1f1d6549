//! How a fragment's vnodes are shared among its actors.

use roaring::RoaringBitmap;

use super::integrity::impossible;
use super::{Check, Outcome, require};
use crate::shared_steps::lay_out_afresh;

use crate::context::certain;
use crate::needs::Need;
use crate::wording::shortened;
use crate::{Context, Finding, Quote, Severity};
use meta::placement::{Ensemble, Placer, Scheduler, ensembles, release_of};
use model::prelude::*;
use model::text::list;
use model::{ActorId, Distribution, Fragment, Known, Listing, Origin, VnodeSet};

pub(crate) const VNODE_GAP: Check = Check {
    id: "vnode-gap",
    title: "Vnodes without an owner",
    severity: "error",
    needs: "the dashboard's graph of a job",
    rule: "No actor of a hash fragment owns one of its vnodes.",
    unless: "The fragment is a singleton or has no actors, or only some of its actors are listed.",
    remedy: "Capture again. If it persists, `RECOVER`.",
    run: |context| each_layout(context, gap),
};

pub(crate) const VNODE_OVERLAP: Check = Check {
    id: "vnode-overlap",
    title: "Vnodes with two owners",
    severity: "error",
    needs: "the dashboard's graph of a job",
    rule: "Two actors of one fragment own the same vnode.",
    unless: "The actors are of different fragments or captures.",
    remedy: "Capture again. If it persists, `RECOVER`.",
    run: |context| each_layout(context, overlap),
};

pub(crate) const VNODE_SKEW: Check = Check {
    id: "vnode-skew",
    title: "Vnodes unevenly shared",
    severity: "warning; note if RisingWave would place them so",
    needs: "the dashboard's graph of a job",
    rule: "An actor owns more than twice the mean number of vnodes, plus one.",
    unless: "The largest share is merely twice the smallest, as with four actors on three equal workers.",
    remedy: "Resize the job to a multiple of the number of workers.",
    run: |context| each_layout(context, skew),
};

/// A hash fragment with the vnodes of each of its listed actors.
struct Layout<'a> {
    ensemble: &'a Ensemble,
    fragment: &'a Fragment,
    owners: Vec<(ActorId, &'a VnodeSet)>,
    is_whole: bool,
}

/// Applies `rule` to every hash fragment, with one finding for an ensemble.
fn each_layout(context: &Context, rule: fn(&Context, &Layout) -> Option<Finding>) -> Outcome {
    let origin =
        |fragment: &Fragment| fragment.actors.as_ref()?.vnodes.filter(|&origin| origin != Origin::Assumed);
    require(context.fragments().any(|fragment| origin(fragment).is_some()), Need::Bitmaps)?;
    let of_ensemble = |ensemble: &Ensemble| {
        let members = ensemble.fragments.iter().filter_map(|&id| context.fragment(id));
        let hashed = members.filter(|fragment| {
            origin(fragment).is_some() && fragment.distribution.get() != Some(Distribution::Single)
        });
        let mut findings = hashed.filter_map(|fragment| {
            let actors = fragment.actor_list();
            let owners: Vec<_> =
                actors.iter().filter_map(|actor| Some((actor.id, actor.vnodes.as_ref()?))).collect();
            let is_whole =
                context.has_all_actors(fragment) && owners.len() == actors.len() && !owners.is_empty();
            let finding = rule(context, &Layout { ensemble, fragment, owners, is_whole })?;
            Some(
                finding
                    .blame([fragment.id])
                    .quote(Quote::of(origin(fragment)?, format!("The vnodes of {}", fragment.title()))),
            )
        });
        let first = findings.next()?;
        Some(first.blame(findings.flat_map(|finding| finding.fragments)))
    };
    Ok(ensembles(context.cluster).iter().filter_map(of_ensemble).collect())
}

fn ranges(vnodes: RoaringBitmap) -> String {
    shortened(&VnodeSet::from(vnodes).to_string())
}

/// For each vnode up to the highest that is owned, the first actor that owns it.
fn first_owners(layout: &Layout) -> Vec<Option<ActorId>> {
    let highest = layout.owners.iter().filter_map(|(_, vnodes)| vnodes.bitmap().max()).max();
    let mut owners = vec![None; highest.map_or(0, |vnode| vnode as usize + 1)];
    for &(actor, vnodes) in layout.owners.iter().rev() {
        vnodes.bitmap().iter().for_each(|vnode| owners[vnode as usize] = Some(actor));
    }
    owners
}

fn gap(context: &Context, layout: &Layout) -> Option<Finding> {
    let count = certain(layout.fragment.vnode_count).filter(|_| layout.is_whole)?;
    let owned = first_owners(layout);
    let is_free = |&vnode: &u32| owned.get(vnode as usize).is_none_or(Option::is_none);
    let free: RoaringBitmap = (0..count.min(VnodeSet::MAX_COUNT)).filter(is_free).collect();
    let title = context.title(layout.fragment.id);
    (!free.is_empty()).then(|| {
        impossible(format!("No actor of {title} owns vnodes {}", ranges(free)))
            .advise(lay_out_afresh(context))
    })
}

fn overlap(context: &Context, layout: &Layout) -> Option<Finding> {
    let owned = first_owners(layout);
    let claims: usize = layout.owners.iter().map(|(_, vnodes)| vnodes.len() as usize).sum();
    if owned.iter().flatten().count() == claims {
        return None;
    }
    let is_taken = |actor, vnodes: &VnodeSet| vnodes.iter().any(|vnode| owned[vnode as usize] != Some(actor));
    let &(second, vnodes) = layout.owners.iter().find(|&&(actor, vnodes)| is_taken(actor, vnodes))?;
    let &(first, others) =
        layout.owners.iter().find(|(_, others)| !others.bitmap().is_disjoint(vnodes.bitmap()))?;
    let (title, shared) = (context.title(layout.fragment.id), ranges(vnodes.bitmap() & others.bitmap()));
    let finding = impossible(format!("Actors {first} and {second} of {title} both own vnodes {shared}"));
    Some(finding.blame_actors([first, second]).advise(lay_out_afresh(context)))
}

/// The most vnodes that an actor would own if RisingWave laid the ensemble out now.
fn largest_when_placed(context: &Context, layout: &Layout) -> Option<u32> {
    let sizing = Placer::new(context.cluster).sizing_of(context.cluster, layout.ensemble).ok()?;
    let placements =
        sizing.layout(Scheduler::of(release_of(context.cluster)).ok()?, layout.owners.len() as u32).ok()?;
    placements.iter().filter_map(|placement| placement.vnodes.as_ref().map(VnodeSet::len)).max()
}

fn skew(context: &Context, layout: &Layout) -> Option<Finding> {
    let sizes = layout.owners.iter().map(|(_, vnodes)| u64::from(vnodes.len()));
    let (actors, total, most) =
        (layout.owners.len() as u64, sizes.clone().sum::<u64>(), sizes.clone().max()?);
    if !layout.is_whole || most * actors <= 2 * total + actors {
        return None;
    }
    let knows_workers = context.live.is_complete(Listing::Workers);
    let is_by_design = knows_workers
        && largest_when_placed(context, layout).is_some_and(|placed| u64::from(placed) + 1 >= most);
    let workers = context.cluster.streaming_workers().count().max(1) as u64;
    let even = actors.next_multiple_of(workers);
    // The same number again would change nothing where RisingWave itself lays it out so.
    let helps = even <= total && !(is_by_design && even == actors);
    let resize = helps.then(|| context.resize(context.entry_of(layout.fragment).job, even));
    let headline = format!(
        "An actor of {} owns {most} vnodes, where the mean is {}",
        context.title(layout.fragment.id),
        total / actors
    );
    let finding = Finding::new(if is_by_design { Severity::Note } else { Severity::Warning }, headline)
        .say(format!("Its actors own {}. Vnodes are not rows, so the load may differ.", list(sizes, 12)))
        .say_if(is_by_design.then_some("RisingWave places this many actors so on these workers."))
        .say_if(
            (!knows_workers)
                .then_some("Without the list of workers, it is not known whether they account for it."),
        )
        .likely_if(!knows_workers)
        .blame_actors(
            layout
                .owners
                .iter()
                .filter(|(_, vnodes)| u64::from(vnodes.len()) == most)
                .map(|&(actor, _)| actor),
        );
    Some(finding.advise(context.step("Resize the job to a multiple of the number of workers.", resize)))
}
