//! Trees drawn with box characters, and the headings above them.

use super::node::Node;
use super::operator;
use crate::cursor::Cursor;
use crate::error::{Result, check_operator_depth, damaged};
use crate::values::leading_integer;
use crate::{frame, statement};

/// A line below the root: how many `│` lead up to it, whether a sibling follows, and its text.
pub(crate) fn branch(line: &str) -> Option<(usize, bool, &str)> {
    let rest = line.trim_start_matches(['│', ' ', '\t']);
    let text = rest.strip_prefix(['├', '└', '┌'])?.strip_prefix('─')?.trim_start_matches('─').trim();
    Some((line[..line.len() - rest.len()].matches('│').count(), !rest.starts_with('└'), text))
}

pub(crate) fn is_branch(line: &str) -> bool {
    branch(line).is_some()
}

/// Works out depths from the box characters alone, since mail and Markdown lose spaces.
#[derive(Default)]
pub(crate) struct Depths {
    /// The depths of the entries whose next sibling is still to come. Each draws one `│`.
    open: Vec<u32>,
    last: u32,
}

impl Depths {
    pub(crate) fn next(&mut self, bars: usize, has_sibling: bool) -> u32 {
        self.last = self.open.get(bars).copied().unwrap_or(self.last + 1);
        self.open.truncate(bars);
        self.open.extend(has_sibling.then_some(self.last));
        self.last
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        !self.open.is_empty()
    }
}

pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    /// The line at which it breaks off.
    pub cut: Option<u32>,
}

/// Without psql's mark for a cell that goes on, which survives where the frame's heading did not.
pub(crate) fn content(line: &str) -> &str {
    line.trim_end().trim_end_matches(['+', '↵']).trim()
}

/// Skips lines that hold nothing but that mark.
pub(crate) fn skip_padding(cursor: &mut Cursor) {
    while cursor.peek().is_some_and(|line| content(line).is_empty()) {
        cursor.next_line();
    }
}

fn open_brackets(text: &str) -> isize {
    // Every other piece between quotes is a literal.
    let marks = text.split('\'').step_by(2).flat_map(str::bytes);
    marks
        .map(|byte| isize::from(byte == b'{' || byte == b'[') - isize::from(byte == b'}' || byte == b']'))
        .sum()
}

/// Takes the tree whose root is at the cursor.
pub(crate) fn take(cursor: &mut Cursor) -> Result<Tree> {
    let mut entries = vec![(0, cursor.line, content(cursor.next_line().unwrap_or_default()).to_owned())];
    let mut depths = Depths::default();
    let mut brackets = open_brackets(&entries[0].2);
    loop {
        let mut ahead = *cursor;
        skip_padding(&mut ahead);
        let (number, spaced) = (ahead.line, ahead.rest.starts_with(' '));
        let (Some(line), Some((_, _, last))) = (ahead.next_line().map(content), entries.last_mut()) else {
            break;
        };
        if let Some((bars, has_sibling, text)) = branch(line) {
            brackets = open_brackets(text);
            entries.push((depths.next(bars, has_sibling), number, text.to_owned()));
        } else if line.starts_with(['?', '\u{fffd}', 'Γ', 'â']) {
            // The last two begin a box character that was read as code page 437 or 1252.
            *cursor = ahead;
            return Err(damaged(number, "the plan's box characters were lost; save it as UTF-8"));
        } else if is_wrapped(last, brackets, line, ahead) && (number == cursor.line || brackets > 0) {
            brackets += open_brackets(line);
            last.extend([if spaced || last.ends_with([',', ':', '{']) { " " } else { "" }, line]);
        } else {
            break;
        }
        *cursor = ahead;
    }
    let breaks_off = entries.last().filter(|(_, _, text)| {
        depths.is_unfinished() || text.ends_with(':') || brackets > 0 && !text.ends_with('}')
    });
    let cut = breaks_off.map(|&(_, line, _)| line);
    Ok(Tree { nodes: nodes(entries)?, cut })
}

/// Whether `line` is the rest of `last`, which a terminal or a mail client broke.
fn is_wrapped(last: &str, brackets: isize, line: &str, after: Cursor) -> bool {
    if is_heading(line)
        || table_number(line).is_some()
        || statement::is_prompt(line)
        || frame::footer(line).is_some()
    {
        return false;
    }
    let lacks_source =
        last.starts_with("StreamExchange") && !last.ends_with(|c: char| c.is_ascii_digit() || c == '}');
    let unfinished =
        brackets > 0 || last.is_empty() || last.ends_with(':') || lacks_source || line.starts_with('{');
    unfinished || !line.starts_with("Stream") && !line.starts_with('│') && after.peek().is_some_and(is_branch)
}

/// Folds the fields, which begin in lower case, into their operators.
fn nodes(entries: Vec<(u32, u32, String)>) -> Result<Vec<Node>> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut field_depth = None;
    for (depth, line, text) in entries {
        field_depth = field_depth
            .filter(|&field| depth > field)
            .or(text.starts_with(char::is_lowercase).then_some(depth));
        match nodes.last_mut().filter(|_| field_depth.is_some()) {
            Some(node) => node.fields.extend([", ", &text]),
            None if text.is_empty() => {}
            None => {
                check_operator_depth(depth, line)?;
                nodes.push(operator::node(depth, line, &text));
            }
        }
    }
    Ok(nodes)
}

/// Whether a tree of `convention` (`Stream`, `Batch`, `Logical`) begins at the cursor.
pub(crate) fn is_root(cursor: Cursor, convention: &str) -> bool {
    let line = cursor.peek().unwrap_or_default().trim();
    let Some(kind) =
        operator::name(line).strip_prefix(convention).filter(|kind| kind.starts_with(char::is_uppercase))
    else {
        return false;
    };
    let usual = matches!(kind, "Materialize" | "Sink" | "Source" | "Project" | "Exchange" | "Values")
        && line.contains('{');
    usual || cursor.peek_second().is_some_and(is_branch)
}

pub(crate) fn fragment_number(line: &str) -> Option<u32> {
    content(line).strip_prefix("Fragment ")?.trim().parse().ok()
}

pub(crate) fn table_number(line: &str) -> Option<u32> {
    let rest = content(line).strip_prefix("Table ")?;
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
    (after.is_empty() || after.starts_with('{')).then(|| leading_integer(rest))?
}

/// Of a heading of `DESCRIBE FRAGMENTS`: the id as printed, and what follows its bracket.
pub(crate) fn described_heading(line: &str) -> Option<(&str, &str)> {
    let (id, rest) = content(line).strip_prefix("Fragment ")?.split_once(" (")?;
    (!id.contains(' ') && (rest.starts_with("Actor") || rest.starts_with("Table "))).then_some((id, rest))
}

pub(crate) fn is_heading(line: &str) -> bool {
    fragment_number(line).is_some() || described_heading(line).is_some()
}
