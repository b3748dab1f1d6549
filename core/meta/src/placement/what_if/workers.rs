//! Changes to the workers.

use super::Stage;
use crate::placement::refusal::{Result, refuse};
use crate::placement::{derived, release_of};
use model::prelude::*;
use model::{Fact, Feature, Job, Worker, WorkerId};

impl Stage {
    fn changed_worker(&mut self, id: WorkerId) -> Result<&mut Worker> {
        self.due.scaling = true;
        let Some(worker) = self.cluster.workers.get_mut(&id).filter(|worker| worker.streams()) else {
            refuse!(BadRequest, [], "There is no streaming worker {id}")
        };
        Ok(worker)
    }

    pub(super) fn add_worker(
        &mut self,
        chosen: Option<WorkerId>,
        parallelism: u32,
        group: Option<&str>,
    ) -> Result<()> {
        let id = chosen.unwrap_or(WorkerId(self.highest_worker.saturating_add(1)));
        if self.cluster.workers.get(&id).is_some_and(Worker::streams) {
            refuse!(BadRequest, [], "There is a worker {id} already");
        }
        if chosen.is_none() {
            self.note(format!("The new worker is taken to get id {id}. Another id would move about as many vnodes, but other ones."));
        }
        let resource_group = group.map(|group| self.group(group)).transpose()?;
        let listed = self.lists_workers();
        self.cluster.workers.insert(
            id,
            Worker {
                resource_group,
                listed,
                origin: derived(chosen.is_none()),
                ..Worker::compute(id, weight(parallelism)?)
            },
        );
        let group = group.map(|group| format!(" --resource-group {group:?}")).unwrap_or_default();
        self.sql.push(format!("-- Start a compute node with --parallelism {parallelism}{group}."));
        self.note(
            "Jobs move by themselves within about 10 s, unless automatic parallelism control is off."
                .to_owned(),
        );
        self.due.scaling = true;
        Ok(())
    }

    pub(super) fn remove_worker(&mut self, id: WorkerId) -> Result<()> {
        let gone = self.changed_worker(id)?.listed;
        self.cluster.workers.remove(&id);
        if gone && !self.lists_workers() {
            // The others had left already, and must not seem to return.
            self.cluster.workers.retain(|_, worker| !worker.streams());
        }
        let hit = self
            .cluster
            .fragments
            .values()
            .filter(|fragment| fragment.actor_list().iter().any(|actor| actor.worker == Some(id)));
        self.due
            .recovering
            .extend(hit.filter_map(|fragment| self.cluster.jobs.get(&fragment.job)).map(Job::database_id));
        self.sql.push(format!("-- Stop compute node {id}."));
        self.note("Losing a worker starts a recovery in each database that has actors on it.".to_owned());
        Ok(())
    }

    pub(super) fn cordon(&mut self, id: WorkerId, cordoned: bool) -> Result<()> {
        let release = release_of(&self.cluster);
        if !release.has(Feature::Cordon) && cordoned {
            self.note(format!("{release} cannot cordon a worker, so this shows worker {id} removed."));
            return self.remove_worker(id);
        }
        self.changed_worker(id)?.is_unschedulable = Some(Fact::computed(cordoned));
        self.sql.push(format!(
            "-- risectl scale {} --workers {id}",
            if cordoned { "cordon" } else { "uncordon" }
        ));
        self.note(
            "A cordon moves nothing by itself. This shows each job after its next reschedule. Until then, a new job that \
            reads actors on a cordoned worker is refused.".to_owned(),
        );
        Ok(())
    }

    pub(super) fn resize_worker(&mut self, id: WorkerId, parallelism: u32) -> Result<()> {
        let listed = self.lists_workers();
        let worker = self.changed_worker(id)?;
        // A restart also brings back a worker that was down.
        (worker.parallelism, worker.listed, worker.is_running) = (Some(weight(parallelism)?), listed, None);
        self.sql.push(format!("-- Restart compute node {id} with --parallelism {parallelism}."));
        Ok(())
    }

    pub(super) fn move_worker(&mut self, id: WorkerId, group: &str) -> Result<()> {
        self.changed_worker(id)?.resource_group = Some(self.group(group)?);
        self.sql.push(format!("-- Restart compute node {id} with --resource-group {group:?}."));
        Ok(())
    }

    /// Once one worker is listed, the unlisted count as gone.
    fn lists_workers(&self) -> bool {
        self.cluster.streaming_workers().any(|worker| worker.listed)
    }
}

fn weight(parallelism: u32) -> Result<Fact<u32>> {
    if parallelism == 0 {
        refuse!(BadRequest, [], "A worker's parallelism must be 1 or more");
    }
    Ok(Fact::computed(parallelism))
}
