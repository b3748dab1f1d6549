//! Scenarios that play a fault on the imported cluster, with its remedy and without.

use super::advice::{Feed, MOST_FEEDS, TRIAL_LIMIT, Target, limit_per_actor};
use super::{Context, Trial};
use crate::model::{ActorId, Fragment, JobId, Known, Label};
use crate::prelude::*;
use crate::text::grouped;

const MECHANISM: &str = "No rate was measured, so this shows the mechanism and promises no figure.";

/// The statements of a trial. The fault strikes early, and the remedy comes once it has had time to tell.
#[derive(Default)]
pub struct Script {
    pub set_up: Vec<String>,
    pub fault: Vec<String>,
    pub remedy: Vec<String>,
    /// The remedy in words.
    pub plays: &'static str,
    /// What was measured, if anything.
    pub measured: Option<String>,
}

impl Script {
    pub fn trial(self) -> Trial {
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
            calibrated: self.measured.is_some(),
            basis: self.measured.unwrap_or_else(|| MECHANISM.to_owned()),
        }
    }
}

/// A job as a scenario names it: as SQL does where that is unambiguous, and otherwise by its id.
fn job_words(context: &Context, job: JobId) -> String {
    let target = Target::of_job(context, job);
    let namesakes = context.cluster.jobs.values().filter(|other| other.name.value() == target.name.as_ref());
    let is_plain = target.name.is_some() && target.kind.is_some() && target.schema.is_none();
    if is_plain && context.cluster.databases.len() <= 1 && namesakes.count() == 1 {
        target.sql()
    } else {
        format!("JOB {job}")
    }
}

fn job_of(context: &Context, feed: &Feed) -> Option<String> {
    let job = context.fragment(feed.fragment?)?.job;
    (feed.target.id == Some(job)).then(|| job_words(context, job))
}

/// A fragment, or one hot actor of it, takes half of the rows that are offered; the remedy is a throttle.
/// `measured` is the number a second that it was seen to take.
pub fn overload(
    context: &Context,
    fragment: &Fragment,
    feeds: &[Feed],
    measured: Option<u64>,
    is_hot: bool,
) -> Option<Script> {
    if feeds.len() > MOST_FEEDS {
        return None;
    }
    let jobs: Vec<String> = feeds.iter().map(|feed| job_of(context, feed)).collect::<Option<_>>()?;
    let actors = context.actor_count(fragment)?.max(1) as u64;
    let assumed = feeds.iter().map(|feed| feed.actors * TRIAL_LIMIT).sum::<u64>() * 5 / 4;
    let capacity = measured.unwrap_or(assumed).min(100_000_000);
    let offered = (capacity * 2).checked_div(jobs.len() as u64)?.max(1);
    let per_actor = if is_hot { capacity } else { capacity.div_ceil(actors) }.max(1);
    let slow = format!("SLOW FRAGMENT {} TO {per_actor} ROWS PER SECOND;", fragment.id);
    let hot = is_hot.then(|| format!("HOT KEY 95% IN FRAGMENT {};", fragment.id));
    let limit = |(feed, job): (&Feed, &String)| {
        format!("ALTER {job} SET {} = {};", feed.setting, limit_per_actor(feed, feeds.len(), measured))
    };
    Some(Script {
        set_up: jobs.iter().map(|job| format!("ALTER {job} SET RATE = {offered};")).collect(),
        fault: [slow].into_iter().chain(hot).collect(),
        remedy: feeds.iter().zip(&jobs).map(limit).collect(),
        plays: "The rows that come in are limited.",
        measured: measured.map(|rows| {
            let rows = grouped(rows);
            format!(
                "{} was measured to take {rows} rows a second. That twice as many are offered is assumed.",
                fragment.title()
            )
        }),
    })
}

/// As [`overload`], under a barrier that is stuck, so that only a recovery applies the throttle.
pub fn stuck(context: &Context, fragment: &Fragment, feeds: &[Feed], is_hot: bool) -> Option<Trial> {
    let mut script = overload(context, fragment, feeds, None, is_hot)?;
    script.remedy.push("RECOVER;".to_owned());
    script.plays = "The rows that come in are limited, and RECOVER applies the limit.";
    Some(script.trial())
}

/// Actors stop until something outside the cluster is mended.
pub fn outage(fragment: &Fragment, actors: &[ActorId], plays: &'static str) -> Option<Trial> {
    let site = match actors {
        [actor] => format!("ACTOR {actor}"),
        _ => format!("FRAGMENT {}", fragment.id),
    };
    let script = Script {
        fault: vec![format!("STALL {site};")],
        remedy: vec![format!("HEAL {site};")],
        plays,
        ..Script::default()
    };
    (fragment.label == Label::Own).then(|| script.trial())
}
