//! Removes SQL and credentials from free text.

use crate::prelude::*;

const HIDDEN: &str = "\u{2026}";
const CREATED: [&str; 10] = [
    "table ",
    "source ",
    "sink ",
    "materialized view ",
    "index ",
    "connection ",
    "secret ",
    "function ",
    "user ",
    "or replace ",
];
const SECRET_NAMES: [&str; 11] = [
    "password",
    "passwd",
    "pwd",
    "secret",
    "token",
    "credential",
    "jaas",
    "access",
    "private",
    "apikey",
    "authorization",
];

/// `text` without SQL definitions, option values, and the user and query of any URL.
pub fn scrub(text: &str) -> String {
    without_secret_values(&without_url_secrets(&without_definitions(text)))
}

/// The length of `text` up to the first `quote` that no backslash escapes.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    let closes = |c: char| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    };
    text.find(closes).unwrap_or(text.len())
}

fn without_definitions(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let (mut clean, mut done) = (String::new(), 0);
    for (start, word) in lower.match_indices("create ") {
        let (Some(before), Some(statement)) = (text.get(done..start), text.get(start..)) else { continue };
        let rest = lower.get(start + word.len()..).unwrap_or_default();
        let quote = before.chars().next_back().filter(|c| matches!(c, '"' | '`'));
        // In "failed to create table t: …" the words are prose, and what follows is the cause.
        let is_sql = statement.starts_with("CREATE") || !before.ends_with("to ") && !before.ends_with("not ");
        if is_sql && CREATED.iter().any(|kind| rest.starts_with(kind)) {
            clean.extend([before, "CREATE ", HIDDEN]);
            done = start + quote.map_or(statement.len(), |quote| quoted_length(statement, quote));
        }
    }
    clean + text.get(done..).unwrap_or_default()
}

fn without_url_secrets(text: &str) -> String {
    let mut clean = String::new();
    for word in text.split_inclusive(char::is_whitespace) {
        let Some((scheme, rest)) = word.split_once("://") else {
            clean.push_str(word);
            continue;
        };
        // A password may hold any mark, so everything up to the last `@` goes, unless that is in a query's value.
        let query = rest.find(['?', ';']).filter(|&at| rest.get(at..).is_some_and(|tail| tail.contains('=')));
        let address = query.and_then(|at| rest.get(..at)).unwrap_or(rest);
        let host = match address.rsplit_once('@') {
            Some((_, host)) => host,
            None if query.is_some() && rest.contains('@') => "",
            None => address,
        };
        clean.extend([scheme, "://", host]);
        if query.is_some() {
            clean.extend(["?", HIDDEN, word.get(word.trim_end().len()..).unwrap_or_default()]);
        }
    }
    clean
}

fn names_a_secret(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '"', '\'', '\\']);
    let name = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).next();
    let name = name.unwrap_or_default().to_ascii_lowercase();
    let is_key = name.ends_with("key") && !matches!(name.as_str(), "join_key" | "key");
    (is_key || SECRET_NAMES.iter().any(|secret| name.contains(secret))) && !name.contains("denied")
}

fn without_secret_values(text: &str) -> String {
    let (mut clean, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.find(['=', ':']).and_then(|at| rest.split_at_checked(at + 1)) {
        clean.push_str(before);
        let value = after.trim_start();
        let is_option = before.ends_with('=') && value.starts_with('\'');
        rest = after;
        if is_option || names_a_secret(before.trim_end_matches(['=', ':'])) {
            clean.extend([after.get(..after.len() - value.len()).unwrap_or_default(), HIDDEN]);
            rest = after_value(value);
        }
    }
    clean + rest
}

fn after_value(value: &str) -> &str {
    let value = ["Some(", "Bearer ", "Basic "].iter().fold(value, |rest, lead| rest.trim_start_matches(lead));
    if let Some(inner) = value.strip_prefix("\\\"") {
        return inner.split_once("\\\"").map_or("", |(_, rest)| rest);
    }
    let mut rest = value;
    // SQL doubles a quote within a string, which reads here as two strings in a row.
    while let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        let inner = rest.get(1..).unwrap_or_default();
        rest = inner.get(quoted_length(inner, quote) + 1..).unwrap_or_default();
    }
    if rest.len() < value.len() { rest } else { value.trim_start_matches(|c: char| !c.is_whitespace()) }
}
