//! A result of one column that holds a text: a plan, or JSON.

use std::borrow::Cow;

use super::delimited;
use super::marks::{NEWLINE_MARKS, WRAP_MARKS, ends_rows, is_rule, is_text_heading};
use super::rows::{require_footer, take_footer};
use crate::cursor::Cursor;
use crate::table::{Table, column_name};
use model::Coverage;

pub(crate) fn take<'a>(cursor: &mut Cursor<'a>) -> Option<Table<'a>> {
    let heading = cursor.peek().filter(|line| is_text_heading(line))?;
    let mut table = Table::new(cursor.line, vec![column_name(heading)], Coverage::Unproven);
    cursor.next_line();
    let aligned = cursor.peek().is_some_and(is_rule);
    // A terminal wraps a long rule as it does any line.
    while cursor.peek().is_some_and(is_rule) {
        cursor.next_line();
    }
    let mut csv = None;
    while !ends_rows(*cursor) {
        let line = cursor.line;
        let cell = if aligned { aligned_cell(cursor) } else { unaligned_cell(cursor, &mut csv) };
        table.rows.push((line, vec![cell]));
    }
    if aligned {
        require_footer(&mut table, cursor);
    } else {
        take_footer(&mut table, cursor);
    }
    Some(table)
}

fn aligned_cell<'a>(cursor: &mut Cursor<'a>) -> Cow<'a, str> {
    let mut cell = Cow::Borrowed(cursor.next_line().unwrap_or_default().trim_end());
    while cell.ends_with(WRAP_MARKS)
        && let Some(more) = cursor.peek().and_then(|line| line.strip_prefix(WRAP_MARKS))
    {
        cell.to_mut().pop();
        cell.to_mut().push_str(more.trim_end());
        cursor.next_line();
    }
    if cell.ends_with(NEWLINE_MARKS) {
        cell.to_mut().pop();
    }
    cell
}

fn unaligned_cell<'a>(cursor: &mut Cursor<'a>, csv: &mut Option<csv_core::Reader>) -> Cow<'a, str> {
    if cursor.rest.starts_with('"') {
        let mut ahead = *cursor;
        let csv = csv.get_or_insert_with(|| delimited::csv_reader(b','));
        if let Ok([cell]) = <[_; 1]>::try_from(delimited::quoted_record(&mut ahead, csv)) {
            *cursor = ahead;
            return cell;
        }
    }
    cursor.next_line().unwrap_or_default().into()
}
