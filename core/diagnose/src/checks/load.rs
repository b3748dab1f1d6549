//! Workers with too many actors, or too few.

use super::workers::{is_usable, placements};
use super::{Check, Outcome, require, unless_lacking};
use crate::advice::recover;
use crate::context::certain;
use crate::needs::Need;
use crate::shared_steps::add_nodes;
use crate::wording::{agree, capitalised, numbered};
use crate::{Context, Finding, Quote, Severity, Step};
use model::prelude::*;
use model::text::{grouped, list};
use model::{Feature, Fragment, FragmentId, JobId, Known, Listing, Parallelism, Worker, WorkerId};

/// RisingWave's limits on actors for each unit of a worker's parallelism.
const SOFT_LIMIT: u64 = 100;
const HARD_LIMIT: u64 = 400;
const JUST_STARTED_MS: u64 = 60_000;
const MOST_STATEMENTS: usize = 10;

/// A step that resizes the jobs with the highest counts, as far as the release can.
fn resize_each(
    context: &Context,
    text: &str,
    jobs: &[(JobId, u64)],
    value: impl Fn(JobId) -> String,
) -> Step {
    let statements = jobs.iter().take(MOST_STATEMENTS).map(|&(job, _)| context.resize(job, value(job)));
    context.step(text, statements).unwrap_or_else(|| Step::new(text))
}

/// The worker that a check would find may be one that the list leaves out.
fn lacks_workers(context: &Context) -> bool {
    context.live.coverage(Listing::Workers).is_some() && !context.live.is_complete(Listing::Workers)
}

fn most_first(jobs: impl Iterator<Item = JobId>) -> Vec<(JobId, u64)> {
    let mut counts: BTreeMap<JobId, u64> = BTreeMap::new();
    jobs.for_each(|job| *counts.entry(job).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, actors)| core::cmp::Reverse(actors));
    counts
}

pub(crate) const ACTOR_LIMIT: Check = Check {
    id: "actor-limit",
    title: "Too many actors",
    severity: "warning above 100; error above 400",
    needs: "`rw_actors` and `rw_worker_nodes`, or the diagnose report",
    rule: "A worker runs more actors for each unit of its parallelism than RisingWave allows. Above 400, `CREATE` fails.",
    unless: "It is exactly at the limit.",
    remedy: "Give the largest jobs fewer actors, or add nodes. `bypass_cluster_limits` only hides it.",
    run: actor_limit,
};

/// The limit that a worker exceeds, with how grave that is.
pub(crate) fn exceeded(actors: u64, parallelism: u64) -> Option<(Severity, u64)> {
    let limits = [(Severity::Error, HARD_LIMIT), (Severity::Warning, SOFT_LIMIT)];
    limits.into_iter().find(|&(_, limit)| parallelism > 0 && actors > limit.saturating_mul(parallelism))
}

