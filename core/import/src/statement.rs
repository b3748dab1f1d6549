//! The little that is taken from SQL: an object's name, what it reads, and whether a query selects. The text itself,
//! which may hold secrets, is never kept.

use model::JobKind;
use model::prelude::*;

/// Whether `line` begins with a psql or shell prompt.
pub fn is_prompt(line: &str) -> bool {
    let line = line.trim_start();
    let first = line.split(' ').next().unwrap_or_default();
    let name = |end: &&str| {
        first
            .strip_suffix(*end)
            .is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)))
    };
    let shell = first == "$"
        || (first.contains('@') && first.ends_with(['$', '#']))
        || (first == "PS" && line.contains('>'));
    shell || ["=>", "=#", "=*>"].iter().any(name)
}

/// Whether a statement or a command begins on `line`.
pub fn begins(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    let keywords = ["select", "show", "explain", "describe", "psql"];
    is_prompt(line) || keywords.iter().any(|keyword| first.eq_ignore_ascii_case(keyword))
}

/// The value that the first `WITH (…)` of a definition gives an option.
pub fn option<'a>(sql: &'a str, name: &str) -> Option<&'a str> {
    let lower = sql.to_ascii_lowercase();
    let opens = |(at, word): (usize, &str)| sql.get(at + word.len()..)?.trim_start().strip_prefix('(');
    let options = lower.match_indices(" with").find_map(opens)?.split(')').next()?;
    let mut pairs = options.split(',').filter_map(|pair| pair.split_once('='));
    let bare = |text: &'a str| text.trim().trim_matches(['\'', '"']);
    pairs.find(|&(own, _)| bare(own).eq_ignore_ascii_case(name)).map(|(_, value)| bare(value))
}

/// The words of a statement, without its literals. Only a quoted name keeps its case.
#[derive(Default)]
pub struct EchoedSql(Vec<String>);

impl EchoedSql {
    pub fn new(sql: &str) -> Self {
        // In a command line the statement is itself in quotes.
        let sql = match sql.split_once(" -c ").filter(|(command, _)| command.contains("psql")) {
            Some((_, argument)) => argument.trim_start_matches(['"', '\'']),
            None => sql,
        };
        let mut words = vec![String::new()];
        let mut quote = None;
        for c in sql.chars() {
            let Some(word) = words.last_mut() else { break };
            match (quote, c) {
                (None, '"' | '\'') => quote = Some(c),
                (Some(open), _) if open == c => quote = None,
                (Some('"'), _) => word.push(c),
                (Some(_), _) => {}
                (None, '.') => word.clear(),
                (None, _) if c.is_alphanumeric() || c == '_' || c == '$' => word.extend(c.to_lowercase()),
                (None, _) if !word.is_empty() => words.push(String::new()),
                (None, _) => {}
            }
        }
        words.retain(|word| !word.is_empty());
        Self(words)
    }

    fn after(&self, keyword: &str) -> &[String] {
        self.0.iter().position(|word| word == keyword).map_or(&[], |at| &self.0[at + 1..])
    }

    /// Whether its result may lack rows of the table.
    pub fn selects(&self) -> bool {
        self.0
            .iter()
            .any(|word| matches!(word.as_str(), "where" | "limit" | "offset" | "having" | "join" | "like"))
    }

    /// The first relation after `FROM`.
    pub fn relation(&self) -> &str {
        self.after("from").first().map_or("", String::as_str)
    }

    /// What a `CREATE` makes, or what an `EXPLAIN ANALYZE` measures.
    pub fn job(&self) -> Option<(JobKind, &str)> {
        let words =
            [self.after("create"), self.after("analyze")].into_iter().find(|words| !words.is_empty())?;
        let (at, kind) = words.iter().take(4).enumerate().find_map(|(at, word)| match word.as_str() {
            "view" if at > 0 && words[at - 1] == "materialized" => Some((at, JobKind::MaterializedView)),
            word => Some((at, super::values::job_kind(word)?)),
        })?;
        let name = words[at + 1..].iter().find(|word| !matches!(word.as_str(), "if" | "not" | "exists"))?;
        Some((kind, name))
    }

    /// The job of a `DESCRIBE FRAGMENTS`.
    pub fn described(&self) -> Option<&str> {
        self.after("fragments").first().map(String::as_str)
    }

    /// The names that follow one of `keywords`.
    pub fn names_after<'a>(&'a self, keywords: &'a [&str]) -> impl Iterator<Item = &'a str> {
        self.0.windows(2).filter(|pair| keywords.contains(&pair[0].as_str())).map(|pair| pair[1].as_str())
    }
}
