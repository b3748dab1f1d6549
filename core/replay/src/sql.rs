//! Just enough reading of SQL to find a recorded statement's arguments.

use model::prelude::*;
use sim::scenario::{Token, TokenKind, pieces};

/// A statement's words, in lower case. A dotted name, a quoted string and an arrow are one word each, and other punctuation
/// only separates.
#[derive(Clone, Debug, Default)]
pub(super) struct Words(Vec<String>);

impl Words {
    pub(super) fn of(text: &str) -> Self {
        let (mut words, mut in_word) = (Vec::new(), false);
        for (kind, text) in pieces(text) {
            let is_part = kind.is_some_and(|kind| kind != TokenKind::Symbol) || matches!(text, "." | "-");
            if let Some(kind) = kind.filter(|_| is_part || text == "->") {
                let start = words.pop_if(|_| in_word && is_part).unwrap_or_else(String::new);
                words.push(start + &Token { kind, text, span: 0..0, line: 0 }.value());
            }
            in_word = is_part;
        }
        Self(words)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(super) fn starts_with(&self, phrase: &str) -> bool {
        self.find(phrase) == Some(0)
    }

    pub(super) fn has(&self, phrase: &str) -> bool {
        self.find(phrase).is_some()
    }

    /// The words that follow `phrase`, less the `TO` of an assignment.
    pub(super) fn all_after(&self, phrase: &str) -> impl Iterator<Item = &str> {
        let start = self.find(phrase).map_or(usize::MAX, |at| at + phrase.split(' ').count());
        self.iter().skip(start).skip_while(|&word| word == "to")
    }

    pub(super) fn after(&self, phrase: &str) -> Option<&str> {
        self.all_after(phrase).next()
    }

    pub(super) fn before(&self, phrase: &str) -> Option<&str> {
        self.iter().nth(self.find(phrase)?.checked_sub(1)?)
    }

    /// The value that is given to `name`, with the argument of `bounded(8)` or `ratio(0.5)` put back.
    pub(super) fn value(&self, name: &str) -> Option<String> {
        let mut rest = self.all_after(name);
        match rest.next()? {
            function @ ("bounded" | "ratio") => Some(format!("{function}({})", rest.next()?)),
            value => Some(value.to_owned()),
        }
    }

    /// The two sides of each arrow.
    pub(super) fn arrows(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.windows(3).filter_map(|words| match words {
            [from, arrow, to] if arrow == "->" => Some((from.as_str(), to.as_str())),
            _ => None,
        })
    }

    fn find(&self, phrase: &str) -> Option<usize> {
        self.0.windows(phrase.split(' ').count()).position(|words| words.iter().eq(phrase.split(' ')))
    }
}

/// `dev.public.t` as `t`.
pub(super) fn bare(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
