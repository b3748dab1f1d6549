//! Reads the state of a worker's barrier manager: its partial graphs, their actors and their open barriers.

use crate::evidence::{leading_number, number_after};
use model::await_tree::{GraphState, OpenBarrier, WorkerState};
use model::prelude::*;
use model::{ActorId, Database, DatabaseId, Epoch, GraphId, Place, WorkerId};

#[derive(Default)]
pub(crate) struct WorkerStates {
    workers: Vec<WorkerState>,
    /// Releases before v2.8 list a database's actors once, and then the barriers of each of its graphs.
    database: Option<DatabaseId>,
    pub cut: bool,
}

/// The ids in `1, 2, words`. One with no comma after it is a count, or was cut off.
fn actor_list(text: &str) -> Vec<ActorId> {
    let items = text.split_inclusive(',').map_while(|item| item.strip_suffix(',')?.trim().parse().ok());
    items.map(ActorId).collect()
}

impl WorkerStates {
    pub(crate) fn begin(&mut self, worker: WorkerId, place: Place) {
        self.workers.push(WorkerState { worker, place, ..WorkerState::default() });
        self.database = None;
    }

    /// Returns whether `line` can be part of a worker's state.
    pub(crate) fn line(&mut self, line: &str, place: Place) -> bool {
        let Some(worker) = self.workers.last_mut() else { return false };
        let graphs = &mut worker.graphs;
        let is_running = line.contains("status: running");
        if let Some(connected) = line.strip_prefix("has_control_stream_connected: ") {
            worker.connected = connected.trim().parse().ok();
        } else if let Some(raw) = line.strip_prefix("partial graph ").and_then(leading_number) {
            graphs.push(GraphState {
                graph: Some(GraphId::from_raw(raw)),
                is_running,
                ..GraphState::default()
            });
        } else if let Some(id) = line.strip_prefix("database ").and_then(leading_number) {
            self.database = Some(DatabaseId(id));
            let graph = self.database.map(GraphId::of_database);
            graphs.push(GraphState { graph, is_running, ..GraphState::default() });
        } else if let Some(list) = line.strip_prefix("running_actors:") {
            open_graph(graphs).running = actor_list(list);
        } else if let Some(rest) = line.trim_start_matches(['>', ' ']).strip_prefix("Epoch ") {
            self.barrier(rest, place);
        } else if ["actor_to_send:", "creating_actors:"].iter().any(|label| line.starts_with(label)) {
            // Only v2.0 has these lists, and they say nothing about who owes a barrier.
        } else if !["Partial Group", "graph states", "Progress", "Consuming", "managed_barrier_state"]
            .iter()
            .any(|words| line.contains(words))
        {
            return false;
        }
        if let Some(raw) = number_after(line, "--- Partial Group ") {
            self.enter_group(GraphId::from_raw(raw));
        }
        true
    }

    fn enter_group(&mut self, group: GraphId) {
        let Some(worker) = self.workers.last_mut() else { return };
        let database = self.database.map(GraphId::of_database);
        let graph = match group.job {
            Some(job) => Some(GraphId::of_job(self.database.unwrap_or(Database::DEFAULT_ID), job)),
            None => database,
        };
        worker.graphs.push(GraphState { graph, is_running: true, ..GraphState::default() });
    }

    fn barrier(&mut self, text: &str, place: Place) {
        let Some(worker) = self.workers.last_mut() else { return };
        let Some((prev, state)) = text.split_once(':') else {
            self.cut = true;
            return;
        };
        let state = state.trim_start();
        let issued = state.starts_with("Issued");
        let Ok(prev) = prev.parse().map(Epoch) else { return };
        if issued || state.starts_with("AllCollected") || state.starts_with("Completed") {
            let first_owed_by =
                state.split_once("actors: [").map(|(_, list)| actor_list(list)).unwrap_or_default();
            self.cut |= issued && !state.ends_with(']');
            open_graph(&mut worker.graphs).barriers.push(OpenBarrier {
                prev,
                line: place.line,
                issued,
                first_owed_by,
            });
        }
    }

    /// Gives each worker one state per graph. An actor that owes a job graph's barrier runs in that graph.
    pub(crate) fn finish(mut self) -> Vec<WorkerState> {
        for worker in &mut self.workers {
            let mut graphs: BTreeMap<Option<GraphId>, GraphState> = BTreeMap::new();
            let mut moved = BTreeSet::new();
            for mut state in worker.graphs.drain(..) {
                if state.running.is_empty() && state.graph.is_some_and(|graph| graph.job.is_some()) {
                    state.running =
                        state.barriers.iter().flat_map(|open| &open.first_owed_by).copied().collect();
                    moved.extend(state.running.iter().copied());
                }
                let merged = graphs.entry(state.graph).or_default();
                (merged.graph, merged.is_running) = (state.graph, merged.is_running || state.is_running);
                merged.running.append(&mut state.running);
                merged.barriers.append(&mut state.barriers);
            }
            for state in
                graphs.values_mut().filter(|state| state.graph.is_none_or(|graph| graph.job.is_none()))
            {
                state.running.retain(|actor| !moved.contains(actor));
            }
            worker.graphs = graphs.into_values().collect();
        }
        self.workers
    }
}

fn open_graph(graphs: &mut Vec<GraphState>) -> &mut GraphState {
    if graphs.is_empty() {
        graphs.push(GraphState { is_running: true, ..GraphState::default() });
    }
    let last = graphs.len() - 1;
    &mut graphs[last]
}
