//! JSON that is read a level at a time, so that what is not wanted is never built.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::walk::{Token, Walk};
use crate::cursor::Cursor;
use crate::error::{Cause, ImportError, check_operator_depth};
use crate::values;

/// The text of a value that is sound JSON.
pub(crate) type Raw<'a> = &'a RawValue;

/// Deserialises `text`, which begins on `line`.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str, line: u32) -> Result<T, ImportError> {
    serde_json::from_str(text).map_err(|error| describe(&error, line))
}

fn describe(error: &serde_json::Error, line: u32) -> ImportError {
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

/// An object's entries in their order, with keys that need no copy.
pub(crate) struct Entries<'a, T>(pub Vec<(Cow<'a, str>, T)>);

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Entries<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Collect<T> {
            type Value = Vec<(Cow<'de, str>, T)>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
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
pub(crate) type Object<'a> = Entries<'a, Raw<'a>>;

impl<'a> Object<'a> {
    /// Empty unless `value` is an object.
    pub(crate) fn of(value: Raw<'a>) -> Self {
        serde_json::from_str(value.get()).unwrap_or_default()
    }

    pub(crate) fn get(&self, key: &str) -> Option<Raw<'a>> {
        self.0.iter().find(|(name, value)| name == key && value.get() != "null").map(|&(_, value)| value)
    }

    pub(crate) fn object(&self, key: &str) -> Self {
        self.get(key).map(Self::of).unwrap_or_default()
    }

    pub(crate) fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key).map(plain).filter(|text| !text.is_empty())
    }

    pub(crate) fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(Cow::into_owned)
    }

    pub(crate) fn integer<T: TryFrom<u64>>(&self, key: &str) -> Option<T> {
        values::integer(&self.text(key)?)
    }

    pub(crate) fn float(&self, key: &str) -> Option<f64> {
        self.text(key)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub(crate) fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.get() == "true")
    }
}

/// Empty unless `value` is an array.
pub(crate) fn items(value: Option<Raw>) -> Vec<Raw> {
    value.and_then(|value| serde_json::from_str(value.get()).ok()).unwrap_or_default()
}

/// A string's content, nothing for `null`, and any other value as it is written.
pub(crate) fn plain(value: Raw<'_>) -> Cow<'_, str> {
    let text = value.get();
    match text.as_bytes() {
        b"null" => "".into(),
        [b'"', ..] => serde_json::from_str(text).map_or(text.into(), |Text(content)| content),
        _ => text.into(),
    }
}

/// A 32-bit number, which releases that had it wider write as a string.
#[derive(Clone, Copy, Default)]
pub(crate) struct Number(pub u32);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = <&RawValue>::deserialize(deserializer)?.get();
        let number = digits.parse().ok().or_else(|| values::integer(digits.trim_matches('"')));
        number.map(Self).ok_or_else(|| de::Error::custom("expected a whole number below 2^32"))
    }
}

/// The items of a list of objects, each with its line. `cursor` stands before the list.
pub(crate) fn objects<'a>(
    list: Raw<'a>,
    cursor: &mut Cursor,
) -> Result<impl Iterator<Item = Result<(u32, Object<'a>), ImportError>>, ImportError> {
    let mut walk = Walk::new(list.get());
    if walk.next().is_none_or(|(_, token)| token != Token::Open(b'[')) {
        parse::<Option<Vec<Raw>>>(list.get(), cursor.seek(list.get()))?;
    }
    Ok(std::iter::from_fn(move || {
        walk.next().filter(|(_, token)| !matches!(token, Token::Close(_)))?;
        let line = cursor.seek(&list.get()[walk.start..]);
        Some(walk.deserialize()?.map(|object| (line, object)).map_err(|error| describe(&error, line)))
    }))
}

/// The operators of a tree in pre-order, each with its depth, and without its list of `children`.
pub(crate) fn flatten<'a>(
    text: &'a str,
    children: &str,
    line: u32,
) -> Result<Vec<(u32, Object<'a>)>, ImportError> {
    let (mut walk, mut nodes, mut open) = (Walk::new(text), Vec::new(), Vec::new());
    while let Some((key, token)) = walk.next() {
        // A node and its list of children are two levels of JSON.
        match (token, open.last()) {
            (Token::Open(b'{'), _) if walk.open.len() == 2 * open.len() + 1 => {
                check_operator_depth(open.len() as u32, line)?;
                nodes.push((open.len() as u32, Object::default()));
                open.push(nodes.len() - 1);
            }
            (_, None) => break,
            (Token::Open(b'['), _) if key == children && walk.open.len() == 2 * open.len() => {}
            (Token::Close(bracket), _) => drop(open.pop_if(|_| bracket == b'}')),
            (_, Some(&node)) => match walk.deserialize() {
                Some(Ok(value)) => nodes[node].1.0.push((key.into(), value)),
                _ => break,
            },
        }
    }
    // What is cut off or mistyped is parsed again, so that serde names the cause and the place.
    if !open.is_empty() {
        parse::<Raw>(text, line)?;
    }
    Ok(nodes)
}
