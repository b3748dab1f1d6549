//! Barriers that are held, and barriers that queue.

use super::holders::{Holder, blame_all, confidence, held, holders_of, of_all_actors, trees, waiting};
use super::incomplete::{fetch_missing, missing_workers};
use super::{Check, Outcome, unless_lacking};
use crate::diagnose::advice::recover;
use crate::diagnose::needs::Need;
use crate::diagnose::trees::{Basis, Class, Graph, Node, PILEUP, Snapshot, Stall};
use crate::diagnose::trial::{self, Script};
use crate::diagnose::wording::{agree, capitalised, epoch, numbered};
use crate::diagnose::{Context, Finding, Quote, Severity, Step};
use crate::model::{GraphId, Known, Sql};
use crate::prelude::*;
use crate::text::{count, duration, list};

pub const STUCK_BARRIER: Check = Check {
    id: "stuck-barrier",
    title: "Stuck barrier",
    severity: "warning; error after six times the patience",
    needs: "await trees",
    rule: "The actors on a graph's oldest epoch owe a barrier, and have not passed one within the patience. Those that \
        work, or wait for something outside the graph, are blamed. Those that wait for another actor never are.",
    unless: "Every actor idles on one epoch and no barrier has been issued; or the barriers have been moving behind a \
        long queue, which is a pile-up.",
    remedy: "Mend the cause that another finding names. Otherwise throttle the input and apply that with `RECOVER`.",
    run: |context| {
        let snapshot = trees(context)?;
        let findings: Vec<_> = context
            .stalls
            .iter()
            .filter(|stall| !stall.is_moving)
            .map(|stall| stuck(context, snapshot, stall))
            .collect();
        // An old epoch with no barrier known to be owed proves nothing either way.
        let is_decided = |graph: &Graph| graph.age_ms < graph.patience_ms || snapshot.has_worker_states();
        unless_lacking(
            of_all_actors(context, findings)?,
            snapshot.graphs.values().all(is_decided),
            Need::WorkerStates,
        )
    },
};

fn stuck(context: &Context, snapshot: &Snapshot, stall: &Stall) -> Finding {
    let severity = if stall.age_ms >= 6 * stall.patience_ms { Severity::Error } else { Severity::Warning };
    let holders = holders_of(context, snapshot, stall);
    let finding = match &holders[..] {
        [] => unexplained(context, snapshot, stall, severity),
        [first, ..] => explained(&holders, first, severity),
    };
    let Some(graph) = snapshot.graphs.get(&stall.graph) else { return finding };
    let others = graph.members.iter().filter(|member| stall.roots.binary_search(member).is_err()).count();
    let queued = (graph.queued > 0).then(|| format!(", with {} queued", count(graph.queued, "barrier")));
    let only_backfill =
        "Only that job is delayed so far, but its database will stop once the channels into it are full.";
    Finding { waiting: waiting(snapshot, stall), confidence: confidence(stall), ..finding }
        .say(format!("The oldest barrier owed closes {}{}.", epoch(stall.epoch), queued.unwrap_or_default()))
        .say_if(
            (others > 0 && !holders.is_empty() && !snapshot.gaps.is_partial).then(|| {
                format!("{} only {}.", count(others, "other actor"), agree(others, "waits", "wait"))
            }),
        )
        .say_if(stall.graph.job.map(|_| only_backfill))
        .say_if(pace(stall))
        .quote(queue_quote(graph))
}

fn pace(stall: &Stall) -> Option<String> {
    let (before, elapsed_ms) = stall.earlier?;
    let (elapsed, advanced) =
        (duration(elapsed_ms), stall.epoch.physical_ms().saturating_sub(before.physical_ms()));
    Some(match advanced {
        0 => format!("A dump {elapsed} earlier shows the same epoch: it is stuck, not slow."),
        _ => format!(
            "It is slow, not stuck: the epoch moved {} in the {elapsed} between two dumps.",
            duration(advanced)
        ),
    })
}

fn queue_quote(graph: &Graph) -> Option<Quote> {
    let (place, last_line) = graph.queue_lines?;
    Some(Quote {
        place,
        last_line,
        text: format!("{} issued and not collected", count(graph.queued, "barrier")),
    })
}

