//! One alias for each name, wherever it stands. No alias is derived from its name's letters.

use super::Replacement;
use super::vocabulary::GAP;
use super::vocabulary::is_in_word;
use crate::allow::words::is_name;
use crate::format::TextClass;
use model::prelude::*;

/// The names that every cluster has, which the checks and the scenario language know.
const EVERYONES: [&str; 5] = ["", "default", "public", "dev", "\u{2026}"];

fn is_number(text: &str, most_digits: usize) -> bool {
    (1..=most_digits).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What the aliases of a class begin with, if its texts are names.
fn kind(class: TextClass) -> Option<&'static str> {
    use TextClass::{Changefeed, Database, Host, Job, ResourceGroup, Schema, Split, Subscription};
    matches!(class, Job | Database | Schema | ResourceGroup | Subscription | Changefeed | Host | Split)
        .then(|| class.name())
}

const LITERAL: &str = "literal_";

fn is_literal_alias(text: &str) -> bool {
    text.strip_prefix(LITERAL).is_some_and(|number| is_number(number, 6))
}

/// The highest number among the aliases of literals that `text` already has.
pub(crate) fn last_literal(text: &str) -> usize {
    let number = |after: &str| import::evidence::leading_number(after).filter(|&number| number < 900_000);
    text.split(LITERAL).skip(1).filter_map(number).max().unwrap_or(0)
}

/// A host's name, and its colon and port if it has them.
pub(crate) fn without_port(host: &str) -> (&str, &str) {
    let ends_name =
        |&(name, port): &(&str, &str)| is_number(port, 5) && (!name.contains(':') || name.ends_with(']'));
    host.split_at(host.rsplit_once(':').filter(ends_name).map_or(host.len(), |(name, _)| name.len()))
}

/// The name that a stored text gives to something.
pub(crate) fn declared(class: TextClass, text: &str) -> Option<(TextClass, String)> {
    kind(class)
        .map(|_| (class, if class == TextClass::Host { without_port(text).0 } else { text }.to_owned()))
}

/// The first of `count` suffixes is `a`, or `aa` if there are more than 26. Letters are never taken for ids.
fn letters(position: usize, count: usize) -> String {
    let width = count.saturating_sub(1).checked_ilog(26).unwrap_or(0);
    (0..=width).rev().map(|power| char::from(b'a' + (position / 26_usize.pow(power) % 26) as u8)).collect()
}

/// The word that `text` begins with, which may be empty.
fn opening(text: &str) -> &str {
    text.split(|c| !is_in_word(c)).next().unwrap_or_default()
}

/// Aliases that are numbered as they are met, and how many numbers were taken before.
#[derive(Default)]
struct Numbered(BTreeMap<String, usize>, usize);

impl Numbered {
    fn alias(&mut self, kind: &str, text: &str) -> String {
        let next = self.1 + self.0.len() + 1;
        format!("{kind}_{}", self.0.entry(text.to_owned()).or_insert(next))
    }

    fn replacements(self, kind: &'static str) -> impl Iterator<Item = Replacement> {
        let by_number: BTreeMap<usize, String> =
            self.0.into_iter().map(|(text, number)| (number, text)).collect();
        by_number.into_iter().map(move |(number, original)| Replacement {
            kind: kind.to_owned(),
            original,
            alias: format!("{kind}_{number}"),
        })
    }
}

#[derive(Default)]
pub(crate) struct Aliases {
    /// The names that the facts give to things, each with its kind and its alias.
    declared: BTreeMap<String, (&'static str, String)>,
    /// A partition's number says nothing, and the simulation counts on from it.
    numbered_splits: BTreeSet<String>,
    /// The jobs' names that are more than one word, by their [`opening`] and then the longest first.
    phrases: BTreeMap<String, Vec<String>>,
    files: Numbered,
    names: Numbered,
    literals: Numbered,
    /// If names stay as they are: those that are known.
    kept: Option<BTreeSet<String>>,
}

impl Aliases {
    /// Aliases of one kind keep the order of their names, on which the assignment of splits depends.
    pub(crate) fn new(names: BTreeSet<(TextClass, String)>) -> Self {
        let mut aliases = Self::default();
        let names: Vec<_> =
            names.into_iter().filter(|(_, name)| !EVERYONES.contains(&name.as_str())).collect();
        for alike in names.chunk_by(|one, next| one.0 == next.0) {
            for (position, (class, name)) in alike.iter().enumerate() {
                if *class == TextClass::Split
                    && name.len() <= 10
                    && name.split('-').all(|part| is_number(part, 5))
                {
                    aliases.numbered_splits.insert(name.clone());
                    continue;
                }
                if *class == TextClass::Job && !name.chars().all(is_in_word) {
                    aliases.phrases.entry(opening(name).to_owned()).or_default().push(name.clone());
                }
                let kind = kind(*class).unwrap_or_default();
                let alias = format!("{kind}_{}", letters(position, alike.len()));
                aliases.declared.entry(name.clone()).or_insert((kind, alias));
            }
        }
        aliases
            .phrases
            .values_mut()
            .for_each(|names| names.sort_by_key(|name| core::cmp::Reverse(name.len())));
        aliases
    }

