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
/// A name that holds one of these names a secret.
const SECRET_NAMES: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "credential",
    "jaas",
    "access",
    "private",
    "apikey",
    "authorization",
    "cookie",
    "keytab",
];
/// These do only as a name's last word, since they are also parts of harmless ones.
const SECRET_ENDINGS: [&str; 9] =
    ["pass", "pw", "auth", "sig", "signature", "sas", "jwt", "info", "userinfo"];
/// What follows these is a secret, though no `=` or `:` says so.
const SECRET_LEADS: [&str; 12] = [
    "bearer ",
    "identified by ",
    "--password ",
    "--pass ",
    "--token ",
    "--secret-key ",
    "--secret ",
    "--api-key ",
    "--user ",
    " -u ",
    "password%3d",
    "<password>",
];
const SCHEMES: [&str; 6] = ["Bearer ", "bearer ", "Basic ", "basic ", "Token ", "ApiKey "];
/// How web tokens and the keys of well-known services begin.
const TOKEN_PREFIXES: [&str; 7] = ["eyJ", "AKIA", "ASIA", "AIza", "ghp_", "xoxb-", "ya29."];
const SHORTEST_TOKEN: usize = 20;

/// `text` without SQL definitions, option values, keys, tokens, and the credentials in any address.
pub fn scrub(text: &str) -> String {
    without_secrets(&without_definitions(text))
}

/// As [`scrub`], but SQL stays.
pub fn without_secrets(text: &str) -> String {
    let steps =
        [without_url_secrets, without_logins, without_secret_values, without_tokens, without_led_values];
    steps.iter().fold(without_key_blocks(text), |text, step| step(&text))
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || "._-".contains(c)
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

pub fn without_url_secrets(text: &str) -> String {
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

fn without_key_blocks(text: &str) -> String {
    let (mut clean, mut rest) = (String::new(), text);
    while let Some((before, block)) = rest.split_once("-----BEGIN ") {
        clean.extend([before, HIDDEN]);
        let end = block.split_once("-----END ").and_then(|(_, end)| end.split_once("-----"));
        rest = end.map_or("", |(_, after)| after);
    }
    clean + rest
}

/// Removes logins that no `://` announces, as in `bob:pw@tcp(db:3306)` and `jdbc:oracle:thin:bob/pw@db`.
fn without_logins(text: &str) -> String {
    let (mut clean, mut rest) = (String::new(), text);
    while let Some(first) = rest.find('@') {
        let word =
            rest.get(first..).unwrap_or_default().split(char::is_whitespace).next().unwrap_or_default();
        let (before, after) = rest.split_at(first + word.rfind('@').unwrap_or(0));
        match login_start(before).and_then(|start| before.get(..start)) {
            Some(kept) => clean.extend([kept, HIDDEN, "@"]),
            None => clean.extend([before, "@"]),
        }
        rest = after.get(1..).unwrap_or_default();
    }
    clean + rest
}

/// Where the user's name begins, if `text` ends in a name, a colon or a slash, and a password.
fn login_start(text: &str) -> Option<usize> {
    // A quoted password may hold spaces.
    let unquoted = text.strip_suffix('"').and_then(|inner| Some(inner.rsplit_once('"')?.0));
    let text = unquoted.filter(|lead| lead.trim_end_matches('\\').ends_with([':', '/'])).unwrap_or(text);
    let word = text.rsplit(char::is_whitespace).next()?;
    let mut names = word.match_indices([':', '/']).filter_map(|(at, _)| word.get(..at));
    let name = names.find(|lead| lead.ends_with(is_name_part))?;
    Some(text.len() - word.len() + name.trim_end_matches(is_name_part).len())
}

fn without_tokens(text: &str) -> String {
    let is_token_part = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let mut clean = String::new();
    for piece in text.split_inclusive(|c| !is_token_part(c)) {
        let word = piece.trim_end_matches(|c| !is_token_part(c));
        let is_token =
            word.len() >= SHORTEST_TOKEN && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
        clean.extend([if is_token { HIDDEN } else { word }, piece.get(word.len()..).unwrap_or_default()]);
    }
    clean
}

/// Removes what follows a word such as `Bearer`, and a string that follows a secret's name, as in `PASSWORD 'pw'`.
fn without_led_values(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let ends = |lead: &'static str| lower.match_indices(lead).map(move |(at, _)| at + lead.len());
    let mut starts: Vec<usize> = SECRET_LEADS.into_iter().flat_map(ends).collect();
    let is_quoted = |&at: &usize| text.get(at..).is_some_and(|rest| rest.starts_with(['\'', '"', '\\']));
    let names = ["password ", "secret ", "token ", "password\", ", "password\\\", ", "password', "];
    starts.extend(names.into_iter().flat_map(ends).filter(is_quoted));
    starts.extend(ends(" -p").filter(|_| lower.contains("mysql")));
    let is_encoded = |&at: &usize| {
        let word = text.get(at..).and_then(|rest| rest.split([' ', '"', '\'']).next()).unwrap_or_default();
        word.len() >= 8 && word.chars().skip(1).any(|c| c.is_ascii_uppercase() || c == '=')
    };
    starts.extend(ends("basic ").filter(is_encoded));
    starts.sort_unstable();
    let (mut clean, mut done) = (String::new(), 0);
    for start in starts {
        let (Some(before), Some(value)) = (text.get(done..start), text.get(start..)) else { continue };
        clean.extend([before, HIDDEN]);
        done = text.len() - after_value(value).len();
    }
    clean + text.get(done..).unwrap_or_default()
}

fn names_a_secret(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '"', '\'', '\\']);
    let name = before.rsplit(|c| !is_name_part(c)).next().unwrap_or_default().to_ascii_lowercase();
    let is_key = name.ends_with("key") && !matches!(name.as_str(), "join_key" | "key");
    let last = name.rsplit(['.', '_', '-']).next().unwrap_or_default();
    let ends_so = SECRET_ENDINGS.contains(&last) && (last != "info" || name.contains("auth"));
    (is_key || ends_so || SECRET_NAMES.iter().any(|secret| name.contains(secret))) && !name.contains("denied")
}

fn without_secret_values(text: &str) -> String {
    let (mut clean, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.find(['=', ':']).and_then(|at| rest.split_at_checked(at + 1)) {
        clean.push_str(before);
        let value = after.strip_prefix('>').unwrap_or(after).trim_start();
        let is_option = before.ends_with('=') && value.starts_with('\'');
        rest = after;
        if is_option || names_a_secret(before.trim_end_matches(['=', ':'])) {
            clean.extend([after.get(..after.len() - value.len()).unwrap_or_default(), HIDDEN]);
            rest =
                after_setting(value).filter(|_| before.ends_with('=')).unwrap_or_else(|| after_value(value));
        }
    }
    clean + rest
}

/// In `Password=two words;` and `PWD={a;b};` the value ends only at the mark that closes it.
fn after_setting(value: &str) -> Option<&str> {
    if let Some(inner) = value.strip_prefix('{') {
        let end = inner.find("};").or_else(|| inner.rfind('}'));
        return Some(end.and_then(|end| inner.get(end + 1..)).unwrap_or_default());
    }
    let end = value.find([';', '"', '\'', '\n'])?;
    let (own, rest) = value.split_at(end);
    (rest.starts_with(';') && own.contains(' ')).then_some(rest)
}

fn after_value(value: &str) -> &str {
    let leads = ["Some(", "Secret(", "String(", "["].iter().chain(&SCHEMES);
    let value = leads.fold(value, |rest, lead| rest.trim_start_matches(lead));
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
