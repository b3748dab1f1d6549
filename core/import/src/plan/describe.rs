//! `DESCRIBE FRAGMENTS` and `DESCRIBE FRAGMENT`, whose ids are the cluster's own.

use super::node::{Block, Node};
use super::operator::{self, Tables, finish};
use super::{blocks, tree};
use crate::cursor::Cursor;
use crate::error::Result;
use crate::facts::{ActorList, ActorRow, Description, FragmentFacts, ascending};
use crate::reader::Reader;
use crate::statement::SqlWords;
use crate::values;
use model::prelude::*;
use model::{Coverage, Edge, Fact, FragmentId, JobId, Origin, Place, TableId, VnodeSet};

pub(crate) fn read(reader: &mut Reader, cursor: &mut Cursor, statement: &SqlWords) -> Result<()> {
    let (first, problems) = (cursor.line, reader.problems.len());
    let mut blocks = Vec::new();
    let mut described = Vec::new();
    let mut seen = BTreeSet::new();
    let mut of_job = true;
    while let Some((id, rest)) = cursor
        .peek()
        .and_then(tree::described_heading)
        .filter(|&(_, rest)| of_job && (blocks.is_empty() || rest.starts_with('A')))
    {
        let (id, place) = (values::integer::<u32>(id), reader.place(cursor.line));
        if id.is_some_and(|id| !seen.insert(id)) {
            break;
        }
        cursor.next_line();
        of_job = rest.starts_with("Actor");
        let mut facts = FragmentFacts::new(id.unwrap_or(0), place);
        let actors = if of_job { actors(cursor, rest) } else { properties(cursor, rest, &mut facts, place) };
        let nodes = blocks::operators(reader, cursor)?;
        facts.fragment.operators = (!nodes.is_empty()).then(|| operator::tree(&nodes, &Tables::new(), place));
        blocks.push(Block { number: blocks.len() as u32, line: place.line, nodes });
        described.push(id.map(|_| (facts, actors, place)));
        tree::skip_padding(cursor);
        // How test files write the empty row between two fragments.
        if cursor.peek().is_some_and(|line| line.trim() == "(empty)") {
            cursor.next_line();
        }
    }
    let name = statement.described().map(|name| Fact::observed(name.to_owned(), reader.place(first)));
    let guesses = guess_edges(
        &blocks,
        &described.iter().map(|own| own.as_ref().map(|(facts, ..)| facts.fragment.id)).collect::<Vec<_>>(),
    );
    match described.into_iter().collect::<Option<Vec<_>>>() {
        Some(described) => add_described(reader, described, name, &guesses),
        // With its ids blanked out it joins with nothing, like a plan.
        None => {
            let mut plan = finish(reader, &blocks, &Tables::new(), statement, false);
            (plan.job.planned, plan.job.name) = (false, name);
            for (from, into) in guesses {
                plan.fragments[into].inputs.push(Edge {
                    upstream: FragmentId(from as u32),
                    origin: Origin::Assumed,
                    ..Edge::default()
                });
            }
            reader.facts.plans.push(plan);
        }
    }
    reader.read(
        first,
        if of_job { "DESCRIBE FRAGMENTS" } else { "DESCRIBE FRAGMENT" },
        reader.problems.len() > problems,
    );
    Ok(())
}

type Described = (FragmentFacts, Option<Vec<u32>>, Place);

fn add_described(
    reader: &mut Reader,
    described: Vec<Described>,
    name: Option<Fact<String>>,
    guesses: &[(usize, usize)],
) {
    let fragments: Vec<FragmentId> = described.iter().map(|(facts, ..)| facts.fragment.id).collect();
    let guessed_edges = guesses.iter().map(|&(from, into)| (fragments[from], fragments[into])).collect();
    reader.facts.descriptions.push(Description { name, fragments, guessed_edges });
    for (mut facts, actors, place) in described {
        if let Some(actors) = actors {
            facts.fragment.actor_count = Some(Fact::observed(actors.len() as u32, place));
            let rows = actors
                .into_iter()
                .map(|actor| ActorRow::new(actor, Some(facts.fragment.id.0), place))
                .collect();
            reader.facts.actors.push(ActorList { coverage: Coverage::Complete, rows });
        }
        reader.facts.fragments.push(facts);
    }
}

