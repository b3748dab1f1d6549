//! Workers that are missing, cordoned, overloaded or idle.

use super::{Check, Outcome, require, unless_lacking};
use crate::diagnose::advice::{Target, recover};
use crate::diagnose::context::certain;
use crate::diagnose::needs::Need;
use crate::diagnose::wording::{agree, capitalised, numbered};
use crate::diagnose::{Context, Finding, Quote, Severity, Step};
use crate::model::{
    DEFAULT_RESOURCE_GROUP, Fragment, FragmentId, Job, JobId, Known, Label, Listing, OperatorDetail, Origin,
    Parallelism, Release, Worker, WorkerId, WorkerRole,
};
use crate::placement::root;
use crate::prelude::*;
use crate::text::{count, grouped, list, sql_name};

/// RisingWave's limits on actors for each unit of a worker's parallelism.
const SOFT_LIMIT: u64 = 100;
const HARD_LIMIT: u64 = 400;
const JUST_STARTED_MS: u64 = 60_000;
const MOST_STATEMENTS: usize = 10;

/// Each observed actor's fragment and worker.
fn seats<'c>(context: &'c Context) -> impl Iterator<Item = (&'c Fragment, WorkerId)> {
    let is_observed = |fragment: &&Fragment| {
        fragment.actors.as_ref().is_some_and(|actors| actors.workers.is_some_and(Origin::is_observed))
    };
    let fragments = context.cluster.fragments.values().filter(is_observed);
    fragments.flat_map(|fragment| {
        fragment.actor_list().iter().filter_map(move |actor| Some((fragment, actor.worker?)))
    })
}

fn has_workers(context: &Context) -> Result<(), Need> {
    require(context.live.is_complete(Listing::Workers), Need::Workers)
}

fn is_usable(worker: &Worker) -> bool {
    worker.listed && worker.streams() && worker.is_running.get() != Some(false)
}

/// One statement a line for the jobs with the highest counts.
fn resize_each(context: &Context, jobs: &[(JobId, u64)], value: impl Fn(JobId) -> String) -> String {
    let statements = jobs
        .iter()
        .take(MOST_STATEMENTS)
        .map(|&(job, _)| Target::of_job(context, job).set("PARALLELISM", value(job)));
    statements.collect::<Vec<_>>().join("\n")
}

fn most_first(jobs: impl Iterator<Item = JobId>) -> Vec<(JobId, u64)> {
    let mut counts: BTreeMap<JobId, u64> = BTreeMap::new();
    jobs.for_each(|job| *counts.entry(job).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, actors)| core::cmp::Reverse(actors));
    counts
}

pub const UNKNOWN_WORKER: Check = Check {
    id: "unknown-worker",
    title: "Actors on a departed worker",
    severity: "error",
    needs: "`rw_actors` and the whole of `rw_worker_nodes`",
    rule: "An actor's worker is not a listed compute node.",
    unless: "The list of workers is missing or partial.",
    remedy: "Query both again. Bring the node back, or `RECOVER` with automatic parallelism control on.",
    run: unknown_worker,
};

pub fn replace_worker() -> [Step; 3] {
    [
        Step::run(
            "Query both again, in case they were taken at different moments.",
            "SELECT * FROM rw_worker_nodes;\nSELECT * FROM rw_actors;",
        ),
        Step::new(
            "Bring the node back. If it is gone for good, see that disable_automatic_parallelism_control is off.",
        ),
        recover("Then move the actors to the workers that remain."),
    ]
}

