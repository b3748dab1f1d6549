//! Plans: every form of `EXPLAIN` and `DESCRIBE FRAGMENTS`.
//!
//! Each form is read into [`Node`]s, and those into one [`Block`] for each fragment.

mod analysis;
mod attach;
mod blocks;
mod cut;
mod describe;
mod operator;
mod sources;
mod structured;
mod tree;

pub use analysis::read as read_analysis;
pub use attach::{Installer, is_outside_input};
pub use operator::scanned_name;
pub use structured::read_json;

use super::cursor::Cursor;
use super::error::{Cause, Result};
use super::reader::Reader;
use super::statement::{self, EchoedSql};
use super::{decode, frame};
use model::prelude::*;
use model::{Cluster, DispatcherType, Fact, Fragment, Job, JobId, OperatorRate, Origin, PlannedJob};

pub const BATCH_PLAN: Cause = Cause::WrongForm {
    form: "the plan of a query, not of a streaming job",
    instead: "EXPLAIN (DISTSQL) CREATE MATERIALIZED VIEW \u{2026}",
};

/// A job whose fragment ids are its own numbering, from 0.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub job: Job,
    /// A fragment that the plan reads but, being cut off, lacks is a stub.
    pub fragments: Vec<Fragment>,
    pub rates: Vec<OperatorRate>,
}

/// One operator as a plan prints it.
#[derive(Clone, Debug, Default)]
struct Node {
    depth: u32,
    line: u32,
    /// Its name, flags and attributes.
    head: String,
    /// Its `tables`, `output` and `stream key`.
    fields: String,
    input: Option<Exchange>,
}

#[derive(Clone, Debug, Default)]
struct Exchange {
    from: u32,
    dispatcher: Option<DispatcherType>,
    key_columns: Vec<u32>,
    /// The plan does not print it, but the planner would add it.
    implied: bool,
}

#[derive(Clone, Debug, Default)]
struct Block {
    number: u32,
    line: u32,
    nodes: Vec<Node>,
}

/// Whether a plan, of whatever form, begins at the cursor.
pub fn begins(cursor: Cursor) -> bool {
    let line = cursor.peek().unwrap_or_default().trim();
    blocks::is_heading(line)
        || line.starts_with("digraph ")
        || line == "Begin:"
        || unwanted_form(cursor).is_some()
        || is_root(cursor, "Stream")
}

/// Whether a tree of `convention` (`Stream`, `Batch`, `Logical`) begins at the cursor.
fn is_root(cursor: Cursor, convention: &str) -> bool {
    let line = cursor.peek().unwrap_or_default().trim();
    let Some(kind) =
        operator::name(line).strip_prefix(convention).filter(|kind| kind.starts_with(char::is_uppercase))
    else {
        return false;
    };
    let usual = matches!(kind, "Materialize" | "Sink" | "Source" | "Project" | "Exchange" | "Values")
        && line.contains('{');
    usual || cursor.peek_second().is_some_and(tree::is_branch)
}

fn unwanted_form(cursor: Cursor) -> Option<Cause> {
    let line = cursor.peek()?.trim();
    let instead = "the same EXPLAIN with (DISTSQL) and no FORMAT";
    if line.starts_with("<XmlNode>") {
        Some(Cause::WrongForm { form: "a plan as XML", instead })
    } else if ["Stream", "Batch", "Logical"]
        .iter()
        .any(|convention| line.strip_prefix("name: ").is_some_and(|name| name.starts_with(convention)))
    {
        Some(Cause::WrongForm { form: "a plan as YAML", instead })
    } else {
        (is_root(cursor, "Batch") || is_root(cursor, "Logical")).then_some(BATCH_PLAN)
    }
}

