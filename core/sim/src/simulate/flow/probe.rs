//! Follows one barrier through the nodes, to find the path that kept it longest.

use super::channel::{BarrierInfo, Channel, NodeIndex};
use super::node::{Delay, Node};
use crate::simulate::Millis;
use meta::barrier::Barrier;
use model::prelude::*;
use model::{Epoch, FragmentId, GraphId};

/// A barrier's way into and through one node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit {
    pub fragment: FragmentId,
    pub arrived: Millis,
    pub passed: Millis,
    /// What lay between those two times.
    pub delay: Delay,
    /// The visit through the input that delivered it last.
    after: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Probe {
    wanted: (GraphId, Epoch, Epoch),
    /// In order of passing.
    visits: Vec<Visit>,
    by_node: BTreeMap<NodeIndex, usize>,
}

impl Probe {
    pub(crate) fn new(barrier: &Barrier) -> Self {
        let wanted = (barrier.graph, barrier.prev, barrier.curr);
        Self { wanted, visits: Vec::new(), by_node: BTreeMap::new() }
    }

    /// From a leaf to the node that passed the barrier last.
    pub(crate) fn critical_path(&self) -> Vec<Visit> {
        let backwards = core::iter::successors(self.visits.last(), |visit| self.visits.get(visit.after?));
        let mut path: Vec<Visit> = backwards.copied().collect();
        path.reverse();
        path
    }

    /// Notes that a node is about to pass a barrier.
    pub(super) fn observe(
        &mut self,
        index: NodeIndex,
        node: &Node,
        channels: &[Channel],
        info: BarrierInfo,
        now: Millis,
    ) {
        if self.wanted != (info.graph, info.prev, info.curr) {
            return;
        }
        let deliveries = node.awaited(channels).filter_map(|input| {
            let arrives = input.barriers.front()?.arrives;
            Some((arrives.max(input.cleared_at), arrives, input.from))
        });
        let last = deliveries.max();
        self.visits.push(Visit {
            fragment: node.spec.fragment,
            arrived: last.map_or(info.injected, |(_, arrives, _)| arrives),
            passed: now,
            delay: node.delay,
            after: last.and_then(|(_, _, from)| self.by_node.get(&from).copied()),
        });
        self.by_node.insert(index, self.visits.len() - 1);
    }
}
