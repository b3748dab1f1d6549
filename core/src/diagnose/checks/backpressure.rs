//! The fragment at which back-pressure ends.

use super::Check;

use crate::diagnose::needs::Need;
use crate::diagnose::pressure::{Bottleneck, Measure, Pressure};
use crate::diagnose::wording::percent;
use crate::diagnose::{Context, Finding, Link, Quote, Severity, Step, trial};
use crate::model::Known;
use crate::prelude::*;
use crate::text::{duration, grouped, list};

pub const BACKPRESSURE_BOTTLENECK: Check = Check {
    id: "backpressure-bottleneck",
    title: "Bottleneck",
    severity: "warning; note during a backfill, or from `EXPLAIN ANALYZE`",
    needs: "two samples of the streaming counters, one from Prometheus, or `EXPLAIN ANALYZE`",
    rule: "A fragment's upstream is blocked at least half of the time, and it is itself blocked less than half as \
        much. A join that only waits to align gives way to what it waits for.",
    unless: "There is one sample of running totals, which holds no rate.",
    remedy: "Give the job or the fragment more actors, or throttle. A singleton needs another query.",
    run: |context| {
        let pressure = context.pressure.as_ref().ok_or(Need::Stats)?;
        Ok(pressure
            .bottlenecks
            .iter()
            .take(MOST_BOTTLENECKS)
            .map(|found| describe(context, pressure, found))
            .collect())
    },
};

/// They are ranked, and each costs a walk through the graph.
const MOST_BOTTLENECKS: usize = 100;

fn describe(context: &Context, pressure: &Pressure, found: &Bottleneck) -> Finding {
    let (id, title) = (found.fragment, context.title(found.fragment));
    let fragment = context.fragment(id);
    let backfills = pressure.reads_snapshot(id)
        || fragment.is_some_and(|fragment| context.is_creating(fragment.job) == Some(true));
    let severity =
        if backfills || pressure.measure == Measure::Analyze { Severity::Note } else { Severity::Warning };
    let (into, out) = pressure.in_and_out(found.pressed);
    let at = if found.or_below { "is at or below" } else { "is" };
    let how = if found.pressed == id {
        format!(
            "What feeds it is blocked {} of the time, and it is itself blocked {}.",
            percent(into),
            percent(out)
        )
    } else {
        format!(
            "{} is waiting to align with it, which blocks the other input {} of the time.",
            context.title(found.pressed),
            percent(into)
        )
    };
    let operators =
        fragment.and_then(|fragment| fragment.operators.value()).into_iter().flat_map(|tree| tree.iter());
    let kinds = operators
        .map(|operator| operator.kind.as_str())
        .filter(|kind| !matches!(*kind, "Merge" | "Exchange" | "BatchPlan"));
    let kinds = list(kinds, 5);
    let intake = pressure.intake(id).map(|rows| rows as u64).filter(|&rows| rows > 0);
    let finding = Finding {
        chain: chain(context, pressure, found),
        ..Finding::new(severity, format!("The bottleneck {at} {title}"))
    }
    .say(how)
    .say_if(intake.map(|rows| format!("It takes {} rows a second.", grouped(rows))))
    .say_if((!kinds.is_empty()).then(|| format!("It runs {kinds}.")))
    .say_if(
        backfills
            .then_some("Its job is backfilling, which reads as fast as it can, so this is to be expected."),
    )
    .say_if(timing(pressure.measure))
    .likely_if(
        found.pressed != id
            || found.or_below
            || matches!(pressure.measure, Measure::Assumed(_) | Measure::Analyze),
    )
    .blame([id])
    .quote([Quote::line(
        pressure.place,
        format!("Into {}: blocked {}", context.title(found.pressed), percent(into)),
    )]);
    let Some(fragment) = fragment.filter(|_| !backfills) else {
        let find_job = format!("SELECT * FROM rw_fragment_parallelism WHERE fragment_id = {id};");
        return finding
            .advise((!backfills).then(|| Step::run("Find its job, and give that more actors.", find_job)));
    };
    let feeds = context.feeds_of_fragment(id);
    let trial = trial::overload(context, fragment, &feeds, false).map(trial::Script::trial);
    let means =
        "These rates are means over the actors, and one hot actor looks the same. Await trees would show it.";
    Finding { trial, ..finding }
        .advise([context.throttle(&feeds)])
        .advise(context.widen(fragment))
        .advise(context.snapshot.is_none().then(|| Step::new(means)))
        .advise([context.apply_by_recovery()])
}

fn timing(measure: Measure) -> Option<String> {
    match measure {
        Measure::Assumed(ms) => Some(format!(
            "No epoch moved between the samples, so they are assumed to be {} apart.",
            duration(ms)
        )),
        Measure::Estimated(ms) => Some(format!("By their counters the samples are {} apart.", duration(ms))),
        Measure::Timed(_) | Measure::Prometheus | Measure::Analyze => None,
    }
}

fn chain(context: &Context, pressure: &Pressure, found: &Bottleneck) -> Vec<Link> {
    let link = |id, state: String| Link { fragment: Some(id), title: context.title(id), state };
    let path = pressure.path_to(found.pressed).into_iter();
    let blocked = path.map(|(id, flow)| link(id, format!("blocked {} of the time", percent(flow.blocked))));
    let aligning =
        (found.pressed != found.fragment).then(|| link(found.pressed, "waiting to align".to_owned()));
    blocked.chain(aligning).chain([link(found.fragment, "the bottleneck".to_owned())]).collect()
}
