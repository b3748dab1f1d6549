//! Errors pasted alone.

use super::join::{AMPLIFYING_MATCHES, matched_rows};
use super::load::exceeded;
use super::recovery::event_quote;
use super::{Check, Outcome, unless_lacking};
use crate::known_errors::explain;
use crate::needs::Need;
use crate::outages::{Outage, is_recovery, outages};
use crate::particulars::Particulars;
use crate::wording::shortened;
use crate::{Context, Finding, Quote, Severity};
use import::evidence::number_after;
use model::messages::{ChangefeedStep, KnownError, Message, MessageKind};
use model::prelude::*;
use model::text::{grouped, list};
use model::{Event, EventKind, Place};

pub(crate) const KNOWN_ERROR: Check = Check {
    id: "known-error",
    title: "Known error",
    severity: "error; note for a notice, or for an echo of another failure",
    needs: "an error message or a log line",
    rule: "A message holds the words of a known error. Its deepest cause counts. An error that belongs to another \
        check is reported under that check. One that later input shows to be over is a dated note.",
    unless: "The words stand inside SQL, or in a warning that a node goes on without a licensed feature. A message that is not known is called so, and never guessed at.",
    remedy: "Each error has its own.",
    run: known_errors,
};

const WAS_RECOVERING: &str = "The cluster was recovering when this was captured";

/// A message's deepest known cause. An echo gives way to any other.
fn deepest(message: &Message) -> Option<(KnownError, &str)> {
    let known =
        message.causes.iter().rev().filter_map(|cause| Some((KnownError::find(cause)?, cause.as_str())));
    let found = known.min_by_key(|&(error, _)| error >= KnownError::AnotherFailedFirst);
    // psql prints an actor's exit and its reason as causes of their own.
    let is_exit =
        |error: &KnownError| matches!(error, KnownError::SinkFailed | KnownError::ActorFailedItself);
    let as_a_whole = || {
        Some((KnownError::find(&message.causes.join(": ")).filter(is_exit)?, message.causes.last()?.as_str()))
    };
    found.filter(|&(error, _)| error < KnownError::ActorFailed).or_else(as_a_whole).or(found)
}

/// The errors in TiCDC's answers.
fn ticdc_errors<'c>(context: &'c Context) -> impl Iterator<Item = (Place, &'c str)> {
    context.evidence.changefeeds.iter().flat_map(|log| &log.steps).filter_map(|(place, step)| match step {
        ChangefeedStep::Failure(text) => Some((*place, text.as_str())),
        ChangefeedStep::Seen(feed) => Some((*place, feed.error.as_deref()?)),
        _ => None,
    })
}

/// The first error in the input whose meaning is not known, and which may still hold.
pub(crate) fn unrecognised(context: &Context) -> Option<String> {
    let is_over =
        |message: &&Message| message.unix_ms.is_some_and(|ms| context.ended_unix_ms(&[ms], false).is_some());
    let messages =
        context.evidence.messages.iter().filter(|message| !is_over(message) && deepest(message).is_none());
    // One session's statement that failed says nothing against trees that show the cluster itself.
    let is_of_query = |message: &&Message| message.causes.iter().any(|line| line.contains(" handle_query{"));
    let messages = messages.filter(|message| context.snapshot.is_none() || !is_of_query(message));
    let of_ticdc =
        ticdc_errors(context).map(|(_, text)| text).filter(|text| KnownError::find(text).is_none());
    messages
        .filter_map(|message| message.causes.last())
        .map(String::as_str)
        .chain(of_ticdc)
        .next()
        .map(shortened)
}

/// Whether it is a warning of a node that went on: without a licensed feature, or once the others had started.
fn is_harmless(context: &Context, error: KnownError, message: &Message) -> bool {
    let is_of_start = message.causes.iter().any(|line| line.contains("bootstrap_recovery"));
    let has_started = || message.unix_ms.is_some_and(|ms| context.ended_unix_ms(&[ms], true).is_some());
    message.kind == MessageKind::Warning && (error == KnownError::Licence || (is_of_start && has_started()))
}

