//! One recovery attempt for one database: what the catalog forgets, and how each job resumes.
//! Mirrors `clean_dirty_streaming_jobs` in `barrier/context/recovery.rs`, and `inject_database_initial_barrier` in
//! `barrier/rpc.rs`.

use super::database::DatabaseState;
use super::graph::{Epochs, Load, Sequence};
use super::independent::Status;
use super::shape::upstream_jobs;
use super::state::Recovery;
use super::storage::rebuild;
use super::tracker::Tracker;
use super::{Add, Answer, BarrierKind, Command, CommandRefusal, Meta, MetaEvent, Mutation, Phase};
use model::prelude::*;
use model::{DatabaseId, Epoch, Flags, FragmentId, Job, JobId};

/// A client that has waited less than this for its foreground job cancels it when a recovery interrupts.
const CANCELLED_WITHIN_MS: u64 = 30_000;

impl Meta {
    /// Settles the held drops with no barrier, and deletes the unfinished jobs that cannot resume.
    pub(super) fn clean_catalog(&mut self, database: DatabaseId, recovery: &Recovery) {
        let mut removed = BTreeSet::new();
        let held = core::mem::take(&mut self.schedules.entry(database).or_default().queue);
        for queued in &held {
            match &queued.command {
                Command::Drop { jobs, .. } => removed.extend(jobs),
                Command::DropSubscription(id) => drop(self.catalog.subscriptions.remove(id)),
                _ => {}
            }
        }
        let unfinished = self.catalog.creating.iter().filter(|&(&id, record)| {
            let Some(first_commit_ms) = record.first_commit_ms else { return true };
            if record.replaces_sink {
                return false;
            }
            if self.config.clean_all_foreground_jobs_on_recovery {
                return !record.background;
            }
            let cancelled = record.caller.is_some()
                && recovery.began_ms < first_commit_ms.saturating_add(CANCELLED_WITHIN_MS);
            cancelled || self.cluster.fragments_of(id).any(|fragment| fragment.has(Flags::VALUES))
        });
        let here = |id: &JobId| self.cluster.jobs.get(id).is_some_and(|job| job.database_id() == database);
        let unfinished: Vec<_> = unfinished.map(|(&id, _)| id).filter(here).collect();
        if !unfinished.is_empty() {
            removed.extend(self.with_dependents(unfinished.into_iter()).into_iter().filter(here));
        }
        for id in &removed {
            let creator = self.catalog.creating.remove(id).and_then(|record| record.caller);
            self.answer(creator, Answer::Refused(CommandRefusal::Interrupted(recovery.reason.clone())));
        }
        self.remove_jobs(&removed);
        for queued in held {
            self.answer(queued.caller, Answer::Done);
        }
    }

    /// Places the database's actors afresh and injects its `Initial` barriers.
    pub(super) fn restore(&mut self, database: DatabaseId, paused: bool) -> Result<(), String> {
        let jobs = self.jobs_of(database);
        let Some(committed) =
            self.storage.get(&database).and_then(|stored| stored.committed).filter(|_| !jobs.is_empty())
        else {
            return Ok(());
        };
        let (idle, running): (Vec<JobId>, Vec<JobId>) =
            jobs.iter().partition(|&&job| self.has_finished_a_run(database, job));
        self.place_afresh(running).map_err(|refusal| refusal.to_string())?;
        for job in idle {
            self.finish_creation(job);
            self.remove_actors(job);
        }
        let (sequence, initial) = Sequence::restart(committed, self.read_clock(database));
        let mut state = DatabaseState::new(database, sequence, Some(committed));
        state.paused = paused;
        let mut firsts = Vec::new();
        for job in jobs {
            firsts.extend(self.resume(&mut state, job, &initial)?.map(|first| (job, first)));
        }
        state.count_members(&self.cluster);
        self.announce_jobs(&state);
        let held = state.creating.keys().flat_map(|&job| self.order_of(job).held()).collect();
        let build = state.graph.members.groups.clone();
        let add = Add { actor_splits: build.clone(), pause: paused, ..recovered(held) };
        state.graph.inject(initial, Load { build, ..Some(Mutation::Add(add)).into() }, &mut self.events);
        self.databases.insert(database, state);
        let reached =
            |meta: &Self| meta.unreachable_for(database).map_or(Ok(()), |refusal| Err(refusal.to_string()));
        reached(self)?;
        for (id, first) in firsts {
            let add = Mutation::Add(recovered(self.order_of(id).held()));
            let Some(job) =
                self.databases.get_mut(&database).and_then(|state| state.independent.get_mut(&id))
            else {
                continue;
            };
            if paused && job.batch.is_none() {
                return Err(format!("should not pause when having snapshot backfill job {id}"));
            }
            let build = job.graph.members.groups.clone();
            job.graph.inject(first, Load { build, ..Some(add).into() }, &mut self.events);
        }
        Ok(())
    }

