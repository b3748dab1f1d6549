//! Scenarios: what the language understands stays, so that one plays as before, and its prose is cleared as prose.

use super::text::{Style, clear};
use super::{Clearing, Names};
use model::prelude::*;
use sim::scenario::{HIDDEN_VALUE, Token, TokenKind, TokenRole, pieces, roles, values};

/// A statement with the comments before it, and its tokens if it parses.
type Part<'a> = (&'a str, Option<Vec<(Token<'a>, TokenRole)>>);

/// Statements are read one by one, so that a mistake in one costs the others nothing.
pub fn parts(text: &str) -> Vec<Part<'_>> {
    let mut parts: Vec<Part> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for (_, piece) in pieces(text) {
        end += piece.len();
        if piece == ";" || end == text.len() {
            let tokens = roles(&text[start..end]).ok();
            // After a missing quote, a semicolon may have been meant as part of a string.
            let joined = parts.pop_if(|last| last.1.is_none() && tokens.is_none());
            parts.push((&text[start - joined.map_or(0, |part| part.0.len())..end], tokens));
            start = end;
        }
    }
    parts
}

/// The names that the statements use.
pub fn names(parts: &[Part]) -> Names {
    let of_part = |tokens: &Vec<(Token, TokenRole)>| -> Vec<String> {
        let named = tokens.iter().zip(values(tokens.iter().map(|(token, _)| token)));
        let named = named
            .filter(|((_, role), is_value)| !is_value && matches!(role, TokenRole::Job | TokenRole::Name));
        named
            .filter(|((token, _), _)| token.kind != TokenKind::Number)
            .map(|((token, _), _)| token.value())
            .collect()
    };
    parts.iter().filter_map(|part| part.1.as_ref()).flat_map(of_part).collect()
}

impl Clearing {
    pub(super) fn scenario(&mut self, parts: &[Part]) -> String {
        let mut clean = String::new();
        for (text, tokens) in parts {
            match tokens {
                Some(tokens) => self.statement(text, tokens, &mut clean),
                None => self.mistyped(text, &mut clean),
            }
        }
        clean
    }

    fn statement(&mut self, text: &str, tokens: &[(Token, TokenRole)], clean: &mut String) {
        let mut done = 0;
        for ((token, role), is_value) in tokens.iter().zip(values(tokens.iter().map(|(token, _)| token))) {
            self.comments(&text[done..token.span.start], clean);
            done = token.span.end;
            let value = token.value();
            let own = match role {
                _ if is_value => {
                    clean.extend(["'", HIDDEN_VALUE, "'"]);
                    continue;
                }
                TokenRole::Plan => self.plan(&value),
                TokenRole::Caption => clear(&value, Style::Prose, &self.names),
                _ => value.clone(),
            };
            match token.kind {
                _ if own == value => *clean += token.text,
                TokenKind::Block => clean.extend([dollar_tag(token.text), &own, dollar_tag(token.text)]),
                _ => clean.extend(["'", &own.replace('\'', "''"), "'"]),
            }
        }
        self.comments(&text[done..], clean);
    }

    /// `text` holds only space and comments. Those on neighbouring lines may be one statement that was put aside.
    fn comments(&self, text: &str, clean: &mut String) {
        if text.trim_ascii().is_empty() {
            return *clean += text;
        }
        let mut lines = String::new();
        let flush = |lines: &mut String, clean: &mut String| {
            let own = clear(lines.trim_end(), Style::Prose, &self.names);
            // A value that went may have held the marks that began its later lines.
            let is_whole = pieces(&own).all(|(kind, _)| kind.is_none());
            let own = if is_whole { own } else { own.replace('\n', "\n--").replace('\r', "") };
            clean.extend([&own, &lines[lines.trim_end().len()..]]);
            lines.clear();
        };
        for (_, piece) in pieces(text) {
            match piece.strip_prefix("/*").and_then(|rest| rest.strip_suffix("*/")) {
                Some(inner) => {
                    flush(&mut lines, clean);
                    clean.extend(["/*", &clear(inner, Style::Prose, &self.names), "*/"]);
                }
                None => {
                    // The mark is set apart from a first word that may go.
                    let glued = piece.strip_prefix("--").filter(|rest| {
                        clear(piece, Style::Prose, &self.names).starts_with(HIDDEN_VALUE) && !rest.is_empty()
                    });
                    lines.extend(glued.map_or([piece, ""], |rest| ["-- ", rest]));
                }
            }
        }
        flush(&mut lines, clean);
    }

    fn mistyped(&mut self, text: &str, clean: &mut String) {
        let opening = pieces(text).take_while(|(kind, _)| kind.is_none()).map(|(_, piece)| piece.len()).sum();
        self.comments(&text[..opening], clean);
        let mut rest = String::new();
        for (kind, piece) in pieces(&text[opening..]) {
            if kind == Some(TokenKind::Block) && piece.contains("Stream") {
                let tag = dollar_tag(piece);
                clean.extend([&clear(&core::mem::take(&mut rest), Style::Statements, &self.names), tag]);
                clean.extend([&self.plan(&piece[tag.len()..piece.len() - tag.len()]), tag]);
            } else {
                rest += piece;
            }
        }
        *clean += &clear(&rest, Style::Statements, &self.names);
    }
}

fn dollar_tag(block: &str) -> &str {
    &block[..block[1..].find('$').map_or(1, |at| at + 2)]
}