/// One known error, and everywhere that it was seen.
#[derive(Default)]
struct Sightings<'a> {
    quotes: Vec<Quote>,
    times: Vec<Option<u64>>,
    first: Option<&'a Message>,
}

fn known_errors(context: &Context) -> Outcome {
    // The same error about two nodes is two findings.
    let mut seen: BTreeMap<(KnownError, Option<String>), Sightings> = BTreeMap::new();
    for message in &context.evidence.messages {
        let Some((error, cause)) = deepest(message) else { continue };
        if is_harmless(context, error, message) {
            continue;
        }
        if error != KnownError::JoinAmplification || matched_rows(cause) < Some(AMPLIFYING_MATCHES) {
            let node = Particulars::of(context, error, message).node(context);
            let is_of_node = matches!(error, KnownError::NodeUnreachable | KnownError::ActorFailed);
            let sightings = seen.entry((error, node.filter(|_| is_of_node))).or_default();
            sightings.quotes.push(Quote::line(message.place, shortened(cause)));
            sightings.times.push(message.unix_ms);
            sightings.first.get_or_insert(message);
        }
    }
    let read_as_messages: BTreeSet<Place> =
        context.evidence.messages.iter().map(|message| message.place).collect();
    for (place, text) in ticdc_errors(context).filter(|(place, _)| !read_as_messages.contains(place)) {
        KnownError::find(text).into_iter().for_each(|error| {
            seen.entry((error, None)).or_default().quotes.push(Quote::line(place, shortened(text)))
        });
    }
    seen.remove(&(KnownError::ResumeRefused, None));
    let mut findings: Vec<Finding> =
        seen.into_iter().filter_map(|((error, _), sightings)| dated(context, error, sightings)).collect();
    let is_told = findings.iter().any(|finding| finding.is_over);
    findings.extend(last_outage(context).filter(|finding| !(finding.is_over && is_told)));
    let has_text = !context.evidence.messages.is_empty() || ticdc_errors(context).next().is_some();
    unless_lacking(findings, has_text, Need::Message)
}

/// The finding with its times. Of what is over, only a cause is worth a note, and it is no other check's finding.
fn dated(context: &Context, error: KnownError, mut sightings: Sightings) -> Option<Finding> {
    use KnownError as E;
    let mut times = core::mem::take(&mut sightings.times);
    // An echo ends with the recovery that follows it, however often its cause has struck.
    if error >= E::RecoveryFails && !times.contains(&None) {
        times.sort_unstable();
        times.drain(..times.len().saturating_sub(1));
    }
    let finding = describe(context, error, sightings);
    let is_cause = finding.severity > Severity::Note && error < E::RecoveryFails;
    let stops_barriers = error >= E::NodeUnreachable
        || matches!(error, E::DepartedWorker | E::ActorNotFound | E::CompactionBehind | E::WriteBufferFull);
    let finding = context.dated(finding, &times, stops_barriers);
    if finding.is_over { is_cause.then(|| Finding { id: String::new(), ..finding }) } else { Some(finding) }
}

fn describe(context: &Context, error: KnownError, Sightings { quotes, first, .. }: Sightings) -> Finding {
    let mut explanation = explain(context, error);
    let named = first.map(|message| Particulars::of(context, error, message)).unwrap_or_default();
    explanation
        .steps
        .iter_mut()
        .flat_map(|step| &mut step.statement)
        .for_each(|statement| named.fill(statement));
    let headline = named.headline(context, error).unwrap_or_else(|| explanation.meaning.to_owned());
    let mut finding =
        Finding { id: explanation.check.to_owned(), ..Finding::new(explanation.severity, headline) };
    // An echo names a victim.
    if error < KnownError::AnotherFailedFirst {
        finding = finding.blame_workers(named.worker).blame_actors(named.actor).blame_jobs(named.job);
    }
    if let Some(message) = first.filter(|_| error == KnownError::ActorLimit) {
        finding = with_actor_counts(finding, message);
    }
    let last_cause = first.and_then(|message| message.causes.last()).map(|cause| shortened(cause));
    let said = last_cause.or(quotes.first().map(|quote| quote.text.clone()));
    finding
        .say_if(said.map(|said| format!("The message says \"{}\".", said.trim_end_matches('.'))))
        .say_if((quotes.len() > 1).then(|| format!("It occurs {} times.", grouped(quotes.len() as u64))))
        .quote(quotes)
        .advise(explanation.steps)
}

