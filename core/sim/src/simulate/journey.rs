//! Where one barrier's time went.

use super::flow::{Delay, Probe};
use super::world::World;
use super::{BarrierRecord, History, Millis};
use crate::scenario::Figure;
use meta::barrier::Barrier;
use model::prelude::*;
use model::{ActorId, FragmentId, WorkerId};

const TRAVEL: &str = "travel";

/// The path of one barrier, and where its time went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Journey {
    /// Its collect set.
    pub collect: Vec<(WorkerId, Vec<ActorId>)>,
    /// From a leaf to the fragment that passed it last, each with the time at which it did. Empty in a recorded
    /// trace, which does not tell.
    pub critical_path: Vec<(FragmentId, Millis)>,
    /// The time from its injection to the end of its commit, or as far as it got, by cause.
    pub spent: Vec<(&'static str, Millis)>,
}

/// Shares out the time since a barrier's injection.
struct TimeSpent {
    reached: Millis,
    spent: Vec<(&'static str, Millis)>,
}

impl TimeSpent {
    fn charge(&mut self, cause: &'static str, until: Millis) {
        let time = until.saturating_sub(self.reached);
        self.reached += time;
        match self.spent.iter_mut().find(|entry| entry.0 == cause) {
            Some(entry) => entry.1 += time,
            None if time > 0 => self.spent.push((cause, time)),
            None => {}
        }
    }
}

fn cause(delay: Delay) -> &'static str {
    match delay {
        Delay::Rows => "queued behind rows",
        Delay::Stuck => "at a stuck actor",
        Delay::FirstCommit => "waiting for a commit",
        Delay::ChangeLog => "replaying the change log",
        Delay::Output => "held by back-pressure",
    }
}

impl Journey {
    /// Simulates the barrier again, from a `world` in which it is yet to be injected.
    pub(super) fn retrace(
        mut world: World,
        barrier: &Barrier,
        record: &BarrierRecord,
        history: &History,
        end: Millis,
    ) -> Self {
        let until = record.collected.or(record.lost).unwrap_or(end);
        let mut time = TimeSpent { reached: record.injected, spent: Vec::new() };
        let mut path = Vec::new();
        if !history.is_recorded {
            world.network.probe = Some(Probe::new(barrier));
            while world.turn(until) {
                world.events.clear();
            }
            path = world.network.probe.take().map_or(path, |probe| probe.critical_path());
        }
        for visit in &path {
            time.charge(TRAVEL, visit.arrived);
            time.charge(cause(visit.delay), visit.passed);
        }
        if record.collected.is_some() && !history.is_recorded {
            let figures = &world.network.figures;
            let upload = if barrier.kind.is_checkpoint() { figures[Figure::UploadTime] } else { 0 };
            time.charge("upload", until.min(time.reached + upload));
            time.charge(TRAVEL, until.min(time.reached + figures[Figure::HopTime]));
            time.charge("behind an earlier upload", until);
        }
        time.charge("in flight", until);
        if let Some(commit) = record.commit.and_then(|position| history.commits.get(position)) {
            time.charge("waiting for the commit task", commit.start);
            time.charge("commit", commit.end.unwrap_or(end));
        }
        let mut collect = BTreeMap::<_, Vec<_>>::new();
        for actor in barrier.collect.groups.iter().flat_map(|group| group.actors.iter()) {
            collect.entry(actor.worker.unwrap_or_default()).or_default().push(actor.id);
        }
        Self {
            collect: collect.into_iter().collect(),
            critical_path: path.iter().map(|visit| (visit.fragment, visit.passed)).collect(),
            spent: time.spent,
        }
    }
}
