//! Graphs that RisingWave should never produce.

use super::{Check, Outcome, require, unless_lacking};
use crate::advice::drop_job;
use crate::context::certain;
use crate::graph::cycles;
use crate::needs::Need;
use crate::shared_steps::lay_out_afresh;
use crate::{ChainLink, Context, Finding, Quote, Severity, Step};
use meta::placement::{Ensemble, ensembles};
use model::prelude::*;
use model::text::{count, list};
use model::{
    Actor, Coverage, DispatcherType, Distribution, Edge, Flags, Fragment, FragmentId, Label, Listing, Origin,
    SessionVariable,
};

/// An error about a graph that cannot be, whose likeliest cause is the input itself.
pub(crate) fn impossible(headline: String) -> Finding {
    Finding::new(Severity::Error, headline)
        .say("RisingWave should never produce this: the input may have been edited, or mixed from two moments.")
        .advise([Step::new("Take a fresh capture, all at once, and see whether it persists.")])
}

fn is_tie(edge: &Edge) -> bool {
    edge.origin != Origin::Assumed && certain(edge.dispatcher) == Some(DispatcherType::NoShuffle)
}

/// Gives each ensemble the first finding that `rule` has for one of its no-shuffle edges.
fn each_ensemble(
    context: &Context,
    rule: fn(&Context, &Ensemble, &Fragment, &Fragment) -> Option<Finding>,
) -> Outcome {
    let runs = |fragment: &Fragment| context.actor_count(fragment).is_some();
    require(
        context.cluster.edges().any(|(edge, into)| certain(edge.dispatcher).is_some() && runs(into)),
        Need::EdgeKinds,
    )?;
    let first_finding = |ensemble: &Ensemble| {
        let members = ensemble.fragments.iter().filter_map(|&id| context.fragment(id));
        let mut ties = members
            .flat_map(|into| into.inputs.iter().filter(|edge| is_tie(edge)).map(move |edge| (edge, into)));
        ties.find_map(|(edge, into)| {
            let from = context.fragment(edge.upstream)?;
            let tied =
                Quote::of(edge.origin, format!("{} feeds {} without a shuffle", from.title(), into.title()));
            Some(rule(context, ensemble, from, into)?.blame([from.id, into.id]).quote(tied))
        })
    };
    Ok(ensembles(context.cluster).iter().filter_map(first_finding).collect())
}

pub(crate) const NO_SHUFFLE_MISALIGNED: Check = Check {
    id: "no-shuffle-misaligned",
    title: "No-shuffle actors do not pair",
    severity: "error",
    needs: "the fragment graph with the kinds of its edges",
    rule: "The ends of a no-shuffle edge differ in actor count, or their actors cannot be paired by vnodes and worker.",
    unless: "The edge's kind is only a guess.",
    remedy: "Capture again. If it persists, resize the ensemble's entry job, or `RECOVER`.",
    run: |context| each_ensemble(context, misaligned),
};

/// An actor of `from` that no actor of `into` can be the partner of, by what is known of both.
fn unmatched<'a>(from: &'a Fragment, into: &'a Fragment) -> Option<&'a Actor> {
    let (ours, theirs) = (from.actors.as_ref()?, into.actors.as_ref()?);
    let is_known = |origins: [Option<Origin>; 2]| {
        origins.iter().all(|origin| origin.is_some_and(|origin| origin != Origin::Assumed))
    };
    let both = || ours.list.iter().chain(theirs.list.iter());
    let by_worker = is_known([ours.workers, theirs.workers]) && both().all(|actor| actor.worker.is_some());
    let by_vnodes = is_known([ours.vnodes, theirs.vnodes]) && both().all(|actor| actor.vnodes.is_some());
    let placement = |actor: &'a Actor| {
        let vnodes = actor.vnodes.as_ref().filter(|_| by_vnodes);
        ((actor.worker.filter(|_| by_worker), vnodes.and_then(|vnodes| vnodes.lowest())), vnodes)
    };
    let mut free: BTreeMap<_, Vec<_>> = BTreeMap::new();
    theirs.list.iter().map(placement).for_each(|(key, vnodes)| free.entry(key).or_default().push(vnodes));
    ours.list.iter().find(|actor| {
        let (key, vnodes) = placement(actor);
        free.get_mut(&key).and_then(Vec::pop) != Some(vnodes)
    })
}

