//! Follows one barrier through the nodes, to find the path that kept it longest.

use super::{Delay, Network, NodeIndex, Stamp};
use crate::simulate::Millis;
use meta::barrier::Barrier;
use model::prelude::*;
use model::{Epoch, FragmentId, GraphId};

/// A barrier's way into and through one node.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub fragment: FragmentId,
    pub arrived: Millis,
    pub passed: Millis,
    /// What lay between those two times.
    pub delay: Delay,
    /// The leg through the input that delivered it last.
    after: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    wanted: (GraphId, Epoch, Epoch),
    /// In order of passing.
    legs: Vec<Leg>,
    by_node: BTreeMap<NodeIndex, usize>,
}

impl Probe {
    pub fn new(barrier: &Barrier) -> Self {
        Self {
            wanted: (barrier.graph, barrier.prev, barrier.curr),
            legs: Vec::new(),
            by_node: BTreeMap::new(),
        }
    }

    /// From a leaf to the node that passed the barrier last.
    pub fn critical_path(&self) -> Vec<Leg> {
        let backwards = core::iter::successors(self.legs.last(), |leg| self.legs.get(leg.after?));
        let mut path: Vec<Leg> = backwards.copied().collect();
        path.reverse();
        path
    }
}

impl Network {
    /// Notes that a node is about to pass a barrier.
    pub(super) fn observe(&mut self, index: NodeIndex, stamp: Stamp) {
        let Some(probe) =
            self.probe.as_mut().filter(|own| own.wanted == (stamp.graph, stamp.prev, stamp.curr))
        else {
            return;
        };
        let node = &self.nodes[index];
        let inputs = node.inputs.iter().map(|&channel| &self.channels[channel]);
        let deliveries =
            inputs.filter(|input| !input.is_tap && input.carries(node.next)).filter_map(|input| {
                let arrives = input.markers.front()?.arrives;
                Some((arrives.max(input.cleared_at), arrives, input.from))
            });
        let last = deliveries.max();
        probe.legs.push(Leg {
            fragment: node.spec.fragment,
            arrived: last.map_or(stamp.injected, |(_, arrives, _)| arrives),
            passed: self.now,
            delay: node.delay,
            after: last.and_then(|(_, _, from)| probe.by_node.get(&from).copied()),
        });
        probe.by_node.insert(index, probe.legs.len() - 1);
    }
}
