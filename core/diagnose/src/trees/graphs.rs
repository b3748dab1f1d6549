//! Groups actors by partial graph, and finds each graph's frontier: its actors on the oldest epoch.

use super::Graph;
use super::{Snapshot, TracedActor};
use crate::context::certain;
use model::await_tree::{GraphState, WorkerState};
use model::prelude::*;
use model::{Cluster, Database, Epoch, GraphId, JobId, Place};

pub(crate) const LEAST_STALL_MS: u64 = 10_000;

impl Graph {
    fn note_queue(&mut self, worker: &WorkerState, state: &GraphState) {
        let issued: Vec<_> = state.barriers.iter().filter(|barrier| barrier.issued).collect();
        let (Some(first), Some(last)) = (issued.first(), issued.last()) else { return };
        if issued.len() > self.queued {
            self.queued = issued.len();
            self.queue_lines = Some((Place { line: first.line, ..worker.place }, last.line));
            let real: Vec<Epoch> =
                issued.iter().map(|barrier| barrier.prev).filter(|prev| !prev.is_fake()).collect();
            self.lag_ms =
                real.first().map_or(0, |first| last.prev.physical_ms().saturating_sub(first.physical_ms()));
            self.interval_ms = (real.len() > 1).then(|| self.lag_ms / (real.len() as u64 - 1));
        }
    }

    fn find_frontier(&mut self, nodes: &[TracedActor], set_interval_ms: Option<u64>) {
        let epoch_of = |&position: &usize| nodes[position].tree.epoch;
        let epochs: BTreeSet<Epoch> = self.members.iter().filter_map(epoch_of).collect();
        self.epoch = epochs.first().copied().unwrap_or_default();
        self.frontier =
            self.members.iter().copied().filter(|member| epoch_of(member) == Some(self.epoch)).collect();
        self.age_ms = self.frontier.iter().map(|&position| nodes[position].epoch_age_ms()).max().unwrap_or(0);
        let real: Vec<u64> =
            epochs.iter().filter(|epoch| !epoch.is_fake()).map(|epoch| epoch.physical_ms()).collect();
        let least_gap = real.array_windows().map(|[earlier, later]| later - earlier).min();
        self.interval_ms = set_interval_ms.or(self.interval_ms).or(least_gap);
        self.stall_after_ms = LEAST_STALL_MS.max(set_interval_ms.unwrap_or(0) * 10);
    }
}

impl Snapshot<'_> {
    pub(super) fn find_graphs(&mut self, cluster: &Cluster) {
        let mut graphs: BTreeMap<GraphId, Graph> = BTreeMap::new();
        let mut stated = vec![None; self.nodes.len()];
        let mut of_site = vec![None; self.sites.len()];
        for worker in self.dumps.clone().into_iter().flat_map(|dump| &dump.workers) {
            for state in &worker.graphs {
                let id = state.graph.unwrap_or(GraphId::of_database(Database::DEFAULT_ID));
                graphs.entry(id).or_default().note_queue(worker, state);
                for &actor in &state.running {
                    let Some(position) = self.find(actor) else { continue };
                    self.nodes[position].worker = Some(worker.worker);
                    stated[position] = Some(id);
                    of_site[self.nodes[position].site] = Some(id);
                }
            }
        }
        let first_database = graphs.keys().next().map_or(Database::DEFAULT_ID, |id| id.database);
        for (position, node) in self.nodes.iter().enumerate() {
            let Some(epoch) = node.tree.epoch else { continue };
            let guess = || {
                let job = self.sites[node.site].job;
                let database = job.and_then(|job| certain(cluster.jobs.get(&job)?.database));
                // Only a job's own graph counts its epochs up from 0.
                let job = (epoch.is_fake() && epoch != Epoch(0)).then(|| job.unwrap_or(JobId(0)));
                GraphId { database: database.unwrap_or(first_database), job }
            };
            graphs
                .entry(stated[position].or(of_site[node.site]).unwrap_or_else(guess))
                .or_default()
                .members
                .push(position);
        }
        for (id, graph) in &mut graphs {
            let own = cluster
                .databases
                .get(&id.database)
                .and_then(|database| certain(database.barrier_interval_ms));
            graph.find_frontier(
                &self.nodes,
                own.or(certain(cluster.parameters.barrier_interval_ms)).map(u64::from),
            );
        }
        self.graphs = graphs;
    }
}
