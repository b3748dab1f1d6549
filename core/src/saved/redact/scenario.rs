//! Scenarios: what the parser took as the language's own stays, and every other token gets an alias.

use super::aliases::Aliases;
use super::{plan, vocabulary};
use crate::prelude::*;
use crate::saved::format::Class;
use crate::scenario::{Kind, Role, Token};

/// The words of a list of columns that name nothing.
const TYPES: &str = "bigint bool boolean bytea date decimal double float int integer interval jsonb not null numeric \
    precision real serial smallint text time timestamp timestamptz varchar";

pub fn jobs<'a>(tokens: &'a [(Token, Role)]) -> impl Iterator<Item = (Class, String)> + 'a {
    tokens.iter().filter(|(_, role)| *role == Role::Job).map(|(token, _)| (Class::Job, token.value()))
}

/// Comments go, and statements keep their lines.
pub fn rewrite(text: &str, tokens: &[(Token, Role)], aliases: &mut Aliases) -> String {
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
fn replacement(token: &Token, role: Role, aliases: &mut Aliases) -> Option<String> {
    let value = token.value();
    let alias = match (role, token.kind) {
        (Role::Fixed, _) | (_, Kind::End) => return None,
        (Role::Plan, _) => return Some(format!("$plan${}$plan$", plan::rewrite(&value, aliases))),
        (Role::Caption, _) | (Role::Skipped, Kind::Block) => return Some("''".to_owned()),
        (Role::Term, _) => {
            return (!vocabulary::is_term(&value)).then(|| format!("'{}'", vocabulary::term(&value)));
        }
        (Role::Job, _) => aliases.name(&value),
        (Role::Name, _) => aliases.label(&value),
        (Role::Skipped, Kind::Symbol) => return (!value.is_ascii()).then(|| "?".to_owned()),
        (Role::Skipped, Kind::Word) if TYPES.split(' ').any(|word| word == value) => return None,
        (Role::Skipped, Kind::Word | Kind::Quoted) => aliases.name(&value),
        (Role::Skipped, Kind::Text | Kind::Number) => aliases.literal(&value),
    };
    (alias != value).then(|| if token.kind == Kind::Text { format!("'{alias}'") } else { alias })
}
