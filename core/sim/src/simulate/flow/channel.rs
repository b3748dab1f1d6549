//! The units of the model, and the channel between two nodes.

use crate::simulate::{BarrierStyle, Millis};
use model::prelude::*;
use model::{Epoch, GraphId};

/// Thousandths of a row, so that a rate in rows a second times milliseconds is exact.
pub(crate) type Volume = u64;
/// A barrier's position among those of its graph.
pub(crate) type Sequence = u64;
pub(crate) type NodeIndex = usize;
pub(crate) type ChannelIndex = usize;

/// The time between two movements of rows.
pub(crate) const STEP_MS: Millis = 20;

/// The most barriers that travel as one message.
const BARRIER_BATCH: usize = 1_024;

/// What the actors need to know of a barrier.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BarrierInfo {
    pub graph: GraphId,
    pub prev: Epoch,
    pub curr: Epoch,
    pub style: BarrierStyle,
    pub injected: Millis,
    /// How long it takes along an empty edge.
    pub hop: Millis,
}

/// A barrier inside a channel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SentBarrier {
    pub prev: Epoch,
    pub style: BarrierStyle,
    /// The channel's `sent` when the barrier entered: it leaves once as much has been taken.
    pub behind: Volume,
    pub departs: Millis,
    pub arrives: Millis,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Channel {
    pub from: NodeIndex,
    pub to: NodeIndex,
    /// The barriers that it carries, in the sequence of its upstream's graph.
    pub first: Sequence,
    pub last: Sequence,
    /// It leads from a database graph to a snapshot scan in a job graph.
    pub is_cross_graph: bool,
    /// How many upstream actors feed one downstream actor.
    pub senders: u64,
    pub capacity: Volume,
    pub sent: Volume,
    pub taken: Volume,
    /// When the last row ahead of a barrier was last taken.
    pub cleared_at: Millis,
    pub barriers: VecDeque<SentBarrier>,
}

impl Channel {
    pub(crate) fn carries(&self, sequence: Sequence) -> bool {
        (self.first..=self.last).contains(&sequence)
    }

    pub(crate) fn queued(&self) -> Volume {
        self.sent - self.taken
    }

    /// Whether its oldest barrier has reached the downstream actors.
    pub(crate) fn has_delivered(&self, now: Millis) -> bool {
        self.barriers.front().is_some_and(|barrier| barrier.arrives <= now && barrier.behind <= self.taken)
    }

    /// The rows that may be taken. A barrier's trip is drawn out so that it can be watched, and holds no rows up
    /// until it is over.
    pub(crate) fn readable(&self, now: Millis) -> Volume {
        match self.barriers.front() {
            Some(barrier) if barrier.arrives <= now => barrier.behind.saturating_sub(self.taken),
            _ => self.queued(),
        }
    }

    /// A channel holds one message of barriers: the next must wait until that one has been read.
    pub(crate) fn has_room_for_barrier(&self, now: Millis) -> bool {
        let unread = self.barriers.get(usize::from(self.has_delivered(now)));
        self.barriers.len() < BARRIER_BATCH && unread.is_none_or(|barrier| barrier.arrives >= now)
    }
}
