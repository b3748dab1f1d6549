//! When scans start, and when their job counts as created.

use super::ledger::{Ledger, forget_lost, title};
use super::{Findings, require};
use meta::barrier::{
    BackfillTarget, Barrier, BarrierReport, Command, Commit, MetaEvent, MetaInput, Mutation,
};
use model::prelude::*;
use model::{ActorId, Epoch, FragmentId, GraphId, JobId};

#[derive(Debug, Default)]
pub struct Backfills {
    /// In each pair the first fragment must finish before the second starts.
    orders: BTreeMap<JobId, Vec<(FragmentId, FragmentId)>>,
    /// By database graph, since a job's progress outlives its own graph but no recovery.
    progress: BTreeMap<GraphId, BTreeMap<FragmentId, Scan>>,
    created: BTreeSet<JobId>,
}

#[derive(Debug, Default)]
struct Scan {
    /// For each set of actors that the fragment has had: those yet to report. The old may still finish after a
    /// reschedule is injected.
    unfinished: Vec<BTreeSet<ActorId>>,
    /// The `prev` of the barrier on which its last actor reported done.
    finished: Option<Epoch>,
}

impl Backfills {
    pub fn input(&mut self, input: &MetaInput) {
        match input {
            MetaInput::Command(_, Command::Create(creation)) => {
                self.orders.insert(creation.graph.job.id, creation.backfill_order.clone());
            }
            MetaInput::Command(_, Command::ResumeBackfill(BackfillTarget::Job(job))) => {
                drop(self.orders.remove(job))
            }
            MetaInput::Command(_, Command::ResumeBackfill(BackfillTarget::Fragment(fragment))) => {
                self.orders.values_mut().for_each(|order| order.retain(|pair| pair.1 != *fragment));
            }
            _ => {}
        }
    }

    pub fn observe(&mut self, event: &MetaEvent, ledger: &Ledger, findings: &mut Findings) {
        forget_lost(&mut self.progress, event);
        match event {
            MetaEvent::Inject(barrier) => self.inject(barrier, findings),
            MetaEvent::WorkerCollected(report) => self.report(report),
            MetaEvent::Committed(commit) => {
                commit.finished_jobs.iter().for_each(|&job| self.create(job, commit, ledger, findings));
            }
            _ => {}
        }
    }

    fn inject(&mut self, barrier: &Barrier, findings: &mut Findings) {
        let scans = self.progress.entry(GraphId::of_database(barrier.graph.database)).or_default();
        for group in &barrier.build {
            scans
                .entry(group.fragment)
                .or_default()
                .unfinished
                .push(group.actors.iter().map(|actor| actor.id).collect());
        }
        let is_started = |fragment: FragmentId| match &barrier.mutation {
            Some(Mutation::StartFragmentBackfill(started)) => started.contains(&fragment),
            Some(Mutation::Add(add)) => {
                barrier.build.iter().any(|group| group.fragment == fragment)
                    && !add.backfill_nodes_to_pause.contains(&fragment)
            }
            _ => false,
        };
        for &(before, after) in self.orders.values().flatten().filter(|pair| is_started(pair.1)) {
            let finished = scans.get(&before).is_some_and(|scan| scan.finished.is_some());
            require!(
                findings,
                BackfillOrder,
                finished,
                "{} starts F{after} before F{before} has finished",
                title(barrier)
            );
        }
    }

    fn report(&mut self, report: &BarrierReport) {
        let Some(scans) = self.progress.get_mut(&GraphId::of_database(report.graph.database)) else { return };
        for progress in report.progress.iter().filter(|progress| progress.done) {
            if let Some(scan) = scans.get_mut(&progress.fragment)
                && scan
                    .unfinished
                    .iter_mut()
                    .any(|actors| actors.remove(&progress.actor) && actors.is_empty())
            {
                scan.finished.get_or_insert(report.prev);
            }
        }
    }

    fn create(&mut self, job: JobId, commit: &Commit, ledger: &Ledger, findings: &mut Findings) {
        require!(findings, CreatedOnce, self.created.insert(job), "job {job} is created again");
        self.orders.remove(&job);
        let runs_it = |barrier: &&Arc<Barrier>| barrier.collect.groups.iter().any(|group| group.job == job);
        let barrier = commit.barriers.iter().find(runs_it);
        require!(
            findings,
            CreatedOnce,
            barrier.is_some(),
            "job {job} is created by a commit that leaves it out"
        );
        // A task may outlast the start of a recovery, which wipes the progress that it was based on.
        let scans =
            barrier.and_then(|barrier| self.progress.get(&GraphId::of_database(barrier.graph.database)));
        let (Some(barrier), Some(scans), Some(facts)) = (barrier, scans, ledger.jobs.get(&job)) else {
            return;
        };
        for fragment in &facts.backfilling {
            let covered =
                scans.get(fragment).and_then(|scan| scan.finished).is_some_and(|end| end <= barrier.prev);
            require!(
                findings,
                CreatedOnce,
                covered,
                "{} creates job {job} while F{fragment} backfills",
                title(barrier)
            );
        }
    }
}
