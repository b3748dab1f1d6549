//! Jobs with a graph of their own: snapshot backfills and batch refreshes.

use super::ledger::{JobFacts, Ledger, forget_lost, title};
use super::{Findings, require};
use meta::barrier::{ActorGroup, Barrier, BarrierKind, Commit, Members, MetaEvent, Mutation, Phase};
use model::prelude::*;
use model::{Actor, Epoch, FragmentId, GraphId, JobId, TableId};

#[derive(Debug, Default)]
pub struct IndependentJobs {
    /// The job graphs that exist.
    graphs: BTreeMap<GraphId, Graph>,
    /// The jobs that hold their upstreams' change logs.
    holders: BTreeMap<JobId, Holder>,
    /// The jobs whose merge is committed.
    merged: BTreeSet<JobId>,
    /// The checkpoint epochs in each table's change log.
    logs: BTreeMap<TableId, VecDeque<Epoch>>,
}

#[derive(Debug, Default)]
struct Graph {
    members: Arc<Members>,
    /// Whether it has repeated its database from the start, which a recovery ends.
    mirrors: bool,
    /// The barriers that only the database, and only the job, has had so far.
    awaited: VecDeque<Shape>,
    ahead: VecDeque<Shape>,
    merging: bool,
}

/// A barrier's epochs, and whether it is a checkpoint.
type Shape = (Epoch, Epoch, bool);

#[derive(Debug)]
struct Holder {
    graph: GraphId,
    idle: bool,
    /// For a batch refresh: where its last run ended.
    refreshed_to: Option<Epoch>,
}

impl IndependentJobs {
    pub fn observe(&mut self, event: &MetaEvent, ledger: &Ledger, findings: &mut Findings) {
        forget_lost(&mut self.graphs, event);
        match event {
            MetaEvent::Inject(barrier) if barrier.graph.job.is_some() => {
                self.job_barrier(barrier, ledger, findings)
            }
            MetaEvent::Inject(barrier) => self.database_barrier(barrier, ledger, findings),
            MetaEvent::CommitStarted(commit) => {
                commit.barriers.iter().for_each(|own| snapshot_first(own, ledger, findings))
            }
            MetaEvent::Committed(commit) => self.commit(commit, ledger, findings),
            &MetaEvent::JobPhase { job, graph, phase } => {
                let runs = self.graphs.contains_key(&graph);
                require!(
                    findings,
                    IdleIsEmpty,
                    !(phase == Some(Phase::Idle) && runs),
                    "job {job} falls idle with a graph"
                );
                self.phase(job, graph, phase, ledger);
            }
            // A merging job needs no more of the log once its last barrier is taken.
            &MetaEvent::GraphRemoved(graph) if ledger.job_of(graph).is_some_and(|job| !job.batch_refresh) => {
                self.holders.retain(|_, holder| holder.graph != graph);
            }
            // Between slots nothing is half done.
            MetaEvent::Slot { .. } => {
                for (job, holder) in &self.holders {
                    let runs = self.graphs.contains_key(&holder.graph);
                    require!(
                        findings,
                        IdleIsEmpty,
                        !(holder.idle && runs),
                        "job {job} is idle and has a graph"
                    );
                }
                for (id, graph) in &mut self.graphs {
                    let extra = graph.ahead.pop_front();
                    require!(
                        findings,
                        ReplayMirrors,
                        extra.is_none(),
                        "{id:?} had {extra:?}, and its database did not"
                    );
                }
            }
            _ => {}
        }
    }

    fn phase(&mut self, job: JobId, graph: GraphId, phase: Option<Phase>, ledger: &Ledger) {
        if matches!(phase, None | Some(Phase::Resetting | Phase::Running | Phase::Backfilling)) {
            self.holders.remove(&job);
            return;
        }
        let graph = GraphId::of_job(graph.database, job);
        let holder = self.holders.entry(job).or_insert(Holder { graph, idle: false, refreshed_to: None });
        holder.idle = phase == Some(Phase::Idle);
        if holder.idle {
            holder.refreshed_to = ledger.committed.get(&graph).copied();
        }
    }

    fn job_barrier(&mut self, barrier: &Barrier, ledger: &Ledger, findings: &mut Findings) {
        let facts = ledger.job_of(barrier.graph);
        let name = || title(barrier);
        let graph = self.graphs.entry(barrier.graph).or_insert_with(|| {
            let from_the_start = barrier.prev == Epoch(0) && barrier.kind != BarrierKind::Initial;
            Graph {
                mirrors: from_the_start && facts.is_some_and(|job| !job.batch_refresh),
                ..Graph::default()
            }
        });
        graph.members = barrier.collect.clone();
        require!(findings, ReplayMirrors, !graph.merging, "{} follows the merge", name());
        if !barrier.prev.is_fake() {
            if graph.mirrors {
                graph.ahead.push_back(shape(barrier));
                graph.compare(barrier, findings);
            }
        } else if let Some(snapshot) = facts.and_then(|job| job.snapshot_epoch) {
            let below =
                if barrier.curr.is_fake() { barrier.curr < snapshot } else { barrier.curr == snapshot };
            require!(findings, ReplayMirrors, below, "{} misses the snapshot epoch {snapshot}", name());
        }
        let holder = barrier.graph.job.and_then(|job| self.holders.get(&job));
        if let Some(before) =
            holder.and_then(|holder| holder.refreshed_to).filter(|_| barrier.curr == Epoch::MAX)
        {
            require!(
                findings,
                IdleIsEmpty,
                barrier.prev > before,
                "{} ends a run that began at {before}",
                name()
            );
        }
    }

