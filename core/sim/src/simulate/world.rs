//! All that changes in a run, and the clock that moves it on.

use super::changefeed::Changefeed;
use super::flow::Network;
use super::recording::Recording;
use super::statements::Session;
use super::workers::Workers;
use super::{Millis, RunEvent, RunEventKind};
use meta::barrier::{BarrierReport, Meta, MetaInput};
use model::prelude::*;
use model::{Cluster, GraphId, JobId, Known, WorkerId};

/// A source gives up reading after this many barrier intervals without a barrier.
const SOURCE_PATIENCE: u64 = 5;

/// Something that is to happen later.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Timer {
    Report(BarrierReport),
    CommitEnds,
    ResetEnds(GraphId),
    HeartbeatExpires(WorkerId),
    WorkerStarts { worker: WorkerId, command: u32 },
    MetaStarts,
    SplitDiscovery { job: JobId, count: u32, command: u32 },
    ScheduledRefresh { job: JobId, interval: Millis },
    Changefeed(String),
}

/// Timers by time, and then in the order in which they were set.
#[derive(Clone, Debug, Default)]
pub(super) struct Timers {
    queue: BTreeMap<(Millis, u64), Timer>,
    count: u64,
}

impl Timers {
    pub fn set(&mut self, at: Millis, timer: Timer) {
        self.count += 1;
        self.queue.insert((at, self.count), timer);
    }

    /// Returns when the last of those cancelled was due.
    pub fn cancel(&mut self, unwanted: impl Fn(&Timer) -> bool) -> Option<Millis> {
        self.queue.extract_if(.., |_, timer| unwanted(timer)).last().map(|((at, _), _)| at)
    }

    fn next_due(&self) -> Option<Millis> {
        self.queue.keys().next().map(|key| key.0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct World {
    pub now: Millis,
    pub start_unix_ms: u64,
    pub seed: u64,
    pub meta: Meta,
    pub network: Network,
    pub workers: Workers,
    pub session: Session,
    pub changefeeds: BTreeMap<String, Changefeed>,
    pub timers: Timers,
    /// If set, it gives meta every input, and the model only moves barriers about for show.
    pub recording: Option<Recording>,
    /// What has happened since the owner last took it.
    pub events: Vec<RunEvent>,
}

impl World {
    pub fn cluster(&self) -> &Arc<Cluster> {
        self.meta.cluster()
    }

    pub fn emit(&mut self, what: RunEventKind) {
        self.events.push(RunEvent { at: self.now, what });
    }

    /// Does the next thing that is due by `until`. If there is none, moves the clock there and returns false.
    pub fn turn(&mut self, until: Millis) -> bool {
        let due = match &self.recording {
            Some(recording) => [self.network.next_due(), None, None, recording.next_due()],
            None => {
                let meta = self.meta.next_wake().map(|wake| wake.saturating_sub(self.start_unix_ms));
                [self.network.next_due(), self.timers.next_due(), self.session.next_due(), meta]
            }
        };
        let next = due.into_iter().flatten().min().map_or(Millis::MAX, |next| next.max(self.now));
        self.now = next.min(until.max(self.now));
        self.network.set_time(self.now);
        match due.map(|due| due.is_some_and(|due| due <= self.now)) {
            [true, ..] => self.network.run().into_iter().for_each(|swept| self.answer(swept)),
            [_, true, ..] => {
                self.timers.queue.pop_first().into_iter().for_each(|(_, timer)| self.fire(timer))
            }
            // A statement waits for the slot of the one before, so that it finds the jobs which that one made.
            [_, _, true, meta_is_due] if !(meta_is_due && self.session.has_issued_at(self.now)) => {
                self.issue_next();
            }
            [.., true] if self.recording.is_some() => self.play_next(),
            [.., true] => self.feed(MetaInput::Wake),
            _ => return false,
        }
        true
    }

    /// Gives meta an input that the run's events should show.
    pub fn tell(&mut self, input: MetaInput) {
        self.emit(RunEventKind::Input(Box::new(input.clone())));
        self.feed(input);
    }

    /// Gives meta an input, and acts on all that comes of it.
    pub fn feed(&mut self, input: MetaInput) {
        self.meta.handle(self.start_unix_ms + self.now, input);
        self.follow_meta();
    }

    pub fn follow_meta(&mut self) {
        let interval = self.cluster().parameters.barrier_interval_ms.get().unwrap_or(1000);
        self.network.source_patience = SOURCE_PATIENCE * u64::from(interval);
        while let Some(event) = self.meta.poll_event() {
            self.emit(RunEventKind::Meta(event.clone()));
            self.react(event);
        }
        self.release_inserts();
    }

    fn fire(&mut self, timer: Timer) {
        match timer {
            Timer::Report(report) => self.feed(MetaInput::Report(report)),
            Timer::CommitEnds if core::mem::take(&mut self.workers.commit_fails) => {
                self.tell(MetaInput::CommitFailed)
            }
            Timer::CommitEnds => self.feed(MetaInput::CommitFinished),
            Timer::ResetEnds(graph) => self.feed(MetaInput::ResetConfirmed(graph)),
            Timer::HeartbeatExpires(worker) => self.expire_worker(worker),
            Timer::WorkerStarts { worker, command } => self.start_worker(worker, command),
            Timer::MetaStarts => self.start_meta(),
            Timer::SplitDiscovery { job, count, command } => self.discover_splits(job, count, command),
            Timer::ScheduledRefresh { job, interval } => self.refresh_on_schedule(job, interval),
            Timer::Changefeed(name) => self.review_changefeed(&name),
        }
    }
}
