//! Dumps that cannot show who holds a barrier.

use super::{Check, Outcome, unless_lacking};
use crate::needs::Need;
use crate::trees::{Snapshot, TracedActor};
use crate::wording::{numbered, shortened};
use crate::{Context, Finding, Quote, Risk, Severity, Step};
use model::await_tree::SilentWorker;
use model::prelude::*;
use model::{ActorId, Listing, WorkerId, WorkerRole};

/// Whether a worker that did not answer might run actors.
fn may_compute(context: &Context, worker: WorkerId) -> bool {
    match context.cluster.workers.get(&worker) {
        Some(known) => known.role == WorkerRole::Compute,
        None => !(context.live.is_complete(Listing::Workers) && context.live.is_complete(Listing::Actors)),
    }
}

fn silent<'c>(context: &'c Context, snapshot: &'c Snapshot) -> impl Iterator<Item = &'c SilentWorker> {
    snapshot
        .dumps
        .iter()
        .flat_map(|dump| &dump.silent_workers)
        .filter(|silent| may_compute(context, silent.worker))
}

/// The workers that did not answer, and those that run `absent` and have no part in the dump.
pub(crate) fn missing_workers(
    context: &Context,
    snapshot: &Snapshot,
    absent: &BTreeSet<ActorId>,
) -> BTreeSet<WorkerId> {
    let present: BTreeSet<WorkerId> = snapshot.nodes.iter().filter_map(|node| node.worker).collect();
    let actors = context.fragments().flat_map(|fragment| fragment.actor_list());
    let mut workers: BTreeSet<WorkerId> =
        actors.filter(|actor| absent.contains(&actor.id)).filter_map(|actor| actor.worker).collect();
    // Trees without states are a selection, from which a worker may be missing by chance.
    workers.retain(|_| snapshot.has_worker_states());
    if workers.is_empty() && !absent.is_empty() && snapshot.has_worker_states() {
        let stated: BTreeSet<_> =
            snapshot.dumps.iter().flat_map(|dump| &dump.workers).map(|state| state.worker).collect();
        workers.extend(
            context.cluster.streaming_workers().map(|worker| worker.id).filter(|id| !stated.contains(id)),
        );
    }
    workers.extend(silent(context, snapshot).map(|silent| silent.worker));
    &workers - &present
}

fn send_whole() -> Step {
    let text = "Get the whole dump as a file, since chat and mail cut and reflow long text. Change nothing until then.";
    Step::run(text, "curl -o diagnose.txt 'http://<meta host>:5691/api/monitor/diagnose/'")
}

pub(crate) fn fetch_missing(workers: &BTreeSet<WorkerId>) -> Vec<Step> {
    let Some(id) = workers.first() else { return vec![send_whole()] };
    let command =
        format!("curl --max-time 20 'http://<meta host>:5691/api/monitor/await_tree/{id}?format=text'");
    vec![
        Step::run("Ask that worker for its own trees, and add them here.", command),
        Step::new("If it does not answer, it is the cause: wake it or restart it.").risking(Risk::Interrupts),
    ]
}

pub(crate) const INCOMPLETE_DUMP: Check = Check {
    id: "incomplete-dump",
    title: "Incomplete dump",
    severity: "note",
    needs: "await trees",
    rule: "The dump is cut off or has lost its indentation, a worker that may be a compute node did not answer, or an \
        actor on the oldest epoch waits for one that the dump lacks.",
    unless: "The silent worker is a compactor, or nobody on the oldest epoch waits for the missing actors.",
    remedy: "Send the dump again as a file. Or ask that worker for its trees: if it does not answer, it is the cause.",
    run: incomplete,
};

fn incomplete(context: &Context) -> Outcome {
    let snapshot = context.snapshot.as_ref().ok_or(Need::Trees)?;
    if let Some(harm) = snapshot.gaps.harm() {
        let damaged = snapshot.nodes.iter().find(|node| node.tree.damaged);
        let finding = Finding::new(Severity::Note, format!("The dump {harm}"))
            .say("An actor that it does not show may be the one that holds a barrier.")
            .quote(damaged.map(TracedActor::excerpt));
        return Ok(vec![finding.advise([send_whole()])]);
    }
    let mut absent: BTreeSet<ActorId> =
        snapshot.graphs.values().flat_map(|graph| snapshot.absent(&graph.frontier)).collect();
    absent.extend(context.stalls.iter().flat_map(|stall| &stall.absent));
    let workers = missing_workers(context, snapshot, &absent);
    let headline = match (workers.is_empty(), absent.is_empty()) {
        (true, true) => return unless_lacking(Vec::new(), snapshot.has_worker_states(), Need::WorkerStates),
        (true, false) => "The dump lacks actors that others wait for".to_owned(),
        (false, _) => format!("The dump has no trees from {}", numbered("worker", &workers)),
    };
    let errors = silent(context, snapshot).map(|silent| {
        Quote::line(silent.place, format!("Worker {}: {}", silent.worker, shortened(&silent.error)))
    });
    let waits = |node: &&TracedActor| node.awaited().iter().any(|actor| absent.contains(actor));
    let finding = Finding::new(Severity::Note, headline)
        .say_if(
            (!absent.is_empty())
                .then(|| format!("Actors on the oldest epoch wait for {}.", numbered("actor", &absent))),
        )
        .quote(errors)
        .quote(snapshot.nodes.iter().find(waits).map(TracedActor::excerpt))
        .advise(fetch_missing(&workers))
        .blame_actors(absent.iter().copied())
        .blame_workers(workers);
    Ok(vec![finding])
}