    pub(super) fn jobs_of(&self, database: DatabaseId) -> Vec<JobId> {
        self.cluster.jobs.values().filter(|job| job.database_id() == database).map(|job| job.id).collect()
    }

    /// The job's own committed epoch, if it commits in a graph of its own.
    fn own_epoch(&self, database: DatabaseId, job: JobId) -> Option<Epoch> {
        self.storage.get(&database)?.independent.get(&job).copied()
    }

    fn has_finished_a_run(&self, database: DatabaseId, job: JobId) -> bool {
        self.cluster.jobs.get(&job).is_some_and(Job::is_batch_refresh)
            && self.own_epoch(database, job).is_some_and(|epoch| !epoch.is_fake())
    }

    /// Puts a job where its committed epoch says it belongs. Gives the `Initial` barrier of its own graph, if it
    /// needs one.
    pub(super) fn resume(
        &mut self,
        state: &mut DatabaseState,
        id: JobId,
        initial: &Epochs,
    ) -> Result<Option<Epochs>, String> {
        let (database, batch) = (state.id(), self.cluster.jobs.get(&id).is_some_and(Job::is_batch_refresh));
        let Some(own) = self.own_epoch(database, id).filter(|&own| batch || own != initial.prev) else {
            self.storage.entry(database).or_default().independent.remove(&id);
            state.jobs.insert(id);
            if self.catalog.creating.contains_key(&id) {
                state.creating.insert(id, Some(Tracker::new(&self.cluster, id, self.order_of(id))));
            }
            return Ok(None);
        };
        let snapshot_epoch =
            self.catalog.creating.get(&id).and_then(|record| record.snapshot_epoch).unwrap_or_default();
        let (first, status) = if self.has_finished_a_run(database, id) {
            (None, Status::Idle)
        } else {
            let pin = own.max(snapshot_epoch);
            let stored = self.storage.entry(database).or_default();
            if !stored.logs(&upstream_jobs(&self.cluster, id), pin) {
                return Err(format!(
                    "{} needs an epoch that its upstream has not logged",
                    self.cluster.job_title(id)
                ));
            }
            let mut held =
                if batch { VecDeque::new() } else { rebuild(pin, stored.log_after(pin), initial.curr) };
            // RisingWave leaves the last one's own epoch out of its list.
            if let Some(Epochs { kind: BarrierKind::Checkpoint(list), .. }) = held.back_mut() {
                *list = list.iter().copied().filter(|&epoch| epoch != initial.prev).collect();
            }
            if own < snapshot_epoch {
                let (fake, first) = Sequence::restart(own, own);
                let tracker = Tracker::new(&self.cluster, id, self.order_of(id));
                (Some(first), Status::Snapshot { tracker, fake, held })
            } else {
                let first = held.pop_front().map(|first| Epochs { kind: BarrierKind::Initial, ..first });
                (first, Status::log_store(&self.cluster, id, held))
            }
        };
        state.independent.insert(id, self.independent_job(database, id, snapshot_epoch, status));
        Ok(first)
    }

    pub(super) fn announce_jobs(&mut self, state: &DatabaseState) {
        let (graph, phase) = (state.graph.id, Some(Phase::Backfilling));
        self.events.extend(state.creating.keys().map(|&job| MetaEvent::JobPhase { job, graph, phase }));
        state.independent.values().for_each(|job| job.announce(&mut self.events));
    }
}

/// The `add` of an `Initial` barrier names no added actors: every actor of the graph is new.
fn recovered(backfill_nodes_to_pause: Vec<FragmentId>) -> Add {
    Add { backfill_nodes_to_pause, cdc_snapshot_splits: true, ..Add::default() }
}
