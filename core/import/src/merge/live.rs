//! Merges the live observations.

use super::actors::ActorsById;
use super::disagreement::{Reconciler, fill};
use super::moments::{TakenTogether, outdated_by};
use crate::facts::Facts;
use model::prelude::*;
use model::{
    Cluster, Coverage, Event, JobId, Known, Label, Listing, Live, LooseActor, Origin, Place, RateLimit,
    StatsForm, StatsSample, Subscription,
};

pub(crate) fn merge(inputs: &[&Facts], moments: &[TakenTogether], reconciler: &mut Reconciler) -> Live {
    let mut all = Live::default();
    for live in inputs.iter().map(|facts| &facts.live) {
        for (&listing, &coverage) in &live.listings {
            all.list(listing, coverage);
        }
        all.captures.extend_from_slice(&live.captures);
        all.events.extend_from_slice(&live.events);
        all.progress.extend_from_slice(&live.progress);
        all.stats.extend_from_slice(&live.stats);
        all.write_stalls.extend_from_slice(&live.write_stalls);
        all.subscriptions.extend_from_slice(&live.subscriptions);
        all.backfills.extend_from_slice(&live.backfills);
        all.backfill_order.extend_from_slice(&live.backfill_order);
        all.dependencies.extend(&live.dependencies);
    }
    for (_, facts) in moments.iter().flat_map(|moment| moment.inputs.iter().rev()) {
        all.tables.extend(&facts.live.tables);
    }
    all.events = distinct(all.events);
    keep_latest_answers(&mut all, moments, reconciler);
    keep_first(&mut all.backfills, |backfill| (backfill.job, backfill.fragment, backfill.upstream));
    keep_first(&mut all.backfill_order, Clone::clone);
    all.stats.sort_by_cached_key(moment);
    all
}

/// Leaves out the rows that a later answer to the same query has replaced.
fn keep_latest_answers(all: &mut Live, moments: &[TakenTogether], reconciler: &mut Reconciler) {
    let outdated = |listing| outdated_by(moments, listing, Coverage::Unproven);
    let stalls = outdated(Listing::WriteStalls);
    all.write_stalls.retain(|stall| !stalls.contains(&stall.place.input));
    // Two samples of a job that is still being created show how it advances.
    let progress = outdated(Listing::Progress);
    let is_current = |place: Place| !progress.contains(&place.input);
    let creating: BTreeSet<_> =
        all.progress.iter().filter(|row| is_current(row.place)).map(|row| row.job).collect();
    all.progress.retain(|row| creating.contains(&row.job));

    let latest_first = moments.iter().rev().flat_map(|moment| moment.inputs.iter().rev());
    all.recovery =
        latest_first.clone().flat_map(|(_, facts)| facts.live.recovery.iter().rev()).cloned().collect();
    keep_first(&mut all.recovery, |row| row.database);

    let limits = outdated(Listing::RateLimits);
    let list = latest_first.clone().find_map(|(_, facts)| facts.live.listings.get(&Listing::RateLimits));
    let mut kept: BTreeMap<_, &RateLimit> = BTreeMap::new();
    for limit in latest_first.flat_map(|(_, facts)| facts.live.rate_limits.iter().rev()) {
        let key = (limit.fragment, limit.job.filter(|_| limit.fragment.is_none()), &limit.operator);
        let shown = |limit: &RateLimit| (limit.rows_per_second.to_string(), limit.place);
        let subject = match (limit.fragment, limit.job) {
            (Some(fragment), _) => ("fragment", Some(fragment.0)),
            (None, job) => ("job", job.map(|job| job.0)),
        };
        match (kept.get(&key), list.map(|list| list.origin)) {
            (Some(later), _) if later.rows_per_second == limit.rows_per_second => {}
            (Some(later), _) => reconciler.disagree(subject, "rate limit", shown(later), shown(limit)),
            (None, Some(Origin::Observed(list))) if limits.contains(&limit.place.input) => {
                reconciler.disagree(subject, "rate limit", ("none".to_owned(), list), shown(limit));
            }
            (None, _) => drop(kept.insert(key, limit)),
        }
    }
    all.rate_limits = kept.into_values().cloned().collect();
    all.rate_limits.sort_by_key(|limit| limit.place);
}

fn keep_first<T, K: Ord>(list: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut seen = BTreeSet::new();
    list.retain(|item| seen.insert(key(item)));
}

