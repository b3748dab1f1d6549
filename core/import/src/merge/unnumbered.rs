//! Adds what has no id of its own: plans, the jobs of fragments that name none, and upstreams known only by name.

use super::actors::{ActorsById, gather};
use super::disagreement::fill;
use super::dumps;
use super::fragments::Unfinished;
use crate::evidence::Evidence;
use crate::facts::{Description, Facts, Plan};
use crate::plan::Installer;
use model::prelude::*;
use model::{
    Cluster, Distribution, Edge, Fact, Fragment, FragmentId, Job, JobId, Known, Label, Live, Operator,
    OperatorDetail, OperatorRate, Origin,
};

pub(crate) fn add(
    cluster: &mut Cluster,
    live: &mut Live,
    inputs: &[&Facts],
    unfinished: Unfinished,
    known_actors: &mut ActorsById,
    evidence: &Evidence,
) {
    let Unfinished { mut jobless, mut unwired } = unfinished;
    let (jobs, mut fragments) = mentioned(live);
    fragments.extend(jobless.keys().map(|id| id.0));
    let mut installer = Installer::new(cluster, jobs, fragments);
    let descriptions = || inputs.iter().flat_map(|facts| &facts.descriptions);
    descriptions().for_each(|description| assign_described(&mut installer, &mut jobless, description));
    dumps::assign_jobs(&mut installer, &mut jobless, evidence);
    assign_the_rest(&mut installer, jobless);
    let mut planned = Vec::new();
    for plan in inputs.iter().flat_map(|facts| &facts.plans) {
        let keys = running_keys(plan, known_actors).unwrap_or_else(|| {
            let (job, keys) = installer.add(plan);
            claim_actors(installer.cluster, known_actors, keys.values());
            planned.push(job);
            keys
        });
        let rekeyed =
            |rate: &OperatorRate| Some(OperatorRate { fragment: *keys.get(&rate.fragment)?, ..rate.clone() });
        live.operator_rates.extend(plan.rates.iter().filter_map(rekeyed));
    }
    dumps::add_fragments(&mut installer, known_actors, evidence);
    // Every name is known by now, so the order of the inputs does not matter.
    planned.into_iter().for_each(|job| installer.attach_all(job));
    for description in descriptions() {
        for &(upstream, into) in description.guessed_edges.iter().filter(|(_, into)| unwired.contains(into)) {
            let edge = Edge { upstream, origin: Origin::Assumed, ..Edge::default() };
            installer.cluster.fragments.entry(into).and_modify(|fragment| fragment.inputs.push(edge));
        }
        description.fragments.iter().filter(|id| unwired.remove(id)).for_each(|&id| installer.attach(id));
    }
    installer.cluster.fragments.values_mut().for_each(spot_singleton);
    tell_apart(cluster);
}

/// Numbers the jobs that have neither a name nor an id, in the order in which they were read, if there are several.
fn tell_apart(cluster: &mut Cluster) {
    let mut alike: BTreeMap<String, Vec<&mut Job>> = BTreeMap::new();
    for job in cluster.jobs.values_mut().filter(|job| job.name.is_none() && job.label == Label::Unnumbered) {
        alike.entry(job.title()).or_default().push(job);
    }
    for jobs in alike.into_values().filter(|jobs| jobs.len() > 1) {
        jobs.into_iter().zip(1..).for_each(|(job, ordinal)| job.label = Label::Local(ordinal));
    }
}

/// A simple input makes a singleton, but `DESCRIBE` and `EXPLAIN ANALYZE` do not print the types of inputs.
fn spot_singleton(fragment: &mut Fragment) {
    let is_untyped =
        |operator: &Operator| matches!(operator.detail, OperatorDetail::Input { dispatcher: None, .. });
    let Some(tree) = fragment
        .operators
        .value()
        .filter(|tree| fragment.distribution.is_none() && tree.iter().any(is_untyped))
    else {
        return;
    };
    if ["SimpleAgg", "GlobalApproxPercentile", "TopN", "AppendOnlyTopN"]
        .iter()
        .any(|kind| tree.contains(kind))
    {
        fragment.distribution = Some(Fact::computed(Distribution::Single));
    } else if fragment.actor_count.get() == Some(1) {
        fragment.distribution = Some(Fact::assumed(Distribution::Single));
    }
}

