//! Groups the events of failures and recoveries, so that one failure counts once however many lines it leaves.

use model::prelude::*;
use model::{DatabaseId, Event, EventKind};

/// Lines that follow each other more closely than this are retries of one failure.
pub(crate) const RETRY_GAP_MS: u64 = 15_000;

/// A node that is told to stop has gone within this time.
const STOPPING_MS: u64 = 60_000;
/// The log and the event log date one event within this time of each other.
const SAME_MS: u64 = 1_000;

pub(crate) fn is_recovery(event: &Event) -> bool {
    matches!(event.kind, EventKind::RecoveryStart | EventKind::RecoverySuccess | EventKind::RecoveryFailure)
}

pub(crate) fn is_barrier_failure(event: &Event) -> bool {
    matches!(event.kind, EventKind::InjectBarrierFail | EventKind::CollectBarrierFail)
}

/// A stop of the barriers, with every attempt to recover from it.
#[derive(Default)]
pub(crate) struct Outage<'a> {
    /// Oldest first, and never empty.
    pub events: Vec<&'a Event>,
    /// Someone asked for it: meta started, a node was told to stop, or `RECOVER` was run.
    pub is_orderly: bool,
    /// A recovery succeeded or a barrier completed after its last failure.
    pub has_ended: bool,
    /// The last event of each kind in each database.
    latest: BTreeMap<(EventKind, Option<DatabaseId>), &'a Event>,
    has_completed: bool,
}

fn gap_ms(earlier: &Event, later: &Event) -> Option<u64> {
    Some(later.unix_ms?.abs_diff(earlier.unix_ms?))
}

impl<'a> Outage<'a> {
    pub(crate) fn began_ms(&self) -> Option<u64> {
        self.events.first()?.unix_ms
    }

    pub(crate) fn last_ms(&self) -> Option<u64> {
        self.events.last()?.unix_ms
    }

    /// How many attempts of this sort it holds. One that two inputs record counts once.
    pub(crate) fn attempts(&self, is_wanted: fn(&Event) -> bool) -> usize {
        let mut inputs = BTreeMap::new();
        for event in self.events.iter().filter(|event| is_wanted(event)) {
            *inputs.entry(event.place.input).or_insert(0) += 1;
        }
        inputs.into_values().max().unwrap_or(0)
    }

    /// Whether `event` is of this outage, rather than the first of the next.
    fn includes(&self, event: &Event) -> bool {
        let latest =
            |kind| [event.database, None].into_iter().find_map(|database| self.latest.get(&(kind, database)));
        let is_apart = |earlier: &&Event| gap_ms(earlier, event).is_none_or(|gap| gap > SAME_MS);
        let is_copy =
            latest(event.kind).is_some_and(|own| own.place.input != event.place.input && !is_apart(own));
        let (start, success) = (latest(EventKind::RecoveryStart), latest(EventKind::RecoverySuccess));
        let is_late =
            start.is_none() && self.events.last().and_then(|last| gap_ms(last, event)) > Some(RETRY_GAP_MS);
        let failure = latest(EventKind::InjectBarrierFail).or(latest(EventKind::CollectBarrierFail));
        match event.kind {
            _ if is_copy => true,
            _ if self.has_completed => false,
            EventKind::RecoverySuccess => {
                !self.latest.get(&(event.kind, event.database)).is_some_and(is_apart)
            }
            _ if success.is_some() => false,
            EventKind::RecoveryStart => !is_late && !self.latest.contains_key(&(event.kind, event.database)),
            EventKind::RecoveryFailure => true,
            // Retries begin from the same epoch.
            _ => match failure.filter(|failure| failure.prev_epoch.is_some() && event.prev_epoch.is_some()) {
                Some(failure) => {
                    failure.prev_epoch == event.prev_epoch || !is_apart(failure) || start.is_some()
                }
                None => !is_late,
            },
        }
    }

    fn push(&mut self, event: &'a Event) {
        let says =
            |words| [&event.reason, &event.error].into_iter().flatten().any(|text| text.contains(words));
        self.is_orderly |= ["bootstrap", "adhoc", "is shutting down"].into_iter().any(says);
        self.has_ended |= event.kind == EventKind::RecoverySuccess;
        self.latest.insert((event.kind, event.database), event);
        self.events.push(event);
    }
}

/// The outages in `events`, which are in order of time.
pub(crate) fn outages(events: &[Event]) -> Vec<Outage<'_>> {
    let (mut outages, mut stop): (Vec<Outage>, Option<&Event>) = (Vec::new(), None);
    for event in events {
        match (event.kind, outages.last_mut()) {
            (EventKind::NodeStop, _) => stop = Some(event),
            (EventKind::BarrierComplete, Some(last)) => {
                // Another database's barriers go on while one recovers.
                let is_own =
                    |own: &&Event| own.database.zip(event.database).is_none_or(|(own, other)| own == other);
                last.has_completed |= last.events.last().is_some_and(is_own);
                last.has_ended |= last.has_completed;
            }
            _ if !is_recovery(event) && !is_barrier_failure(event) => {}
            (_, Some(last)) if last.includes(event) => last.push(event),
            _ => {
                let is_orderly =
                    stop.and_then(|stop| gap_ms(stop, event)).is_some_and(|gap| gap <= STOPPING_MS);
                let mut outage = Outage { is_orderly, ..Outage::default() };
                outage.push(event);
                outages.push(outage);
            }
        }
    }
    outages
}
