//! Tables drawn with bars and rules: psql's aligned display with any border, boxed tables and Markdown.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::marks::{BARS, CROSSINGS, NEWLINE_MARKS, WRAP_MARKS, begins_grid, ends_rows, is_border, is_rule};
use super::rows::{continue_cell, give_surplus_to_text, reject_row, require_footer, take_footer};
use crate::cursor::Cursor;
use crate::table::{Cells, Table, column_name};
use model::Coverage;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// psql marks a cell that goes on.
    Psql,
    /// A row lasts until the next rule.
    Boxed,
    Markdown,
}

struct Grid {
    style: Style,
    bar: char,
    bordered: bool,
    /// The display columns of the inner bars.
    bars: Vec<usize>,
    width: usize,
}

pub(crate) fn take<'a>(cursor: &mut Cursor<'a>) -> Option<Table<'a>> {
    if !begins_grid(*cursor) {
        return None;
    }
    let mut ahead = *cursor;
    let top = ahead.peek().filter(|line| is_border(line));
    if top.is_some() {
        ahead.next_line();
    }
    let line = ahead.line;
    let heading = ahead.next_line()?;
    let rule = ahead.next_line().filter(|line| is_rule(line))?;
    *cursor = ahead;
    let grid = Grid::new(top, heading, rule);
    let columns = grid.inner(heading).split(grid.bar).map(column_name).collect();
    let mut table = Table::new(line, columns, Coverage::Unproven);
    let closed = grid.rows(&mut table, cursor, top.is_some());
    match (grid.style, top) {
        (_, Some(_)) if !closed => {
            table.mark_cut(cursor.line, "the table is cut off before its bottom border")
        }
        (Style::Psql, None) => require_footer(&mut table, cursor),
        _ => drop(take_footer(&mut table, cursor)),
    }
    if closed && table.coverage == Coverage::Unproven {
        table.coverage = Coverage::Complete;
    }
    Some(table)
}

impl Grid {
    fn new(top: Option<&str>, heading: &str, rule: &str) -> Self {
        let style = match top {
            Some(_) if rule.contains(['=', '═']) => Style::Boxed,
            None if rule.contains('|') && !rule.contains('+') => Style::Markdown,
            _ => Style::Psql,
        };
        let drawn = top.unwrap_or(rule).trim_end();
        let bordered = heading.trim_start().starts_with(BARS);
        let crossings = drawn.chars().enumerate().filter(|&(_, c)| CROSSINGS.contains(c));
        let mut bars: Vec<usize> = crossings.map(|(column, _)| column).collect();
        if bordered && !bars.is_empty() {
            let left = bars.remove(0);
            bars.pop();
            bars.iter_mut().for_each(|column| *column -= left + 1);
        }
        let bar = if heading.contains('│') { '│' } else { '|' };
        Self { style, bar, bordered, bars, width: drawn.chars().count() }
    }

