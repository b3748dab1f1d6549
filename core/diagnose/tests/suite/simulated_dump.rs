//! Writes a simulated moment out as RisingWave would dump it. It reads only who has passed which barrier, which
//! outputs are full and which actors have a backlog, and never the scenario.

use model::{Epoch, Flags, Fragment, FragmentId, Known};
use sim::simulate::{FragmentActivity, History, Moment, Passed};

use super::inputs::{dump, graph_state, table, tree};

const CHUNK_ROWS: u64 = 256;

pub struct Writer<'a> {
    pub moment: &'a Moment,
    pub history: &'a History,
}

impl Writer<'_> {
    /// `rw_actors`, and the await trees.
    pub fn texts(&self) -> [String; 2] {
        let fragments = self.moment.cluster.fragments.values();
        let actors = fragments
            .clone()
            .flat_map(|fragment| fragment.actor_list().iter().map(move |actor| (fragment.id, actor)));
        let rows = actors
            .clone()
            .map(|(fragment, actor)| format!("{};{fragment};{}", actor.id, actor.worker.unwrap()));
        let trees = fragments.flat_map(|fragment| {
            (0..fragment.actor_list().len()).map(|position| self.tree(fragment, position))
        });
        let open = self
            .history
            .barriers
            .iter()
            .filter(|barrier| barrier.collected.is_none() && barrier.lost.is_none());
        let workers = self.moment.cluster.workers.keys().map(|&worker| {
            let running =
                actors.clone().filter(|(_, actor)| actor.worker == Some(worker)).map(|(_, actor)| actor.id.0);
            graph_state(None, &running.collect::<Vec<_>>(), open.clone().map(|barrier| barrier.prev))
        });
        let commit = self.history.commits.last().filter(|commit| commit.end.is_none()).map(|commit| {
            let age = self.moment.at - commit.start;
            format!("--- Meta Traces ---\n>> Barrier Completion Task\nBarrier Completion Task [{age}ms]\n  commit_epoch [{age}ms]\n")
        });
        let text =
            dump(&trees.collect::<Vec<_>>(), &workers.collect::<Vec<_>>()) + &commit.unwrap_or_default();
        [table("actor_id;fragment_id;worker_id", rows), text]
    }

    fn activity(&self, fragment: FragmentId) -> &FragmentActivity {
        &self.moment.fragments[&fragment]
    }

    /// Whether the actor has passed a barrier that the last of its fragment has not.
    fn is_ahead(&self, fragment: FragmentId, position: usize) -> bool {
        matches!(&self.activity(fragment).passed, Passed::Some(passed) if passed[position])
    }

    /// Whether the channels into this actor are the ones that fill. The simulator keeps one queue for an edge, and
    /// takes its rows to wait for the actors that set the fragment's pace.
    fn sets_pace(&self, fragment: FragmentId, position: usize) -> bool {
        let slowest = &self.activity(fragment).faulty_actors;
        slowest.is_empty() || slowest.contains(&(position as u32))
    }

    fn epoch(&self, fragment: FragmentId, position: usize) -> Epoch {
        let (last, _) = self.activity(fragment).last_barrier.unwrap();
        let next = self
            .history
            .barriers
            .iter()
            .find(|barrier| barrier.prev == last)
            .filter(|_| self.is_ahead(fragment, position));
        next.map_or(last, |barrier| barrier.curr)
    }

    /// A span for each actor of `fragment` that is not past `epoch`.
    fn channels(&self, fragment: FragmentId, epoch: Epoch, span: &str, age: f64) -> String {
        let actors = self.moment.cluster.fragments[&fragment].actor_list().iter().enumerate();
        let behind = actors.filter(|&(position, _)| {
            self.epoch(fragment, position) <= epoch
                && (span.contains("Input") || self.sets_pace(fragment, position))
        });
        behind.map(|(_, actor)| format!("{span} (actor {})@{age};", actor.id)).collect()
    }

    fn tree(&self, fragment: &Fragment, position: usize) -> String {
        let (activity, epoch) = (self.activity(fragment.id), self.epoch(fragment.id, position));
        let age = (self.moment.at - activity.last_barrier.unwrap().1) as f64 / 1e3;
        // While rows move, a wait lasts as long as one chunk takes.
        let chunk_ms =
            (CHUNK_ROWS * 1_000 * fragment.actor_list().len() as u64).checked_div(activity.rows_per_second);
        let wait = chunk_ms.map_or(age, |ms| age.min(ms as f64 / 1e3));
        let has_barrier = |upstream| {
            let first =
                self.moment.edges.get(&(upstream, fragment.id)).and_then(|edge| edge.barriers.first());
            first.is_some_and(|barrier| barrier.position == 1_000)
        };
        let owes_barrier =
            activity.epoch_lag_ms > 0 && fragment.inputs.iter().all(|edge| has_barrier(edge.upstream));
        let has_work = (activity.has_backlog || owes_barrier)
            && !self.is_ahead(fragment.id, position)
            && self.sets_pace(fragment.id, position);
        let spans = match activity.blocked_on {
            Some(full) => format!("dispatch_chunk@{wait};{}", self.channels(full, epoch, ">Output", wait)),
            None if has_work && fragment.has(Flags::SINK) => {
                format!("Sink@{wait}; >consume_log@900; >in_mem_recv_truncated_epoch@{wait}")
            }
            None if has_work => format!("{}@{wait}", worker_operator(fragment)),
            None if fragment.inputs.is_empty() => format!("Source@{wait}; >receive_barrier"),
            None => {
                let inputs = fragment
                    .inputs
                    .iter()
                    .map(|edge| self.channels(edge.upstream, epoch, ">>LocalInput", wait));
                format!("{}@{wait}; >Merge@{wait};{}", worker_operator(fragment), inputs.collect::<String>())
            }
        };
        tree(
            fragment.actor_list()[position].id.0,
            &self.moment.cluster.job_title(fragment.job),
            epoch,
            age,
            &spans,
        )
    }
}

/// The operator in which the fragment's time goes. One that only reads is taken to project as well.
fn worker_operator(fragment: &Fragment) -> &str {
    let kinds = fragment
        .operators
        .value()
        .into_iter()
        .flat_map(|tree| tree.iter())
        .map(|operator| operator.kind.as_str());
    kinds
        .into_iter()
        .find(|kind| matches!(*kind, "HashAgg" | "HashJoin" | "Materialize" | "Sink"))
        .unwrap_or("Project")
}