fn unknown_worker(context: &Context) -> Outcome {
    has_workers(context)?;
    let is_listed = |id| {
        context
            .cluster
            .workers
            .get(&id)
            .is_some_and(|worker| worker.listed && worker.role == WorkerRole::Compute)
    };
    let loose = context.live.loose_actors.values().filter_map(|actor| Some((None, actor.worker?)));
    let mut seated =
        seats(context).map(|(fragment, worker)| (Some(fragment), worker)).chain(loose).peekable();
    require(seated.peek().is_some(), Need::Actors)?;
    let mut departed: BTreeMap<WorkerId, Vec<Option<&Fragment>>> = BTreeMap::new();
    seated
        .filter(|&(_, worker)| !is_listed(worker))
        .for_each(|(fragment, worker)| departed.entry(worker).or_default().push(fragment));
    let describe = |(worker, actors): (WorkerId, Vec<Option<&Fragment>>)| {
        let fragments: BTreeSet<FragmentId> = actors.iter().flatten().map(|fragment| fragment.id).collect();
        let listing = context.live.listings.get(&Listing::Workers).map(|listing| listing.origin);
        let assigned = actors.iter().flatten().find_map(|fragment| fragment.actors.as_ref()?.workers);
        let (assigned_actors, verb) = (count(actors.len(), "actor"), agree(actors.len(), "is", "are"));
        Finding::new(Severity::Error, format!("{assigned_actors} {verb} assigned to worker {worker}, which is not a compute node of the cluster"))
            .say_if((!fragments.is_empty()).then(|| format!("No barrier can pass {}.", list(fragments.iter().map(|&id| context.title(id)), 4))))
            .blame(fragments)
            .blame_workers([worker])
            .quote(listing.and_then(|origin| Quote::of(origin, format!("The list of workers, without worker {worker}"))))
            .quote(assigned.and_then(|origin| Quote::of(origin, format!("Actors on worker {worker}"))))
            .advise(replace_worker())
    };
    Ok(departed.into_iter().map(describe).collect())
}

pub const NO_STREAMING_WORKER: Check = Check {
    id: "no-streaming-worker",
    title: "No worker for a job",
    severity: "error",
    needs: "the jobs and the whole of `rw_worker_nodes`",
    rule: "A job's resource group has no running compute node that streams.",
    unless: "No job uses the empty group.",
    remedy: "Start a node in the group, or move the job to another.",
    run: no_worker,
};

fn no_worker(context: &Context) -> Outcome {
    has_workers(context)?;
    let jobs: Vec<&Job> =
        context.cluster.jobs.values().filter(|job| job.label == Label::Own && !job.stub).collect();
    require(!jobs.is_empty() || context.live.is_complete(Listing::Jobs), Need::Jobs)?;
    let usable: Vec<&Worker> = context.cluster.workers.values().filter(|worker| is_usable(worker)).collect();
    // Where an input does not say which group a worker or a job is in, any worker may be the job's.
    let groups: Option<BTreeSet<&String>> =
        usable.iter().map(|worker| worker.resource_group.value()).collect();
    let mut stranded: BTreeMap<&str, Vec<JobId>> = BTreeMap::new();
    for job in jobs {
        let of_database = || context.cluster.databases.get(&job.database.get()?)?.resource_group.value();
        let group = job.settings.resource_group.value().or_else(of_database);
        if usable.is_empty()
            || group.zip(groups.as_ref()).is_some_and(|(group, groups)| !groups.contains(group))
        {
            stranded.entry(group.map_or(DEFAULT_RESOURCE_GROUP, String::as_str)).or_default().push(job.id);
        }
    }
    let describe = |(group, jobs): (&str, Vec<JobId>)| {
        let moved =
            context.since(2, 3).zip(usable.first()).zip(jobs.first()).map(|((since, worker), &job)| {
                let statement = format!(
                    "ALTER {} SET RESOURCE_GROUP TO {};",
                    Target::of_job(context, job).sql(),
                    sql_name(worker.group())
                );
                Step::run(
                    format!("Or move each job to a group that has workers{since}. This needs a licence."),
                    statement,
                )
            });
        let names = list(jobs.iter().map(|&job| context.cluster.job_title(job)), 4);
        Finding::new(
            Severity::Error,
            format!("Resource group {group} has no running compute node that streams, so {names} cannot run"),
        )
        .blame(jobs.iter().flat_map(|&job| context.cluster.fragments_of(job)).map(|fragment| fragment.id))
        .blame_jobs(jobs)
        .quote(
            context
                .live
                .listings
                .get(&Listing::Workers)
                .and_then(|listing| Quote::of(listing.origin, "The list of workers")),
        )
        .advise([Step::new(format!(
            "Start a compute node in resource group {group}, with the role streaming or both."
        ))])
        .advise(moved)
    };
    Ok(stranded.into_iter().map(describe).collect())
}

