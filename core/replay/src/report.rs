//! What a replay found.

use serde::Serialize;
use serde_json::Value;

use meta::barrier::Playback;
use model::prelude::*;

/// How the state machine's decisions compare with a trace.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Replay {
    /// How many `inject` events were compared.
    pub barriers: u32,
    /// How many `committed` events were compared.
    pub commits: u32,
    pub differences: Vec<Difference>,
    /// What only the recorded output could tell, and so is not checked: how often each kind was taken from it.
    pub not_checked: BTreeMap<Borrowed, u32>,
    #[serde(skip)]
    pub playback: Playback,
}

/// `expected` is what the trace says, and `actual` what the machine decided, in the trace's actor ids. For a whole
/// event that only one side has, `field` is `ev` and the other side is null.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Difference {
    /// Of the trace, from 1.
    pub line: u32,
    /// A path into the event: `mutation.add.addedActors`.
    pub field: String,
    pub expected: Value,
    pub actual: Value,
}

/// An input that neither the statements nor the catalog hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Borrowed {
    JobGraph,
    DispatcherType,
    SplitIds,
    BackfillOrder,
    ThrottleArguments,
    WorkerMembership,
    CurrEpoch,
}

impl Borrowed {
    /// What was taken from the trace, as a phrase.
    pub fn description(self) -> &'static str {
        match self {
            Self::JobGraph => "the fragments of a job that no catalog snapshot shows",
            Self::DispatcherType => "whether the edge into a singleton scan shuffles",
            Self::SplitIds => "the ids of a source's splits",
            Self::BackfillOrder => "a backfill order that RisingWave chose",
            Self::ThrottleArguments => "the target and limit of a throttle with no known statement",
            Self::WorkerMembership => "when a worker registered or expired",
            Self::CurrEpoch => {
                "a database barrier's `curr`, beyond that it lies between its slot and its injection"
            }
        }
    }
}
