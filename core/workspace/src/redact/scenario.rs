//! Scenarios: what the parser took as the language's own stays, and every other token gets an alias.

use super::aliases::Aliases;
use super::{plan, vocabulary};
use crate::format::TextClass;
use model::prelude::*;
use sim::scenario::{Token, TokenKind, TokenRole};

/// The words of a list of columns that name nothing.
const TYPES: &str = "bigint bool boolean bytea date decimal double float int integer interval jsonb not null numeric \
    precision real serial smallint text time timestamp timestamptz varchar";

pub(crate) fn jobs<'a>(tokens: &'a [(Token, TokenRole)]) -> impl Iterator<Item = (TextClass, String)> + 'a {
    tokens
        .iter()
        .filter(|(_, role)| *role == TokenRole::Job)
        .map(|(token, _)| (TextClass::Job, token.value()))
}

/// Comments go, and statements keep their lines.
pub(crate) fn rewrite(text: &str, tokens: &[(Token, TokenRole)], aliases: &mut Aliases) -> String {
    let (mut clean, mut done) = (String::new(), 0);
    for (token, role) in tokens {
        let between = text.get(done..token.span.start).unwrap_or_default();
        match between.matches('\n').count() {
            _ if between.trim_ascii().is_empty() => clean += between,
            0 => clean.push(' '),
            lines => clean += &"\n".repeat(lines),
        }
        clean += &replacement(token, *role, aliases).unwrap_or_else(|| token.text.to_owned());
        done = token.span.end;
    }
    clean + "\n"
}

/// `None` if the token stays.
fn replacement(token: &Token, role: TokenRole, aliases: &mut Aliases) -> Option<String> {
    let value = token.value();
    let alias = match (role, token.kind) {
        (TokenRole::Fixed, _) | (_, TokenKind::End) => return None,
        (TokenRole::Plan, _) => return Some(format!("$plan${}$plan$", plan::rewrite(&value, aliases))),
        (TokenRole::Caption, _) | (TokenRole::Skipped, TokenKind::Block) => return Some("''".to_owned()),
        (TokenRole::Term, _) => {
            return (!vocabulary::is_term(&value)).then(|| format!("'{}'", vocabulary::term(&value)));
        }
        (TokenRole::Job, _) => aliases.name(&value),
        (TokenRole::Name, _) => aliases.label(&value),
        (TokenRole::Skipped, TokenKind::Symbol) => return (!value.is_ascii()).then(|| "?".to_owned()),
        (TokenRole::Skipped, TokenKind::Word) if TYPES.split(' ').any(|word| word == value) => return None,
        (TokenRole::Skipped, TokenKind::Word | TokenKind::Quoted) => aliases.name(&value),
        (TokenRole::Skipped, TokenKind::Text | TokenKind::Number) => aliases.literal(&value),
    };
    (alias != value).then(|| if token.kind == TokenKind::Text { format!("'{alias}'") } else { alias })
}
