//! Workers, jobs and fragments that came, went or changed. Something is absent only from a list that is whole.

use core::fmt::Display;

use super::{ChangeKind, ObservedChange, plans};
use crate::Context;
use crate::context::certain;
use model::prelude::*;
use model::text::{count, grouped, list};
use model::{
    Fact, Fragment, FragmentId, Job, JobId, JobStatus, Known, Label, Listing, Origin, Parallelism, VnodeSet,
    WorkerId,
};

pub(crate) fn changes(before: &Context, after: &Context) -> Vec<ObservedChange> {
    let (old, new) = (before.cluster, after.cluster);
    let (was, is) = (&old.parameters, &new.parameters);
    let settings = [
        altered("The release", old.release, new.release),
        altered("barrier_interval_ms", was.barrier_interval_ms, is.barrier_interval_ms),
        altered("checkpoint_frequency", was.checkpoint_frequency, is.checkpoint_frequency),
    ];
    let mut changes: Vec<ObservedChange> =
        settings.into_iter().flatten().map(|text| ObservedChange::new(ChangeKind::Cluster, text)).collect();
    changes
        .extend(workers(before, after).into_iter().map(|text| ObservedChange::new(ChangeKind::Worker, text)));
    changes.extend(jobs(before, after));
    changes.extend(rate_limits(before, after));
    changes
}

fn rate_limits(before: &Context, after: &Context) -> Vec<ObservedChange> {
    let limits = |side: &Context| -> BTreeMap<_, _> {
        let rows = side.live.rate_limits.iter();
        rows.filter_map(|limit| Some(((limit.fragment?, limit.operator.clone()), limit.rows_per_second)))
            .collect()
    };
    let (old, new) = (limits(before), limits(after));
    let changed = |key: &(FragmentId, String)| {
        let stated = |side: &Context, limits: &BTreeMap<_, u32>| {
            let none = || side.live.is_complete(Listing::RateLimits).then(|| "none".to_owned());
            limits.get(key).map(u32::to_string).or_else(none)
        };
        let what = format!("The rate limit of {}", after.title(key.0));
        Some(
            ObservedChange::new(
                ChangeKind::Fragment,
                differs(&what, stated(before, &old), stated(after, &new))?,
            )
            .at([key.0]),
        )
    };
    old.keys().chain(new.keys().filter(|key| !old.contains_key(key))).filter_map(changed).collect()
}

fn altered<T: Copy + PartialEq + Display>(
    what: &str,
    old: Option<Fact<T>>,
    new: Option<Fact<T>>,
) -> Option<String> {
    differs(what, certain(old), certain(new))
}

fn differs<T: PartialEq + Display>(what: &str, old: Option<T>, new: Option<T>) -> Option<String> {
    old.zip(new).filter(|(old, new)| old != new).map(|(old, new)| format!("{what} went from {old} to {new}."))
}

fn workers(before: &Context, after: &Context) -> Vec<String> {
    let listed = |context: &Context| -> BTreeSet<WorkerId> {
        context.cluster.streaming_workers().filter(|worker| worker.listed).map(|worker| worker.id).collect()
    };
    let (old, new) = (listed(before), listed(after));
    let joined = new
        .difference(&old)
        .filter(|_| before.live.is_complete(Listing::Workers))
        .map(|id| format!("Worker {id} joined."));
    let left = old
        .difference(&new)
        .filter(|_| after.live.is_complete(Listing::Workers))
        .map(|id| format!("Worker {id} left."));
    let stayed = old
        .intersection(&new)
        .filter_map(|id| before.cluster.workers.get(id).zip(after.cluster.workers.get(id)));
    let altered = stayed.flat_map(|(was, is)| {
        let starts = certain(was.started_at_unix_ms).zip(certain(is.started_at_unix_ms));
        let restarted = starts
            .filter(|&(was, is)| was.abs_diff(is) >= 1_000)
            .map(|_| format!("Worker {} restarted.", is.id));
        [altered(&format!("The parallelism of worker {}", is.id), was.parallelism, is.parallelism), restarted]
    });
    joined.chain(left).chain(altered.flatten()).collect()
}

