//! The statements of a scenario, and the names that they use.

use super::words::Names;
use model::prelude::*;
use sim::scenario::{Token, TokenKind, TokenRole, pieces, roles, values};

/// A statement with the comments before it, and its tokens if it parses.
pub(crate) type Part<'a> = (&'a str, Option<Vec<(Token<'a>, TokenRole)>>);

/// Statements are read one by one, so that a mistake in one costs the others nothing.
pub(crate) fn parts(text: &str) -> Vec<Part<'_>> {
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
pub(crate) fn names(parts: &[Part]) -> Names {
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
