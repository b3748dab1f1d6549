//! The instruction that a barrier carries.
//!
//! RisingWave spells a mutation out for each actor. Here it is kept by edge and by fragment, so that its size never
//! follows the number of channels, and is spelled out only when printed.

use super::{Connector, ThrottleKind};
pub use crate::placement::{DispatcherUpdate, FragmentLink, MergeUpdate};
use model::prelude::*;
use model::{Actor, ActorId, FragmentId, JobId, SourceId};

/// The actors of one fragment at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ActorGroup {
    pub job: JobId,
    pub fragment: FragmentId,
    pub actors: Arc<[Actor]>,
}

impl ActorGroup {
    /// Its actors' ids, ascending.
    pub fn ids(&self) -> impl Iterator<Item = ActorId> + '_ {
        self.actors.iter().map(|actor| actor.id)
    }
}

/// A subscriber's claim on a table's change log. The subscriber is a subscription or an independent job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subscriber {
    pub id: u32,
    pub upstream: JobId,
}

/// What a barrier tells actors to change as it passes them.
#[derive(Clone, Debug, PartialEq)]
pub enum Mutation {
    Add(Add),
    Stop {
        actors: Vec<ActorGroup>,
        dropped_sink_fragments: Vec<FragmentId>,
    },
    Update(Update),
    Pause,
    Resume,
    Throttle {
        fragments: Vec<FragmentId>,
        kind: ThrottleKind,
        rate_limit: Option<u32>,
    },
    /// The groups' actors hold their new splits.
    Splits(Vec<ActorGroup>),
    DropSubscriptions(Vec<Subscriber>),
    ConnectorPropsChange {
        object: u32,
        properties: BTreeMap<String, String>,
    },
    RefreshStart(Connector),
    ListFinish(Connector),
    LoadFinish(Connector),
    ResetSource(Connector),
    InjectSourceOffsets {
        source: SourceId,
        offsets: BTreeMap<String, String>,
    },
    StartFragmentBackfill(Vec<FragmentId>),
}

impl Mutation {
    /// Its field in RisingWave's `BarrierMutation`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Add(_) => "add",
            Self::Stop { .. } => "stop",
            Self::Update(_) => "update",
            Self::Pause => "pause",
            Self::Resume => "resume",
            Self::Throttle { .. } => "throttle",
            Self::Splits(_) => "splits",
            Self::DropSubscriptions(_) => "drop_subscriptions",
            Self::ConnectorPropsChange { .. } => "connector_props_change",
            Self::RefreshStart(_) => "refresh_start",
            Self::ListFinish(_) => "list_finish",
            Self::LoadFinish(_) => "load_finish",
            Self::ResetSource(_) => "reset_source",
            Self::InjectSourceOffsets { .. } => "inject_source_offsets",
            Self::StartFragmentBackfill(_) => "start_fragment_backfill",
        }
    }
}

/// The mutation that starts actors, or adds a subscription.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Add {
    /// Each upstream actor gains a dispatcher.
    pub dispatchers: Vec<FragmentLink>,
    pub added_actors: Vec<ActorGroup>,
    /// Every actor of these groups is told its splits, even if it has none.
    pub actor_splits: Vec<ActorGroup>,
    pub pause: bool,
    pub subscriptions_to_add: Vec<Subscriber>,
    pub backfill_nodes_to_pause: Vec<FragmentId>,
    /// Whether the assignment of CDC snapshot splits is present, as it is (if empty) after a recovery.
    pub cdc_snapshot_splits: bool,
    /// From a sink's fragment into its table's.
    pub new_upstream_sinks: Vec<FragmentLink>,
    /// The actors of a replaced sink.
    pub dropped_actors: Vec<ActorGroup>,
    pub sink_log_store_flush: Vec<JobId>,
}

/// The mutation that replaces actors and rewires their neighbours.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Update {
    pub dispatcher_updates: Vec<DispatcherUpdate>,
    pub merge_updates: Vec<MergeUpdate>,
    pub dropped_actors: Vec<ActorGroup>,
    pub actor_splits: Vec<ActorGroup>,
    pub new_dispatchers: Vec<FragmentLink>,
    pub cdc_snapshot_splits: bool,
    pub sink_schema_changes: Vec<JobId>,
    pub subscriptions_to_drop: Vec<Subscriber>,
}
