//! Takes connectors' credentials out of a scenario's text, whether or not it parses.

use super::parse::{Kind, is_option, pieces};
use crate::import::evidence::scrub::{without_secrets, without_url_secrets};
use crate::prelude::*;

/// What stands for the value of a connector's property.
pub const HIDDEN_VALUE: &str = "\u{2026}";

/// Where a piece of text stands with regard to a list of options.
#[derive(Default)]
struct Options {
    /// How many parentheses are open since the list began. 0 outside a list.
    depth: u32,
    key: String,
    /// After the `=`: whether the value is one to hide.
    hides: Option<bool>,
    /// The two tokens before this one.
    before: [String; 2],
    after_string: bool,
}

impl Options {
    /// Moves past a token, and says whether it belongs to a value to hide.
    fn pass(&mut self, token: &str) -> bool {
        let opens = self.before[1] == "with" || matches!(self.before[0].as_str(), "format" | "encode");
        let word = token.trim_matches(['\'', '"']).to_lowercase();
        match (token, self.depth) {
            ("(", 0) => self.depth = opens.into(),
            (_, 0) => {}
            (";", _) | (")", 1) => *self = Self::default(),
            (",", 1) => (self.key, self.hides) = (String::new(), None),
            ("(", _) => self.depth += 1,
            (")", _) => self.depth -= 1,
            // Nothing follows an option's string, unless a quote is missing and this is the next one's value.
            _ if self.hides.is_some() => self.hides = self.hides.map(|hides| hides || self.after_string),
            _ if token == "=" || token.eq_ignore_ascii_case("to") && !self.key.is_empty() => {
                self.hides = Some(!is_option(&self.key));
                self.after_string = false;
                return false;
            }
            _ => self.key += &word,
        }
        self.before = [core::mem::take(&mut self.before[1]), word];
        self.after_string = token.starts_with('\'');
        self.hides == Some(true)
    }
}

/// `text` with `'…'` for the value of every connector's property, in comments and pasted plans too. It runs as before.
pub fn without_credentials(text: &str) -> String {
    cleaned(text, plan_without_credentials, in_comment)
}

/// A plan may be pasted with the statement that it explains, and the command that connected.
pub fn plan_without_credentials(text: &str) -> String {
    let is_of_tree = |line: &str| {
        line.contains(['\u{251c}', '\u{2514}', '\u{2502}']) || line.trim_start().starts_with("Stream")
    };
    let clean = |line: &str| if is_of_tree(line) { line.to_owned() } else { without_secrets(line) };
    cleaned(text, without_secrets, without_secrets).split('\n').map(clean).collect::<Vec<_>>().join("\n")
}

/// It may be a statement that was put aside.
fn in_comment(text: &str) -> String {
    without_secrets(&cleaned(text, without_secrets, without_secrets))
}

/// The two functions clean what stands between dollar quotes, and in comments.
fn cleaned(text: &str, in_block: fn(&str) -> String, in_comment: fn(&str) -> String) -> String {
    let mut clean = String::new();
    let (mut options, mut is_hiding) = (Options::default(), false);
    for (kind, piece) in pieces(text) {
        if kind.is_some() && options.pass(piece) {
            match core::mem::replace(&mut is_hiding, true) {
                true => clean.truncate(clean.trim_end_matches(' ').len()),
                false => clean.extend(["'", HIDDEN_VALUE, "'"]),
            }
            continue;
        }
        is_hiding &= kind.is_none();
        match kind {
            Some(Kind::Block) => {
                clean += &within(piece, piece[1..].find('$').map_or(1, |at| at + 2), in_block)
            }
            Some(Kind::Text) => clean += &within(piece, 1, in_string),
            None if piece.starts_with("--") => clean.extend(["--", &in_comment(&piece[2..])]),
            None if piece.starts_with("/*") => clean += &within(piece, 2, in_comment),
            _ => clean += piece,
        }
    }
    clean
}

/// Cleans all of `piece` but the marks of this width that open and close it.
fn within(piece: &str, width: usize, clean: fn(&str) -> String) -> String {
    let end = piece.len() - width;
    [&piece[..width], &clean(&piece[width..end]), &piece[end..]].concat()
}

/// A doubled quote must stay whole.
fn in_string(text: &str) -> String {
    without_url_secrets(&text.replace("''", "'")).replace('\'', "''")
}
