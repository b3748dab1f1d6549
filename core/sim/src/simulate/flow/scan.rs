//! Backfill: how a scan reads what its upstream already holds, and when it reports done.

use super::node::Channel;
use super::{Stamp, Volume};
use crate::simulate::{BarrierStyle, Millis};
use model::Epoch;
use model::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanKind {
    /// Reads nothing, and is done on its first barrier.
    UpstreamOnly,
    /// Reads a table with the time that its upstream's changes leave it.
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
pub(super) struct Position {
    pub read: Volume,
    pub total: Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Reading,
    /// It has read its last row, and says so on the next barrier.
    Exhausted,
    Reported,
    Log,
    Live,
}

#[derive(Clone, Debug)]
pub(super) struct Scan {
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
    pub owed: Option<Volume>,
}

fn distance(earlier: Epoch, later: Epoch) -> Millis {
    later.physical_ms().saturating_sub(earlier.physical_ms())
}

impl Scan {
    pub fn new(kind: ScanKind) -> Self {
        Self {
            kind,
            stage: if kind == ScanKind::UpstreamOnly { Stage::Exhausted } else { Stage::Reading },
            position: Position::default(),
            saved: 0,
            held: false,
            limit: None,
            remembered: VecDeque::new(),
            seen: Epoch::default(),
            mid_interval: false,
            drained: 0,
            replayed: Epoch::default(),
            lag_cap: 0,
            logged: 0,
            owed: None,
        }
    }

    fn is_independent(&self) -> bool {
        matches!(self.kind, ScanKind::Snapshot | ScanKind::Batch)
    }

    /// Whether its upstream's rows go through it, rather than being discarded.
    pub fn forwards(&self) -> bool {
        !self.is_independent() || self.stage == Stage::Live
    }

    /// Reads up to `allowed`, while `arrived` came from the upstream. Returns what it read.
    pub fn read(&mut self, allowed: Volume, arrived: Volume) -> Volume {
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
    pub fn save(&mut self) -> bool {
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
    pub fn drain(&mut self, tap: &mut Channel, next: Option<Epoch>, now: Millis) -> bool {
        let before = tap.markers.len();
        while self.drains(next) {
            if !self.forwards() {
                tap.taken += tap.readable(now);
            }
            let Some(marker) = tap.markers.front().copied().filter(|_| tap.has_delivered(now)) else { break };
            tap.markers.pop_front();
            self.remembered.push_back((marker.prev, marker.behind - self.drained));
            self.drained = marker.behind;
            self.seen = marker.prev;
            self.mid_interval = marker.style == BarrierStyle::Barrier;
        }
        tap.markers.len() < before
    }

    /// Whether `stamp` is a barrier of the database, which the upstream must have sent as well.
    pub fn replays(&self, stamp: Stamp) -> bool {
        self.is_independent() && !stamp.prev.is_fake()
    }

    pub fn has_seen(&self, prev: Epoch) -> bool {
        self.seen >= prev
    }

    /// Works out the rows that the log holds for a replayed barrier. Those of a barrier that it never saw, such
    /// as one from before a recovery, are reckoned from `upstream_rate`.
    pub fn open_log(&mut self, stamp: Stamp, upstream_rate: u64) {
        let mut rows = upstream_rate.saturating_mul(distance(self.replayed, stamp.prev));
        while let Some(&(prev, volume)) = self.remembered.front().filter(|(prev, _)| *prev <= stamp.prev) {
            self.remembered.pop_front();
            if prev == stamp.prev && prev > self.replayed {
                rows = volume;
            }
        }
        self.logged = self.logged.saturating_add(rows);
        let is_checkpoint = stamp.style == BarrierStyle::Checkpoint;
        self.owed = Some(if is_checkpoint { core::mem::take(&mut self.logged) } else { 0 });
    }

    /// Passes a barrier. Returns whether it reports done on it.
    pub fn pass(&mut self, stamp: Stamp) -> bool {
        self.owed = None;
        let enters_log = self.is_independent() && !stamp.curr.is_fake();
        match self.stage {
            Stage::Live => self.remembered.retain(|&(prev, _)| prev > stamp.prev),
            Stage::Log => {
                let lag = distance(stamp.prev, self.seen);
                self.lag_cap = self.lag_cap.saturating_sub(distance(self.replayed, stamp.prev) / 2).min(lag);
                self.replayed = stamp.prev;
                let caught_up = self.remembered.is_empty() && stamp.style == BarrierStyle::Checkpoint;
                if self.kind == ScanKind::Snapshot && caught_up {
                    self.stage = Stage::Live;
                    return true;
                }
            }
            _ if enters_log => {
                self.stage = Stage::Log;
                self.replayed = if stamp.prev.is_fake() { stamp.curr } else { stamp.prev };
                self.lag_cap = distance(self.replayed, self.seen);
            }
            // Meta reads no progress from the answers to an `Initial` barrier.
            Stage::Exhausted if stamp.style != BarrierStyle::Initial => {
                self.stage = Stage::Reported;
                return self.kind != ScanKind::Untracked;
            }
            Stage::Reading | Stage::Exhausted | Stage::Reported => {}
        }
        false
    }
}
