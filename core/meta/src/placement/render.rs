//! Lays running jobs out again, as a reschedule or a recovery does.

use super::blocking::{blocked_jobs, blocked_refusal};
use super::distribution::{is_single, vnode_count};
use super::refusal::refuse;
use super::template::partner_key;
use super::{ActorIds, Ensemble, PlacementRefusal, Placer, Scheduler, Sizing, ensembles, settings, splits};
use model::prelude::*;
use model::text::list;
use model::{
    Actor, Actors, Cluster, Fact, Feature, Fragment, FragmentId, Job, JobId, JobStatus, Known, Origin,
    Parallelism,
};

/// New actors for some of a cluster's fragments.
pub type Rendering = BTreeMap<FragmentId, Actors>;

/// Puts the new actors in place of the old.
pub fn apply(cluster: &mut Cluster, rendering: Rendering) {
    for (id, actors) in rendering {
        if let Some(fragment) = cluster.fragments.get_mut(&id) {
            fragment.actor_count = None;
            fragment.actors = Some(actors);
        }
    }
}

/// The actors that take over when a snapshot-backfill job merges: the same but for their ids, which form one block.
pub fn twins<'a>(fragments: impl IntoIterator<Item = &'a Fragment>, ids: &mut ActorIds) -> Rendering {
    let twin = |fragment: &Fragment| {
        let actors = fragment.actors.as_ref()?;
        let list = ids
            .take(actors.list.len())
            .zip(actors.list.iter())
            .map(|(id, actor)| Actor { id, ..actor.clone() });
        Some((fragment.id, Actors { list: list.collect(), ids: Origin::Assumed, ..actors.clone() }))
    };
    fragments.into_iter().filter_map(twin).collect()
}

/// Whether each actor of `one` has a partner in `other` with its worker and vnodes, and that is `alike` it.
pub(super) fn same_layout(one: &[Actor], other: &[Actor], alike: fn(&Actor, &Actor) -> bool) -> bool {
    let by_key: BTreeMap<_, _> = other.iter().map(|actor| (partner_key(actor), actor)).collect();
    let matched = |a: &Actor| {
        by_key
            .get(&partner_key(a))
            .is_some_and(|b| a.worker == b.worker && a.vnodes == b.vnodes && alike(a, b))
    };
    one.len() == other.len() && one.iter().all(matched)
}

pub(super) fn changes_nothing(cluster: &Cluster, rendering: &Rendering) -> bool {
    let same_splits =
        |a: &Actor, b: &Actor| a.splits.iter().collect::<BTreeSet<_>>() == b.splits.iter().collect();
    rendering.iter().all(|(id, new)| {
        cluster.fragments.get(id).is_some_and(|old| same_layout(old.actor_list(), &new.list, same_splits))
    })
}

impl Ensemble {
    pub(super) fn members<'a>(&self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Fragment> {
        self.fragments.iter().filter_map(|id| cluster.fragments.get(id))
    }

    pub(super) fn is_entered_in(&self, cluster: &Cluster, jobs: &BTreeSet<JobId>) -> bool {
        self.entries.iter().filter_map(|id| cluster.fragments.get(id)).any(|entry| jobs.contains(&entry.job))
    }

    /// The entry whose job decides the layout. All entries must agree with it.
    pub fn leader<'a>(&self, cluster: &'a Cluster) -> Result<(&'a Job, &'a Fragment), PlacementRefusal> {
        let mut entries = self.entries.iter().filter_map(|id| cluster.fragments.get(id));
        let Some((job, first)) =
            entries.next().and_then(|first| Some((cluster.jobs.get(&first.job)?, first)))
        else {
            refuse!(
                BadRequest,
                [],
                "The ensemble of F{} enters at no job of this cluster",
                list(&self.fragments, 3)
            )
        };
        for other in entries {
            let both = || {
                format!(
                    "{} of {} and {} of {} are entries of one ensemble",
                    first.title(),
                    job.title(),
                    other.title(),
                    cluster.job_title(other.job)
                )
            };
            if other.parallelism_override.get() != first.parallelism_override.get() {
                refuse!(
                    InconsistentOverrides,
                    [first, other],
                    "{}, but their own parallelisms differ",
                    both()
                );
            }
            if (other.job, is_single(other), vnode_count(other))
                != (first.job, is_single(first), vnode_count(first))
            {
                refuse!(
                    MultipleJobs,
                    [first, other],
                    "{}, but differ in job, distribution or vnode count",
                    both()
                );
            }
        }
        Ok((job, first))
    }
}

impl Placer {
    /// What decides the layout of a running ensemble.
    pub fn sizing_of(&self, cluster: &Cluster, ensemble: &Ensemble) -> Result<Sizing, PlacementRefusal> {
        let (job, entry) = ensemble.leader(cluster)?;
        Ok(self.sizing(cluster, job, entry, entry.parallelism_override.get()))
    }

