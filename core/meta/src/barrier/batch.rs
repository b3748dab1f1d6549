//! The later runs of a batch-refresh job.
//! Mirrors `should_start_refresh` and `start_refresh_run` in
//! `barrier/checkpoint/independent_job/batch_refresh_job/mod.rs`.

use super::database::DatabaseState;
use super::graph::Load;
use super::independent::{Independent, Status};
use super::shape::groups;
use super::storage::rebuild;
use super::{Add, BarrierKind, CommandRefusal, Members, Meta, Mutation};
use model::prelude::*;
use model::{Epoch, JobId};

impl Meta {
    /// A batch-refresh job whose next run is due.
    pub fn due_batch_refresh(&self) -> Option<JobId> {
        let due = |state: &DatabaseState| {
            state.independent.values().find(|job| self.is_due(state, job)).map(|job| job.id)
        };
        self.databases.values().find_map(due)
    }

    /// The trigger compares epochs and not the clock, so a stalled database starts no run.
    fn is_due(&self, state: &DatabaseState, job: &Independent) -> bool {
        let (Status::Idle, Some(batch), Some(last)) = (&job.status, job.batch, job.pin()) else {
            return false;
        };
        let interval_ms = (u64::from(batch.interval_secs) * 1_000).max(1);
        state.committed >= Some(last.plus_ms(interval_ms))
            && !self.is_recovering(state.id())
            && !self.catalog.dropped.contains(&job.id)
            && self.storage.get(&state.id()).is_some_and(|stored| stored.logs(&job.upstreams, last))
    }

    pub(super) fn start_batch_refresh(&mut self, id: JobId) {
        let holds =
            |state: &&DatabaseState| state.independent.get(&id).is_some_and(|job| self.is_due(state, job));
        let Some(database) = self.databases.values().find(holds).map(DatabaseState::id) else { return };
        match self.with_database(database, |meta, state| meta.open_run(state, id)) {
            Some(Err(refusal)) => self.fail_globally(refusal.to_string()),
            _ => self.check_reach(database),
        }
    }

    fn open_run(&mut self, state: &mut DatabaseState, id: JobId) -> Result<(), CommandRefusal> {
        let Some((job, last)) =
            state.independent.get_mut(&id).and_then(|job| job.pin().map(|last| (job, last)))
        else {
            return Ok(());
        };
        self.place_afresh([id])?;
        let stored = self.storage.entry(job.graph.id.database).or_default();
        let mut run = rebuild(last, stored.log_after(last), Epoch::MAX);
        let Some(mut first) = run.pop_front() else { return Ok(()) };
        first.kind = BarrierKind::Initial;
        let build = groups(&self.cluster, id);
        let add = Mutation::Add(Add { added_actors: build.clone(), ..Add::default() });
        job.graph.members = Members::of_jobs(&self.cluster, [id]);
        job.enter(Status::Starting(run), &mut self.events);
        job.graph.inject(first, Load { build, ..Some(add).into() }, &mut self.events);
        Ok(())
    }
}