/// The ids of jobs and of fragments that live observations use, which must not become keys of anything else.
fn mentioned(live: &Live) -> (BTreeSet<u32>, BTreeSet<u32>) {
    let dependent = live.dependencies.iter().flat_map(|&(reader, read)| [reader, read]);
    let named = live
        .events
        .iter()
        .filter_map(|event| event.job)
        .chain(live.rate_limits.iter().filter_map(|limit| limit.job));
    let backfilling =
        live.backfills.iter().flat_map(|backfill| [backfill.job, Some(backfill.upstream)]).flatten();
    let jobs = dependent
        .chain(named)
        .chain(backfilling)
        .map(|job| job.0)
        .chain(live.tables.keys().map(|table| table.0));
    let sampled = live.stats.iter().flat_map(|sample| {
        sample.channels.keys().flat_map(|&(from, into)| [from, into]).chain(sample.fragments.keys().copied())
    });
    let scanning = live
        .progress
        .iter()
        .filter_map(|progress| progress.fragment)
        .chain(live.backfills.iter().filter_map(|backfill| backfill.fragment));
    (jobs.collect(), sampled.chain(scanning).map(|fragment| fragment.0).collect())
}

fn assign_described(
    installer: &mut Installer,
    jobless: &mut BTreeMap<FragmentId, Fragment>,
    description: &Description,
) {
    let mut job = description
        .fragments
        .iter()
        .find_map(|id| installer.cluster.fragments.get(id))
        .map(|fragment| fragment.job);
    for fragment in description.fragments.iter().filter_map(|id| jobless.remove(id)) {
        let job = *job.get_or_insert_with(|| {
            let namesake =
                description.name.value().and_then(|name| dumps::empty_job_named(installer.cluster, name));
            namesake.unwrap_or_else(|| installer.add_job(Job { origin: fragment.origin, ..Job::default() }))
        });
        installer.add_fragment(Fragment { job, ..fragment });
    }
    if let Some(job) = job.and_then(|job| installer.cluster.jobs.get_mut(&job)) {
        fill(&mut job.name, &description.name);
    }
}

/// The fragments that are left share one unnamed job, but each stub has its own.
fn assign_the_rest(installer: &mut Installer, jobless: BTreeMap<FragmentId, Fragment>) {
    let mut shared: Option<JobId> = None;
    for fragment in jobless.into_values() {
        let mut new_job =
            || installer.add_job(Job { origin: fragment.origin, stub: fragment.stub, ..Job::default() });
        let job = if fragment.stub { new_job() } else { *shared.get_or_insert_with(new_job) };
        installer.add_fragment(Fragment { job, ..fragment });
    }
}

/// For an analysis of a job whose actors other inputs place: the fragments that its own stand for.
fn running_keys(plan: &Plan, known_actors: &ActorsById) -> Option<BTreeMap<FragmentId, FragmentId>> {
    let key = |fragment: &Fragment| {
        Some((fragment.id, known_actors.get(&fragment.actor_list().first()?.id)?.fragment?))
    };
    Some(plan.fragments.iter().filter_map(key).collect::<BTreeMap<_, _>>()).filter(|keys| !keys.is_empty())
}

/// Gives an analysis's fragments what other inputs say of their actors.
fn claim_actors<'a>(
    cluster: &mut Cluster,
    known_actors: &mut ActorsById,
    keys: impl Iterator<Item = &'a FragmentId>,
) {
    for key in keys {
        let Some(actors) = cluster.fragments.get_mut(key).and_then(|fragment| fragment.actors.as_mut())
        else {
            continue;
        };
        let Origin::Observed(place) = actors.ids else { continue };
        for actor in actors.list.iter() {
            let known = known_actors.entry(actor.id).or_default();
            (known.fragment, known.place) = (Some(*key), place);
        }
        *actors = gather(known_actors, actors.list.iter().map(|actor| actor.id));
    }
}