    /// The scheduler that lays out a running job.
    pub(super) fn render_scheduler(&self) -> Result<Scheduler, PlacementRefusal> {
        if self.release.has(Feature::FullRender) {
            Ok(Scheduler::Current)
        } else {
            Scheduler::of(self.release)
        }
    }

    /// New actors for every ensemble that enters one of `jobs`, as a recovery makes them. A refusal uses no ids.
    pub fn render(
        &mut self,
        cluster: &Cluster,
        jobs: &BTreeSet<JobId>,
        ids: &mut ActorIds,
    ) -> Result<Rendering, PlacementRefusal> {
        let chosen = ensembles(cluster).into_iter().filter(|ensemble| ensemble.is_entered_in(cluster, jobs));
        self.render_ensembles(cluster, &chosen.collect::<Vec<_>>(), ids)
    }

    pub(super) fn render_ensembles(
        &mut self,
        cluster: &Cluster,
        chosen: &[Ensemble],
        ids: &mut ActorIds,
    ) -> Result<Rendering, PlacementRefusal> {
        let mut templates = BTreeMap::new();
        for ensemble in chosen {
            let sizing = self.sizing_of(cluster, ensemble)?;
            let template = self.fresh(self.render_scheduler()?, &sizing)?;
            templates.extend(ensemble.fragments.iter().map(|&id| (id, template.clone())));
        }
        let mut counter = *ids;
        let mut rendering =
            templates.into_iter().map(|(id, template)| (id, template.actors(&mut counter))).collect();
        splits::redeal(cluster, &mut rendering)?;
        *ids = counter;
        Ok(rendering)
    }

    /// As [`Placer::render`], after the checks of a reschedule. `None`, with no id used, if the layout stays as it is.
    pub fn reschedule(
        &mut self,
        cluster: &Cluster,
        jobs: &BTreeSet<JobId>,
        ids: &mut ActorIds,
    ) -> Result<Option<Rendering>, PlacementRefusal> {
        self.check_workers()?;
        let blocked = blocked_jobs(cluster, &ensembles(cluster));
        if let Some((&job, &scan)) = blocked.iter().find(|(job, _)| jobs.contains(job)) {
            return Err(blocked_refusal(cluster, job, scan));
        }
        let mut counter = *ids;
        let rendering =
            self.render(cluster, jobs, &mut counter).map_err(PlacementRefusal::before_injection)?;
        if changes_nothing(cluster, &rendering) {
            return Ok(None);
        }
        *ids = counter;
        Ok(Some(rendering))
    }

    pub(super) fn check_workers(&self) -> Result<(), PlacementRefusal> {
        if self.groups().is_empty() {
            refuse!(NoStreamingWorkers, [], "No worker is left to run actors");
        }
        Ok(())
    }
}

pub(super) fn is_created(job: &Job) -> bool {
    job.status.get().is_none_or(|status| status == JobStatus::Created)
}

/// `ALTER FRAGMENT`: sets each fragment's own parallelism, or clears it, on all entries of its ensemble. Returns the
/// jobs to reschedule. A refusal changes nothing.
pub fn set_override(
    cluster: &mut Cluster,
    requests: &[(FragmentId, Option<Parallelism>)],
) -> Result<BTreeSet<JobId>, PlacementRefusal> {
    if let Some((id, _)) = requests.iter().find(|(id, _)| !cluster.fragments.contains_key(id)) {
        refuse!(BadRequest, [], "There is no fragment {id}");
    }
    let mut changes = Vec::new();
    for ensemble in ensembles(cluster) {
        let within = |ids: &[FragmentId]| {
            requests.iter().filter(|(id, _)| ids.binary_search(id).is_ok()).collect::<Vec<_>>()
        };
        let Some(&&(named, _)) = within(&ensemble.fragments).first() else { continue };
        let (named, entry) = (&cluster.fragments[&named], &cluster.fragments[&ensemble.entries[0]]);
        let for_entries = within(&ensemble.entries);
        let Some(&&(_, value)) = for_entries.first() else {
            refuse!(
                NotAnEntry,
                [named, entry],
                "{} follows {} of {} through no-shuffle edges",
                named.title(),
                entry.title(),
                cluster.job_title(entry.job)
            )
        };
        if let Some((other, _)) = for_entries.iter().find(|(_, other)| *other != value) {
            refuse!(
                InconsistentOverrides,
                [entry],
                "F{} and F{other} are entries of one ensemble, but are given different parallelisms",
                for_entries[0].0
            );
        }
        if let Some((value, job)) = value.zip(cluster.jobs.get(&entry.job)) {
            settings::check_request(value, settings::max_parallelism(&job.settings), &job.title())?;
        }
        changes.extend(ensemble.entries.iter().map(|&id| (id, value)));
    }
    let mut jobs = BTreeSet::new();
    for (id, value) in changes {
        if let Some(entry) = cluster.fragments.get_mut(&id) {
            entry.parallelism_override = value.map(Fact::computed);
            jobs.insert(entry.job);
        }
    }
    Ok(jobs)
}
