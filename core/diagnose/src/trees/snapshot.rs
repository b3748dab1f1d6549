//! What is known of one moment. `sites`, `graphs` and `gaps` work it out.

use super::TracedActor;
use model::await_tree::Dump;
use model::prelude::*;
use model::{ActorId, Epoch, Fragment, FragmentId, GraphId, JobId, JobKind, Place};

/// The dumps of one moment. There are several if each worker was asked for its own.
pub(crate) struct Snapshot<'a> {
    pub dumps: Vec<&'a Dump>,
    /// By ascending actor id.
    pub nodes: Vec<TracedActor<'a>>,
    /// The nodes' ids, which are quicker to search alone.
    pub(super) ids: Vec<ActorId>,
    pub sites: Vec<TracedFragment<'a>>,
    pub graphs: BTreeMap<GraphId, Graph>,
    pub gaps: Gaps,
    /// When it was taken, by the report's clock or else by its epochs.
    pub unix_ms: u64,
}

/// The actors of one fragment.
#[derive(Default)]
pub(crate) struct TracedFragment<'a> {
    pub fragment: Option<&'a Fragment>,
    pub job: Option<JobId>,
    pub job_name: Option<&'a str>,
    pub job_kind: Option<JobKind>,
    /// Positions in [`Snapshot::nodes`], ascending.
    pub members: Vec<usize>,
    /// An actor that showed no operator was put here only because its id is next to a member's.
    pub guessed: bool,
    /// The kinds in its plan and in its actors' trees.
    pub operators: BTreeSet<&'a str>,
    /// Positions in [`Snapshot::sites`], from the cluster's edges and from the actors that trees name.
    pub upstream: BTreeSet<usize>,
    pub downstream: BTreeSet<usize>,
}

#[derive(Default)]
pub(crate) struct Graph {
    /// These two are positions in [`Snapshot::nodes`], of actors that have an epoch.
    pub members: Vec<usize>,
    pub frontier: Vec<usize>,
    pub epoch: Epoch,
    /// The longest that an actor of the frontier has gone without passing a barrier.
    pub age_ms: u64,
    /// How long a wait must last to be a stall: ten barrier intervals, and at least ten seconds.
    pub stall_after_ms: u64,
    /// The barrier interval: as set, or else as the gaps between epochs suggest.
    pub interval_ms: Option<u64>,
    /// The most barriers that one worker has yet to collect, the time from the first to the last, and their lines.
    pub queued: usize,
    pub lag_ms: u64,
    pub queue_lines: Option<(Place, u32)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Gaps {
    /// The text breaks off, among the actors or after them.
    pub is_cut: bool,
    /// Trees that lost lines or their indentation.
    pub damaged: usize,
    /// Actors that have no tree, though their worker's state says that they run.
    pub lost: usize,
    /// Some actor's state is not known, or may not be.
    pub is_partial: bool,
    /// The fragments whose rows may come from a listed actor that has no tree.
    pub(super) fed_unseen: BTreeSet<FragmentId>,
}
