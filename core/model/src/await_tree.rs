//! Await-tree dumps: what every actor and worker was waiting for at one instant.
//!
//! A dump can hold millions of spans, so they lie in one flat list and share their names.

use core::ops::Range;

use super::{ActorId, Epoch, GraphId, JobKind, Place, WorkerId};
use crate::prelude::*;

/// What a span waits for, as far as its name tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    /// The time since the actor passed a barrier. The number is in [`ActorTree::epoch`].
    Epoch,
    /// An executor, with its operator id. The span's name is its kind.
    Operator(u32),
    /// A wait for a message from this actor.
    Input(ActorId),
    /// A wait for room in the channel to this actor.
    Output(ActorId),
    Other,
}

/// One line of a tree: something that is being awaited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub kind: SpanKind,
    /// A position in [`Dump::names`].
    pub name: u32,
    /// How long this wait has lasted. It stops counting at 49 days.
    pub age_ms: u32,
    pub line: u32,
    /// The root's children have depth 1, and so has the top of a detached subtree.
    pub depth: u16,
    /// It belongs to a side tree, which the task is not polling now.
    pub detached: bool,
}

/// The tree of one actor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ActorTree {
    pub actor: ActorId,
    /// A debug build prints the job's SQL in place of its name. Only the name and the kind are kept of it.
    pub job_name: Option<Arc<str>>,
    pub job_kind: Option<JobKind>,
    /// The root's line.
    pub place: Place,
    pub age_ms: u64,
    /// The last barrier that it passed: `Epoch(0)` if none yet, `None` if the tree has no such span.
    pub epoch: Option<Epoch>,
    /// Its spans in pre-order, without the root.
    pub spans: Range<u32>,
    /// It was cut off or lost its indentation, so its leaves are not known.
    pub damaged: bool,
}

/// The section of a dump that a [`TaskTree`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    Rpc,
    Batch,
    Compaction,
    Barrier,
    Meta,
}

/// The tree of something other than an actor.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskTree {
    pub kind: TaskKind,
    pub place: Place,
    /// Its spans in pre-order, with the root at depth 0.
    pub spans: Range<u32>,
}

/// A barrier that a worker has not finished with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpenBarrier {
    pub prev: Epoch,
    pub line: u32,
    /// Some actor has yet to pass it.
    pub issued: bool,
    /// The actors that owe it but not the barrier before.
    pub first_owed_by: Vec<ActorId>,
}

/// One partial graph on one worker.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GraphState {
    /// `None` in releases that run one graph for the whole cluster.
    pub graph: Option<GraphId>,
    /// It is not suspended or being reset.
    pub is_running: bool,
    pub running: Vec<ActorId>,
    /// Oldest first.
    pub barriers: Vec<OpenBarrier>,
}

/// What one worker's barrier manager reports.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkerState {
    pub worker: WorkerId,
    pub place: Place,
    /// Whether meta's control stream reaches it. It does not during recovery.
    pub connected: Option<bool>,
    pub graphs: Vec<GraphState>,
}

/// A worker that meta could not ask for its trees.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SilentWorker {
    pub worker: WorkerId,
    pub place: Place,
    pub error: String,
}

/// The innermost frames of a Java thread that runs a connector.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JvmThread {
    pub worker: WorkerId,
    pub place: Place,
    pub frames: Vec<String>,
}

/// The trees and barrier state that were collected from the workers in one go.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dump {
    /// Where it begins.
    pub place: Place,
    /// Its text stops or starts in mid-output.
    pub cut: bool,
    /// No section follows the actors, so some of those may be gone as well.
    pub ends_with_actors: bool,
    /// By ascending actor id.
    pub actors: Vec<ActorTree>,
    pub tasks: Vec<TaskTree>,
    pub workers: Vec<WorkerState>,
    pub silent_workers: Vec<SilentWorker>,
    pub jvm_threads: Vec<JvmThread>,
    pub all_spans: Vec<Span>,
    pub names: Vec<String>,
}

impl Dump {
    /// An actor's spans, in pre-order.
    pub fn spans(&self, tree: &ActorTree) -> &[Span] {
        self.span_range(&tree.spans)
    }

    /// A task's spans, in pre-order.
    pub fn task_spans(&self, task: &TaskTree) -> &[Span] {
        self.span_range(&task.spans)
    }

    /// The latest time that its epochs prove it to have reached.
    pub fn taken_unix_ms(&self) -> Option<u64> {
        let by_actor = self.actors.iter().filter_map(|tree| {
            let age = self.spans(tree).iter().find(|span| span.kind == SpanKind::Epoch)?.age_ms;
            Some(tree.epoch?.plus_ms(age.into()))
        });
        let graphs = self.workers.iter().flat_map(|worker| &worker.graphs);
        let by_barrier = graphs.filter_map(|graph| Some(graph.barriers.last()?.prev));
        by_actor.chain(by_barrier).filter(|epoch| !epoch.is_fake()).max().map(Epoch::unix_ms)
    }

    fn span_range(&self, range: &Range<u32>) -> &[Span] {
        self.all_spans.get(range.start as usize..range.end as usize).unwrap_or_default()
    }

    /// A span's name, without the number that its kind holds.
    pub fn name(&self, span: &Span) -> &str {
        self.names.get(span.name as usize).map_or("", String::as_str)
    }

    /// The kind and id of each executor that the actor is waiting in, outermost first.
    pub fn operators(&self, tree: &ActorTree) -> impl Iterator<Item = (&str, u32)> {
        self.spans(tree).iter().filter_map(|span| match span.kind {
            SpanKind::Operator(id) => Some((self.name(span), id)),
            _ => None,
        })
    }

    /// The upstream actors that the tree names.
    pub fn inputs(&self, tree: &ActorTree) -> impl Iterator<Item = ActorId> {
        self.spans(tree).iter().filter_map(|span| match span.kind {
            SpanKind::Input(actor) => Some(actor),
            _ => None,
        })
    }

    /// The downstream actors that the tree names.
    pub fn outputs(&self, tree: &ActorTree) -> impl Iterator<Item = ActorId> {
        self.spans(tree).iter().filter_map(|span| match span.kind {
            SpanKind::Output(actor) => Some(actor),
            _ => None,
        })
    }
}
