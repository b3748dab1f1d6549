//! The result of comparing two captures.

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::prelude::*;
use crate::{Epoch, FragmentId};

/// What differs between two inputs of one cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// One sentence.
    pub summary: String,
    /// For each partial graph that both captures have await trees of.
    pub barriers: Vec<Pace>,
    pub changes: Vec<ObservedChange>,
    /// Findings of the later capture that the earlier was checked for and did not have.
    pub findings_came: Vec<Finding>,
    /// Findings of the earlier capture that the later was checked for and does not have.
    pub findings_went: Vec<Finding>,
    /// The later capture's other findings.
    pub findings_stayed: Vec<Finding>,
}

/// How a graph's oldest epoch moved between two dumps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Pace {
    /// `stuck`, `slow`, `keeping_up` or `catching_up`.
    pub state: String,
    pub before: Epoch,
    pub after: Epoch,
    pub elapsed_ms: u64,
    /// The milliseconds by which it falls behind each second. Negative while it catches up.
    pub behind_ms_per_second: i64,
    pub message: String,
}

/// What a difference between two inputs is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Cluster,
    Worker,
    Job,
    Fragment,
    Parallelism,
    Vnodes,
    Operator,
}

/// One difference between two inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObservedChange {
    pub kind: ChangeKind,
    pub message: String,
    /// The fragments of the later capture that it concerns.
    pub fragments: Vec<FragmentId>,
}

impl ObservedChange {
    /// A difference that concerns no fragment yet.
    pub fn new(kind: ChangeKind, message: String) -> Self {
        Self { kind, message, fragments: Vec::new() }
    }

    /// Sets the fragments that it concerns.
    pub fn at(self, fragments: impl IntoIterator<Item = FragmentId>) -> Self {
        Self { fragments: fragments.into_iter().collect(), ..self }
    }
}

/// The part that an input takes in a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Earlier,
    Later,
    /// It has no counterpart, and serves both sides.
    Both,
}
