//! The checks. Each is one unit: what it is called, what it needs, its rule in words, and its rule in code.

mod backfill;
mod backpressure;
mod barriers;
mod changefeed;
mod holders;
mod hot_actor;
mod incomplete;
mod integrity;
mod join;
mod load;
mod messages;
mod operators;
mod parallelism;
mod pileup;
mod recovery;
mod sinks;
mod sources;
mod storage;
mod vnodes;
mod workers;

pub use messages::unrecognised;
pub use pileup::barrier_latency_ms;
pub use recovery::has_failed_lately;
pub use sinks::unexplained_writer;

use super::needs::Need;
use super::{Context, Finding};
use model::prelude::*;

/// What a check found, or what it lacks to find anything.
pub type Outcome = Result<Vec<Finding>, Need>;

pub struct Check {
    pub id: &'static str,
    pub title: &'static str,
    /// The rest is for the manual: its severity, its inputs, when it fires, when it does not, and what to do.
    pub severity: &'static str,
    pub needs: &'static str,
    pub rule: &'static str,
    pub unless: &'static str,
    pub remedy: &'static str,
    pub run: fn(&Context) -> Outcome,
}

/// Every check, with those that can cause another's finding ahead of it.
pub const CHECKS: [&Check; 36] = [
    &workers::NO_STREAMING_WORKER,
    &workers::UNKNOWN_WORKER,
    &backfill::MIXED_SNAPSHOT_BACKFILL,
    &workers::UNSCHEDULABLE_UPSTREAM,
    &recovery::RECOVERY_LOOP,
    &storage::STORAGE_WRITE_STALL,
    &storage::CHECKPOINT_STALLED,
    &backfill::SNAPSHOT_BACKFILL_DEADLOCK,
    &operators::SINK_BLOCKS_BARRIER,
    &operators::UDF_STALL,
    &operators::TEMPORAL_FILTER_BURST,
    &join::JOIN_AMPLIFICATION,
    &hot_actor::HOT_ACTOR,
    &storage::STORAGE_READ_STALL,
    &barriers::STUCK_BARRIER,
    &backpressure::BACKPRESSURE_BOTTLENECK,
    &pileup::BARRIER_PILEUP,
    &sinks::SINK_LAG,
    &messages::KNOWN_ERROR,
    &integrity::FRAGMENT_CYCLE,
    &integrity::DANGLING_EDGE,
    &integrity::NO_SHUFFLE_MISALIGNED,
    &integrity::ENSEMBLE_VNODE_COUNT_MISMATCH,
    &vnodes::VNODE_GAP,
    &vnodes::VNODE_OVERLAP,
    &backfill::RATE_LIMIT_ZERO,
    &backfill::SNAPSHOT_MERGE_WAITING,
    &changefeed::RESUME_REFUSED,
    &load::ACTOR_LIMIT,
    &load::WORKER_IMBALANCE,
    &parallelism::PARALLELISM_MISMATCH,
    &vnodes::VNODE_SKEW,
    &sources::SPLIT_IMBALANCE,
    &incomplete::INCOMPLETE_DUMP,
    &sources::IDLE_SOURCE_ACTORS,
    &parallelism::EXCESS_PARALLELISM,
];

/// `findings` if there are any or the input could have shown some, and otherwise what it lacks.
fn unless_lacking(findings: Vec<Finding>, sufficient: bool, need: Need) -> Outcome {
    if sufficient || !findings.is_empty() { Ok(findings) } else { Err(need) }
}

fn require(present: bool, need: Need) -> Result<(), Need> {
    present.then_some(()).ok_or(need)
}

/// The steps that known errors share with the checks that they belong to.
pub mod remedies {
    pub use super::backfill::without_snapshot_backfill;
    pub use super::integrity::lay_out_afresh;
    pub use super::load::add_nodes;
    pub use super::recovery::{read_failures, start_paused};
    pub use super::storage::{add_compactors, check_uploads};
    pub use super::workers::replace_worker;
}