/// Reads `{1: WorkerActorCount { actor_count: 130, parallelism: 1 }}`.
fn with_actor_counts(mut finding: Finding, message: &Message) -> Finding {
    let lines = || message.causes.iter().chain(&message.details);
    let loads = lines().flat_map(|line| line.split("WorkerActorCount").skip(1));
    let loads = loads.filter_map(|load| {
        number_after::<u64>(load, "actor_count: ").zip(number_after::<u64>(load, "parallelism: "))
    });
    let over = loads.filter(|&(actors, parallelism)| exceeded(actors, parallelism).is_some());
    let over = list(
        over.map(|(actors, parallelism)| format!("{} actors at parallelism {parallelism}", grouped(actors))),
        4,
    );
    if lines().any(|line| line.contains("critical limit")) {
        finding.severity = Severity::Error;
        finding = finding.say("The statement was refused.");
    }
    finding.say_if((!over.is_empty()).then(|| format!("It counts {over}.")))
}

/// The last stop of the barriers. One that has not ended is no loop yet, but the cluster is not healthy either.
fn last_outage(context: &Context) -> Option<Finding> {
    let outages = outages(&context.live.events);
    let has_ended = |last: &&Outage| last.has_ended || context.flowing_ms > last.last_ms().or(Some(u64::MAX));
    let quote = |event: &Event| {
        event_quote(event, event.error.as_deref().or(event.reason.as_deref()).unwrap_or("Failure"))
    };
    let by_state = context.live.recovery.iter().find(|row| row.state == "RECOVERING").map(|row| {
        let name = row.database.map_or("A database".to_owned(), |id| {
            format!("Database {}", context.cluster.database_title(id).trim_start_matches("database "))
        });
        Finding::new(Severity::Warning, format!("{name} is recovering, so its barriers are stopped"))
            .quote([Quote::line(row.place, "RECOVERING")])
    });
    let by_event = outages.last().filter(|last| !has_ended(last)).and_then(|last| {
        let event = last.events.iter().rev().find(|event| is_recovery(event)).or(last.events.last())?;
        let (severity, headline) = match event.kind {
            EventKind::RecoveryFailure => {
                (Severity::Error, "The cluster is recovering, and its last attempt failed")
            }
            EventKind::RecoveryStart => (Severity::Note, WAS_RECOVERING),
            _ => (Severity::Warning, "A barrier failed, and nothing shows a recovery since"),
        };
        Some(Finding { began_ms: last.began_ms(), ..Finding::new(severity, headline) }.quote([quote(event)]))
    });
    let by_tree = context.snapshot.as_ref().and_then(|snapshot| snapshot.task_spans("recovery(").next());
    let by_tree = by_tree.map(|(dump, task, span)| {
        Finding::new(Severity::Note, WAS_RECOVERING)
            .quote([Quote::line(task.place, shortened(dump.name(span)))])
    });
    let under_way =
        [by_tree, by_state, by_event].into_iter().flatten().max_by_key(|finding| finding.severity);
    let under_way = under_way.map(|finding| finding.advise(explain(context, KnownError::Recovering).steps));
    let past = || {
        let last = outages.iter().rfind(|outage| !outage.is_orderly)?;
        let finding = Finding::new(Severity::Warning, "Barriers failed, and the cluster had to recover");
        Some(
            finding
                .quote([quote(last.events.first()?)])
                .over(last.began_ms(), last.last_ms().max(context.ended_unix_ms(&[last.last_ms()?], true))),
        )
    };
    under_way
        .or_else(past)
        .map(|finding| Finding { follows_from: Some("recovery-loop".to_owned()), ..finding })
}
