//! psql's expanded display: a `name | value` line for each cell.

use std::borrow::Cow;

use super::marks::{BARS, NEWLINE_MARKS, WRAP_MARKS, begins_grid, is_rule, record_number};
use super::rows::continue_cell;
use crate::cursor::Cursor;
use crate::table::{Cells, Table, column_name};
use model::Coverage;

pub(crate) fn take<'a>(cursor: &mut Cursor<'a>) -> Option<Table<'a>> {
    let first = record_number(cursor.peek()?)?;
    let mut table = Table::new(cursor.line, Vec::new(), Coverage::Unproven);
    let mut last = first.saturating_sub(1);
    if first != 1 {
        table.mark_cut(cursor.line, format!("the result is cut: it begins with record {first}"));
    }
    // A number that does not rise begins another result.
    while let Some(number) =
        cursor.peek().and_then(record_number).filter(|&number| number > last || table.rows.is_empty())
    {
        let line = cursor.line;
        if number > last.saturating_add(1) {
            table.mark_cut(line, format!("the result is cut: record {number} follows record {last}"));
        }
        last = number;
        cursor.next_line();
        let (names, cells) = record(cursor);
        if table.rows.is_empty() {
            table.columns = names;
        } else if names != table.columns {
            table.mark_cut(line, "the record is cut: it lacks columns of the first, and was left out");
            continue;
        }
        // Facts about a text are on its first line, not on the heading.
        table.rows.push((line + 1, cells));
        cursor.skip_blank_lines();
    }
    Some(table)
}

fn record<'a>(cursor: &mut Cursor<'a>) -> (Vec<String>, Cells<'a>) {
    let (mut names, mut cells) = (Vec::new(), Cells::new());
    while let Some(line) = cursor.peek().filter(|line| record_number(line).is_none()) {
        if is_rule(line) {
            cursor.next_line();
            break;
        }
        let bordered = line.strip_prefix(BARS).and_then(|line| line.trim_end().strip_suffix(BARS));
        let Some((name, value)) = bordered.unwrap_or(line).split_once(BARS) else { break };
        let content = value.strip_prefix(' ').unwrap_or(value);
        match cells.last_mut() {
            Some(cell) if name.trim().is_empty() => {
                let wrapped = value.strip_prefix(WRAP_MARKS).filter(|_| cell.ends_with(WRAP_MARKS));
                if wrapped.is_some() || cell.ends_with(NEWLINE_MARKS) {
                    cell.to_mut().pop();
                }
                continue_cell(cell, wrapped.is_some(), wrapped.unwrap_or(content));
            }
            _ if begins_grid(*cursor) => break,
            _ => {
                names.push(column_name(name));
                cells.push(Cow::Borrowed(content));
            }
        }
        cursor.next_line();
    }
    (names, cells)
}
