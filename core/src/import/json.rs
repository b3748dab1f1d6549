//! What serde does not do for us: finding where a value ends, closing one that is cut off, and flattening trees
//! that are too deep to deserialise.

use alloc::borrow::Cow;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::cursor::{Cursor, newlines};
use super::error::{Cause, MAX_JSON_DEPTH, Result};
use super::values;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Open(u8),
    Close,
    /// A string that a colon follows.
    Key(&'a str),
    Comma,
    /// A line that no JSON could begin, or the end of the text inside a string.
    Break,
}

/// The structure of a text, unchecked. Each token comes with the offset after it.
struct Tokens<'a> {
    text: &'a str,
    at: usize,
    /// The first line end inside a string.
    wrap: Option<usize>,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, at: 0, wrap: None }
    }

    fn string(&mut self) -> Option<&'a str> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        loop {
            self.at += memchr::memchr3(b'"', b'\\', b'\n', bytes.get(self.at..)?)? + 1;
            match bytes[self.at - 1] {
                b'"' => return self.text.get(start..self.at - 1),
                b'\\' => self.at += 1 + usize::from(bytes.get(self.at) == Some(&b'\n')),
                // No string goes on like this: the line was cut short, and another value begins.
                _ if bytes[self.at..].starts_with(b"{\"") => {
                    self.wrap = self.wrap.or(Some(self.at));
                    return None;
                }
                _ => self.wrap = self.wrap.or(Some(self.at)),
            }
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (Token<'a>, usize);

    fn next(&mut self) -> Option<Self::Item> {
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() {
            let byte = bytes[self.at];
            self.at += 1;
            let token = match byte {
                b'{' | b'[' => Token::Open(byte),
                b'}' | b']' => Token::Close,
                b',' => Token::Comma,
                b'"' => match self.string() {
                    Some(key) if bytes[self.at..].trim_ascii_start().starts_with(b":") => Token::Key(key),
                    Some(_) => continue,
                    None => {
                        self.at = bytes.len();
                        Token::Break
                    }
                },
                b'\n' => {
                    let next = bytes[self.at..].trim_ascii_start();
                    let letters = next.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
                    let literal = ["true", "false", "null"]
                        .iter()
                        .any(|word| word.as_bytes().ends_with(&next[..letters]));
                    if literal && !matches!(next.first(), Some(b'$' | b'(')) {
                        self.at = bytes.len() - next.len();
                        continue;
                    }
                    Token::Break
                }
                _ => continue,
            };
            return Some((token, self.at));
        }
        None
    }
}

/// One object or array of a paste.
pub struct Document<'a> {
    pub text: Cow<'a, str>,
    pub line: u32,
    /// It broke off, and `text` is what could be closed.
    pub cut: bool,
    /// Its keys, or for an array its items' keys.
    pub keys: BTreeSet<&'a str>,
}

pub fn begins(text: &str) -> bool {
    let text = text.trim_start();
    let next = |open| text.strip_prefix(open).map_or("", str::trim_start);
    next('{').starts_with(['"', '}']) || next('[').starts_with(['{', ']'])
}

impl<'a> Document<'a> {
    /// Takes the value that begins at the cursor.
    pub fn take(cursor: &mut Cursor<'a>) -> Result<Self> {
        let (text, line) = (cursor.rest, cursor.line);
        let mut tokens = Tokens::new(text);
        let mut keys = BTreeSet::new();
        let mut open = Vec::new();
        let mut arrays = 0;
        // The last point where it could be closed without leaving half a list item or half a record of plain
        // values, whose missing keys would pass for defaults.
        let mut safe = 0;
        let mut end = text.len();
        while let Some((token, at)) = tokens.next() {
            match token {
                Token::Open(_) if open.len() == MAX_JSON_DEPTH => {
                    cursor.advance(text.len());
                    return Err(
                        Cause::TooMany { what: "levels of JSON", limit: MAX_JSON_DEPTH as u64 }.at(line)
                    );
                }
                Token::Open(bracket) => {
                    open.push(bracket);
                    arrays += usize::from(bracket == b'[');
                }
                Token::Close => arrays -= usize::from(open.pop() == Some(b'[')),
                Token::Key(key) if matches!(open[..], [b'{'] | [b'[', b'{']) => drop(keys.insert(key)),
                Token::Break => {
                    end = at;
                    break;
                }
                Token::Key(_) | Token::Comma => {}
            }
            if open.is_empty() {
                let whole = cursor.advance(at);
                // Mail breaks long lines anywhere.
                let text = if tokens.wrap.is_some() { whole.replace('\n', "").into() } else { whole.into() };
                return Ok(Self { text, line, cut: false, keys });
            }
            let between_items = arrays == 0 || (arrays == 1 && open.last() == Some(&b'['));
            match token {
                _ if tokens.wrap.is_some() || !between_items => {}
                Token::Close => safe = at,
                Token::Open(_) if open.len() == 1 => safe = at,
                Token::Comma if open.len() == 1 => safe = at - 1,
                _ => {}
            }
        }
        cursor.advance(tokens.wrap.unwrap_or(end));
        Ok(Self { text: closed(&text[..safe]).into(), line, cut: true, keys })
    }

