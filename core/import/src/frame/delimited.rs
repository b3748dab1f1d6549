//! CSV with any separator, and psql's unaligned display.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use super::marks::ends_rows;
use super::rows::{continue_cell, give_surplus_to_text, reject_row, take_footer, text_column};
use crate::cursor::Cursor;
use crate::error::MAX_COLUMNS;
use crate::json;
use crate::table::{Cells, Table, column_name};
use model::Coverage;

/// The separator and the columns of a heading.
fn heading(line: &str, is_known: fn(&[String]) -> bool) -> Option<(u8, Vec<String>)> {
    const MAX_NAME_BYTES: usize = 2_000;
    if line.trim_start_matches([' ', '"']).starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let is_name = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "_?#:.()/".contains(c));
    let name = |cell: &str| (cell.len() <= MAX_NAME_BYTES).then(|| column_name(cell)).filter(is_name);
    b",|\t;".iter().filter(|&separator| line.as_bytes().contains(separator)).find_map(|&separator| {
        // One column past the limit is enough for the table to be refused.
        let cells = line.split(char::from(separator)).take(MAX_COLUMNS + 1);
        let columns: Vec<String> = cells.map(name).collect::<Option<_>>()?;
        is_known(&columns).then_some((separator, columns))
    })
}

pub(crate) fn take<'a>(cursor: &mut Cursor<'a>, is_known: fn(&[String]) -> bool) -> Option<Table<'a>> {
    let first = cursor.peek()?;
    let (separator, mut columns) = heading(first, is_known)?;
    while columns.pop_if(|name| name.is_empty()).is_some() {}
    let mut table = Table::new(cursor.line, columns, Coverage::Unproven);
    let mut dialect = Dialect { separator, is_known, csv: csv_reader(separator) };
    cursor.next_line();
    loop {
        let mut ahead = *cursor;
        ahead.skip_blank_lines();
        let line = ahead.line;
        // A heading that is repeated on every page does not end the table.
        if ahead.peek() == Some(first) && line == cursor.line {
            cursor.next_line();
            continue;
        }
        let Some(cells) = dialect.row(&mut ahead, &table.columns) else { break };
        let fits = |cells: &Cells| cells.len() == table.columns.len();
        if fits(&cells) && ahead.rest.is_empty() && ends_in_mid_cell(cursor.rest, &cells, &table) {
            reject_row(&mut table, line, cells.len() - 1);
        } else if fits(&cells) {
            table.rows.push((line, cells));
        } else if !cells.is_empty() {
            let begins_as_row = line == cursor.line && cells[0].starts_with(|c: char| c.is_ascii_digit());
            if !begins_as_row && !dialect.row(&mut { ahead }, &table.columns).is_some_and(|next| fits(&next))
            {
                break;
            }
            reject_row(&mut table, line, cells.len());
        }
        *cursor = ahead;
    }
    // psql counts the rows of its unaligned display, and ends CSV with a line end.
    if !take_footer(&mut table, cursor)
        && table.rows.is_empty()
        && (separator == b'|' || cursor.line == table.line)
    {
        table.mark_cut(table.line, "no row fits the heading: the table is cut off, or its lines were wrapped (psql --csv avoids that)");
    }
    Some(table)
}

/// Whether the last row, all of `rest`, stops inside quotes or inside a word that ends every other row. A missing
/// line end alone proves nothing.
fn ends_in_mid_cell(rest: &str, cells: &Cells, table: &Table) -> bool {
    let others = || table.rows.iter().filter_map(|(_, cells)| cells.last());
    let (Some(last), false) = (cells.last(), rest.ends_with('\n')) else { return false };
    let is_longer = |word: &Cow<str>| {
        word.len() > last.len() && word.starts_with(&**last) && word.starts_with(char::is_alphabetic)
    };
    let shortened = table.rows.len() > 1
        && others().next().is_some_and(|first| is_longer(first) && others().all(|other| other == first));
    shortened && !last.is_empty() || rest.matches('"').count() % 2 == 1
}

struct Dialect {
    separator: u8,
    is_known: fn(&[String]) -> bool,
    csv: Reader,
}

impl Dialect {
    fn ends(&self, cursor: Cursor) -> bool {
        let line = cursor.peek().unwrap_or_default();
        // A row may begin with an empty SQL array.
        let is_json = json::begins(cursor.rest)
            && !line.starts_with("{}")
            && (self.separator == b',' || !line.as_bytes().contains(&self.separator));
        ends_rows(cursor) || is_json || heading(line, self.is_known).is_some()
    }

    /// The next row, with no cells if all are empty.
    fn row<'a>(&mut self, cursor: &mut Cursor<'a>, columns: &[String]) -> Option<Cells<'a>> {
        if self.ends(*cursor) {
            return None;
        }
        let separator = char::from(self.separator);
        let line = cursor.peek()?;
        let quoted = line.split(separator).any(|cell| cell.trim_start().starts_with('"'));
        let mut cells = if quoted {
            quoted_record(cursor, &mut self.csv)
        } else {
            cursor.next_line()?.split(separator).map(Cow::Borrowed).collect()
        };
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            return Some(Vec::new());
        }
        while cells.len() > columns.len() && cells.pop_if(|cell| cell.trim().is_empty()).is_some() {}
        if self.separator == b'|' && !quoted {
            self.join_lines(&mut cells, cursor, columns);
        }
        if matches!(self.separator, b'|' | b'\t') {
            give_surplus_to_text(&mut cells, columns, separator);
        }
        // Editors strip the tabs of empty cells from the end of a line.
        if self.separator == b'\t'
            && cells.len() * 2 > columns.len()
            && !cursor.rest.is_empty()
            && cells.len() < columns.len()
        {
            cells.resize(columns.len(), "".into());
        }
        Some(cells)
    }

    /// Completes a row whose unquoted text goes on over several lines.
    fn join_lines<'a>(&self, cells: &mut Cells<'a>, cursor: &mut Cursor<'a>, columns: &[String]) {
        while text_column(columns).is_some_and(|text| text < cells.len())
            && cells.len() < columns.len()
            && !self.ends(*cursor)
        {
            let mut more = cursor.next_line().unwrap_or_default().split(char::from(self.separator));
            if let Some(last) = cells.last_mut() {
                continue_cell(last, false, more.next().unwrap_or_default());
            }
            cells.extend(more.map(Cow::Borrowed));
        }
    }
}

pub(crate) fn csv_reader(separator: u8) -> Reader {
    ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build()
}

/// Takes one record in which quotes may protect separators and line ends.
pub(crate) fn quoted_record<'a>(cursor: &mut Cursor<'a>, reader: &mut Reader) -> Cells<'a> {
    reader.reset();
    let mut input = cursor.rest.as_bytes();
    let (mut cells, mut cell, mut buffer) = (Cells::new(), Vec::new(), [0; 1024]);
    loop {
        // Some exports put a space after each separator.
        if cell.is_empty() && input.starts_with(b" \"") {
            input = &input[1..];
        }
        let (result, read, written) = reader.read_field(input, &mut buffer);
        input = &input[read..];
        cell.extend_from_slice(&buffer[..written]);
        match result {
            ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
            ReadFieldResult::Field { record_end } => {
                cells.push(String::from_utf8_lossy(&cell).into_owned().into());
                cell.clear();
                if record_end {
                    break;
                }
            }
            ReadFieldResult::End => break,
        }
    }
    cursor.advance(cursor.rest.len() - input.len());
    cells
}
