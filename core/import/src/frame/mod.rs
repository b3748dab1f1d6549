//! The frames in which psql, risectl, spreadsheets and Markdown put a table.

mod delimited;
mod expanded;
mod grid;
mod single;

use alloc::borrow::Cow;

use super::cursor::Cursor;
use super::statement;
use super::table::{Cells, Table};
use model::Coverage;
use model::prelude::*;
use model::text::count;

/// Takes the table that begins at the cursor, if one does. A frame without rules is just text with separators in
/// it, so it counts as a table only if `is_known` accepts its columns.
pub fn take<'a>(cursor: &mut Cursor<'a>, is_known: fn(&[String]) -> bool) -> Option<Table<'a>> {
    single::take(cursor)
        .or_else(|| expanded::take(cursor))
        .or_else(|| grid::take(cursor))
        .or_else(|| delimited::take(cursor, is_known))
}

/// The text of a table that only frames another format, with each row on the line that it had.
pub fn framed_text(table: &Table) -> Option<(String, u32)> {
    let [column] = &table.columns[..] else { return None };
    let first_line = table.rows.first().map_or(table.line, |&(line, _)| line);
    if !single::is_text_column(column) && !table.rows.first()?.1.first()?.trim_start().starts_with('{') {
        return None;
    }
    let mut text = String::new();
    let mut next_line = first_line;
    for (line, cells) in &table.rows {
        let cell = cells.first().map_or("", |cell| cell);
        text.extend((next_line..*line).map(|_| '\n'));
        text.push_str(cell);
        text.push('\n');
        next_line = next_line.max(*line) + super::cursor::newlines(cell) + 1;
    }
    Some((text, first_line))
}

/// The number in `(3 rows)`, in any of the languages that psql speaks.
pub fn footer(line: &str) -> Option<usize> {
    let inner = line.trim_matches([' ', '\t', ',', ';', '"']).strip_prefix('(')?.strip_suffix(')')?;
    let (number, noun) = inner.split_at(inner.find(|c: char| !c.is_ascii_digit())?);
    noun.trim().chars().all(char::is_alphabetic).then(|| number.parse().ok())?
}

/// Takes the footer, if there is one, and compares it with the rows.
fn take_footer(table: &mut Table, cursor: &mut Cursor) -> bool {
    let mut ahead = *cursor;
    ahead.skip_blank_lines();
    let line = ahead.line;
    let Some(expected) = ahead.next_line().and_then(footer) else { return false };
    *cursor = ahead;
    // The lines of a framed text are not its rows.
    let present = table.rows.len();
    if present != expected && (table.columns.len() > 1 || present < expected) {
        let verdict = if present < expected { "the table is cut: " } else { "" };
        table.mark_cut(
            line,
            format!("{verdict}the footer counts {}, but there are {present}", count(expected, "row")),
        );
    } else if table.coverage != Coverage::Cut {
        table.coverage = Coverage::Complete;
    }
    true
}

fn require_footer(table: &mut Table, cursor: &mut Cursor) {
    if !take_footer(table, cursor) && table.coverage != Coverage::Cut {
        let line = table.rows.last().map_or(table.line, |&(line, _)| line);
        table.mark_cut(line, "the result ends without its `(N rows)` line, so it may be cut off");
    }
}

/// Whether something else than a row begins at the cursor, whatever the frame.
fn ends_rows(cursor: Cursor) -> bool {
    cursor.peek().is_none_or(|line| {
        footer(line).is_some()
            || statement::is_prompt(line)
            || expanded::is_record_heading(line)
            || single::is_heading(line)
            || grid::begins(cursor)
    })
}

/// Columns of free text, which may contain the separator.
fn text_column(columns: &[String]) -> Option<usize> {
    const TEXT: &[&str] = &[
        "node",
        "info",
        "definition",
        "ddl_statement",
        "statement",
        "description",
        "active_write_limit",
        "split_id",
        "progress",
    ];
    TEXT.iter().find_map(|text| columns.iter().position(|column| column == text))
}

/// Joins the pieces of a cell that was split at its own separators.
fn give_surplus_to_text(cells: &mut Cells, columns: &[String], separator: char) {
    if let (Some(surplus @ 1..), Some(at)) = (cells.len().checked_sub(columns.len()), text_column(columns)) {
        let joined = cells[at..=at + surplus].join(separator.encode_utf8(&mut [0; 4]) as &str);
        cells.splice(at..=at + surplus, [Cow::Owned(joined)]);
    }
}

fn misfit(table: &mut Table, line: u32, cells: usize) {
    let columns = table.columns.len();
    let verdict = if cells < columns { "is cut" } else { "is ambiguous" };
    table.mark_cut(
        line,
        format!("the row {verdict}: it has {} for {columns} columns, and was left out", count(cells, "cell")),
    );
}

/// Appends the next line of a cell.
fn continue_cell(cell: &mut Cow<str>, wrapped: bool, more: &str) {
    if !wrapped {
        let cell = cell.to_mut();
        cell.truncate(cell.trim_end_matches(' ').len());
        cell.push('\n');
    }
    cell.to_mut().push_str(more);
}

const WRAP_MARKS: [char; 2] = ['.', '…'];
const NEWLINE_MARKS: [char; 2] = ['+', '↵'];
