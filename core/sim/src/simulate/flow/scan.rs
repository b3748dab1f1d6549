//! Backfill: how a scan reads what its upstream already holds, and when it reports done.

use super::channel::{BarrierInfo, Channel, Volume};
use crate::simulate::{BarrierStyle, Millis};
use model::Epoch;
use model::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ScanKind {
    /// Reads nothing, and is done on its first barrier.
    UpstreamOnly,
    /// Reads a table with the capacity that its upstream's changes leave free.
    #[default]
    Table,
    /// Reads a shared source up to the source's own position, which moves on meanwhile.
    Source,
    /// Reads and reports nothing to meta: a CDC table's.
    Untracked,
    /// In a graph of its own: reads a snapshot, replays the change log, then follows its upstream.
    Snapshot,
    /// As `Snapshot`, but stops instead of following.
    Batch,
}

/// How far a backfill has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    pub read: Volume,
    pub total: Volume,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    Reading,
    /// It has read its last row, and says so on the next barrier.
    Exhausted,
    Reported,
    Log,
    Live,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scan {
    pub kind: ScanKind,
    pub stage: Stage,
    pub position: Position,
    /// What it had read at its last checkpoint.
    saved: Volume,
    pub held: bool,
    pub limit: Option<u32>,
    /// The upstream's barriers that it has drained and not yet replayed, each with the rows ahead of it.
    remembered: VecDeque<(Epoch, Volume)>,
    /// The `prev` of the newest of them, and whether a checkpoint interval is open after it.
    seen: Epoch,
    mid_interval: bool,
    drained: Volume,
    /// The `prev` of the last barrier replayed, and the lag beyond which it leaves the upstream waiting.
    replayed: Epoch,
    lag_cap: Millis,
    /// The rows of the barriers replayed since the last checkpoint, which the log yields only then.
    logged: Volume,
    /// What it must emit before the next barrier. `None` until that is known.
    pub to_replay: Option<Volume>,
}

fn distance(earlier: Epoch, later: Epoch) -> Millis {
    later.physical_ms().saturating_sub(earlier.physical_ms())
}

impl Scan {
    pub(crate) fn new(kind: ScanKind) -> Self {
        let stage = if kind == ScanKind::UpstreamOnly { Stage::Exhausted } else { Stage::Reading };
        Self { kind, stage, ..Self::default() }
    }

    fn is_independent(&self) -> bool {
        matches!(self.kind, ScanKind::Snapshot | ScanKind::Batch)
    }

    /// Whether its upstream's rows go through it, rather than being discarded.
    pub(crate) fn forwards(&self) -> bool {
        !self.is_independent() || self.stage == Stage::Live
    }

    /// Reads up to `allowed`, while `arrived` came from the upstream. Returns what it read.
    pub(crate) fn read(&mut self, allowed: Volume, arrived: Volume) -> Volume {
        let Position { read, total } = &mut self.position;
        if self.kind == ScanKind::Source {
            *total = total.saturating_add(arrived);
        }
        let volume = allowed.min(total.saturating_sub(*read));
        *read += volume;
        if allowed > 0 && read >= total {
            self.stage = Stage::Exhausted;
        }
        volume
    }

    /// At a checkpoint: whether it has read more since the last.
    pub(crate) fn save(&mut self) -> bool {
        core::mem::replace(&mut self.saved, self.position.read) != self.position.read
    }

    /// Whether it takes from its upstream now, given the `prev` of the barrier that it has to pass next. While
    /// it replays it lets its lag grow no further than the cap, which holds the database back until it catches up.
    fn drains(&self, next: Option<Epoch>) -> bool {
        let needed = next.is_none_or(|prev| self.seen < prev);
        match self.stage {
            Stage::Log => needed || self.mid_interval || distance(self.replayed, self.seen) < self.lag_cap,
            Stage::Live => needed,
            _ => true,
        }
    }

    /// Takes what it may from the database graph. Returns whether that included a barrier.
    pub(crate) fn drain(&mut self, input: &mut Channel, next: Option<Epoch>, now: Millis) -> bool {
        let before = input.barriers.len();
        while self.drains(next) {
            if !self.forwards() {
                input.taken += input.readable(now);
            }
            let Some(barrier) = input.barriers.front().copied().filter(|_| input.has_delivered(now)) else {
                break;
            };
            input.barriers.pop_front();
            self.remembered.push_back((barrier.prev, barrier.behind - self.drained));
            self.drained = barrier.behind;
            self.seen = barrier.prev;
            self.mid_interval = barrier.style == BarrierStyle::Barrier;
        }
        input.barriers.len() < before
    }

    /// Whether `info` is a barrier of the database, which the upstream must have sent as well.
    pub(crate) fn replays(&self, info: BarrierInfo) -> bool {
        self.is_independent() && !info.prev.is_fake()
    }

    pub(crate) fn has_seen(&self, prev: Epoch) -> bool {
        self.seen >= prev
    }

    /// Works out the rows that the log holds for a replayed barrier. Those of a barrier that it never saw, such
    /// as one from before a recovery, are reckoned from `upstream_rate`.
    pub(crate) fn open_log(&mut self, info: BarrierInfo, upstream_rate: u64) {
        let mut rows = upstream_rate.saturating_mul(distance(self.replayed, info.prev));
        while let Some(&(prev, volume)) = self.remembered.front().filter(|(prev, _)| *prev <= info.prev) {
            self.remembered.pop_front();
            if prev == info.prev && prev > self.replayed {
                rows = volume;
            }
        }
        self.logged = self.logged.saturating_add(rows);
        let is_checkpoint = info.style == BarrierStyle::Checkpoint;
        self.to_replay = Some(if is_checkpoint { core::mem::take(&mut self.logged) } else { 0 });
    }

    /// Passes a barrier. Returns whether it reports done on it.
    pub(crate) fn pass(&mut self, info: BarrierInfo) -> bool {
        self.to_replay = None;
        let enters_log = self.is_independent() && !info.curr.is_fake();
        match self.stage {
            Stage::Live => self.remembered.retain(|&(prev, _)| prev > info.prev),
            Stage::Log => {
                let lag = distance(info.prev, self.seen);
                self.lag_cap = self.lag_cap.saturating_sub(distance(self.replayed, info.prev) / 2).min(lag);
                self.replayed = info.prev;
                let caught_up = self.remembered.is_empty() && info.style == BarrierStyle::Checkpoint;
                if self.kind == ScanKind::Snapshot && caught_up {
                    self.stage = Stage::Live;
                    return true;
                }
            }
            _ if enters_log => {
                self.stage = Stage::Log;
                self.replayed = if info.prev.is_fake() { info.curr } else { info.prev };
                self.lag_cap = distance(self.replayed, self.seen);
            }
            // Meta reads no progress from the answers to an `Initial` barrier.
            Stage::Exhausted if info.style != BarrierStyle::Initial => {
                self.stage = Stage::Reported;
                return self.kind != ScanKind::Untracked;
            }
            Stage::Reading | Stage::Exhausted | Stage::Reported => {}
        }
        false
    }
}
