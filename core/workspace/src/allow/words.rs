//! Which words may stay: those of a list, and in what a person wrote, those that are spelt as words are.

use once_cell::race::OnceBox;

use crate::redact::vocabulary::{self, is_joint, parts};
use model::prelude::*;

/// The ordinary words of errors and logs, in lower case, besides those that redaction keeps. It has no names and few
/// everyday nouns, since rows and passwords are made of those.
const ORDINARY: &str = include_str!("words.txt");
/// Each with what it may have replaced.
const ENDINGS: [(&str, &str); 21] = [
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ied", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
    ("ly", ""),
    ("er", ""),
    ("er", "e"),
    ("ers", ""),
    ("ers", "e"),
    ("able", ""),
    ("able", "e"),
    ("ion", ""),
    ("ion", "e"),
    ("ions", ""),
    ("ions", "e"),
    ("ment", ""),
    ("ness", ""),
];
/// Letters that follow each other often in other languages, and seldom in the list.
const FOREIGN_PAIRS: &str =
    "aa ae ao cz dt eh hl hm hn hr ii ij iu ja je ji jo kk kl kr kt lz nz pf rz sz tz uh uo uu zh zt zu zw";
const LONGEST_WORD: usize = 24;

struct Index {
    words: Vec<&'static str>,
    /// How often each letter follows each other in the words.
    pairs: [[u16; 26]; 26],
}

fn index() -> &'static Index {
    static INDEX: OnceBox<Index> = OnceBox::new();
    INDEX.get_or_init(|| {
        let mut words: Vec<_> = ORDINARY.split_ascii_whitespace().chain(vocabulary::WORDS.lines()).collect();
        words.sort_unstable();
        let mut pairs = [[0; 26]; 26];
        words.iter().flat_map(|word| letter_pairs(word)).for_each(|(one, next)| pairs[one][next] += 1);
        FOREIGN_PAIRS.split(' ').flat_map(letter_pairs).for_each(|(one, next)| pairs[one][next] += 2);
        Box::new(Index { words, pairs })
    })
}

/// The neighbouring letters of a word in lower case, by their places in the alphabet.
fn letter_pairs(word: &str) -> impl Iterator<Item = (usize, usize)> {
    let pairs = word.as_bytes().windows(2).filter(|pair| pair.iter().all(u8::is_ascii_lowercase));
    pairs.map(|pair| (usize::from(pair[0] - b'a'), usize::from(pair[1] - b'a')))
}

fn has(word: &str) -> bool {
    index().words.binary_search(&word).is_ok()
}

fn has_form(word: &str) -> bool {
    let has_stem = |&(ending, replaced): &(&str, &str)| {
        let Some(stem) = word.strip_suffix(ending).filter(|stem| stem.len() >= 3) else { return false };
        let is_doubled = matches!(stem.as_bytes(), [.., one, other] if one == other);
        has(&[stem, replaced].concat()) || is_doubled && has(&stem[..stem.len() - 1])
    };
    has(word) || ENDINGS.iter().any(has_stem)
}

/// Whether the list has `word`, perhaps with an ending or with `un` or `re` before it.
fn is_listed(word: &str) -> bool {
    if word.len() > LONGEST_WORD || !word.is_ascii() {
        return false;
    }
    let word = word.to_ascii_lowercase();
    let stems = ["un", "re"].into_iter().filter_map(|prefix| word.strip_prefix(prefix));
    has_form(&word) || stems.filter(|stem| stem.len() > 3).any(has_form)
}

/// Whether `word` is in the list, or is made of words that are, as `HashJoin` and `store_flush` are.
pub(crate) fn is_ordinary(word: &str) -> bool {
    let words = || parts(word).filter(|part| !part.starts_with(is_joint));
    // Single letters would spell anything.
    is_listed(word) || words().all(is_listed) && words().filter(|part| part.len() == 1).count() <= 1
}

/// Whether `word` is spelt as the words of a language are, which keys and tokens are not.
fn is_spelt(word: &str) -> bool {
    let later = || word.chars().skip(1);
    let is_cased = !later().any(char::is_uppercase) || !word.chars().any(char::is_lowercase);
    if !is_cased || !word.chars().all(char::is_alphabetic) || word.chars().count() > LONGEST_WORD {
        return false;
    }
    let word = word.to_ascii_lowercase();
    let vowels = word.chars().filter(|c| !c.is_ascii() || "aeiouy".contains(*c)).count();
    let rare = letter_pairs(&word).filter(|&(one, next)| index().pairs[one][next] < 2).count();
    rare <= 1 && (word.len() <= 4 || vowels * 6 >= word.len())
}

fn is_digits(text: &str, most: usize) -> bool {
    text.len() <= most && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a person could have meant `word` as a word or a name, such as `stevedore`, `F7` or `orders_v2`.
pub(crate) fn is_wordlike(word: &str) -> bool {
    let is_part = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        match &part[letters.len()..] {
            "" => is_spelt(part) || is_ordinary(part) || part.strip_suffix('s').is_some_and(is_spelt),
            digits if letters.is_empty() => is_digits(digits, 6),
            digits if letters.len() <= 3 => is_digits(digits, 4) && is_spelt(letters),
            digits => is_listed(part) || is_digits(digits, 2) && vocabulary::is_term(letters),
        }
    };
    word.split(|c| is_joint(c) || "*#+~%&$?!@^".contains(c)).all(is_part)
}

/// As [`is_wordlike`], where only a name can stand: of a column, a class or a file.
pub(crate) fn is_name(name: &str) -> bool {
    const LONGEST_CODE: usize = 10;
    let is_part = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_short_code = part.len() <= LONGEST_CODE
            && part.contains(|c: char| c.is_ascii_digit())
            && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        let words = || parts(letters);
        let is_camel = is_digits(&part[letters.len()..], 4)
            && words().all(|word| is_listed(word) || word.len() > 2 && is_spelt(word));
        is_short_code || is_camel || is_wordlike(part)
    };
    name.split(|c| is_joint(c) || c == '$').all(is_part)
}

/// The names that a cluster and a scenario give to things.
pub(crate) type Names = BTreeSet<String>;
