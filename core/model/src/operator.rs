//! A fragment's operators, kept flat so that no depth of plan can overflow the stack.

use serde::{Deserialize, Serialize};

use super::{FragmentId, JobId, SourceId, TableId};
use crate::prelude::*;

/// How an edge routes rows from upstream actors to downstream ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum DispatcherType {
    Hash,
    Broadcast,
    Simple,
    NoShuffle,
}

impl DispatcherType {
    /// The words for it in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hash => "hash",
            Self::Broadcast => "broadcast",
            Self::Simple => "simple",
            Self::NoShuffle => "no shuffle",
        }
    }
}

/// How a `StreamScan` reads the rows that its upstream already has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanType {
    SnapshotBackfill,
    ArrangementBackfill,
    CrossDbSnapshotBackfill,
    UpstreamOnly,
    /// The last three survive only in jobs made by old releases.
    Backfill,
    Chain,
    Rearrange,
}

impl ScanType {
    /// Whether it attaches to its upstream by a shuffle rather than by a no-shuffle edge.
    pub fn is_shuffled(self) -> bool {
        matches!(self, Self::SnapshotBackfill | Self::ArrangementBackfill)
    }

    /// The words for it in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::SnapshotBackfill => "snapshot backfill",
            Self::ArrangementBackfill => "arrangement backfill",
            Self::CrossDbSnapshotBackfill => "cross-database snapshot backfill",
            Self::UpstreamOnly => "upstream only",
            Self::Backfill => "no-shuffle backfill",
            Self::Chain => "chain",
            Self::Rearrange => "rearranged chain",
        }
    }
}

/// What placement and the state machine need to know about an operator, beyond its kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum OperatorDetail {
    #[default]
    None,
    /// An `Exchange` of a plan, or the `Merge` that it becomes. The placeholder under a scan is a `Merge` too.
    Input {
        upstream: Option<FragmentId>,
        dispatcher: Option<DispatcherType>,
    },
    /// A `StreamScan`. `job` is the scanned job's key in the cluster.
    Scan {
        job: Option<JobId>,
        table_name: Option<String>,
        scan_type: Option<ScanType>,
    },
    /// A `StreamCdcScan`; `parallelism` is set if it backfills in parallel.
    CdcScan {
        parallelism: Option<u32>,
    },
    /// A `Source`, `SourceBackfill` or `CdcFilter`. A table's DML input is a `Source` with no id.
    Source {
        id: Option<SourceId>,
        name: Option<String>,
        connector: Option<String>,
        singleton: bool,
    },
    /// A `TemporalJoin`, `Lookup` or `BatchPlan`, with the table that it reads.
    Lookup {
        table: Option<TableId>,
        vnode_count: Option<u32>,
    },
    /// A `Materialize`. `keyed` is whether its table has a distribution key.
    Materialize {
        keyed: Option<bool>,
    },
    Sink {
        connector: Option<String>,
        into_table: Option<JobId>,
        decoupled: Option<bool>,
    },
}

/// A state table of one operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateTable {
    pub id: TableId,
    /// Whether it has a distribution key or a vnode column. Without either its vnode count is 1.
    pub distributed: Option<bool>,
    pub vnode_count: Option<u32>,
}

/// One node of a fragment's plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operator {
    /// The root has depth 0.
    pub depth: u32,
    /// The executor's kind, whatever the format called it: `HashJoin`, `StreamScan`, `SourceBackfill`, `Merge`.
    pub kind: String,
    /// Its line in a plan, attributes included.
    pub identity: String,
    /// The low half of its number in an await tree.
    pub id: Option<u32>,
    pub detail: OperatorDetail,
    pub state_tables: Vec<StateTable>,
    /// Rows a second per actor.
    pub rate_limit: Option<u32>,
}

impl Operator {
    /// The columns that its line of the plan lists.
    pub fn columns(&self) -> Option<impl Iterator<Item = &str>> {
        let list = self.identity.split_once(" columns: [")?.1.split_once(']')?.0;
        Some(list.split(',').map(|column| column.trim().trim_end_matches("(hidden)")))
    }

    /// Whether this source backfill, or part of a CDC table, could read the shared source with these operators. A plan
    /// does not name the source, so only the columns can rule one out.
    pub fn may_read(&self, source: &[Self]) -> bool {
        let offered = source.iter().find(|operator| operator.kind == "Source").and_then(Self::columns);
        let Some(offered) = offered.map(BTreeSet::from_iter) else { return true };
        // A CDC source tells its tables apart by this column.
        let is_cdc = offered.contains("_rw_table_name");
        if self.kind == "SourceBackfill" {
            !is_cdc && self.columns().into_iter().flatten().all(|column| offered.contains(column))
        } else {
            is_cdc
        }
    }
}

/// Operators in pre-order: each is followed by its inputs' subtrees. Data flows from the leaves to the root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OperatorTree(pub Vec<Operator>);

impl OperatorTree {
    /// The operators, root first.
    pub fn iter(&self) -> core::slice::Iter<'_, Operator> {
        self.0.iter()
    }

    /// Whether it has an operator of this kind.
    pub fn contains(&self, kind: &str) -> bool {
        self.iter().any(|operator| operator.kind == kind)
    }

    /// The positions of the direct inputs of the operator at `position`.
    pub fn inputs(&self, position: usize) -> impl Iterator<Item = usize> + '_ {
        let depth = self.0.get(position).map_or(u32::MAX, |operator| operator.depth);
        let below =
            self.iter().enumerate().skip(position + 1).take_while(move |(_, next)| next.depth > depth);
        below.filter(move |(_, next)| next.depth - 1 == depth).map(|(index, _)| index)
    }
}
