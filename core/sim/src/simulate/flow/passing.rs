//! How a barrier passes a node.

use super::node::{Delay, Marker};
use super::rows::Activity;
use super::scan::Stage;
use super::{ChannelIndex, Network, NodeIndex, NodeReport, ReportKind, Stamp, Swept};
use crate::simulate::BarrierStyle;
use model::GraphId;
use model::prelude::*;

impl Network {
    /// Lets a node pass as many barriers as it can now.
    pub(super) fn pass_barriers(&mut self, index: NodeIndex, swept: &mut Vec<Swept>) {
        self.activity[index] = Activity::Awake;
        while self.nodes[index].alive {
            match self.admit(index) {
                Ok(Some(stamp)) => self.pass(index, stamp, swept),
                Ok(None) => return,
                Err(delay) => {
                    let node = &mut self.nodes[index];
                    (node.delay, node.holding) = (delay, delay == Delay::Output);
                    return;
                }
            }
        }
    }

    /// The barrier that a node can pass now, if it has one, or what keeps it from that.
    fn admit(&mut self, index: NodeIndex) -> Result<Option<Stamp>, Delay> {
        let node = &self.nodes[index];
        self.work += 1 + node.inputs.len() as u64;
        // A stuck actor's successor passes its first barrier before it gets to the work that hangs.
        if node.stuck && node.next != node.first {
            return Err(Delay::Stuck);
        }
        let next = self.next_stamp(index);
        if node.scan.is_some() {
            self.drain_taps(index, next);
        }
        if !self.open_gate(index) {
            return Err(Delay::FirstCommit);
        }
        let Some(stamp) = next else { return Ok(None) };
        let node = &self.nodes[index];
        let mut inputs = node.inputs.iter().map(|&channel| &self.channels[channel]);
        if inputs.any(|input| !input.is_tap && input.carries(node.next) && !input.has_delivered(self.now)) {
            return Err(Delay::Rows);
        }
        if node.scan.is_some() && node.next != node.first && !self.has_replayed(index, stamp) {
            return Err(Delay::ChangeLog);
        }
        let node = &self.nodes[index];
        let mut outputs = node.outputs.iter().map(|&channel| &self.channels[channel]);
        if outputs.any(|output| output.carries(node.next) && !output.has_room_for_barrier(self.now)) {
            return Err(Delay::Output);
        }
        Ok(Some(stamp))
    }

    /// The barrier that a node has to pass next, once it is injected.
    pub(super) fn next_stamp(&self, index: NodeIndex) -> Option<Stamp> {
        let node = &self.nodes[index];
        Some(self.lanes.get(&node.spec.graph)?.flight(node.next)?.stamp)
    }

    /// Lets a snapshot scan take rows and barriers from the database graph.
    pub(super) fn drain_taps(&mut self, index: NodeIndex, next: Option<Stamp>) {
        let inputs = &self.nodes[index].inputs;
        let Some(tap) = inputs.iter().copied().find(|&channel| self.channels[channel].is_tap) else { return };
        let Some(scan) = &mut self.nodes[index].scan else { return };
        self.activity[self.channels[tap].from] = Activity::Awake;
        if scan.drain(&mut self.channels[tap], next.map(|stamp| stamp.prev), self.now) {
            self.wake(index, self.now);
            self.after_reading(tap);
        }
    }

    fn after_reading(&mut self, channel: ChannelIndex) {
        let from = self.channels[channel].from;
        if self.nodes[from].holding {
            self.wake(from, self.now);
        }
        self.close_if_spent(channel);
    }

    /// Ends a new node's wait for its first commit, if that has come. Returns whether the node is free to go on.
    fn open_gate(&mut self, index: NodeIndex) -> bool {
        let node = &self.nodes[index];
        if !node.gated {
            return true;
        }
        if !node.spec.awaits.iter().all(|&(graph, epoch)| self.is_committed(graph, epoch)) {
            self.awaiting_commit.insert(index);
            return false;
        }
        let node = &mut self.nodes[index];
        node.gated = false;
        if let Some(scan) = &mut node.scan {
            scan.position = self.positions.get(&node.spec.fragment).copied().unwrap_or_default();
        }
        self.stir();
        true
    }