/// Epochs and totals only rise, short of a restart.
fn moment(sample: &StatsSample) -> Option<(Option<u64>, u64, u64)> {
    let epoch = sample.fragments.values().filter_map(|fragment| fragment.epoch).max().unwrap_or_default();
    let blocked: f64 = sample.channels.values().map(|channel| channel.blocked).sum();
    (sample.form == StatsForm::Totals).then_some((sample.taken_unix_ms, epoch.0, blocked as u64))
}

/// The export blanks most details, so one event need not read the same in two inputs. Neighbouring rows of one
/// input are different events.
fn distinct(mut events: Vec<Event>) -> Vec<Event> {
    /// How many events back to look. Those of one millisecond are few.
    const WINDOW: usize = 64;
    fn compatible<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
    }
    events.sort_by_key(|event| (event.unix_ms, event.kind));
    // With each event, the place of the last row that was folded into it.
    let mut kept: Vec<(Event, Place)> = Vec::new();
    for event in events {
        let same = |(known, last): &&mut (Event, Place)| {
            (known.kind, known.unix_ms) == (event.kind, event.unix_ms)
                && event.unix_ms.is_some()
                && (last.input != event.place.input || last.line.abs_diff(event.place.line) > 1)
                && compatible(&known.database, &event.database)
                && compatible(&known.curr_epoch, &event.curr_epoch)
                && compatible(&known.job, &event.job)
                && compatible(&known.worker, &event.worker)
        };
        match kept.iter_mut().rev().take(WINDOW).find(same) {
            Some((known, last)) => {
                *last = event.place;
                // Whichever says more is the one to quote.
                if known.error.is_none()
                    && (event.error.is_some() || known.prev_epoch.is_none() && known.reason.is_none())
                {
                    let blank = std::mem::replace(known, event);
                    fill(&mut known.database, &blank.database);
                }
            }
            None => {
                let place = event.place;
                kept.push((event, place));
            }
        }
    }
    kept.into_iter().map(|(event, _)| event).collect()
}

/// One for each id, with its upstream from wherever an input gives it.
fn subscriptions(live: &Live, cluster: &Cluster, inputs: &[&Facts]) -> Vec<Subscription> {
    let mut merged: BTreeMap<u32, Subscription> = BTreeMap::new();
    for row in &live.subscriptions {
        let kept = merged.entry(row.id).or_insert_with(|| row.clone());
        fill(&mut kept.job, &row.job);
        fill(&mut kept.retention_secs, &row.retention_secs);
    }
    for (id, name, _) in inputs.iter().flat_map(|facts| &facts.mentions) {
        let Some(subscription) = merged.get_mut(&id.0).filter(|own| own.job.is_none()) else { continue };
        let mut named = cluster.jobs.values().filter(|job| job.name.value() == Some(name));
        subscription.job = named.next().filter(|_| named.next().is_none()).map(|job| job.id);
    }
    for (reader, read) in &live.dependencies {
        merged.entry(reader.0).and_modify(|subscription| fill(&mut subscription.job, &Some(*read)));
    }
    merged.into_values().collect()
}

/// Adds what can only be told once the cluster is known.
pub(crate) fn finish(live: &mut Live, cluster: &mut Cluster, inputs: &[&Facts], known_actors: &ActorsById) {
    for (&id, actor) in known_actors.iter().filter(|(_, actor)| actor.fragment.is_none()) {
        let splits = actor.splits.value().cloned().unwrap_or_default();
        live.loose_actors.insert(id, LooseActor { place: actor.place, worker: actor.worker.get(), splits });
    }
    cluster.subscriptions = subscriptions(live, cluster, inputs);
    // Subscriptions, views and sources that are not shared have dependencies too.
    if !cluster.jobs.is_empty() {
        live.dependencies
            .retain(|(reader, read)| cluster.jobs.contains_key(reader) && cluster.jobs.contains_key(read));
    }
    let running = || cluster.jobs.values().filter(|job| job.label == Label::Own);
    let named: BTreeMap<_, JobId> =
        running().filter_map(|job| Some(((job.database_id(), job.name.value()?.as_str()), job.id))).collect();
    for (id, name, writes) in inputs.iter().flat_map(|facts| &facts.mentions) {
        let other = cluster.jobs.get(id).and_then(|job| named.get(&(job.database_id(), name.as_str())));
        let pair = other
            .filter(|other| *other != id)
            .map(|&other| if *writes { (other, *id) } else { (*id, other) });
        live.guessed_dependencies.extend(pair.filter(|pair| !live.dependencies.contains(pair)));
    }
}
