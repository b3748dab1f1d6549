//! The words that redaction keeps: those of RisingWave's operators, waits and errors, and of our own remarks.

use model::prelude::*;

/// What stands for words that were left out.
pub(crate) const GAP: &str = "\u{2026}";

/// In lower case, one on each line, in the order of their bytes.
pub(crate) const WORDS: &str = include_str!("words.txt");

/// Whether `word` is in the list, in any letter case.
pub(crate) fn has(word: &str) -> bool {
    let wanted = || word.bytes().map(|byte| byte.to_ascii_lowercase());
    let mut range = WORDS;
    while !range.is_empty() {
        let (before, rest) = range.split_at(range[..range.len() / 2].rfind('\n').map_or(0, |end| end + 1));
        let (middle, after) = rest.split_once('\n').unwrap_or((rest, ""));
        range = match wanted().cmp(middle.bytes()) {
            core::cmp::Ordering::Equal => return true,
            core::cmp::Ordering::Less => before,
            core::cmp::Ordering::Greater => after,
        };
    }
    false
}

/// Whether `c` joins the words of a name.
pub(crate) fn is_joint(c: char) -> bool {
    matches!(c, '_' | '-' | '.' | '/' | ' ')
}

/// The words of `store_flush` or `HashJoin`, and the marks that join them.
pub(crate) fn parts(mut rest: &str) -> impl Iterator<Item = &str> {
    core::iter::from_fn(move || {
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        let parted = |&(one, (at, next)): &(char, (usize, char))| {
            // In `IOError` the last capital begins a word, and in `SSTs` it does not.
            let begins_word = || rest[at..].chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2;
            is_joint(one) || is_joint(next) || next.is_uppercase() && (!one.is_uppercase() || begins_word())
        };
        let (part, after) = rest.split_at(pairs.find(parted).map_or(rest.len(), |(_, (at, _))| at));
        rest = after;
        (!part.is_empty()).then_some(part)
    })
}

fn stays(part: &str) -> bool {
    part.starts_with(is_joint) || has(part)
}

/// Whether `text` is made of known words alone.
pub(crate) fn is_term(text: &str) -> bool {
    has(text) || parts(text).all(stays)
}

/// `text` with a gap for each word that is not known, so that a new kind of join still ends in `Join`.
pub(crate) fn term(text: &str) -> String {
    parts(text).map(|part| if stays(part) { part } else { GAP }).collect()
}

pub(crate) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
