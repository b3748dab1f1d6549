//! One database's timer, checkpoint counter and command queue.
//! Mirrors `next_barrier` and `try_get_checkpoint` in `barrier/schedule.rs`.

use super::{Caller, Command};
use model::Epoch;
use model::prelude::*;

#[derive(Clone, Debug)]
pub(super) struct Queued {
    /// `None` for a command of meta's own.
    pub caller: Option<Caller>,
    pub command: Command,
}

pub(super) struct Slot {
    pub checkpoint: bool,
    pub forced: bool,
    pub queued: Option<Queued>,
}

/// Where a slot comes from, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    Forced,
    Command,
    Tick,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    pub next_tick_ms: u64,
    /// Slots since the last checkpoint.
    pub counter: u32,
    pub forced: bool,
    pub queue: VecDeque<Queued>,
    pub clock_readings: VecDeque<u64>,
}

impl Schedule {
    /// A new timer ticks at once.
    pub(super) fn new(now_ms: u64) -> Self {
        Self { next_tick_ms: now_ms, ..Self::default() }
    }

    pub(super) fn next(&self, now_ms: u64, blocked: bool) -> (u64, Urgency) {
        if self.forced {
            (now_ms, Urgency::Forced)
        } else if !blocked && !self.queue.is_empty() {
            (now_ms, Urgency::Command)
        } else {
            (self.next_tick_ms.max(now_ms), Urgency::Tick)
        }
    }

    /// The counter moves now, whatever then becomes of the slot.
    pub(super) fn hand_out(
        &mut self,
        next_tick_ms: u64,
        frequency: u32,
        ready: impl Fn(&Queued) -> bool,
    ) -> Slot {
        let forced = core::mem::take(&mut self.forced);
        let queued =
            self.queue.iter().position(ready).filter(|_| !forced).and_then(|at| self.queue.remove(at));
        let needed = queued.as_ref().is_some_and(|queued| !matches!(queued.command, Command::Resume(_)));
        let checkpoint = forced || needed || self.counter.saturating_add(1) >= frequency;
        self.counter = if checkpoint { 0 } else { self.counter + 1 };
        self.next_tick_ms = next_tick_ms;
        Slot { checkpoint, forced, queued }
    }

    pub(super) fn read_clock(&mut self, now_ms: u64) -> Epoch {
        Epoch::from_unix_ms(self.clock_readings.pop_front().unwrap_or(now_ms))
    }
}