fn jobs(before: &Context, after: &Context) -> Vec<ObservedChange> {
    let described = |context: &Context| -> Vec<JobId> {
        context.cluster.jobs.values().filter(|job| !job.stub).map(|job| job.id).collect()
    };
    let (old, new) = (&before.cluster.jobs, &after.cluster.jobs);
    let mut unpaired: BTreeSet<JobId> = described(before).into_iter().collect();
    let named: BTreeMap<&String, JobId> =
        old.values().filter(|job| !job.stub).filter_map(|job| Some((job.name.value()?, job.id))).collect();
    let is_own = |jobs: &BTreeMap<JobId, Job>, id: JobId| {
        jobs.get(&id).is_some_and(|job| job.label == Label::Own && !job.stub)
    };
    let later = described(after);
    // A plan has no id, and its name can be missing: one job on each side is the same job.
    let lone = unpaired.first().copied().filter(|&id| {
        unpaired.len() == 1
            && later.len() == 1
            && !(is_own(old, id) && later.iter().all(|&id| is_own(new, id)))
    });
    let mut changes = Vec::new();
    for job in later.iter().filter_map(|id| new.get(id)) {
        let by_id = Some(job.id).filter(|&id| job.label == Label::Own && is_own(old, id));
        let by_name = job
            .name
            .value()
            .and_then(|name| named.get(name))
            .copied()
            .filter(|&id| !(is_own(old, id) && is_own(new, id)));
        match by_id.or(by_name).or(lone).filter(|id| unpaired.remove(id)).and_then(|id| old.get(&id)) {
            Some(was) => changes.extend(job_changes(before, after, was, job)),
            None if lists_jobs(before) => {
                changes.push(
                    ObservedChange::new(ChangeKind::Job, format!("Created: {}.", job.title()))
                        .at(job.fragments.iter().copied()),
                );
            }
            None => {}
        }
    }
    let dropped = unpaired.into_iter().filter(|_| lists_jobs(after));
    changes.extend(dropped.map(|id| {
        ObservedChange::new(ChangeKind::Job, format!("Dropped: {}.", before.cluster.job_title(id)))
    }));
    changes
}

fn lists_jobs(context: &Context) -> bool {
    let only_plans = || {
        !context.cluster.jobs.is_empty() && context.cluster.jobs.values().all(|job| job.stub || job.planned)
    };
    context.live.is_complete(Listing::Jobs) || only_plans()
}

fn job_changes(before: &Context, after: &Context, was: &Job, is: &Job) -> Vec<ObservedChange> {
    let title = is.title();
    let setting = |job: &Job| {
        certain(job.settings.parallelism).map(|setting| match setting {
            Parallelism::Fixed(actors) => actors.to_string(),
            Parallelism::Adaptive => "adaptive".to_owned(),
            Parallelism::Custom => "custom".to_owned(),
        })
    };
    let has_ids = was.label == Label::Own && is.label == Label::Own;
    let is_done = certain(was.status).is_some_and(|status| status != JobStatus::Created)
        && certain(is.status) == Some(JobStatus::Created);
    let of_job = [
        differs(&format!("The name of job {}", is.id), was.name.value(), is.name.value()).filter(|_| has_ids),
        (has_ids && was.id != is.id)
            .then(|| format!("Recreated: {title}, which was job {} and is job {}.", was.id, is.id)),
        is_done.then(|| format!("Finished creating: {title}.")),
        differs(
            &format!("The resource group of {title}"),
            was.settings.resource_group.value(),
            is.settings.resource_group.value(),
        ),
    ];
    let mut changes: Vec<ObservedChange> =
        of_job.into_iter().flatten().map(|text| ObservedChange::new(ChangeKind::Job, text)).collect();
    let resized = differs(&format!("The parallelism setting of {title}"), setting(was), setting(is));
    changes.extend(resized.map(|text| ObservedChange::new(ChangeKind::Parallelism, text)));
    let [old, new] = [(before, was), (after, is)].map(|(context, job)| -> Vec<&Fragment> {
        context.cluster.fragments_of(job.id).filter(|fragment| !fragment.stub).collect()
    });
    if old.iter().chain(&new).all(|fragment| fragment.label == Label::Own) && was.id == is.id {
        changes.extend(running_fragments(before, after, &old, &new));
    } else if !old.is_empty()
        && !new.is_empty()
        && old.iter().chain(&new).all(|fragment| fragment.operators.is_some())
    {
        changes.extend(plans::changes(&old, &new));
    }
    changes
}