fn misaligned(context: &Context, ensemble: &Ensemble, from: &Fragment, into: &Fragment) -> Option<Finding> {
    let (senders, receivers) = (context.actor_count(from)?, context.actor_count(into)?);
    let (one, other) = (context.title(from.id), context.title(into.id));
    let finding = if senders == 0 || receivers == 0 {
        return None;
    } else if senders != receivers {
        impossible(format!(
            "{one} and {other} must share a layout, but run {senders} and {}",
            count(receivers, "actor")
        ))
    } else {
        let actor = unmatched(from, into)
            .filter(|_| context.has_all_actors(from) && context.has_all_actors(into))?
            .id;
        impossible(format!("Actor {actor} of {one} has no partner with its vnodes and worker in {other}"))
            .blame_actors([actor])
    };
    let entry = context.fragment(*ensemble.entries.first()?)?;
    let resize = context.resize(entry.job, context.actor_count(entry).unwrap_or(senders));
    let finding = finding
        .say(format!("The ensemble is {}.", list(ensemble.fragments.iter().map(|&id| context.title(id)), 6)));
    Some(
        finding
            .advise(
                context.step("If it does, resize the ensemble's entry job. The others follow it.", [resize]),
            )
            .advise(lay_out_afresh(context)),
    )
}

pub(crate) const ENSEMBLE_VNODE_COUNT_MISMATCH: Check = Check {
    id: "ensemble-vnode-count-mismatch",
    title: "Tied fragments differ in vnodes",
    severity: "error",
    needs: "the fragment graph with the kinds of its edges",
    rule: "Hash fragments that a no-shuffle edge ties have different vnode counts.",
    unless: "A shuffle lies between them, or one is a singleton.",
    remedy: "Recreate the later job with the earlier one's `streaming_max_parallelism`.",
    run: |context| {
        each_ensemble(context, |context, _, from, into| {
            let vnodes = |fragment: &Fragment| {
                certain(fragment.vnode_count)
                    .filter(|_| certain(fragment.distribution) == Some(Distribution::Hash))
            };
            let (ours, theirs) = vnodes(from).zip(vnodes(into)).filter(|(ours, theirs)| ours != theirs)?;
            let (one, other) = (context.title(from.id), context.title(into.id));
            let text = format!(
                "A vnode count cannot be altered, so {} must be made anew.",
                context.cluster.job_title(into.job)
            );
            let finding = impossible(format!(
                "{one} and {other} must share a layout, but have {ours} and {theirs} vnodes"
            ));
            Some(finding.advise(context.recreate(
                text,
                &context.target(into.job),
                SessionVariable::MaxParallelism(ours.to_string()),
            )))
        })
    },
};

pub(crate) const FRAGMENT_CYCLE: Check = Check {
    id: "fragment-cycle",
    title: "Cycle of fragments",
    severity: "error",
    needs: "the fragment graph, or a plan",
    rule: "Following the edges from a fragment leads back to it.",
    unless: "Paths only part and meet again, as in a self-join or a sink into a table.",
    remedy: "Capture again. If the cycle runs through a sink into a table, drop that sink.",
    run: |context| {
        let edges = || context.cluster.edges().filter(|(edge, _)| edge.origin != Origin::Assumed);
        require(edges().next().is_some() || context.live.is_complete(Listing::Fragments), Need::Graph)?;
        let own_inputs =
            edges().filter(|(edge, into)| edge.upstream == into.id).map(|(_, into)| vec![into.id.0]);
        let groups =
            cycles(edges().map(|(edge, into)| (edge.upstream.0, into.id.0))).into_iter().chain(own_inputs);
        Ok(groups.filter_map(|group| Some(cycle(context, &shortest_cycle(context, &group)?))).collect())
    },
};

