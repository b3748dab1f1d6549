//! The state of one node and of one channel.

use super::scan::{Scan, ScanKind};
use super::{ChannelIndex, NodeIndex, Sequence, Volume};
use crate::simulate::{BarrierStyle, Millis};
use model::prelude::*;
use model::{Actor, Epoch, FragmentId, GraphId, JobId};

/// The most barriers that travel as one message.
const BARRIER_BATCH: usize = 1_024;

/// An upstream that a node has channels from.
#[derive(Clone, Copy, Debug)]
pub struct Inlet {
    pub upstream: FragmentId,
    /// Whether each actor reads from one upstream actor rather than from all.
    pub one_to_one: bool,
}

/// What a node is built from.
#[derive(Clone, Debug)]
pub struct NodeSpec {
    pub graph: GraphId,
    pub fragment: FragmentId,
    pub job: JobId,
    pub actors: Arc<[Actor]>,
    pub inputs: Vec<Inlet>,
    /// Whether rows reach it from outside when it has no input.
    pub fed: bool,
    pub scan: Option<ScanKind>,
    /// The fragment whose change log it replays.
    pub logged: Option<FragmentId>,
    /// A sink behind a log store, which absorbs whatever the sink is too slow for.
    pub decoupled: bool,
    /// The commits that it waits for after its first barrier.
    pub awaits: Vec<(GraphId, Epoch)>,
    /// What is in force from its first barrier on.
    pub initial: Vec<Effect>,
}

/// What a barrier's mutation does to one node.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Pause(bool),
    /// Rows a second per actor, for a source, DML or a sink.
    Limit(Option<u32>),
    BackfillLimit(Option<u32>),
    /// How many of its actors have anything to read, and so a limit to use.
    Readers(u32),
    /// Whether the backfill order holds its scan back.
    Hold(bool),
    /// A step of a table refresh: emit these rows, then report on a checkpoint.
    Task {
        rows: u64,
        report: ReportKind,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportKind {
    BackfillDone { rows: u64 },
    Listed,
    Loaded,
    Refreshed,
}

/// What every actor of a node tells meta as it passes a barrier.
#[derive(Clone, Debug)]
pub struct NodeReport {
    pub node: Arc<NodeSpec>,
    pub kind: ReportKind,
}

/// Why a barrier that has reached a node does not leave it at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delay {
    Rows,
    Stuck,
    FirstCommit,
    ChangeLog,
    Output,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub spec: Arc<NodeSpec>,
    pub alive: bool,
    pub inputs: Vec<ChannelIndex>,
    pub outputs: Vec<ChannelIndex>,
    /// The barriers that build it, that it passes next, and that stop it.
    pub first: Sequence,
    pub next: Sequence,
    pub last: Sequence,
    /// When it last passed a barrier, and the epoch which that opened.
    pub passed_at: Millis,
    pub epoch: Option<Epoch>,
    /// What last kept it from passing one.
    pub delay: Delay,
    /// It has passed its first barrier, and waits for a commit.
    pub gated: bool,
    /// It has a barrier to send, and an output has no room for it.
    pub holding: bool,
    pub effects: VecDeque<(Sequence, Effect)>,
    pub paused: bool,
    pub limit: Option<u32>,
    readers: u32,
    pub scan: Option<Box<Scan>>,
    /// Rows to emit besides the steady rate.
    pub burst: Volume,
    pub task: Option<ReportKind>,
    /// In rows a second: what reaches it from outside, and what its busiest actor allows it.
    pub offered: u64,
    pub capacity: u64,
    pub stuck: bool,
    /// In rows a second: what it would emit if nothing held anything up, and what it has lately taken in.
    pub unhindered: u64,
    pub measured: u64,
}

impl Node {
    pub fn new(spec: NodeSpec, first: Sequence, now: Millis) -> Self {
        Self {
            scan: spec.scan.map(|kind| Box::new(Scan::new(kind))),
            effects: spec.initial.iter().map(|&effect| (first, effect)).collect(),
            readers: spec.actors.len() as u32,
            spec: Arc::new(spec),
            alive: true,
            inputs: Vec::new(),
            outputs: Vec::new(),
            first,
            next: first,
            last: Sequence::MAX,
            passed_at: now,
            epoch: None,
            delay: Delay::Rows,
            gated: false,
            holding: false,
            paused: false,
            limit: None,
            burst: 0,
            task: None,
            offered: 0,
            capacity: 0,
            stuck: false,
            unhindered: 0,
            measured: 0,
        }
    }

    /// A limit per actor as a limit for the whole node.
    pub fn total_of(&self, limit: Option<u32>) -> u64 {
        limit.map_or(u64::MAX, |limit| u64::from(limit) * u64::from(self.readers))
    }

    pub fn apply(&mut self, effect: Effect) {
        match (effect, &mut self.scan) {
            (Effect::Pause(paused), _) => self.paused = paused,
            (Effect::Limit(limit), _) => self.limit = limit,
            (Effect::Readers(readers), _) => self.readers = readers,
            (Effect::BackfillLimit(limit), Some(scan)) => scan.limit = limit,
            (Effect::Hold(held), Some(scan)) => scan.held = held,
            (Effect::BackfillLimit(_) | Effect::Hold(_), None) => {}
            (Effect::Task { rows, report }, _) => {
                self.burst = self.burst.saturating_add(rows.saturating_mul(1000));
                self.task = Some(report);
            }
        }
    }
}

/// A barrier inside a channel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marker {
    pub prev: Epoch,
    pub style: BarrierStyle,
    /// The channel's `sent` when the barrier entered: it leaves once as much has been taken.
    pub behind: Volume,
    pub departs: Millis,
    pub arrives: Millis,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Channel {
    pub from: NodeIndex,
    pub to: NodeIndex,
    /// The barriers that it carries, in the sequence of its upstream's graph.
    pub first: Sequence,
    pub last: Sequence,
    /// It leads from a database graph to a snapshot scan in a job graph.
    pub is_tap: bool,
    /// How many upstream actors feed one downstream actor.
    pub senders: u64,
    pub capacity: Volume,
    pub sent: Volume,
    pub taken: Volume,
    /// When the last row ahead of a barrier was last taken.
    pub cleared_at: Millis,
    pub markers: VecDeque<Marker>,
}

impl Channel {
    pub fn carries(&self, sequence: Sequence) -> bool {
        (self.first..=self.last).contains(&sequence)
    }

    pub fn queued(&self) -> Volume {
        self.sent - self.taken
    }

    /// Whether its oldest barrier has reached the downstream actors.
    pub fn has_delivered(&self, now: Millis) -> bool {
        self.markers.front().is_some_and(|marker| marker.arrives <= now && marker.behind <= self.taken)
    }

    /// The rows that may be taken. A barrier's trip is drawn out so that it can be watched, and holds no rows up
    /// until it is over.
    pub fn readable(&self, now: Millis) -> Volume {
        match self.markers.front() {
            Some(marker) if marker.arrives <= now => marker.behind.saturating_sub(self.taken),
            _ => self.queued(),
        }
    }

    /// A channel holds one message of barriers: the next must wait until that one has been read.
    pub fn has_room_for_barrier(&self, now: Millis) -> bool {
        let unread = self.markers.get(usize::from(self.has_delivered(now)));
        self.markers.len() < BARRIER_BATCH && unread.is_none_or(|marker| marker.arrives >= now)
    }
}
