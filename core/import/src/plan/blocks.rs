//! Plans as text: numbered blocks, or one tree.

use super::cut;
use super::node::{Block, Node};
use super::operator::{self, Tables, finish};
use super::tree::{self, fragment_number, is_root, table_number};
use crate::cursor::Cursor;
use crate::error::Result;
use crate::reader::Reader;
use crate::statement::SqlWords;

/// Whether a fragment's root is at the cursor. Operators that are added after planning, such as a delta join's
/// `Lookup` and `Union`, have bare names.
fn begins_operators(cursor: Cursor) -> bool {
    let line = tree::content(cursor.peek().unwrap_or_default());
    let (name, rest) = line.split_at(operator::name(line).len());
    let is_bare =
        name.starts_with(char::is_uppercase) && (rest.is_empty() || rest.trim_start().starts_with('{'));
    let mut below = cursor;
    below.next_line();
    tree::skip_padding(&mut below);
    ["Stream", "Merge"].iter().any(|start| name.starts_with(start))
        || is_bare && below.peek().is_some_and(tree::is_branch)
}

/// Takes the operators of one fragment, and reports if they break off.
pub(crate) fn operators(reader: &mut Reader, cursor: &mut Cursor) -> Result<Vec<Node>> {
    let heading = cursor.line.saturating_sub(1);
    tree::skip_padding(cursor);
    if !begins_operators(*cursor) {
        reader.problem(heading, "the plan is cut: the fragment has no operators");
        return Ok(Vec::new());
    }
    let mut tree = tree::take(cursor)?;
    let is_leaf = |at: usize| tree.nodes.get(at + 1).is_none_or(|next| next.depth <= tree.nodes[at].depth);
    let without_input =
        tree.nodes.iter().enumerate().find(|&(at, node)| is_leaf(at) && operator::needs_input(node));
    if let Some(line) = tree.cut.or(without_input.map(|(_, node)| node.line)) {
        reader.problem(line, "the plan is cut off here");
        restore_upstream(&mut tree.nodes);
    }
    Ok(tree.nodes)
}

/// A scan without inputs reads another database, unless they are merely cut off. Says whether `nodes` end in one.
fn restore_upstream(nodes: &mut Vec<Node>) -> bool {
    let scan = nodes
        .last()
        .filter(|last| operator::kind(&last.head) == "StreamScan" && !last.head.contains("CrossDb"));
    let upstream = scan.map(|scan| operator::node(scan.depth + 1, scan.line, "Upstream"));
    upstream.map(|upstream| nodes.push(upstream)).is_some()
}

pub(crate) fn read(reader: &mut Reader, cursor: &mut Cursor, statement: &SqlWords) -> Result<()> {
    let (first, problems) = (cursor.line, reader.problems.len());
    let mut blocks: Vec<Block> = Vec::new();
    if is_root(*cursor, "Stream") {
        let nodes = operators(reader, cursor)?;
        tree::skip_padding(cursor);
        // A selection that just missed the first heading looks like a plain plan.
        let before_next = cursor.peek().and_then(fragment_number).and_then(|next| next.checked_sub(1));
        let Some(number) = before_next.or(nodes.iter().any(|node| node.input.is_some()).then_some(0)) else {
            let plan = finish(reader, &cut::at_exchanges(&nodes, true), &Tables::new(), statement, false);
            reader.facts.plans.push(plan);
            reader.read(first, "EXPLAIN", reader.problems.len() > problems);
            return Ok(());
        };
        blocks.push(Block { number, line: first, nodes });
    }
    let rises = |number: &u32, blocks: &[Block]| blocks.last().is_none_or(|last| *number > last.number);
    while let Some(number) = cursor.peek().and_then(fragment_number).filter(|number| rises(number, &blocks)) {
        let line = cursor.line;
        cursor.next_line();
        blocks.push(Block { number, line, nodes: operators(reader, cursor)? });
        tree::skip_padding(cursor);
    }
    if let Some(number @ 1..) = blocks.first().map(|block| block.number) {
        reader.problem(first, format!("the plan is cut: it begins with fragment {number}"));
    }
    // A scan has a state table, so a whole plan never ends with one.
    if let Some(last) = blocks.last_mut().filter(|_| cursor.peek().and_then(table_number).is_none())
        && restore_upstream(&mut last.nodes)
    {
        reader.problem(last.line, "the plan is cut off in this fragment");
    }
    let tables = tables(reader, cursor)?;
    let plan = finish(reader, &blocks, &tables, statement, true);
    reader.facts.plans.push(plan);
    reader.read(first, "EXPLAIN (DISTSQL)", reader.problems.len() > problems);
    Ok(())
}

fn tables(reader: &mut Reader, cursor: &mut Cursor) -> Result<Tables> {
    let mut tables = Tables::new();
    while let Some(number) = cursor.peek().and_then(table_number) {
        let line = cursor.line;
        let tree = tree::take(cursor)?;
        let text: String = tree.nodes.iter().flat_map(|node| [&*node.head, &node.fields]).collect();
        match operator::is_distributed(&text).filter(|_| tree.cut.is_none()) {
            Some(distributed) => drop(tables.insert(number, distributed)),
            None => reader.problem(tree.cut.unwrap_or(line), "the plan is cut off in its list of tables"),
        }
        tree::skip_padding(cursor);
    }
    Ok(tables)
}