/// The shortest cycle through any of the group's first few members, in the direction of the rows.
fn shortest_cycle(context: &Context, group: &[u32]) -> Option<Vec<FragmentId>> {
    let members: BTreeSet<FragmentId> = group.iter().copied().map(FragmentId).collect();
    let through = |&start: &FragmentId| {
        let (mut feeds, mut pending) = (BTreeMap::new(), VecDeque::from([start]));
        while let Some(id) = pending.pop_front().filter(|_| !feeds.contains_key(&start)) {
            for edge in context.fragment(id)?.inputs.iter().filter(|edge| members.contains(&edge.upstream)) {
                feeds.entry(edge.upstream).or_insert_with(|| {
                    pending.push_back(edge.upstream);
                    id
                });
            }
        }
        let next = |id: &FragmentId| feeds.get(id).copied().filter(|&next| next != start);
        Some(core::iter::successors(Some(start), next).collect::<Vec<_>>())
    };
    members.iter().take(16).filter_map(through).min_by_key(Vec::len)
}

fn cycle(context: &Context, path: &[FragmentId]) -> Finding {
    let fragments = path.iter().filter_map(|&id| context.fragment(id));
    let sink = fragments.clone().find(|fragment| fragment.has(Flags::SINK)).map(|sink| {
        drop_job(
            "The cycle runs through a sink into a table. Dropping that breaks it.",
            &context.target(sink.job),
        )
    });
    let link = |&id: &FragmentId| ChainLink {
        fragment: Some(id),
        title: context.title(id),
        state: "feeds the next".to_owned(),
    };
    let finding = impossible(format!(
        "The edges form a cycle through {}",
        list(path.iter().map(|&id| context.title(id)), 6)
    ));
    Finding { chain: path.iter().map(link).collect(), ..finding }
        .blame(path.iter().copied())
        .quote(fragments.filter_map(|fragment| Quote::of(fragment.origin, fragment.title())))
        .advise(sink)
        .advise(lay_out_afresh(context))
}

pub(crate) const DANGLING_EDGE: Check = Check {
    id: "dangling-edge",
    title: "Edge from nowhere",
    severity: "error; note in a paste that is cut off",
    needs: "the whole of `rw_fragments`, or a plan",
    rule: "An edge names a fragment that a complete listing lacks.",
    unless: "The input is one job's graph or `rw_fragment_parallelism`, which leave fragments out by design.",
    remedy: "Capture again. If it persists, `RECOVER`.",
    run: dangling,
};

fn dangling(context: &Context) -> Outcome {
    let coverage = context.live.coverage(Listing::Fragments);
    let loose = context.cluster.edges().filter_map(|(edge, into)| {
        let from = context
            .fragment(edge.upstream)
            .filter(|from| from.stub && !into.stub && edge.origin != Origin::Assumed)?;
        let is_cut = match (from.label, coverage) {
            (Label::Local(_), _) | (Label::Own, Some(Coverage::Cut)) => true,
            (Label::Own, Some(Coverage::Unproven | Coverage::Complete)) => false,
            _ => return None,
        };
        Some((is_cut, edge, from, into))
    });
    let (cut, broken): (Vec<_>, Vec<_>) = loose.partition(|&(is_cut, ..)| is_cut);
    let describe = |edges: Vec<(bool, &Edge, &Fragment, &Fragment)>| {
        let ends = |(_, _, from, into): &(_, _, &Fragment, &Fragment)| {
            format!("{} reads {}", context.title(into.id), from.title())
        };
        let named = list(edges.iter().map(ends), 4);
        let finding = match edges.first()? {
            (true, ..) => Finding::new(
                Severity::Note,
                format!("The paste is cut off, and lacks what these name: {named}"),
            )
            .advise([Step::new("Send the whole output.")]),
            _ => impossible(format!("The listing lacks fragments that its edges name: {named}"))
                .advise(lay_out_afresh(context)),
        };
        let quotes = edges.iter().filter_map(|edge| Quote::of(edge.1.origin, ends(edge)));
        Some(finding.blame(edges.iter().map(|(.., into)| into.id)).quote(quotes))
    };
    let is_plan = context.fragments().any(|fragment| matches!(fragment.label, Label::Local(_)));
    unless_lacking(
        [broken, cut].into_iter().filter_map(describe).collect(),
        is_plan || context.live.is_complete(Listing::Fragments),
        Need::Graph,
    )
}
