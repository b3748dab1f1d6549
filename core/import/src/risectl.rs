//! risectl's `meta cluster-info` and `meta source-split-info`.

use super::catalog;
use super::cursor::Cursor;
use super::facts::{self, ActorList, ActorRow, FragmentFacts};
use super::reader::Reader;
use super::table::Table;
use super::values::{self, leading_integer};
use model::{Coverage, Fact, Listing, Origin, Worker, WorkerId, WorkerRole};

/// A row for each worker and a column for each fragment.
pub(crate) fn cluster_info(reader: &mut Reader, table: &Table) {
    let fragments: Vec<Option<u32>> =
        table.columns.iter().map(|column| column.strip_prefix("frag_").and_then(values::integer)).collect();
    let mut rows = Vec::new();
    for (line, cells) in &table.rows {
        let place = reader.place(*line);
        let node = cells.first().and_then(|cell| cell.trim().split_once('@'));
        let Some((id, host)) = node.and_then(|(id, host)| Some((WorkerId(values::integer(id)?), host)))
        else {
            table.report(*line, "the row does not begin with a worker, as in 1@host:5688".to_owned());
            continue;
        };
        let host = Some(Fact::observed(host.to_owned(), place));
        let worker = Worker { id, origin: Origin::Observed(place), host, ..Worker::default() };
        reader.facts.workers.push((worker, Some(WorkerRole::Compute)));
        for (cell, &fragment) in
            cells.iter().zip(&fragments).filter(|(cell, fragment)| fragment.is_some() && cell.trim() != "-")
        {
            let actors = values::integers(cell.trim()).unwrap_or_else(|| {
                table.report(*line, "a cell is not a list of actors".to_owned());
                Vec::new()
            });
            rows.extend(
                actors
                    .into_iter()
                    .map(|actor| ActorRow { worker: Some(id), ..ActorRow::new(actor, fragment, place) }),
            );
        }
    }
    catalog::list_actors(reader, table, rows);
}

pub(crate) fn begins_splits(line: &str) -> bool {
    let line = line.trim();
    line.strip_prefix("Table #").is_some_and(|id| id.parse::<u32>().is_ok())
        || line.starts_with("Fragment #")
        || line.starts_with("Actor") && line.contains(" splits): [")
}

pub(crate) fn splits(reader: &mut Reader, cursor: &mut Cursor) {
    let first = cursor.line;
    let (mut job, mut fragment, mut heading) = (None, None, None);
    let mut rows = Vec::new();
    let mut cut = !cursor.rest.trim_start().starts_with("Table");
    let is_own = |line: &&str| {
        begins_splits(line) || line.trim_start().starts_with("Actor #") || line.contains("Error: Actor")
    };
    while let Some(line) = cursor.peek().filter(is_own) {
        let place = reader.place(cursor.line);
        let id = line
            .split_once('#')
            .filter(|(before, _)| !before.contains('('))
            .and_then(|(_, rest)| leading_integer(rest));
        match (line.split_whitespace().next(), id) {
            // Every job has a heading. One with no fragment below it is left out, since a dump of
            // the same job, which has only its name, would count it twice.
            (Some("Table"), Some(id)) => {
                (job, fragment, heading) = (Some(id), None, Some(facts::job(id, place)))
            }
            (Some("Fragment"), Some(id)) => {
                fragment = Some(id);
                reader.facts.jobs.extend(heading.take());
                reader.facts.fragments.push(FragmentFacts::of_job(id, job, place));
            }
            (Some("Actor"), Some(id)) => match split_ids(line) {
                Some(splits) => {
                    rows.push(ActorRow { splits: Some(splits), ..ActorRow::new(id, fragment, place) })
                }
                None => cut = true,
            },
            (_, Some(id)) => rows.push(ActorRow::new(id, fragment, place)),
            (_, None) => {
                reader.problem(place.line, "the line has no id; run the command without --ignore-id")
            }
        }
        cursor.next_line();
        cursor.skip_blank_lines();
    }
    if cut {
        reader.problem(first, "the list of splits is cut off");
    }
    let coverage = if cut { Coverage::Cut } else { Coverage::Unproven };
    reader.facts.actors.push(ActorList { coverage, rows });
    reader.facts.list(Listing::Splits, coverage, reader.place(first));
    reader.read(first, "risectl meta source-split-info", cut);
}

fn split_ids(line: &str) -> Option<Vec<String>> {
    let (head, list) = line.split_once(" splits): [")?;
    let count: usize = leading_integer(head.rsplit_once('(')?.1)?;
    let list = list.split(" <- Upstream Actor").next()?.trim_end().strip_suffix(']')?;
    // An id is any text, so the count decides which commas part two ids.
    let mut splits: Vec<String> = list.splitn(count, ',').map(|id| id.trim().to_owned()).collect();
    splits.sort();
    Some(splits)
}