pub const UNSCHEDULABLE_UPSTREAM: Check = Check {
    id: "unschedulable-upstream",
    title: "Upstream on a cordoned worker",
    severity: "error; note with no new job",
    needs: "`rw_worker_nodes`, `rw_actors` and the new job's plan",
    rule: "A fragment that a new job would attach to has an actor on a cordoned worker, so the `CREATE` is refused.",
    unless: "The cordoned worker is empty, or the release is v3.0 or later.",
    remedy: "`risectl scale uncordon`.",
    run: cordoned,
};

/// The running fragments that planned jobs would read.
fn attachments(context: &Context) -> BTreeSet<FragmentId> {
    let (planned, running): (Vec<&Job>, Vec<&Job>) =
        context.cluster.jobs.values().partition(|job| job.planned);
    let running = running.into_iter().filter(|job| job.label == Label::Own);
    let by_name: BTreeMap<&String, JobId> =
        running.filter_map(|job| Some((job.name.value()?, job.id))).collect();
    let mut attached = BTreeSet::new();
    for fragment in planned.into_iter().flat_map(|job| context.cluster.fragments_of(job.id)) {
        attached.extend(fragment.inputs.iter().map(|edge| edge.upstream));
        for operator in fragment.operators.value().into_iter().flat_map(|tree| tree.iter()) {
            if let OperatorDetail::Scan { table_name: Some(name), .. } = &operator.detail {
                attached.extend(
                    by_name.get(name).and_then(|&job| root(context.cluster, job)).map(|root| root.id),
                );
            }
        }
    }
    attached
}

fn cordoned(context: &Context) -> Outcome {
    if context.is_at_least(Release::new(3, 0, 0)) {
        return Ok(Vec::new());
    }
    require(context.cluster.workers.values().any(|worker| worker.is_unschedulable.is_some()), Need::Workers)?;
    require(seats(context).next().is_some(), Need::Actors)?;
    let is_cordoned = |id| {
        context.cluster.workers.get(&id).is_some_and(|worker| worker.is_unschedulable.get() == Some(true))
    };
    let mut held: BTreeMap<WorkerId, BTreeSet<FragmentId>> = BTreeMap::new();
    for (fragment, worker) in seats(context).filter(|&(_, worker)| is_cordoned(worker)) {
        held.entry(worker).or_default().insert(fragment.id);
    }
    let attached = attachments(context);
    let describe = |(worker, fragments): (WorkerId, BTreeSet<FragmentId>)| {
        let needed = &fragments & &attached;
        let names = list(needed.iter().map(|&id| context.title(id)), 3);
        let finding = if needed.is_empty() {
            Finding::new(
                Severity::Note,
                format!(
                    "Worker {worker} is cordoned but runs actors, so a new job that reads them will be refused"
                ),
            )
        } else {
            Finding::new(
                Severity::Error,
                format!("The new job will be refused, because it reads {names} on cordoned worker {worker}"),
            )
        };
        let origin = context
            .cluster
            .workers
            .get(&worker)
            .and_then(|worker| worker.is_unschedulable)
            .map(|fact| fact.origin);
        finding
            .blame(needed)
            .blame_workers([worker])
            .quote(origin.and_then(|origin| Quote::of(origin, format!("Worker {worker} is unschedulable"))))
            .advise([Step::run("Lift the cordon.", format!("risectl scale uncordon --workers {worker}"))])
    };
    Ok(held.into_iter().map(describe).collect())
}

