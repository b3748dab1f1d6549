//! Errors pasted alone.

use super::join::{AMPLIFYING_MATCHES, matched_rows};
use super::load::exceeded;
use super::recovery::{event_quote, is_recovery, recent};
use super::{Check, Outcome, unless_lacking};
use crate::diagnose::known_errors::explain;
use crate::diagnose::needs::Need;
use crate::diagnose::particulars::Particulars;
use crate::diagnose::wording::shortened;
use crate::diagnose::{Context, Finding, Quote, Severity};
use crate::import::evidence::number_after;
use crate::model::messages::{ChangefeedStep, KnownError, Message};
use crate::model::{EventKind, Place};
use crate::prelude::*;
use crate::text::{grouped, list};

pub const KNOWN_ERROR: Check = Check {
    id: "known-error",
    title: "Known error",
    severity: "error; note for a notice, or for an echo of another failure",
    needs: "an error message or a log line",
    rule: "A message holds the words of a known error. Its deepest cause counts. An error that belongs to another \
        check is reported under that check.",
    unless: "The words stand inside SQL. A message that is not known is called so, and never guessed at.",
    remedy: "Each error has its own.",
    run: known_errors,
};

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

/// The first error in the input whose meaning is not known.
pub fn unrecognised(context: &Context) -> Option<String> {
    let messages = context.evidence.messages.iter().filter(|message| deepest(message).is_none());
    let of_ticdc =
        ticdc_errors(context).map(|(_, text)| text).filter(|text| KnownError::find(text).is_none());
    messages
        .filter_map(|message| message.causes.last())
        .map(String::as_str)
        .chain(of_ticdc)
        .next()
        .map(shortened)
}

/// One known error, and everywhere that it was seen.
#[derive(Default)]
struct Sightings<'a> {
    quotes: Vec<Quote>,
    first: Option<&'a Message>,
}

fn known_errors(context: &Context) -> Outcome {
    // The same error about two nodes is two findings.
    let mut seen: BTreeMap<(KnownError, Option<String>), Sightings> = BTreeMap::new();
    for message in &context.evidence.messages {
        let Some((error, cause)) = deepest(message) else { continue };
        if error != KnownError::JoinAmplification || matched_rows(cause) < Some(AMPLIFYING_MATCHES) {
            let node = Particulars::of(context, error, message).node(context);
            let is_of_node = matches!(error, KnownError::NodeUnreachable | KnownError::ActorFailed);
            let sightings = seen.entry((error, node.filter(|_| is_of_node))).or_default();
            sightings.quotes.push(Quote::line(message.place, shortened(cause)));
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
        seen.into_iter().map(|((error, _), sightings)| describe(context, error, sightings)).collect();
    findings.extend(recovery_under_way(context));
    let has_text = !context.evidence.messages.is_empty() || ticdc_errors(context).next().is_some();
    unless_lacking(findings, has_text, Need::Message)
}

fn describe(context: &Context, error: KnownError, Sightings { quotes, first }: Sightings) -> Finding {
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

/// A recovery that has not ended is no loop yet, but the cluster is not healthy either.
fn recovery_under_way(context: &Context) -> Option<Finding> {
    let events = recent(context);
    let last = events.iter().rposition(|event| is_recovery(event));
    let since_last = last.and_then(|last| events.get(last..)).unwrap_or_default();
    let has_ended = since_last
        .iter()
        .any(|event| matches!(event.kind, EventKind::RecoverySuccess | EventKind::BarrierComplete));
    let by_event = since_last.first().filter(|_| !has_ended).map(|event| {
        (
            event.kind == EventKind::RecoveryFailure,
            event_quote(event, event.error.as_deref().or(event.reason.as_deref()).unwrap_or("Recovery")),
        )
    });
    let by_tree = || {
        let (dump, task, span) = context.snapshot.as_ref()?.task_spans("recovery(").next()?;
        Some((false, Quote::line(task.place, shortened(dump.name(span)))))
    };
    let (has_failed, quote) = by_event.or_else(by_tree)?;
    let (severity, headline) = match has_failed {
        true => (Severity::Error, "The cluster is recovering, and its last attempt failed"),
        false => (Severity::Note, "The cluster was recovering when this was captured"),
    };
    let finding =
        Finding { follows_from: Some("recovery-loop".to_owned()), ..Finding::new(severity, headline) };
    Some(finding.quote([quote]).advise(explain(context, KnownError::Recovering).steps))
}
