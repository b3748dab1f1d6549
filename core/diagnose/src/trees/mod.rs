//! The await trees of one moment: each actor's state, fragment and partial graph, and who holds each barrier.

mod classify;
mod excerpt;
pub mod fold;
mod gaps;
mod graphs;
mod sites;
mod stall;

pub use classify::{ActorState, OLD_MS};
pub use excerpt::task_excerpt;
pub use gaps::Gaps;
pub use graphs::{Graph, LEAST_STALL_MS};
pub use sites::TracedFragment;
pub use stall::{AMPLIFIERS, Basis, PILEUP, Stall};

use super::Subject;
use import::evidence::Evidence;
use model::await_tree::{ActorTree, Dump, Span, SpanKind, TaskTree};
use model::prelude::*;
use model::{ActorId, GraphId, WorkerId};

/// Asking each worker for its trees by hand takes no longer than this.
const LONGEST_ROUND_MS: u64 = 600_000;

/// An actor that has a tree.
pub struct TracedActor<'a> {
    pub dump: &'a Dump,
    pub tree: &'a ActorTree,
    pub class: ActorState,
    /// The span that decided its class.
    pub leaf: Option<&'a Span>,
    /// A position in [`Snapshot::sites`].
    pub site: usize,
    pub worker: Option<WorkerId>,
}

impl<'a> TracedActor<'a> {
    pub fn id(&self) -> ActorId {
        self.tree.actor
    }

    pub fn spans(&self) -> &'a [Span] {
        self.dump.spans(self.tree)
    }

    /// The time since it passed a barrier.
    pub fn epoch_age_ms(&self) -> u64 {
        let span = self.spans().iter().find(|span| span.kind == SpanKind::Epoch && !span.detached);
        span.map_or(0, |span| span.age_ms.into())
    }

    pub fn leaf_name(&self) -> &'a str {
        self.leaf.map_or("", |span| self.dump.name(span))
    }

    pub fn leaf_age_ms(&self) -> u64 {
        self.leaf.map_or(0, |span| span.age_ms.into())
    }

    /// Whether it is in a wait of this class, even one too young to decide its own.
    pub fn is_in(&self, class: ActorState) -> bool {
        self.class == class
            || (self.class == ActorState::Busy && ActorState::of_span(self.leaf_name()) == Some(class))
    }

    /// The innermost executor at or above its leaf.
    pub fn operator(&self) -> Option<&'a str> {
        let leaf =
            self.spans().iter().position(|span| self.leaf.is_some_and(|leaf| core::ptr::eq(leaf, span)))?;
        let mut depth = u16::MAX;
        let mut ancestors = self.spans().iter().take(leaf + 1).rev().filter(|span| {
            let is_above = span.depth < depth;
            depth = depth.min(span.depth);
            is_above
        });
        ancestors.find(|span| matches!(span.kind, SpanKind::Operator(_))).map(|span| self.dump.name(span))
    }

    /// The spans under its sink's writer, if it has one.
    pub fn sink_writer(&self) -> Option<&'a [Span]> {
        classify::sink_writer(self.dump, self.spans()).filter(|_| !self.tree.damaged)
    }

    /// The actors that it waits for, as far as its tree names them.
    pub fn awaited(&self) -> Vec<ActorId> {
        match self.class {
            ActorState::Starved | ActorState::Fed => self.dump.inputs(self.tree).collect(),
            _ => self.dump.outputs(self.tree).collect(),
        }
    }
}

/// The dumps of one moment. There are several if each worker was asked for its own.
pub struct Snapshot<'a> {
    pub dumps: Vec<&'a Dump>,
    /// By ascending actor id.
    pub nodes: Vec<TracedActor<'a>>,
    /// The nodes' ids, which are quicker to search alone.
    ids: Vec<ActorId>,
    pub sites: Vec<TracedFragment<'a>>,
    pub graphs: BTreeMap<GraphId, Graph>,
    pub gaps: Gaps,
    /// When it was taken, by the report's clock or else by its epochs.
    pub unix_ms: u64,
}

