//! Plans: every form of `EXPLAIN` and `DESCRIBE FRAGMENTS`.
//!
//! Each form is read into [`node::Node`]s, and those into one [`node::Block`] for each fragment.

mod analysis;
mod attach;
mod blocks;
mod cut;
mod describe;
mod node;
mod operator;
mod structured;
mod tree;

pub(crate) use analysis::read as read_analysis;
pub(crate) use attach::{Installer, is_outside_input};
pub(crate) use node::BATCH_PLAN;
pub(crate) use operator::scanned_name;
pub(crate) use structured::read_json;

use self::tree::is_root;
use super::cursor::Cursor;
use super::error::{Cause, Result};
use super::reader::Reader;
use super::statement::{self, SqlWords};
use super::{decode, frame};
use model::prelude::*;
use model::{Cluster, JobId, PlannedJob};

/// Whether a plan, of whatever form, begins at the cursor.
pub(crate) fn begins(cursor: Cursor) -> bool {
    let line = cursor.peek().unwrap_or_default().trim();
    tree::is_heading(line)
        || line.starts_with("digraph ")
        || line == "Begin:"
        || unwanted_form(cursor).is_some()
        || is_root(cursor, "Stream")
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

pub(crate) fn read(reader: &mut Reader, cursor: &mut Cursor, statement: &SqlWords) -> Result<()> {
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
    } else if tree::described_heading(line).is_some() {
        describe::read(reader, cursor, statement)
    } else {
        blocks::read(reader, cursor, statement)
    }
}

/// Reads one `EXPLAIN`, framed or not, as a new job of `cluster`. Its ids are free there, and it reads the
/// cluster's jobs by their names. A plan that is cut off is refused.
pub fn plan_job(text: &str, cluster: &Cluster) -> std::result::Result<PlannedJob, String> {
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
            return read(reader, &mut cursor, &SqlWords::default());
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