fn actor_limit(context: &Context) -> Outcome {
    let sized: Vec<(&Worker, u32)> = context
        .cluster
        .streaming_workers()
        .filter_map(|worker| Some((worker, certain(worker.parallelism)?)))
        .collect();
    require(!sized.is_empty(), Need::Workers)?;
    let mut counts: BTreeMap<WorkerId, u64> = BTreeMap::new();
    let loose = context.live.loose_actors.values().filter_map(|actor| actor.worker);
    placements(context)
        .map(|(_, worker)| worker)
        .chain(loose)
        .for_each(|worker| *counts.entry(worker).or_default() += 1);
    let load = |&(worker, parallelism): &(&'_ Worker, u32)| {
        let actors =
            counts.get(&worker.id).copied().unwrap_or(0).max(certain(worker.actor_count).unwrap_or(0).into());
        Some((exceeded(actors, parallelism.into())?, actors, parallelism, worker.id, worker.origin))
    };
    let over: Vec<_> = sized.iter().filter_map(load).collect();
    let Some(&((severity, limit), actors, parallelism, worst, origin)) =
        over.iter().max_by_key(|load| load.1 / u64::from(load.2))
    else {
        require(!lacks_workers(context), Need::Workers)?;
        let has_totals = sized.iter().all(|(worker, _)| worker.actor_count.is_some());
        return unless_lacking(
            Vec::new(),
            has_totals || context.live.is_complete(Listing::Actors),
            Need::Actors,
        );
    };
    let workers: BTreeSet<WorkerId> = over.iter().map(|load| load.3).collect();
    let jobs = most_first(
        placements(context).filter(|(_, worker)| workers.contains(worker)).map(|(fragment, _)| fragment.job),
    );
    let largest =
        list(jobs.iter().map(|&(job, actors)| format!("{} ({actors})", context.cluster.job_title(job))), 4);
    let cores: usize = sized.iter().map(|&(_, parallelism)| parallelism as usize).sum();
    let width = |job| {
        context.cluster.fragments_of(job).map(|fragment| fragment.actor_list().len()).max().unwrap_or(0)
    };
    let wide: Vec<_> = jobs.iter().copied().filter(|&(job, _)| width(job) > 1).collect();
    let fewer = resize_each(context, "Give the largest jobs fewer actors.", &wide, |job| {
        (width(job) / 2).min(cores).max(1).to_string()
    });
    let headline = format!(
        "Worker {worst} runs {} actors at parallelism {parallelism}, above the limit of {limit} for each unit",
        grouped(actors)
    );
    let finding = Finding::new(severity, headline)
        .say_if((severity == Severity::Error).then_some("New jobs are refused."))
        .say_if(
            (workers.len() > 1)
                .then(|| format!("{} are over a limit.", capitalised(&numbered("worker", &workers)))),
        )
        .say_if((!jobs.is_empty()).then(|| format!("The jobs with the most actors there are {largest}.")))
        .blame_jobs(jobs.iter().take(4).map(|&(job, _)| job))
        .blame_workers(workers)
        .quote(Quote::of(origin, format!("Worker {worst}: parallelism {parallelism}")))
        .advise([fewer, add_nodes()]);
    Ok(vec![finding])
}

pub(crate) const WORKER_IMBALANCE: Check = Check {
    id: "worker-imbalance",
    title: "Workers unevenly loaded",
    severity: "warning",
    needs: "`rw_actors` and `rw_worker_nodes`, or the diagnose report",
    rule: "Counting the fragments that have an actor for every worker of their resource group, a worker holds under a \
        third of its share and is 16 or more actors short (100, where only totals are known).",
    unless: "The worker only serves, is cordoned, or started under a minute ago.",
    remedy: "Resize each job, to `ADAPTIVE` if possible.",
    run: imbalance,
};

fn imbalance(context: &Context) -> Outcome {
    let now = context.live.now_unix_ms();
    let is_new = |worker: &Worker| {
        now.zip(certain(worker.started_at_unix_ms))
            .is_some_and(|(now, start)| now.saturating_sub(start) < JUST_STARTED_MS)
    };
    let mut groups: BTreeMap<&str, BTreeMap<WorkerId, &Worker>> = BTreeMap::new();
    for worker in context
        .cluster
        .workers
        .values()
        .filter(|worker| is_usable(worker) && certain(worker.parallelism).is_some())
    {
        if worker.is_unschedulable.get() != Some(true) {
            groups.entry(worker.group()).or_default().insert(worker.id, worker);
        }
    }
    require(!groups.is_empty(), Need::Workers)?;
    // The report names an actor's worker only in the workers' states, and a cut may have taken some of those.
    let is_partial = context.snapshot.as_ref().is_some_and(|snapshot| snapshot.gaps.is_partial)
        && context.fragments().flat_map(Fragment::actor_list).any(|actor| actor.worker.is_none());
    let by_actor =
        context.live.is_complete(Listing::Actors) && !is_partial && placements(context).next().is_some();
    require(
        by_actor || groups.values().flat_map(BTreeMap::values).all(|worker| worker.actor_count.is_some()),
        Need::Actors,
    )?;
    let short_by =
        |least| groups.values().filter_map(move |workers| uneven(context, workers, by_actor, least, &is_new));
    // Totals include fragments too narrow to spread, so a small shortfall in them proves nothing either way.
    let findings = short_by(if by_actor { 16 } else { 100 }).collect();
    let findings = unless_lacking(findings, by_actor || short_by(16).next().is_none(), Need::Actors)?;
    unless_lacking(findings, !lacks_workers(context), Need::Workers)
}