impl<'a> Snapshot<'a> {
    /// Every moment that the subject has trees of, the earliest first.
    pub fn all(subject: Subject<'a>) -> Vec<Self> {
        let mut moments = moments(subject.evidence);
        // A check looks at the latest moment and at the one before.
        moments.truncate(2);
        moments.into_iter().rev().map(|(unix_ms, dumps)| Self::new(subject, dumps, unix_ms)).collect()
    }

    fn new(subject: Subject<'a>, dumps: Vec<&'a Dump>, unix_ms: u64) -> Self {
        let node = |dump: &'a Dump, tree: &'a ActorTree| {
            let (class, leaf) = classify::classify(dump, tree);
            TracedActor { dump, tree, class, leaf, site: 0, worker: None }
        };
        let mut nodes: Vec<TracedActor> =
            dumps.iter().flat_map(|&dump| dump.actors.iter().map(move |tree| node(dump, tree))).collect();
        nodes.sort_by_key(TracedActor::id);
        let (ids, gaps) = (nodes.iter().map(TracedActor::id).collect(), Gaps::default());
        let mut snapshot =
            Self { dumps, nodes, ids, sites: Vec::new(), graphs: BTreeMap::new(), gaps, unix_ms };
        snapshot.find_sites(subject.cluster);
        snapshot.find_graphs(subject.cluster);
        snapshot.find_gaps(subject.cluster);
        snapshot
    }

    /// The actor's position in `nodes`.
    pub fn find(&self, actor: ActorId) -> Option<usize> {
        self.ids.binary_search(&actor).ok()
    }

    pub fn at<'s>(&'s self, positions: &'s [usize]) -> impl Iterator<Item = &'s TracedActor<'a>> + Clone {
        positions.iter().filter_map(|&position| self.nodes.get(position))
    }

    pub fn has_worker_states(&self) -> bool {
        self.dumps.iter().any(|dump| !dump.workers.is_empty())
    }

    /// The spans of tasks other than actors whose names begin with `prefix`.
    pub fn task_spans<'s>(
        &'s self,
        prefix: &'s str,
    ) -> impl Iterator<Item = (&'a Dump, &'a TaskTree, &'a Span)> + 's {
        let tasks = self.dumps.iter().flat_map(|&dump| dump.tasks.iter().map(move |task| (dump, task)));
        let spans =
            tasks.flat_map(|(dump, task)| dump.task_spans(task).iter().map(move |span| (dump, task, span)));
        spans.filter(move |(dump, _, span)| dump.name(span).starts_with(prefix))
    }
}

/// The dumps of each moment, with its time, the latest first.
pub fn moments(evidence: &Evidence) -> Vec<(u64, Vec<&Dump>)> {
    let mut dumps: Vec<(u64, &Dump)> =
        evidence.dumps.iter().map(|dump| (dump.taken_unix_ms().unwrap_or(0), &**dump)).collect();
    // Of two copies of one dump, the one that came to less harm counts.
    let sound = |dump: &Dump| dump.actors.iter().filter(|tree| !tree.damaged).count();
    dumps.sort_by_cached_key(|&(unix_ms, dump)| core::cmp::Reverse((unix_ms, !dump.cut, sound(dump))));
    let mut moments: Vec<(u64, Vec<&Dump>)> = Vec::new();
    for (unix_ms, dump) in dumps {
        let is_new = |moment: &[&Dump]| !moment.iter().any(|other| overlap(dump, other));
        let is_near = |later: u64| unix_ms == 0 || later - unix_ms <= LONGEST_ROUND_MS;
        match moments.iter_mut().find(|(later, moment)| is_near(*later) && is_new(moment)) {
            Some((_, moment)) => moment.push(dump),
            None => moments.push((unix_ms, vec![dump])),
        }
    }
    moments
}

/// Whether two dumps speak of the same actor or worker, and so cannot be parts of one.
fn overlap(one: &Dump, other: &Dump) -> bool {
    let has_actor =
        |tree: &ActorTree| other.actors.binary_search_by_key(&tree.actor, |tree| tree.actor).is_ok();
    let workers: BTreeSet<WorkerId> = other.workers.iter().map(|state| state.worker).collect();
    one.actors.iter().any(has_actor) || one.workers.iter().any(|state| workers.contains(&state.worker))
}