    fn database_barrier(&mut self, barrier: &Barrier, ledger: &Ledger, findings: &mut Findings) {
        for (_, graph) in self.graphs.iter_mut().filter(|(id, _)| id.database == barrier.graph.database) {
            if graph.mirrors && !graph.merging {
                graph.awaited.push_back(shape(barrier));
                graph.compare(barrier, findings);
            }
        }
        for &job in &barrier.merges {
            let name = title(barrier);
            let graph = self.graphs.entry(GraphId::of_job(barrier.graph.database, job)).or_default();
            let again = core::mem::replace(&mut graph.merging, true) || self.merged.contains(&job);
            require!(findings, MergeOnce, !again, "{name} merges job {job} again");
            require!(
                findings,
                ReplayMirrors,
                graph.awaited.is_empty(),
                "{name} merges job {job} before its replay ends"
            );
            let twins = placements(barrier.build.iter().filter(|group| group.job == job));
            require!(
                findings,
                MergeOnce,
                twins == placements(graph.members.groups.iter()),
                "{name} has the wrong twins for job {job}"
            );
            let dropped = match &barrier.mutation {
                Some(Mutation::Update(update)) => &update.subscriptions_to_drop[..],
                _ => &[],
            };
            let dropped: BTreeSet<_> =
                dropped.iter().filter(|subscriber| subscriber.id == job.0).copied().collect();
            // A job that was creating before the run began subscribed unseen.
            let agrees = ledger
                .jobs
                .get(&job)
                .is_none_or(|job| job.subscriptions.is_empty() || job.subscriptions == dropped);
            require!(findings, MergeOnce, agrees, "{name} drops the subscriptions {dropped:?}");
        }
    }

    fn commit(&mut self, commit: &Commit, ledger: &Ledger, findings: &mut Findings) {
        for barrier in commit.barriers.iter().filter(|barrier| barrier.graph.job.is_none()) {
            self.merged.extend(&barrier.merges);
            let pins = self.pins(ledger);
            for table in &barrier.collect.tables {
                let log = self.logs.entry(*table).or_default();
                log.push_back(barrier.prev);
                // A table without a bound keeps no log.
                let bound = commit.change_log_truncate.get(table).copied().unwrap_or(Epoch::MAX);
                let dropped = log.drain(..log.partition_point(|&epoch| epoch < bound)).next_back();
                if let Some(&pin) = pins.get(table) {
                    require!(
                        findings,
                        PinsHold,
                        dropped < Some(pin),
                        "table {table} loses {dropped:?} despite a pin at {pin}"
                    );
                }
            }
        }
    }

    /// The lowest pin on each table.
    fn pins(&self, ledger: &Ledger) -> BTreeMap<TableId, Epoch> {
        let mut pins = BTreeMap::new();
        for holder in self.holders.values() {
            let Some(JobFacts { snapshot_epoch: Some(snapshot), batch_refresh, subscriptions, .. }) =
                ledger.job_of(holder.graph)
            else {
                continue;
            };
            let reached = if *batch_refresh {
                holder.refreshed_to
            } else {
                ledger.committed.get(&holder.graph).copied()
            };
            let pin = reached.unwrap_or_default().max(*snapshot);
            for subscriber in subscriptions {
                let lowest = pins.entry(TableId(subscriber.upstream.0)).or_insert(pin);
                *lowest = pin.min(*lowest);
            }
        }
        pins
    }
}

impl Graph {
    fn compare(&mut self, latest: &Barrier, findings: &mut Findings) {
        if !self.awaited.is_empty() && !self.ahead.is_empty() {
            let (database, job) = (self.awaited.pop_front(), self.ahead.pop_front());
            require!(
                findings,
                ReplayMirrors,
                database == job,
                "at {}, a job has {job:?} for {database:?}",
                title(latest)
            );
        }
    }
}

fn shape(barrier: &Barrier) -> Shape {
    (barrier.prev, barrier.curr, barrier.kind.is_checkpoint())
}

/// Everything about each actor but its id, by fragment and lowest vnode.
fn placements<'a>(
    groups: impl Iterator<Item = &'a ActorGroup>,
) -> BTreeMap<(FragmentId, Option<u32>), Vec<Actor>> {
    let mut placements: BTreeMap<_, Vec<Actor>> = BTreeMap::new();
    for group in groups {
        for actor in group.actors.iter() {
            let lowest = actor.vnodes.as_ref().and_then(|vnodes| vnodes.lowest());
            placements
                .entry((group.fragment, lowest))
                .or_default()
                .push(Actor { id: Default::default(), ..actor.clone() });
        }
    }
    placements
}

fn snapshot_first(barrier: &Barrier, ledger: &Ledger, findings: &mut Findings) {
    if let Some(&JobFacts { batch_refresh: false, snapshot_epoch: Some(snapshot), .. }) =
        ledger.job_of(barrier.graph)
    {
        let committed = ledger.committed.get(&GraphId::of_database(barrier.graph.database));
        require!(
            findings,
            SnapshotFirst,
            committed >= Some(&snapshot),
            "{} precedes the commit of {snapshot}",
            title(barrier)
        );
    }
}