fn running_fragments(
    before: &Context,
    after: &Context,
    old: &[&Fragment],
    new: &[&Fragment],
) -> Vec<ObservedChange> {
    let mut changes = Vec::new();
    for gone in old
        .iter()
        .filter(|was| after.fragment(was.id).is_none() && after.live.is_complete(Listing::Fragments))
    {
        changes
            .push(ObservedChange::new(ChangeKind::Fragment, format!("{} is gone.", before.title(gone.id))));
    }
    for &is in new {
        let title = after.title(is.id);
        let change = |kind, text| ObservedChange::new(kind, text).at([is.id]);
        let Some(was) = before.fragment(is.id) else {
            changes.extend(
                before
                    .live
                    .is_complete(Listing::Fragments)
                    .then(|| change(ChangeKind::Fragment, format!("{title} is new."))),
            );
            continue;
        };
        let resized = differs(
            &format!("The number of actors of {title}"),
            before.actor_count(was),
            after.actor_count(is),
        );
        let is_whole = before.has_all_actors(was) && after.has_all_actors(is);
        let moved_actors = differs(&format!("The placement of {title}"), placements(was), placements(is))
            .filter(|_| is_whole && resized.is_none());
        changes.extend(resized.or(moved_actors).map(|text| change(ChangeKind::Parallelism, text)));
        let moved = homes(was).zip(homes(is)).filter(|_| is_whole).map(|(old, new)| {
            (
                new.iter().filter(|(vnode, worker)| old.get(vnode).is_some_and(|was| was != *worker)).count(),
                new.len(),
            )
        });
        let text = moved.filter(|_| shares(was) != shares(is)).map(|(moved, all)| match moved {
            0 => format!("The vnodes of {title} were shared out anew, and none moved to another worker."),
            _ => format!(
                "{} of the {} of {title} moved to another worker.",
                grouped(moved as u64),
                count(all, "vnode")
            ),
        });
        changes.extend(text.map(|text| change(ChangeKind::Vnodes, text)));
    }
    changes
}

/// `2 on worker 1 and 1 on worker 3`.
fn placements(fragment: &Fragment) -> Option<String> {
    let mut counts: BTreeMap<WorkerId, u32> = BTreeMap::new();
    for actor in fragment.actor_list() {
        *counts.entry(actor.worker?).or_default() += 1;
    }
    Some(list(counts.iter().map(|(worker, actors)| format!("{actors} on worker {worker}")), usize::MAX))
}

/// Each actor's worker and vnodes, in an order that does not depend on its id.
fn shares(fragment: &Fragment) -> Vec<(Option<WorkerId>, Option<&VnodeSet>)> {
    let mut shares: Vec<_> =
        fragment.actor_list().iter().map(|actor| (actor.worker, actor.vnodes.as_ref())).collect();
    shares.sort_by_key(|(_, vnodes)| vnodes.and_then(VnodeSet::lowest));
    shares
}

/// The worker of each vnode.
fn homes(fragment: &Fragment) -> Option<BTreeMap<u32, WorkerId>> {
    fragment.actors.as_ref()?.vnodes.filter(|&origin| origin != Origin::Assumed)?;
    let mut homes = Vec::new();
    for actor in fragment.actor_list() {
        let worker = actor.worker?;
        homes.extend(actor.vnodes.as_ref()?.iter().map(|vnode| (vnode, worker)));
    }
    Some(homes.into_iter().collect())
}