    /// Aliases for splits and literals alone. Those of literals are numbered on from `last_literal`.
    pub(crate) fn keeping(
        names: BTreeSet<String>,
        splits: BTreeSet<(TextClass, String)>,
        last_literal: usize,
    ) -> Self {
        let mut aliases = Self::new(splits);
        for name in names.iter().rev().filter(|name| !name.chars().all(is_in_word)) {
            aliases.phrases.entry(opening(name).to_owned()).or_default().push(name.clone());
        }
        Self { kept: Some(names), literals: Numbered(BTreeMap::new(), last_literal), ..aliases }
    }

    /// Whether names stay as they are.
    pub(crate) fn keeps_names(&self) -> bool {
        self.kept.is_some()
    }

    /// A split's number, or else its alias: its id may be a file's address.
    pub(crate) fn split(&self, split: &str) -> String {
        self.known(split).unwrap_or(split).to_owned()
    }

    /// The alias of a name that the facts give to something.
    pub(crate) fn known(&self, name: &str) -> Option<&str> {
        self.declared.get(name).map(|(_, alias)| alias.as_str())
    }

    pub(crate) fn known_host(&self, name: &str) -> Option<&str> {
        self.declared.get(name).filter(|(kind, _)| *kind == "host").map(|(_, alias)| alias.as_str())
    }

    /// The job's name of several words that `text` begins with.
    pub(crate) fn phrase_at<'t>(&self, text: &'t str) -> Option<&'t str> {
        let ends_word = |rest: &str| !rest.starts_with(is_in_word);
        let found = self
            .phrases
            .get(opening(text))?
            .iter()
            .find(|name| text.strip_prefix(name.as_str()).is_some_and(ends_word))?;
        text.get(..found.len())
    }

    pub(crate) fn name(&mut self, name: &str) -> String {
        match self.known(name) {
            _ if is_literal_alias(name) => name.to_owned(),
            _ if self.kept.as_ref().is_some_and(|kept| kept.contains(name) || is_name(name)) => {
                name.to_owned()
            }
            _ if self.keeps_names() => self.literal(name),
            Some(alias) => alias.to_owned(),
            None if EVERYONES.contains(&name) || self.numbered_splits.contains(name) => name.to_owned(),
            None => self.names.alias("name", name),
        }
    }

    /// As [`Self::name`], where a scenario may mean a split that the simulation has numbered.
    pub(crate) fn label(&mut self, label: &str) -> String {
        if is_number(label, 4) && self.known(label).is_none() { label.to_owned() } else { self.name(label) }
    }

    pub(crate) fn host(&mut self, host: &str) -> String {
        let (name, port) = without_port(host);
        self.name(name) + port
    }

    pub(crate) fn file(&mut self, name: &str) -> String {
        if name.is_empty() { String::new() } else { self.files.alias("file", name) }
    }

    pub(crate) fn literal(&mut self, value: &str) -> String {
        if is_literal_alias(value) || value == GAP {
            value.to_owned()
        } else {
            self.literals.alias("literal", value)
        }
    }

    pub(crate) fn into_replacements(self) -> impl Iterator<Item = Replacement> {
        let mut declared: Vec<_> = self.declared.into_iter().collect();
        declared.sort_by_key(|&(_, (kind, _))| (kind != "job", kind));
        declared
            .into_iter()
            .map(|(original, (kind, alias))| Replacement { kind: kind.to_owned(), original, alias })
            .chain(self.files.replacements("file"))
            .chain(self.names.replacements("name"))
    }
}
