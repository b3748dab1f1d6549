//! The lines and characters by which a frame is recognised: rules, headings and footers.

use crate::cursor::Cursor;
use crate::statement;
use crate::table::column_name;
use crate::values::leading_integer;

pub(crate) const BARS: [char; 2] = ['|', '│'];
const STROKES: [char; 5] = ['-', '─', '=', '═', '╌'];
pub(crate) const CROSSINGS: &str = "+|┼┌┬┐├┤└┴┘╞╪╡";
pub(crate) const WRAP_MARKS: [char; 2] = ['.', '…'];
pub(crate) const NEWLINE_MARKS: [char; 2] = ['+', '↵'];

pub(crate) fn is_rule(line: &str) -> bool {
    let drawn = |c| STROKES.contains(&c) || CROSSINGS.contains(c) || c == ':' || c == ' ';
    // A row of boxed cells that are all `-` has spaces on both sides of each stroke.
    line.chars().all(drawn)
        && (line.contains("--")
            || line.contains("==")
            || line.contains("|-")
            || line.contains(['─', '═', '╌']))
}

pub(crate) fn is_border(line: &str) -> bool {
    line.trim_start().starts_with(['+', '┌', '└']) && is_rule(line)
}

/// Whether the heading of a table, or the border above one, is at the cursor.
pub(crate) fn begins_grid(cursor: Cursor) -> bool {
    let (Some(first), Some(second)) = (cursor.peek(), cursor.peek_second()) else { return false };
    if is_border(first) {
        return second.trim_start().starts_with(BARS) && !is_rule(second);
    }
    is_rule(second)
        && second.contains(['+', '|', '┼'])
        && !is_border(second)
        && first.contains(BARS)
        && !is_rule(first)
}

pub(crate) fn record_number(line: &str) -> Option<usize> {
    let rest = line.trim_start().strip_prefix(['-', '─', '+', '┌', '├'])?.trim_start_matches(['-', '─']);
    let (word, number) = rest.strip_prefix("[ ")?.split_once(' ')?;
    word.eq_ignore_ascii_case("record").then(|| leading_integer(number))?
}

pub(crate) fn is_text_column(name: &str) -> bool {
    matches!(name, "query_plan" | "jsonb_build_object" | "jsonb_pretty" | "version" | "?column?")
}

pub(crate) fn is_text_heading(line: &str) -> bool {
    let heading = line.trim();
    heading.len() < 24 && is_text_column(&column_name(heading))
}

/// The number in `(3 rows)`, in any of the languages that psql speaks.
pub(crate) fn footer(line: &str) -> Option<usize> {
    let inner = line.trim_matches([' ', '\t', ',', ';', '"']).strip_prefix('(')?.strip_suffix(')')?;
    let (number, noun) = inner.split_at(inner.find(|c: char| !c.is_ascii_digit())?);
    noun.trim().chars().all(char::is_alphabetic).then(|| number.parse().ok())?
}

/// Whether something else than a row begins at the cursor, whatever the frame.
pub(crate) fn ends_rows(cursor: Cursor) -> bool {
    cursor.peek().is_none_or(|line| {
        footer(line).is_some()
            || statement::is_prompt(line)
            || record_number(line).is_some()
            || is_text_heading(line)
            || begins_grid(cursor)
    })
}