pub const ACTOR_LIMIT: Check = Check {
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
pub fn exceeded(actors: u64, parallelism: u64) -> Option<(Severity, u64)> {
    let limits = [(Severity::Error, HARD_LIMIT), (Severity::Warning, SOFT_LIMIT)];
    limits.into_iter().find(|&(_, limit)| parallelism > 0 && actors > limit.saturating_mul(parallelism))
}

pub fn add_nodes() -> Step {
    Step::new("Or add compute nodes. SET bypass_cluster_limits TO true only hides the message.")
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
    seats(context)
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
        let has_totals = sized.iter().all(|(worker, _)| worker.actor_count.is_some());
        return unless_lacking(
            Vec::new(),
            has_totals || context.live.is_complete(Listing::Actors),
            Need::Actors,
        );
    };
    let workers: BTreeSet<WorkerId> = over.iter().map(|load| load.3).collect();
    let jobs = most_first(
        seats(context).filter(|(_, worker)| workers.contains(worker)).map(|(fragment, _)| fragment.job),
    );
    let largest =
        list(jobs.iter().map(|&(job, actors)| format!("{} ({actors})", context.cluster.job_title(job))), 4);
    let cores: usize = sized.iter().map(|&(_, parallelism)| parallelism as usize).sum();
    let width = |job| {
        context.cluster.fragments_of(job).map(|fragment| fragment.actor_list().len()).max().unwrap_or(0)
    };
    let wide: Vec<_> = jobs.iter().copied().filter(|&(job, _)| width(job) > 1).collect();
    let fewer = resize_each(context, &wide, |job| (width(job) / 2).min(cores).max(1).to_string());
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
        .advise([
            Step {
                statement: (!fewer.is_empty()).then_some(fewer),
                ..Step::new("Give the largest jobs fewer actors.")
            },
            add_nodes(),
        ]);
    Ok(vec![finding])
}

pub const WORKER_IMBALANCE: Check = Check {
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
    let by_actor = context.live.is_complete(Listing::Actors) && seats(context).next().is_some();
    require(
        by_actor || groups.values().flat_map(BTreeMap::values).all(|worker| worker.actor_count.is_some()),
        Need::Actors,
    )?;
    Ok(groups.values().filter_map(|workers| uneven(context, workers, by_actor, &is_new)).collect())
}

fn uneven(
    context: &Context,
    workers: &BTreeMap<WorkerId, &Worker>,
    by_actor: bool,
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
    for (fragment, worker) in seats(context).filter(spread).filter(|_| by_actor) {
        *held.entry(worker).or_default() += 1;
        present.insert((fragment.id, worker));
    }
    let weight = |worker: &Worker| u64::from(certain(worker.parallelism).unwrap_or(0));
    let (actors, weights): (u64, u64) =
        (held.values().sum(), workers.values().map(|worker| weight(worker)).sum());
    let share = |worker: &Worker| actors.saturating_mul(weight(worker)).checked_div(weights).unwrap_or(0);
    let holds = |worker: &Worker| held.get(&worker.id).copied().unwrap_or(0);
    let least_shortfall = if by_actor { 16 } else { 100 };
    let is_short = |worker: &Worker| {
        holds(worker) * 3 < share(worker) && share(worker) - holds(worker) >= least_shortfall
    };
    let short: Vec<&Worker> =
        workers.values().copied().filter(|worker| is_short(worker) && !is_new(worker)).collect();
    let avoids = |(fragment, _): &(&Fragment, WorkerId)| {
        short.iter().any(|worker| !present.contains(&(fragment.id, worker.id)))
    };
    let jobs = most_first(seats(context).filter(spread).filter(avoids).map(|(fragment, _)| fragment.job));
    let fixed = |job| context.cluster.jobs.get(&job).and_then(|job| job.settings.parallelism.get());
    let resize = resize_each(context, &jobs, |job| match fixed(job) {
        Some(Parallelism::Fixed(actors)) => actors.to_string(),
        _ => "ADAPTIVE".to_owned(),
    });
    let group_unknown = short.first()?.resource_group.is_none() && !context.is_before(Release::new(2, 3, 0));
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
    .advise([Step {
        statement: (!resize.is_empty()).then_some(resize),
        ..Step::new("Resize each job, which places its actors afresh.")
    }])
    .advise(context.since(3, 2).map(|since| recover(&format!("Or spread them all at once{since}."))));
    Some(finding)
}
