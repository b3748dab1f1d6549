//! Plays a real cluster's trace in place of a scenario.

use super::flow::{Changes, Network, ScanKind};
use super::session::Session;
use super::world::{Recording, World};
use super::{CommandOutcome, Millis, RunEventKind};
use crate::scenario::{MAX_RUN_MS, Planner};
use meta::barrier::{Config, MetaEvent, MetaInput, Playback};
use model::prelude::*;

impl Recording {
    pub(crate) fn next_due(&self) -> Option<Millis> {
        self.steps.get(self.played).map(|step| step.0)
    }

    /// Makes the next barrier take its recorded time, with nothing in the model to hold it up.
    pub(crate) fn pace(&mut self, changes: &mut Changes) {
        changes.latency = self.latencies.get(self.injected).copied();
        self.injected += 1;
        for node in &mut changes.built {
            node.awaits.clear();
            node.scan = node.scan.map(|_| ScanKind::UpstreamOnly);
        }
    }
}

/// How long each barrier took to be collected. One that never was is still on its way at `end_ms`.
fn latencies(playback: &Playback, end_ms: u64) -> Vec<Millis> {
    let (mut meta, mut open, mut latencies) = (playback.start.clone(), BTreeMap::new(), Vec::new());
    for (at, input) in &playback.inputs {
        meta.handle(*at, input.clone());
        while let Some(event) = meta.poll_event() {
            match event {
                MetaEvent::Inject(barrier) => {
                    open.insert((barrier.graph, barrier.prev), (latencies.len(), *at));
                    latencies.push(end_ms.saturating_sub(*at));
                }
                MetaEvent::Collected { barrier, .. } | MetaEvent::Initialized(barrier) => {
                    if let Some((position, injected)) = open.remove(&(barrier.graph, barrier.prev)) {
                        latencies[position] = at.saturating_sub(injected);
                    }
                }
                _ => {}
            }
        }
    }
    latencies
}

impl World {
    /// The world at the start of a trace, and the trace's length.
    pub(super) fn recorded(playback: &Playback) -> (Self, Millis) {
        let since_start = |unix_ms: u64| unix_ms.saturating_sub(playback.start_ms).min(MAX_RUN_MS);
        let mut steps = Vec::new();
        // The history numbers statements in the order in which they begin.
        let by_start: BTreeMap<_, _> =
            (0..).zip(&playback.statements).map(|(line, own)| ((own.start_ms, line), own)).collect();
        let mut ends = Vec::new();
        for (command, statement) in (0..).zip(by_start.into_values()) {
            let text = statement.text.split_whitespace().collect::<Vec<_>>().join(" ");
            let (start, end) = (since_start(statement.start_ms), since_start(statement.end_ms));
            steps.push((start, RunEventKind::Statement { command, statement: None, text }));
            let outcome = statement.error.clone().map_or(CommandOutcome::Done, CommandOutcome::Refused);
            ends.push((end.max(start), RunEventKind::Outcome { command, outcome }));
        }
        let mut latest = 0;
        for (at, input) in &playback.inputs {
            latest = since_start(*at).max(latest);
            steps.push((latest, RunEventKind::Input(Box::new(input.clone()))));
        }
        let by_time: BTreeMap<_, _> =
            (0..).zip(steps.into_iter().chain(ends)).map(|(rank, step)| ((step.0, rank), step)).collect();
        let steps: Arc<[_]> = by_time.into_values().collect();
        let duration = steps.last().map_or(0, |step| step.0);

        let mut network = Network::default();
        network.figures.without_rows();
        let meta = playback.start.clone();
        let session = Session::new(Planner::new(meta.cluster(), model::refuse_plans));
        let mut world = Self::around(meta, Config::default(), playback.start_ms, network, session, 0);
        let latencies = latencies(playback, playback.start_ms.saturating_add(duration)).into();
        world.recording = Some(Recording { steps, played: 0, latencies, injected: 0 });
        (world, duration)
    }

    pub(super) fn play_next(&mut self) {
        let Some(recording) = &mut self.recording else { return };
        let step = recording.steps[recording.played].1.clone();
        recording.played += 1;
        // The trace has the workers' answers, so those that the model has scheduled are dropped.
        self.timers.cancel(|_| true);
        let RunEventKind::Input(input) = step else { return self.emit(step) };
        match &*input {
            MetaInput::WorkerLost(id) => {
                self.workers.dead.extend(self.cluster().workers.get(id).map(|worker| (*id, worker.clone())))
            }
            MetaInput::WorkerJoined(worker) => _ = self.workers.dead.remove(&worker.id),
            _ => {}
        }
        self.tell(*input);
    }
}
