//! What can be wrong with a scenario: its text, or what it asks of the cluster.

use core::fmt;
use core::ops::Range;

use serde::{Deserialize, Serialize};

use model::prelude::*;
use model::text::printable;

/// Text that is not a scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScenarioError {
    /// These two count from 1. Columns and the length are in characters.
    pub line: u32,
    pub column: u32,
    pub length: u32,
    /// In bytes.
    pub offset: u32,
    pub message: String,
    /// What was probably meant in place of the marked text.
    pub suggestion: Option<String>,
}

impl ScenarioError {
    pub(super) fn new(text: &str, span: Range<usize>, message: String) -> Self {
        let before = text.get(..span.start).unwrap_or_default();
        let marked = text.get(span.clone()).unwrap_or_default();
        Self {
            line: before.matches('\n').count() as u32 + 1,
            column: before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1,
            length: marked.chars().take_while(|&c| c != '\n').count().max(1) as u32,
            offset: span.start as u32,
            message,
            suggestion: None,
        }
    }

    /// The message, then its line of `text` with the place marked. Safe to print on a terminal.
    pub fn render(&self, text: &str) -> String {
        const CONTEXT: usize = 60;
        let line = text.lines().nth((self.line as usize).saturating_sub(1)).unwrap_or_default();
        let column = (self.column as usize).saturating_sub(1);
        let length = (self.length as usize).min(CONTEXT);
        let piece = |skip: usize, take: usize| {
            printable(&line.chars().skip(skip).take(take).collect::<String>().replace('\t', " "))
        };
        let before = piece(column.saturating_sub(CONTEXT), column.min(CONTEXT));
        let indent = " ".repeat(unicode_width::UnicodeWidthStr::width(before.as_str()));
        let (rest, marks) = (piece(column, length + CONTEXT), "^".repeat(length));
        format!("{}\n  {before}{rest}\n  {indent}{marks}", printable(&self.to_string()))
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)?;
        self.suggestion.iter().try_for_each(|word| write!(f, "; did you mean {word}?"))
    }
}

impl core::error::Error for ScenarioError {}

/// The candidate that `word` most probably misspells.
pub(super) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (word.len() / 3).clamp(1, 3);
    let close =
        candidates.into_iter().filter(|other| word.len() < 80 && word.len().abs_diff(other.len()) <= allowed);
    let scored = close.map(|other| (distance(word.as_bytes(), other.as_bytes()), other));
    scored
        .filter(|&(edits, _)| edits <= allowed && edits < word.len())
        .min_by_key(|best| best.0)
        .map(|best| best.1)
}

/// Insertions, deletions, substitutions and swaps of neighbours, regardless of case.
fn distance(from: &[u8], to: &[u8]) -> usize {
    let same = |i: usize, j: usize| from[i].eq_ignore_ascii_case(&to[j]);
    let mut older: Vec<usize> = Vec::new();
    let mut above: Vec<usize> = (0..=to.len()).collect();
    for i in 0..from.len() {
        let mut row = vec![i + 1];
        for j in 0..to.len() {
            let mut best = (above[j] + usize::from(!same(i, j))).min(above[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                best = best.min(older[j - 1] + 1);
            }
            row.push(best);
        }
        older = core::mem::replace(&mut above, row);
    }
    above[to.len()]
}

/// Returns the reason why a statement is refused, given as for `format!`.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(alloc::format!($($message)*))
    };
}
pub(crate) use refuse;

/// Turns one of meta's refusals into the reason that a statement gives.
pub(crate) fn reason(refusal: impl fmt::Display) -> String {
    refusal.to_string()
}