    pub fn is_array(&self) -> bool {
        self.text.trim_start().starts_with('[')
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.text, self.line)
    }

    pub fn last_line(&self) -> u32 {
        self.line + newlines(&self.text)
    }

    pub fn parse<'s, T: Deserialize<'s>>(&'s self) -> Result<T> {
        parse(&self.text, self.line)
    }
}

fn closed(text: &str) -> String {
    let mut open = Vec::new();
    for (token, _) in Tokens::new(text) {
        match token {
            Token::Open(bracket) => open.push(if bracket == b'[' { ']' } else { '}' }),
            Token::Close => drop(open.pop()),
            _ => {}
        }
    }
    let mut closed = text.to_owned();
    closed.extend(open.iter().rev());
    closed
}

/// Deserialises `text`, which begins on `line`.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str, line: u32) -> Result<T> {
    serde_json::from_str(text).map_err(|error| describe(&error, line))
}

fn describe(error: &serde_json::Error, line: u32) -> super::ImportError {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    // serde quotes an unexpected string, which may be a secret.
    let cause = match cause.rsplit_once("\", expected") {
        Some((_, expected)) => format!("found a string, expected{expected}"),
        None => cause.to_owned(),
    };
    Cause::Json(format!("{cause}, at column {}", error.column()))
        .at(line + (error.line() as u32).saturating_sub(1))
}

/// The nodes of a tree in pre-order, each with its depth and its text less the children under the key `children`.
pub fn flatten(text: &str, children: &str) -> Vec<(u32, String)> {
    let mut nodes: Vec<(u32, String)> = Vec::new();
    // For each open node: its position in `nodes`, and the nesting inside its braces.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut nesting, mut copied, mut key) = (0, 0, "");
    let mut lists = Vec::new();
    for (token, at) in Tokens::new(text) {
        let (current, inside) = open.last().copied().unwrap_or_default();
        match token {
            Token::Key(name) => key = name,
            Token::Open(bracket) => {
                nesting += 1;
                if bracket == b'{' && (nesting == 1 || lists.last() == Some(&(nesting - 1))) {
                    open.push((nodes.len(), nesting));
                    nodes.push((lists.len() as u32, String::new()));
                    copied = at - 1;
                } else if bracket == b'[' && key == children && nesting == inside + 1 && !open.is_empty() {
                    nodes[current].1.push_str(&text[copied..at]);
                    lists.push(nesting);
                }
            }
            Token::Close if nesting > 0 => {
                if lists.pop_if(|list| *list == nesting).is_some() {
                    copied = at - 1;
                } else if nesting == inside {
                    nodes[current].1.push_str(&text[copied..at]);
                    open.pop();
                }
                nesting -= 1;
            }
            _ => {}
        }
    }
    nodes
}

/// An object's entries in their order, with keys that need no copy.
pub struct Entries<'a, T>(pub Vec<(Cow<'a, str>, T)>);

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Entries<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> core::result::Result<Self, D::Error> {
        struct Collect<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Collect<T> {
            type Value = Vec<(Cow<'de, str>, T)>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> core::result::Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some((Text(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(entries)
            }
        }

        deserializer.deserialize_map(Collect(PhantomData)).map(Entries)
    }
}

/// An object whose keys are an open set, read one level deep.
pub type Object<'a> = Entries<'a, &'a RawValue>;

impl<'a> Object<'a> {
    /// Empty unless `value` is an object.
    pub fn of(value: &'a RawValue) -> Self {
        serde_json::from_str(value.get()).unwrap_or_default()
    }

    pub fn get(&self, key: &str) -> Option<&'a RawValue> {
        self.0.iter().find(|(name, value)| name == key && value.get() != "null").map(|&(_, value)| value)
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).map(Self::of).unwrap_or_default()
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key).map(plain).filter(|text| !text.is_empty())
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(Cow::into_owned)
    }

    pub fn integer<T: TryFrom<u64>>(&self, key: &str) -> Option<T> {
        values::integer(&self.text(key)?)
    }

    pub fn float(&self, key: &str) -> Option<f64> {
        self.text(key)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.get() == "true")
    }
}

/// Empty unless `value` is an array.
pub fn items(value: Option<&RawValue>) -> Vec<&RawValue> {
    value.and_then(|value| serde_json::from_str(value.get()).ok()).unwrap_or_default()
}

/// A string's content, nothing for `null`, and any other value as it is written.
pub fn plain(value: &RawValue) -> Cow<'_, str> {
    match value.get() {
        "null" => "".into(),
        text if text.starts_with('"') => {
            serde_json::from_str(text).map_or(text.into(), |Text(content)| content)
        }
        text => text.into(),
    }
}

/// A 32-bit number, which releases that had it wider write as a string.
#[derive(Clone, Copy, Default)]
pub struct Number(pub u32);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> core::result::Result<Self, D::Error> {
        let digits = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        values::integer(digits)
            .map(Self)
            .ok_or_else(|| de::Error::custom("expected a whole number below 2^32"))
    }
}
