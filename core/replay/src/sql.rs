//! Just enough reading of SQL to find a recorded statement's arguments.

use model::prelude::*;

/// A statement's words, in lower case. A quoted name or string is one word, an arrow is one, and other punctuation
/// only separates.
#[derive(Clone, Debug, Default)]
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut words = Vec::new();
        let mut rest = text.chars().peekable();
        while let Some(first) = rest.next() {
            let in_word = |c: &char| c.is_alphanumeric() || matches!(c, '_' | '.');
            if first == '\'' || first == '"' {
                words.push(rest.by_ref().take_while(|&c| c != first).collect());
            } else if first == '-' && rest.next_if_eq(&'>').is_some() {
                words.push("->".to_owned());
            } else if in_word(&first) || first == '-' {
                let word: String =
                    [first].into_iter().chain(core::iter::from_fn(|| rest.next_if(in_word))).collect();
                words.push(word.to_lowercase());
            }
        }
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn starts_with(&self, phrase: &str) -> bool {
        self.find(phrase) == Some(0)
    }

    pub fn has(&self, phrase: &str) -> bool {
        self.find(phrase).is_some()
    }

    /// The words that follow `phrase`, less the `TO` of an assignment.
    pub fn all_after(&self, phrase: &str) -> impl Iterator<Item = &str> {
        let start = self.find(phrase).map_or(usize::MAX, |at| at + phrase.split(' ').count());
        self.iter().skip(start).skip_while(|&word| word == "to")
    }

    pub fn after(&self, phrase: &str) -> Option<&str> {
        self.all_after(phrase).next()
    }

    pub fn before(&self, phrase: &str) -> Option<&str> {
        self.iter().nth(self.find(phrase)?.checked_sub(1)?)
    }

    /// The value that is given to `name`, with the argument of `bounded(8)` or `ratio(0.5)` put back.
    pub fn value(&self, name: &str) -> Option<String> {
        let mut rest = self.all_after(name);
        match rest.next()? {
            function @ ("bounded" | "ratio") => Some(format!("{function}({})", rest.next()?)),
            value => Some(value.to_owned()),
        }
    }

    /// The two sides of each arrow.
    pub fn arrows(&self) -> impl Iterator<Item = (&str, &str)> {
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