fn explained(holders: &[Holder], first: &Holder, severity: Severity) -> Finding {
    let (context, stall) = (first.context, first.stall);
    let headline = match holders {
        _ if stall.basis == Basis::Deadlock => format!("A deadlock has held {}", first.what()),
        [only] => format!("{} {} held {}", capitalised(&only.who()), only.verb("has", "have"), only.what()),
        _ => format!(
            "Actors of {} have held {}",
            list(holders.iter().map(|holder| holder.site.title()), 3),
            first.what()
        ),
    };
    let described = holders.iter().take(3).filter_map(Holder::worst).map(describe);
    let finding = blame_all(first.finding(severity, headline), holders.iter().skip(1));
    let mut finding = described.fold(finding, Finding::say);
    if holders.iter().any(|holder| holder.site.guessed) {
        finding = finding
            .say("An actor that shows no operator was given its neighbours' fragment, which is a guess.");
    }
    if let Some(worker) = first.shared_worker {
        let step = Step::new(format!("Check the processor, memory and disk of worker {worker}."));
        let said =
            format!("All of them run on worker {worker}, so suspect that node rather than the queries.");
        return finding
            .say(said)
            .advise([step, recover("If it cannot be relieved, restart it or run this.")]);
    }
    match stall.basis {
        Basis::Deadlock => finding.say("These actors wait for each other in a cycle.").advise([
            Step::new("Report this to RisingWave, with the dump."),
            recover("A recovery breaks the cycle."),
        ]),
        Basis::Commit => finding
            .advise([Step::new("Look at the object store and the meta store, which a commit waits for.")]),
        Basis::Outside if !first.any(Class::Read) => {
            finding.advise([Step::new("Mend what these actors wait for. A recovery alone will not help.")])
        }
        _ => {
            let feeds = first.feeds();
            let look = Step::new(format!("Look at what {} does for each row.", first.site.title()));
            let trial =
                first.site.fragment.and_then(|fragment| trial::stuck(context, fragment, &feeds, false));
            let steps = [
                look,
                context.throttle(&feeds),
                context.apply_by_recovery(),
                context.remove_stuck(&first.job()),
            ];
            Finding { trial, ..finding.advise(steps) }
        }
    }
}

fn describe(node: &Node) -> String {
    let (actor, leaf, age) = (node.id(), node.leaf_name(), duration(node.leaf_age_ms()));
    let within =
        node.operator().filter(|&operator| operator != leaf).map(|operator| format!(" in {operator}"));
    let within = within.unwrap_or_default();
    match (node.class, node.operator()) {
        (Class::Busy, None) => format!("Actor {actor} is busy producing rows, not blocked."),
        (Class::Busy, _) => format!("Actor {actor} is busy, not blocked: {leaf}{within} has run for {age}."),
        (Class::Fed, _) => format!("Actor {actor} is still working through its input."),
        (class, _) => format!("Actor {actor} is {}: {leaf}{within} has lasted {age}.", class.phrase()),
    }
}

fn unexplained(context: &Context, snapshot: &Snapshot, stall: &Stall, severity: Severity) -> Finding {
    let workers = missing_workers(context, snapshot, &stall.absent);
    let frontier = snapshot.graphs.get(&stall.graph).map_or(&[][..], |graph| &graph.frontier);
    let owing = snapshot.by_site(frontier);
    let uppermost = owing
        .iter()
        .filter(|&(&site, _)| !snapshot.sites[site].upstream.iter().any(|up| owing.contains_key(up)));
    let quotes = uppermost.clone().filter_map(|(_, nodes)| snapshot.at(nodes).next()).map(Node::excerpt);
    let headline = match (workers.len(), stall.absent.len()) {
        _ if stall.basis == Basis::Unseen => {
            format!("Not enough to tell what has held {}: the dump lacks actors", held(context, stall))
        }
        (0, 0) => format!("Something that this dump does not show has held {}", held(context, stall)),
        (0, _) => format!("Actors that are missing from the dump have held {}", held(context, stall)),
        (several, _) => format!(
            "{}, which {} missing from the dump, {} held {}",
            capitalised(&numbered("worker", &workers)),
            agree(several, "is", "are"),
            agree(several, "has", "have"),
            held(context, stall)
        ),
    };
    let first_owing = list(uppermost.map(|(&site, _)| snapshot.sites[site].title()), 3);
    let steps = if workers.is_empty() && !snapshot.gaps.is_partial {
        vec![
            Step::new("Take a second dump of all workers, and read the meta node's log."),
            recover("If nothing shows, run this."),
        ]
    } else {
        fetch_missing(&workers)
    };
    Finding::new(severity, headline)
        .say(match stall.basis {
            Basis::Unseen => {
                "Some that it shows are at work, but may only be taking what an unseen one sends."
            }
            _ => "Every actor in the dump only waits, so none of them is blamed.",
        })
        .say_if((!first_owing.is_empty()).then(|| format!("The barrier has not passed {first_owing}.")))
        .blame_workers(workers.into_iter().filter(|_| stall.basis != Basis::Unseen))
        .quote(quotes.take(2))
        .advise(steps)
}

pub const BARRIER_PILEUP: Check = Check {
    id: "barrier-pileup",
    title: "Barriers pile up",
    severity: "warning; note from the counters alone",
    needs: "await trees with the barrier worker states, or two samples of the counters",
    rule: "No barrier of a database is stuck, but a worker has 200 or more uncollected, or rows back up and keep them \
        six times the patience behind. From the counters: back-pressure ends only at fragments that get no rows.",
    unless: "The barriers are a snapshot backfill's, whose replay queues them by design.",
    remedy: "Throttle, lengthen `barrier_interval_ms`, or with no rows flowing use fewer actors. The queue must still drain.",
    run: pileup,
};

