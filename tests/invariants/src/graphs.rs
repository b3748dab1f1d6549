//! Each graph's sequence of barriers: epochs, lists, order, and pausing.

use super::ledger::{forget_lost, title};
use super::{Findings, require};
use meta::barrier::{Barrier, BarrierKind, MetaEvent, Mutation};
use model::prelude::*;
use model::{Epoch, GraphId};

#[derive(Debug, Default)]
pub struct Graphs(BTreeMap<GraphId, Graph>);

/// Barriers are known by their `prev`.
#[derive(Debug, Default)]
struct Graph {
    last_curr: Option<Epoch>,
    since_checkpoint: Vec<Epoch>,
    in_flight: VecDeque<Epoch>,
    collected: VecDeque<Epoch>,
    paused: bool,
}

impl Graphs {
    pub fn observe(&mut self, event: &MetaEvent, findings: &mut Findings) {
        forget_lost(&mut self.0, event);
        match event {
            MetaEvent::Inject(barrier) => {
                let graph = self.0.entry(barrier.graph).or_default();
                graph.epochs(barrier, findings);
                if barrier.graph.job.is_none() {
                    graph.list(barrier, findings);
                    graph.pausing(barrier, findings);
                }
            }
            MetaEvent::Collected { barrier, .. } | MetaEvent::Initialized(barrier) => {
                let graph = self.0.entry(barrier.graph).or_default();
                let oldest = graph.in_flight.pop_front();
                require!(
                    findings,
                    Order,
                    oldest == Some(barrier.prev),
                    "{} is collected out of turn",
                    title(barrier)
                );
                if barrier.kind != BarrierKind::Initial {
                    graph.collected.push_back(barrier.prev);
                }
            }
            MetaEvent::Retired(barrier) | MetaEvent::Completing(barrier) => {
                let oldest = self.0.get_mut(&barrier.graph).and_then(|graph| graph.collected.pop_front());
                require!(
                    findings,
                    Order,
                    oldest == Some(barrier.prev),
                    "{} is completed out of turn",
                    title(barrier)
                );
            }
            _ => {}
        }
    }
}

impl Graph {
    fn epochs(&mut self, barrier: &Barrier, findings: &mut Findings) {
        let whole = |epoch: Epoch| epoch.0.is_multiple_of(65_536);
        let rises = barrier.prev < barrier.curr
            && whole(barrier.prev)
            && (whole(barrier.curr) || barrier.curr == Epoch::MAX);
        require!(findings, EpochsRise, rises, "{} is injected", title(barrier));
        if let Some(last) = self.last_curr.replace(barrier.curr) {
            require!(
                findings,
                EpochsChain,
                last == barrier.prev,
                "{} follows one that ended at {last}",
                title(barrier)
            );
        }
        self.in_flight.push_back(barrier.prev);
    }

    fn list(&mut self, barrier: &Barrier, findings: &mut Findings) {
        if barrier.kind != BarrierKind::Initial {
            self.since_checkpoint.push(barrier.prev);
        }
        if let BarrierKind::Checkpoint(listed) = &barrier.kind {
            let expected = core::mem::take(&mut self.since_checkpoint);
            let name = || title(barrier);
            require!(
                findings,
                CheckpointList,
                **listed == *expected,
                "{} lists {listed:?}, not {expected:?}",
                name()
            );
        }
    }

    fn pausing(&mut self, barrier: &Barrier, findings: &mut Findings) {
        let (agrees, paused) = match &barrier.mutation {
            Some(Mutation::Pause) => (!self.paused, true),
            Some(Mutation::Resume) => (self.paused, false),
            Some(Mutation::Add(add)) if barrier.kind == BarrierKind::Initial => (true, add.pause),
            Some(Mutation::Add(add)) if !add.added_actors.is_empty() => {
                (add.pause == self.paused, self.paused)
            }
            _ => return,
        };
        let state = if self.paused { "paused" } else { "running" };
        require!(findings, PauseAlternates, agrees, "{} does not suit a {state} database", title(barrier));
        self.paused = paused;
    }
}