    /// Whether a snapshot scan has emitted all that its upstream's change log holds for the barrier.
    fn has_replayed(&mut self, index: NodeIndex, stamp: Stamp) -> bool {
        let node = &self.nodes[index];
        let Some(scan) = node.scan.as_ref().filter(|scan| scan.replays(stamp)) else { return true };
        if !scan.has_seen(stamp.prev) && node.inputs.iter().any(|&channel| self.channels[channel].is_tap) {
            return false;
        }
        if scan.stage != Stage::Log || scan.owed.is_some() {
            return scan.owed.unwrap_or(0) == 0;
        }
        let database = GraphId::of_database(stamp.graph.database);
        if stamp.style == BarrierStyle::Checkpoint && !self.is_committed(database, stamp.prev) {
            self.awaiting_commit.insert(index);
            return false;
        }
        let upstream = node.spec.logged.and_then(|upstream| self.current(upstream));
        let rate = upstream.map_or(0, |upstream| self.nodes[upstream].unhindered);
        self.stir();
        let Some(scan) = &mut self.nodes[index].scan else { return true };
        scan.open_log(stamp, rate);
        scan.owed == Some(0)
    }

    fn pass(&mut self, index: NodeIndex, stamp: Stamp, swept: &mut Vec<Swept>) {
        let sequence = self.nodes[index].next;
        if self.probe.is_some() {
            self.observe(index, stamp);
        }
        // Backwards, since a channel that closes leaves the list.
        for position in (0..self.nodes[index].inputs.len()).rev() {
            let channel = self.nodes[index].inputs[position];
            let input = &mut self.channels[channel];
            if !input.is_tap && input.carries(sequence) {
                input.markers.pop_front();
                self.after_reading(channel);
            }
        }
        let arrives = self.now + stamp.hop;
        let node = &mut self.nodes[index];
        if !node.outputs.is_empty() {
            let woken = self.wakes.entry(arrives).or_default();
            for &channel in &node.outputs {
                let output = &mut self.channels[channel];
                if output.carries(sequence) {
                    let Stamp { prev, style, .. } = stamp;
                    output.markers.push_back(Marker {
                        prev,
                        style,
                        behind: output.sent,
                        departs: self.now,
                        arrives,
                    });
                    woken.push(output.to);
                }
            }
        }
        let starved = node.inputs.is_empty() && self.now - node.passed_at > self.source_patience;
        node.next += 1;
        (node.passed_at, node.epoch, node.holding) = (self.now, Some(stamp.curr), false);
        node.gated = sequence == node.first;
        if starved || node.scan.is_some() || node.task.is_some() || !node.effects.is_empty() {
            self.react(index, stamp, starved);
        }
        if let Some(lane) = self.lanes.get_mut(&stamp.graph) {
            if let Some(flight) = lane.flight_mut(sequence) {
                flight.nodes_left -= 1;
            }
            while let Some(flight) = lane.flights.pop_front_if(|flight| flight.nodes_left == 0) {
                lane.oldest += 1;
                swept.push(Swept { barrier: flight.barrier, reports: flight.reports });
            }
        }
        if sequence == self.nodes[index].last {
            self.retire(index);
        }
    }

    /// Applies the mutation of the barrier just passed, and adds the node's reports to it.
    fn react(&mut self, index: NodeIndex, stamp: Stamp, mut changed: bool) {
        let node = &mut self.nodes[index];
        let Some(lane) = self.lanes.get_mut(&stamp.graph) else { return };
        let sequence = node.next - 1;
        while let Some((_, effect)) = node.effects.pop_front_if(|(due, _)| *due <= sequence) {
            node.apply(effect);
            changed = true;
        }
        let is_checkpoint = stamp.style == BarrierStyle::Checkpoint;
        let mut reports = [node.task.take_if(|_| is_checkpoint && node.burst == 0), None];
        if let Some(scan) = &mut node.scan {
            let rows = scan.position.read / 1000;
            reports[1] = scan.pass(stamp).then_some(ReportKind::BackfillDone { rows });
            changed |= reports[1].is_some();
            if is_checkpoint && scan.save() {
                lane.uncommitted.insert((stamp.prev, node.spec.fragment), scan.position);
            }
        }
        if let Some(flight) = lane.flight_mut(sequence) {
            let report = |kind| NodeReport { node: node.spec.clone(), kind };
            flight.reports.extend(reports.into_iter().flatten().map(report));
        }
        if changed {
            self.stir();
        }
    }
}
