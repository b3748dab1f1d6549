//! Scenarios that play a fault on the imported cluster, with its remedy and without.

use super::throttle::{ADMITTED, Feed, MOST_FEEDS};
use super::{Context, Trial};
use model::prelude::*;
use model::text::{grouped, sql_name};
use model::{ActorId, Fragment, FragmentId, JobId, Known, Label};

/// The rows a second that each reading actor is limited to, in a trial for which nothing was measured.
const ASSUMED_LIMIT: u64 = 500;
const MOST_ROWS: u64 = 100_000_000;
const MECHANISM: &str = "No rate was measured, so this shows the mechanism and promises no figure.";

/// The statements of a trial. The fault strikes early, and the remedy comes once it has had time to tell.
#[derive(Default)]
pub(crate) struct TrialScript {
    pub set_up: Vec<String>,
    pub fault: Vec<String>,
    pub remedy: Vec<String>,
    /// The remedy in words.
    pub plays: &'static str,
    /// As in [`Trial`].
    pub rows_of: Option<FragmentId>,
    /// What was measured, if anything.
    pub measured: Option<String>,
}

impl TrialScript {
    pub(crate) fn trial(self) -> Trial {
        let timed = |statements: &[String], first: usize, step: usize| -> String {
            let lines = statements.iter().enumerate();
            lines.map(|(index, statement)| format!("AT {}s {statement}\n", first + index * step)).collect()
        };
        let set_up: String = self.set_up.iter().map(|statement| format!("{statement}\n")).collect();
        let start = format!(
            "{set_up}-- A model of the fault. This is no SQL for the cluster.\n{}",
            timed(&self.fault, 2, 0)
        );
        Trial {
            without_remedy: format!("{start}RUN 90s;\n"),
            with_remedy: format!(
                "{start}-- The remedy. {}\n{}RUN 90s;\n",
                self.plays,
                timed(&self.remedy, 30, 1)
            ),
            remedy: self.plays.to_owned(),
            rows_of: self.rows_of,
            calibrated: self.measured.is_some(),
            basis: self.measured.unwrap_or_else(|| MECHANISM.to_owned()),
        }
    }
}

/// A job as a scenario names it: as SQL does where that is unambiguous, and otherwise by its id.
fn job_words(context: &Context, job: JobId) -> String {
    let target = context.target(job);
    let namesakes = context.cluster.jobs.values().filter(|other| other.name.value() == target.name.as_ref());
    let is_plain = !target.among_databases && target.schema.as_ref().is_none_or(|schema| schema == "public");
    match target.kind.zip(target.name.as_ref()).filter(|_| is_plain && namesakes.count() == 1) {
        Some((kind, name)) => format!("{} {}", kind.name().to_ascii_uppercase(), sql_name(name)),
        None => format!("JOB {job}"),
    }
}

fn job_of(context: &Context, feed: &Feed) -> Option<String> {
    let job = context.fragment(feed.fragment?)?.job;
    (feed.target.id == Some(job)).then(|| job_words(context, job))
}

/// A fragment, or one hot actor of it, takes half of the rows that are offered. The remedy is a throttle, which waits
/// behind the barriers that have queued until a recovery applies it.
pub(crate) fn overload(
    context: &Context,
    fragment: &Fragment,
    feeds: &[Feed],
    is_hot: bool,
) -> Option<TrialScript> {
    if feeds.is_empty() || feeds.len() > MOST_FEEDS {
        return None;
    }
    let jobs: Vec<String> = feeds.iter().map(|feed| job_of(context, feed)).collect::<Option<_>>()?;
    let actors = context.actor_count(fragment)?.max(1) as u64;
    let is_measured = feeds.iter().all(|feed| feed.figure().is_some());
    let limit = |feed: &Feed| feed.figure().filter(|_| is_measured).unwrap_or(ASSUMED_LIMIT);
    let passing = |feed: &Feed| {
        let assumed = (ASSUMED_LIMIT * feed.readers.unwrap_or(1)) as f64 / ADMITTED;
        ((feed.measured.filter(|_| is_measured).unwrap_or(assumed) + 0.5) as u64).min(MOST_ROWS)
    };
    let capacity = feeds.iter().map(passing).sum::<u64>().min(MOST_ROWS);
    let per_actor = if is_hot { capacity } else { capacity.div_ceil(actors) }.max(1);
    let slow = format!("SLOW FRAGMENT {} TO {per_actor} ROWS PER SECOND;", fragment.id);
    let hot = is_hot.then(|| format!("HOT KEY 95% IN FRAGMENT {};", fragment.id));
    let named = || feeds.iter().zip(&jobs);
    let limits =
        named().map(|(feed, job)| format!("ALTER {job} SET {} = {};", feed.limit.setting(), limit(feed)));
    Some(TrialScript {
 set_up: named().map(|(feed, job)| format!("ALTER {job} SET RATE = {};", 2 * passing(feed))).collect(),
 fault: [slow].into_iter().chain(hot).collect(),
 remedy: limits.chain(["RECOVER;".to_owned()]).collect(),
 plays: "The rows that come in are limited, and RECOVER applies the limit.",
 rows_of: None,
measured: is_measured.then(|| format!("{} rows a second were measured to enter above {}. That twice as many are offered is assumed.", grouped(capacity), fragment.title())),
 })
}

/// The trial of [`overload`].
pub(crate) fn stuck(context: &Context, fragment: &Fragment, feeds: &[Feed], is_hot: bool) -> Option<Trial> {
    overload(context, fragment, feeds, is_hot).map(TrialScript::trial)
}

/// Actors stop until something outside the cluster is mended.
pub(crate) fn outage(fragment: &Fragment, actors: &[ActorId], plays: &'static str) -> Option<Trial> {
    let site = match actors {
        [actor] => format!("ACTOR {actor}"),
        _ => format!("FRAGMENT {}", fragment.id),
    };
    let script = TrialScript {
        fault: vec![format!("STALL {site};")],
        remedy: vec![format!("HEAL {site};")],
        plays,
        ..TrialScript::default()
    };
    (fragment.label == Label::Own).then(|| script.trial())
}
