//! `EXPLAIN ANALYZE`: one tree with real actors and measured rates, but no fragment ids.

use super::cut;
use super::node::Node;
use super::operator::{self, Tables, finish};
use super::tree::{self, Depths};
use crate::error::{Result, check_operator_depth, damaged};
use crate::facts::ascending;
use crate::reader::Reader;
use crate::statement::SqlWords;
use crate::table::{Row, Table};
use model::prelude::*;
use model::{Actor, ActorId, Actors, Coverage, Fact, FragmentId, OperatorRate, Origin};

pub(crate) fn read(reader: &mut Reader, table: &Table, statement: &SqlWords) -> Result<()> {
    let rows: BTreeMap<u32, Row> = table.rows(reader.input).map(|row| (row.place.line, row)).collect();
    let mut depths = Depths::default();
    let mut nodes = Vec::new();
    for (&line, row) in &rows {
        let identity = row.text("identity").unwrap_or_default();
        let (depth, text) = match tree::branch(identity) {
            Some((bars, has_sibling, text)) if !nodes.is_empty() => (depths.next(bars, has_sibling), text),
            None if nodes.is_empty() => (0, identity),
            _ => {
                return Err(damaged(
                    line,
                    "the rows do not form one tree; send them all, in the order in which they came",
                ));
            }
        };
        check_operator_depth(depth, line)?;
        nodes.push(operator::node(depth, line, text));
    }
    if nodes.is_empty() {
        return Err(damaged(table.line, "the analysis has no rows"));
    }
    let blocks = cut::at_exchanges(&in_plan_order(&nodes), false);
    let mut plan = finish(reader, &blocks, &Tables::new(), statement, false);
    plan.job.planned = false;
    for (block, fragment) in blocks.iter().zip(&mut plan.fragments) {
        for (node, row) in block.nodes.iter().filter_map(|node| Some((node, *rows.get(&node.line)?))) {
            if let Some(ids) = row.integers("actor_ids").filter(|_| fragment.actors.is_none()) {
                let list: Arc<[Actor]> =
                    ascending(ids, |id| Actor { id: ActorId(id), ..Actor::default() }).into();
                fragment.actor_count = Some(Fact::observed(list.len() as u32, row.place));
                fragment.actors =
                    Some(Actors { list, ids: Origin::Observed(row.place), ..Actors::default() });
            }
            // An exchange is measured where its rows are sent.
            let (fragment, kind) =
                node.input.as_ref().map_or((fragment.id, operator::kind(&node.head)), |input| {
                    (FragmentId(input.from), "Exchange")
                });
            let number = |columns| {
                row.read(table.first_of(columns), "a number", |text| {
                    text.replace(',', ".").parse::<f64>().ok()
                })
                .filter(|number| number.is_finite())
            };
            plan.rates.push(OperatorRate {
                place: row.place,
                fragment,
                kind: kind.to_owned(),
                rows_per_second: number(&["output_rows_per_second", "output_rps"]),
                blocked_ratio: number(&["downstream_backpressure_ratio", "avg_output_pending_ratio"]),
            });
        }
    }
    reader.facts.plans.push(plan);
    let breaks_off = depths.is_unfinished() || nodes.last().is_some_and(operator::needs_input);
    if breaks_off {
        table
            .report(nodes.last().map_or(table.line, |last| last.line), "the tree is cut off here".to_owned());
    }
    table.pass_problems(reader);
    reader.read(table.line, "EXPLAIN ANALYZE", breaks_off || table.coverage == Coverage::Cut);
    Ok(())
}

/// Puts each operator's inputs, which are printed last first, in order, and leaves one node for a merge and the
/// exchange below it.
fn in_plan_order(nodes: &[Node]) -> Vec<Node> {
    let mut inputs = vec![Vec::new(); nodes.len()];
    let mut path: Vec<usize> = Vec::new();
    for (at, node) in nodes.iter().enumerate() {
        path.truncate(node.depth as usize);
        path.last().into_iter().for_each(|&parent| inputs[parent].push(at));
        path.push(at);
    }
    let mut ordered = Vec::new();
    let mut pending = vec![0];
    while let Some(at) = pending.pop() {
        let is_merge = matches!(operator::name(&nodes[at].head), "Merge" | "MergeExecutor");
        match inputs[at][..] {
            [exchange] if is_merge => {
                ordered.push(Node { depth: nodes[at].depth, ..nodes[exchange].clone() });
                pending.extend(&inputs[exchange]);
            }
            _ => {
                ordered.push(nodes[at].clone());
                pending.extend(&inputs[at]);
            }
        }
    }
    ordered
}
