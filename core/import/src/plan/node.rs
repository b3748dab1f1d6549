//! What every form of plan is read into.

use crate::error::Cause;
use model::DispatcherType;

/// The refusal of a batch or logical plan.
pub(crate) const BATCH_PLAN: Cause = Cause::WrongForm {
    form: "the plan of a query, not of a streaming job",
    instead: "EXPLAIN (DISTSQL) CREATE MATERIALIZED VIEW \u{2026}",
};

/// One operator as a plan prints it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub depth: u32,
    pub line: u32,
    /// Its name, flags and attributes.
    pub head: String,
    /// Its `tables`, `output` and `stream key`.
    pub fields: String,
    pub input: Option<Exchange>,
}

/// An input from another fragment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exchange {
    pub from: u32,
    pub dispatcher: Option<DispatcherType>,
    pub key_columns: Vec<u32>,
    /// The plan does not print it, but the planner would add it.
    pub implied: bool,
}

/// The operators of one fragment, in pre-order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub number: u32,
    pub line: u32,
    pub nodes: Vec<Node>,
}