    /// A line without its outer bars.
    fn inner<'a>(&self, line: &'a str) -> &'a str {
        if !self.bordered {
            return line;
        }
        let line = line.trim();
        let line = line.strip_prefix(self.bar).unwrap_or(line);
        line.strip_suffix(self.bar).unwrap_or(line)
    }

    /// A line's cells with their margins. Where there are too many bars, those under the rule's crossings count.
    fn split<'a>(&self, line: &'a str, columns: &[String]) -> Cells<'a> {
        let line = self.inner(line);
        if self.style == Style::Markdown && line.contains('\\') {
            let protected = line.replace("\\|", "\0").replace("\\_", "_");
            return protected.split('|').map(|cell| cell.replace('\0', "|").into()).collect();
        }
        let mut cells: Cells = line.split(self.bar).map(Cow::Borrowed).collect();
        if cells.len() > columns.len() {
            cells = self.cut_at_crossings(line).unwrap_or(cells);
            give_surplus_to_text(&mut cells, columns, self.bar);
        }
        cells
    }

    fn cut_at_crossings<'a>(&self, line: &'a str) -> Option<Cells<'a>> {
        let mut cells = Cells::new();
        let (mut column, mut start) = (0, 0);
        for (at, c) in line.char_indices() {
            let Some(&bar) = self.bars.get(cells.len()) else { break };
            if column == bar && c == self.bar {
                cells.push(line[start..at].into());
                start = at + c.len_utf8();
            }
            column += c.width().unwrap_or(0);
        }
        cells.push(line[start..].into());
        (cells.len() == self.bars.len() + 1).then_some(cells)
    }

    /// Reads the rows, and says whether a bottom border ended them.
    fn rows<'a>(&self, table: &mut Table<'a>, cursor: &mut Cursor<'a>, boxed: bool) -> bool {
        // For each cell of the last row, whether its next line is due.
        let mut open: Vec<bool> = Vec::new();
        loop {
            let mut ahead = *cursor;
            ahead.skip_blank_lines();
            let (start, number) = (ahead, ahead.line);
            let Some(line) = ahead.next_line() else { return false };
            if boxed && is_rule(line) {
                *cursor = ahead;
                open.clear();
                // Some clients draw the same rule between rows as at the bottom.
                let goes_on = ahead.peek().is_some_and(|next| next.trim_start().starts_with(self.bar));
                if is_border(line) && !goes_on {
                    return true;
                }
                continue;
            }
            let is_row =
                if self.bordered { line.trim_start().starts_with(self.bar) } else { line.contains(self.bar) };
            if !boxed && ends_rows(start) || !is_row && !self.is_interrupted(ahead) {
                return false;
            }
            *cursor = ahead;
            let cells = self.split(line, &table.columns);
            let whole = cells.len() - usize::from(self.breaks_off(line, start.rest, &cells));
            if whole != table.columns.len() || whole != cells.len() {
                reject_row(table, number, whole);
                open.clear();
            } else {
                self.push(table, &mut open, number, line, cells);
            }
        }
    }

    /// Whether rows go on at the cursor, after a line such as `...`.
    fn is_interrupted(&self, cursor: Cursor) -> bool {
        !ends_rows(cursor)
            && cursor.peek().is_some_and(|line| {
                line.matches(self.bar).count() == self.bars.len() + 2 * usize::from(self.bordered)
                    && line.trim_start_matches([' ', self.bar]).starts_with(|c: char| c.is_ascii_digit())
            })
    }

    /// Whether the text ends inside the last cell of `line`, which would shorten a number.
    fn breaks_off(&self, line: &str, rest: &str, cells: &Cells) -> bool {
        if line.len() != rest.len() {
            return false;
        }
        if self.bordered {
            return !line.trim_end().ends_with(self.bar);
        }
        // psql sets numbers flush right, and keeps no other text away from the left margin.
        cells.last().is_some_and(|cell| cell.starts_with("  ")) && line.width() + 1 < self.width
    }

    fn push<'a>(
        &self,
        table: &mut Table<'a>,
        open: &mut Vec<bool>,
        number: u32,
        line: &str,
        cells: Cells<'a>,
    ) {
        let last = cells.len() - 1;
        let goes_on = |(at, cell): (usize, &Cow<str>)| match self.style {
            Style::Boxed => true,
            Style::Markdown => false,
            // Without a border, only its position tells the last margin from content.
            Style::Psql => {
                (cell.ends_with(NEWLINE_MARKS) || cell.ends_with(WRAP_MARKS))
                    && (at < last || self.bordered || line.width() >= self.width || cell.ends_with(" +"))
            }
        };
        let next: Vec<bool> = cells.iter().enumerate().map(goes_on).collect();
        // A full stop in the margin is a wrap only if the next line answers it.
        let answered = |row: &Cells| {
            row.iter().zip(&cells).zip(&*open).any(|((cell, more), &open)| {
                open && (self.style == Style::Boxed
                    || !cell.ends_with(WRAP_MARKS)
                    || more.starts_with(WRAP_MARKS))
            })
        };
        match table.rows.last_mut().filter(|(_, row)| answered(row)) {
            Some((_, row)) => {
                for ((cell, more), _) in row.iter_mut().zip(&cells).zip(&*open).filter(|(_, open)| **open) {
                    let wrapped = self.style == Style::Psql
                        && cell.to_mut().pop().is_some_and(|mark| WRAP_MARKS.contains(&mark));
                    let margin = |c| c == ' ' || wrapped && WRAP_MARKS.contains(&c);
                    continue_cell(cell, wrapped, more.strip_prefix(margin).unwrap_or(more));
                }
            }
            None => table.rows.push((number, cells)),
        }
        *open = next;
    }
}