fn pileup(context: &Context) -> Outcome {
    let snapshot = context.snapshot.as_ref().filter(|snapshot| snapshot.has_worker_states());
    let mut findings = Vec::new();
    for (snapshot, (&id, graph)) in
        snapshot.iter().flat_map(|&snapshot| snapshot.graphs.iter().map(move |graph| (snapshot, graph)))
    {
        let stall = context.stalls.iter().find(|stall| stall.graph == id);
        // Barriers also queue behind one that is held, by an actor that a partial dump may not show.
        let may_be_held =
            snapshot.gaps.is_partial && (snapshot.gaps.is_mangled() || graph.age_ms >= graph.patience_ms);
        if stall.map_or(id.job.is_none() && graph.queued >= PILEUP && !may_be_held, |stall| stall.is_moving) {
            let holders = stall.map(|stall| holders_of(context, snapshot, stall)).unwrap_or_default();
            let finding = queued(context, snapshot, id, graph)
                .say_if(holders.first().map(|holder| format!("Rows back up behind {}.", holder.who())));
            findings.push(blame_all(finding, holders.iter()));
        }
    }
    let pressure =
        context.pressure.as_ref().filter(|pressure| pressure.bottlenecks.is_empty() && findings.is_empty());
    if let Some(pressure) = pressure.filter(|pressure| !pressure.slow_at_barriers.is_empty()) {
        let slow = list(pressure.slow_at_barriers.iter().map(|&id| context.title(id)), 3);
        let finding = Finding::new(Severity::Note, format!("Barriers alone cause back-pressure at {slow}"))
            .say("No rows reach there, so passing barriers takes all the time. Await trees would show whether they pile up.")
            .likely_if(true)
            .blame(pressure.slow_at_barriers.iter().copied())
            .quote([Quote::line(pressure.place, "Streaming counters")]);
        findings.push(finding.advise([Step::new("Use fewer actors, or a longer barrier interval.")]));
    }
    unless_lacking(findings, snapshot.is_some_and(|snapshot| !snapshot.gaps.is_partial), Need::WorkerStates)
}

fn queued(context: &Context, snapshot: &Snapshot, id: GraphId, graph: &Graph) -> Finding {
    let sites = snapshot.by_site(&graph.frontier);
    let behind = list(sites.keys().map(|&site| snapshot.sites[site].title()), 3);
    let interval_ms = graph.interval_ms.unwrap_or(1_000).saturating_mul(2).max(5_000);
    let own_interval =
        context.cluster.databases.get(&id.database).filter(|database| database.barrier_interval_ms.is_some());
    let slower =
        Sql::BarrierInterval(own_interval.and_then(|database| database.name.value().cloned()), interval_ms);
    let feeds = sites.keys().next().map(|&site| context.feeds_of_site(snapshot, site)).unwrap_or_default();
    let (queued, database) = (count(graph.queued, "barrier"), context.of_graph(id));
    let lag = duration(graph.lag_ms);
    let sent = feeds.iter().filter_map(|feed| context.rows_sent(feed.fragment?)).reduce(f64::max);
    let backs_up = context.stalls.iter().any(|stall| stall.graph == id && !stall.roots.is_empty());
    let flows = if backs_up { Some(true) } else { sent.map(|rows| rows > 0.0) };
    let commit_ms = graph.interval_ms.unwrap_or(1_000).clamp(50, 5_000) * 3;
    let script = Script {
        fault: vec![format!("SLOW COMMIT TO {commit_ms}ms;")],
        remedy: vec![slower.to_string()],
        plays: "A longer barrier interval, with a slow commit standing in for whatever delays each barrier.",
        ..Script::default()
    };
    Finding {
        trial: Some(script.trial()),
        ..Finding::new(
            Severity::Warning,
            format!("{queued}{database} are queued, and the oldest is {lag} behind"),
        )
    }
    .say("No actor is stuck: barriers are issued faster than they get through.")
    .say_if(graph.interval_ms.map(|ms| format!("One is issued every {}.", duration(ms))))
    .say_if((!behind.is_empty()).then(|| format!("Furthest behind: {behind}.")))
    .quote(queue_quote(graph))
    .advise(context.step("Issue barriers less often. Those already queued must still drain.", [slower]))
    .advise((flows != Some(false)).then(|| context.throttle(&feeds)))
    .advise((flows != Some(true)).then(|| {
        Step::new(
            "If no rows are flowing, give the jobs fewer actors, since every barrier crosses every channel.",
        )
    }))
    .advise((flows != Some(false)).then(|| context.apply_by_recovery()))
}