/// Reads `Actor 1,2,3)`, which a terminal may have wrapped.
fn actors(cursor: &mut Cursor, start: &str) -> Option<Vec<u32>> {
    let mut list = start.trim_start_matches("Actor").to_owned();
    while !list.ends_with(')') {
        list.push_str(
            cursor
                .peek()
                .map(tree::content)
                .filter(|line| line.starts_with(|c: char| c.is_ascii_digit() || ",)".contains(c)))?,
        );
        cursor.next_line();
    }
    values::integers(list.trim_end_matches(')'))
}

/// Reads the lines between `Table 34)` and the plan. They list no actors.
fn properties(cursor: &mut Cursor, start: &str, facts: &mut FragmentFacts, place: Place) -> Option<Vec<u32>> {
    facts.job = start
        .strip_suffix(')')
        .and_then(|table| values::integer(table.strip_prefix("Table ")?))
        .map(|job| Fact::observed(JobId(job), place));
    let mut upstreams = Some(Vec::new());
    tree::skip_padding(cursor);
    while let Some((key, value)) = cursor
        .peek()
        .and_then(|line| tree::content(line).split_once(':'))
        .filter(|(key, _)| !key.contains('{'))
    {
        let (fragment, value) = (&mut facts.fragment, value.trim());
        let count = values::integer(value).map(|count| Fact::observed(count, place));
        match key {
            "Distribution Type" => {
                fragment.distribution = values::distribution(value).map(|value| Fact::observed(value, place))
            }
            "Parallelism" => fragment.actor_count = count,
            "VNode Count" => {
                fragment.vnode_count = count.filter(|count| (1..=VnodeSet::MAX_COUNT).contains(&count.value))
            }
            "State Tables" => {
                fragment.state_tables = ascending(values::integers(value).unwrap_or_default(), TableId)
            }
            "Upstream Fragments" => upstreams = values::integers(value),
            "Stream Plan" => {
                facts.upstreams =
                    upstreams.take().map(|ids| Fact::observed(ascending(ids, FragmentId), place))
            }
            _ => {}
        }
        cursor.next_line();
        tree::skip_padding(cursor);
    }
    None
}

fn output(node: &Node) -> Vec<&str> {
    operator::field(&node.fields, "output").into_iter().flatten().collect()
}

/// An input names neither its source nor its type, so it is matched with a root that has the same output. Fragments
/// are numbered as the planner meets them, which settles most ties. Gives positions in `blocks`: upstream, downstream.
fn guess_edges(blocks: &[Block], ids: &[Option<FragmentId>]) -> Vec<(usize, usize)> {
    let mut order: Vec<usize> = (0..blocks.len()).collect();
    order.sort_by_key(|&at| ids[at]);
    let ends_job = |block: &Block| {
        block.nodes.iter().any(|node| matches!(operator::kind(&node.head), "Materialize" | "Sink"))
    };
    // By output: the roots that no input has taken yet, and those that one has. Both hold ranks in `order`.
    let mut roots: BTreeMap<Vec<&str>, [BTreeSet<usize>; 2]> = BTreeMap::new();
    for (rank, block) in order.iter().map(|&at| &blocks[at]).enumerate().filter(|(_, block)| !ends_job(block))
    {
        if let Some(root) = block.nodes.first() {
            roots.entry(output(root)).or_default()[0].insert(rank);
        }
    }
    let mut edges = BTreeSet::new();
    // Later fragments choose first: the subtree of an earlier input lies between a fragment and its next input.
    for (rank, &into) in order.iter().enumerate().rev() {
        for input in blocks[into].nodes.iter().filter(|node| operator::name(&node.head) == "MergeExecutor") {
            let Some([free, taken]) = roots.get_mut(&output(input)) else { continue };
            let candidates =
                free.range(rank + 1..).chain(taken.range(rank + 1..)).chain(free.range(..rank).rev());
            if let Some(from) = candidates.copied().find(|&from| !edges.contains(&(order[from], into))) {
                edges.insert((order[from], into));
                // A fragment that reads an earlier one shares it with that one's first reader.
                if from > rank && free.remove(&from) {
                    taken.insert(from);
                }
            }
        }
    }
    edges.into_iter().collect()
}