/// Moves to the end of a result that has no end of its own, and gives the last streaming tree passed.
fn pass_result<'a>(cursor: &mut Cursor<'a>) -> Option<Cursor<'a>> {
    let mut last = None;
    while cursor.next_line().is_some()
        && !cursor.peek().is_some_and(|line| statement::is_prompt(line) || frame::footer(line).is_some())
    {
        last = Some(*cursor).filter(|&at| is_root(at, "Stream")).or(last);
    }
    last
}

pub fn read(reader: &mut Reader, cursor: &mut Cursor, statement: &EchoedSql) -> Result<()> {
    let (number, line) = (cursor.line, cursor.peek().unwrap_or_default().trim());
    if let Some(cause) = unwanted_form(*cursor) {
        if cause == BATCH_PLAN {
            tree::take(cursor)?;
        } else {
            pass_result(cursor);
        }
        Err(cause.at(number))
    } else if line.starts_with("digraph ") {
        structured::read_dot(reader, cursor, statement)
    } else if line == "Begin:" {
        // `EXPLAIN (TRACE)` prints the plan after each step of the optimiser.
        blocks::read(reader, &mut pass_result(cursor).ok_or(BATCH_PLAN.at(number))?, statement)
    } else {
        blocks::read(reader, cursor, statement)
    }
}

/// Adds the plan that `blocks` make up.
fn finish(
    reader: &mut Reader,
    blocks: &[Block],
    tables: &operator::Tables,
    statement: &EchoedSql,
    numbered: bool,
) -> Plan {
    let place = reader.place(blocks.first().map_or(0, |block| block.line));
    let (kind, name) = statement.job().unzip();
    let job = Job {
        origin: Origin::Observed(place),
        planned: true,
        name: name.map(|name| Fact::observed(name.to_owned(), place)),
        kind: kind.map(|kind| Fact::observed(kind, place)),
        ..Job::default()
    };
    Plan { job, fragments: operator::fragments(reader, blocks, tables, numbered), rates: Vec::new() }
}

/// Reads one `EXPLAIN`, framed or not, as a new job of `cluster`. Its ids are free there, and it reads the
/// cluster's jobs by their names. A plan that is cut off is refused.
pub fn plan_job(text: &str, cluster: &Cluster) -> core::result::Result<PlannedJob, String> {
    let text = decode::clean(text.into());
    let mut reader = Reader::default();
    read_first(&mut reader, Cursor::new(&text, 1), true).map_err(|error| error.to_string())?;
    if let Some(problem) = reader.problems.first() {
        return Err(super::error::damaged(problem.place.line, &problem.message).to_string());
    }
    let wrong_form = Cause::WrongForm {
        form: "not the plan of a new job",
        instead: "the output of EXPLAIN (DISTSQL) CREATE \u{2026}",
    };
    let plan = reader.facts.plans.first().ok_or_else(|| wrong_form.to_string())?;
    let mut joined = cluster.clone();
    let mut installer = Installer::new(&mut joined, BTreeSet::new(), BTreeSet::new()).without_sources();
    let (id, _) = installer.add(plan);
    installer.attach_all(id);
    let graph = joined.remove_job(id).unwrap_or_default();
    let added = joined.fragments.values().filter(|fragment| !cluster.fragments.contains_key(&fragment.id));
    let stubs: BTreeSet<JobId> = added.map(|stub| stub.job).collect();
    Ok(PlannedJob { graph, stubs: stubs.into_iter().filter_map(|id| joined.remove_job(id)).collect() })
}

fn read_first(reader: &mut Reader, mut cursor: Cursor, may_be_framed: bool) -> Result<()> {
    while !cursor.rest.is_empty() {
        if begins(cursor) {
            return read(reader, &mut cursor, &EchoedSql::default());
        }
        match may_be_framed
            .then(|| frame::take(&mut cursor, |_| false))
            .flatten()
            .as_ref()
            .map(frame::framed_text)
        {
            Some(Some((text, line))) => return read_first(reader, Cursor::new(&text, line), false),
            Some(None) => {}
            None => drop(cursor.next_line()),
        }
    }
    Ok(())
}
