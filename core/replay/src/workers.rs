//! The recorded cluster's configuration, and which workers it had when.

use super::driver::Driver;
use super::files::{Line, Recording, WorkerRow};
use super::{Borrowed, Files, TraceError};
use meta::barrier::{Config, MetaInput};
use model::prelude::*;
use model::{Cluster, Fact, Worker, WorkerId};

impl WorkerRow {
    fn worker(self) -> Option<Worker> {
        Some(Worker::compute(self.id, Fact::computed(self.parallelism?)))
    }
}

impl Recording {
    /// The workers are those that the first action names, or else those of the first snapshot.
    pub(super) fn empty_cluster(&self) -> Result<Cluster, TraceError> {
        let first = self.actions.iter().find(|action| action.words.starts_with("cluster is up"));
        let weights = first
            .into_iter()
            .flat_map(|action| action.words.all_after("parallelism"))
            .map_while(|word| word.parse().ok());
        let mut rows: Vec<_> = (1..)
            .zip(weights)
            .map(|(id, weight)| WorkerRow { id: WorkerId(id), parallelism: Some(weight) })
            .collect();
        if rows.is_empty() {
            rows = self.snapshots.first().map(|snapshot| snapshot.workers.clone()).unwrap_or_default();
        }
        let workers: BTreeMap<_, _> =
            rows.into_iter().filter_map(WorkerRow::worker).map(|worker| (worker.id, worker)).collect();
        if workers.is_empty() {
            let message = "no snapshot lists a worker, and no action names one".to_owned();
            return Err(TraceError { file: Files::CATALOG, line: 1, message });
        }
        let mut cluster = Cluster { workers, ..Cluster::default() };
        // A recorded slot shows that its `CREATE` had already waited its turn.
        cluster.parameters.max_concurrent_creating_streaming_jobs = Some(Fact::computed(0));
        Ok(cluster)
    }

    pub(super) fn config(&self) -> Config {
        let setting = |name: &str| {
            self.actions
                .iter()
                .filter(|action| action.sql.is_none())
                .find_map(|action| action.words.after(name))
        };
        let count =
            |name: &str, default: u32| setting(name).and_then(|value| value.parse().ok()).unwrap_or(default);
        let usual = Config::default();
        Config {
            in_flight_barrier_nums: count("in_flight_barrier_nums", usual.in_flight_barrier_nums),
            snapshot_backfill_barrier_amplification_factor: count(
                "snapshot_backfill_barrier_amplification_factor",
                usual.snapshot_backfill_barrier_amplification_factor,
            ),
            snapshot_backfill_finish_max_lagged_barriers: count(
                "snapshot_backfill_finish_max_lagged_barriers",
                usual.snapshot_backfill_finish_max_lagged_barriers,
            ),
            clean_all_foreground_jobs_on_recovery: setting("clean_all_foreground_jobs_on_recovery")
                == Some("true"),
            // Scaling happens at the slots where the trace has it, and the format has no per-database recovery.
            disable_automatic_parallelism_control: true,
            isolation_licensed: false,
            ..usual
        }
    }
}

impl Driver<'_> {
    pub(super) fn lose_worker(&mut self, worker: WorkerId) {
        self.lost.insert(worker);
        self.feed(MetaInput::WorkerLost(worker));
    }

    pub(super) fn join_worker(&mut self, id: WorkerId) {
        let now_ms = self.rest().next().map_or(0, |line| line.ms);
        let later = self.recording.snapshots.iter().filter(|snapshot| snapshot.ms >= now_ms);
        let listed = later
            .flat_map(|snapshot| &snapshot.workers)
            .find(|row| row.id == id)
            .and_then(|row| row.worker());
        if let Some(worker) = listed.or_else(|| self.meta.cluster().workers.get(&id).cloned()) {
            self.lost.remove(&id);
            self.feed(MetaInput::WorkerJoined(worker));
        }
    }

    fn expire_worker(&mut self, worker: WorkerId) {
        self.lost.remove(&worker);
        self.feed(MetaInput::WorkerExpired(worker));
    }

    /// Registers the workers of the snapshots taken by `ms`, and forgets the lost ones that the last lacks.
    pub(super) fn follow_catalog(&mut self, ms: u64) {
        let since_ms = self
            .recording
            .lines
            .iter()
            .take(self.at)
            .rfind(|line| line.ev == "slot")
            .map_or(0, |line| line.ms);
        let Some(snapshot) =
            self.recording.snapshots.iter().rfind(|snapshot| (since_ms..ms).contains(&snapshot.ms))
        else {
            return;
        };
        self.join_new(snapshot.workers.iter().map(|row| row.id));
        for worker in self.lost.clone() {
            if snapshot.workers.iter().all(|row| row.id != worker) {
                self.expire_worker(worker);
            }
        }
    }

    /// Registers those that the machine does not know, and says whether there was one.
    pub(super) fn join_new(&mut self, workers: impl Iterator<Item = WorkerId>) -> bool {
        let new: BTreeSet<_> = workers.filter(|id| !self.meta.cluster().workers.contains_key(id)).collect();
        new.iter().for_each(|&worker| self.join_worker(worker));
        !new.is_empty()
    }

    /// A worker that is given actors had registered by then.
    pub(super) fn follow_workers(&mut self, injects: &[&Line]) {
        if self.join_new(used_workers(injects).into_iter()) {
            self.borrow(Borrowed::WorkerMembership);
        }
    }

    /// A lost worker that an attempt leaves out has expired, and one that serves a successful attempt is back.
    pub(super) fn follow_attempt(&mut self, injects: &[&Line], succeeds: bool) {
        self.follow_workers(injects);
        let used = used_workers(injects);
        let began_ms = injects.first().map_or(0, |inject| inject.ms);
        let killed = self.recording.actions.iter().filter(|action| action.start_ms <= began_ms);
        let killed = killed
            .filter_map(|action| action.words.after("sigkill compute node")?.parse().ok())
            .next_back()
            .map(WorkerId);
        let unnoticed = |worker: &WorkerId| {
            self.meta.cluster().workers.contains_key(worker) && (!succeeds || !used.contains(worker))
        };
        if let Some(worker) = killed.filter(unnoticed) {
            self.lose_worker(worker);
        }
        for worker in self.lost.clone() {
            match used.contains(&worker) {
                true if !succeeds => continue,
                true => self.join_worker(worker),
                false => self.expire_worker(worker),
            }
            self.borrow(Borrowed::WorkerMembership);
        }
    }
}

fn used_workers(injects: &[&Line]) -> BTreeSet<WorkerId> {
    injects.iter().flat_map(|inject| inject.built()).map(|(_, worker, _)| worker).collect()
}