fn uneven(
    context: &Context,
    workers: &BTreeMap<WorkerId, &Worker>,
    by_actor: bool,
    least_shortfall: u64,
    is_new: &dyn Fn(&Worker) -> bool,
) -> Option<Finding> {
    let spread = |(fragment, worker): &(&Fragment, WorkerId)| {
        workers.contains_key(worker) && fragment.actor_list().len() >= workers.len()
    };
    let total_of =
        |worker: &Worker| if by_actor { 0 } else { certain(worker.actor_count).unwrap_or(0).into() };
    let mut held: BTreeMap<WorkerId, u64> =
        workers.values().map(|worker| (worker.id, total_of(worker))).collect();
    let mut present: BTreeSet<(FragmentId, WorkerId)> = BTreeSet::new();
    for (fragment, worker) in placements(context).filter(spread).filter(|_| by_actor) {
        *held.entry(worker).or_default() += 1;
        present.insert((fragment.id, worker));
    }
    let weight = |worker: &Worker| u64::from(certain(worker.parallelism).unwrap_or(0));
    let (actors, weights): (u64, u64) =
        (held.values().sum(), workers.values().map(|worker| weight(worker)).sum());
    let share = |worker: &Worker| actors.saturating_mul(weight(worker)).checked_div(weights).unwrap_or(0);
    let holds = |worker: &Worker| held.get(&worker.id).copied().unwrap_or(0);
    let is_short = |worker: &Worker| {
        holds(worker) * 3 < share(worker) && share(worker) - holds(worker) >= least_shortfall
    };
    let short: Vec<&Worker> =
        workers.values().copied().filter(|worker| is_short(worker) && !is_new(worker)).collect();
    let avoids = |(fragment, _): &(&Fragment, WorkerId)| {
        short.iter().any(|worker| !present.contains(&(fragment.id, worker.id)))
    };
    let jobs =
        most_first(placements(context).filter(spread).filter(avoids).map(|(fragment, _)| fragment.job));
    let fixed = |job| context.cluster.jobs.get(&job).and_then(|job| job.settings.parallelism.get());
    let resize = resize_each(context, "Resize each job, which places its actors afresh.", &jobs, |job| {
        match fixed(job) {
            Some(Parallelism::Fixed(actors)) => actors.to_string(),
            _ => "ADAPTIVE".to_owned(),
        }
    });
    let group_unknown =
        short.first()?.resource_group.is_none() && context.has(Feature::ResourceGroups) != Some(false);
    let loads = list(
        workers.values().map(|worker| {
            format!("worker {} has {} for a share of {}", worker.id, holds(worker), share(worker))
        }),
        6,
    );
    let names = capitalised(&numbered("worker", short.iter().map(|worker| worker.id)));
    let finding = Finding::new(
        Severity::Warning,
        format!("{names} {} under a third of a fair share of the actors", agree(short.len(), "runs", "run")),
    )
    .say(format!("{}.", capitalised(&loads)))
    .say_if(
        group_unknown.then_some(
            "The input names no resource groups. Workers in another group would be idle by design.",
        ),
    )
    .likely_if(group_unknown)
    .blame_workers(short.iter().map(|worker| worker.id))
    .quote(short.iter().filter_map(|worker| {
        Quote::of(worker.origin, format!("Worker {}: parallelism {}", worker.id, weight(worker)))
    }))
    .advise([resize])
    .advise(
        context
            .since(Feature::FullRender)
            .map(|since| recover(&format!("Or spread them all at once{since}."))),
    );
    Some(finding)
}
