//! What all frames do with their rows: count them against the footer, and put divided cells together.

use std::borrow::Cow;

use super::marks::footer;
use crate::cursor::Cursor;
use crate::table::{Cells, Table};
use model::Coverage;
use model::text::count;

/// Takes the footer, if there is one, and compares it with the rows.
pub(crate) fn take_footer(table: &mut Table, cursor: &mut Cursor) -> bool {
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

pub(crate) fn require_footer(table: &mut Table, cursor: &mut Cursor) {
    if !take_footer(table, cursor) && table.coverage != Coverage::Cut {
        let line = table.rows.last().map_or(table.line, |&(line, _)| line);
        table.mark_cut(line, "the result ends without its `(N rows)` line, so it may be cut off");
    }
}

/// Columns of free text, which may contain the separator.
pub(crate) fn text_column(columns: &[String]) -> Option<usize> {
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
pub(crate) fn give_surplus_to_text(cells: &mut Cells, columns: &[String], separator: char) {
    if let (Some(surplus @ 1..), Some(at)) = (cells.len().checked_sub(columns.len()), text_column(columns)) {
        let joined = cells[at..=at + surplus].join(separator.encode_utf8(&mut [0; 4]) as &str);
        cells.splice(at..=at + surplus, [Cow::Owned(joined)]);
    }
}

pub(crate) fn reject_row(table: &mut Table, line: u32, cells: usize) {
    let columns = table.columns.len();
    let verdict = if cells < columns { "is cut" } else { "is ambiguous" };
    table.mark_cut(
        line,
        format!("the row {verdict}: it has {} for {columns} columns, and was left out", count(cells, "cell")),
    );
}

/// Appends the next line of a cell.
pub(crate) fn continue_cell(cell: &mut Cow<str>, wrapped: bool, more: &str) {
    if !wrapped {
        let cell = cell.to_mut();
        cell.truncate(cell.trim_end_matches(' ').len());
        cell.push('\n');
    }
    cell.to_mut().push_str(more);
}
