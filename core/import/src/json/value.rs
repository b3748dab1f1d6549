//! JSON that is read a level at a time, so that what is not wanted is never built.

use alloc::borrow::Cow;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::tokens::value_length;
use crate::values;
use model::prelude::*;

/// The text of a value. serde has checked it, so its parts can be found without checking it again at every level.
#[derive(Clone, Copy)]
pub struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    /// For text that was a `Raw` before.
    pub fn checked(text: &'a str) -> Self {
        Self(text)
    }

    pub fn get(self) -> &'a str {
        self.0
    }

    /// An array's items, or an object's keys and values in turn. None unless it begins with `bracket`.
    fn parts(self, bracket: char) -> impl Iterator<Item = Self> {
        let mut rest = self.0.strip_prefix(bracket).unwrap_or_default();
        core::iter::from_fn(move || {
            let start = rest.bytes().position(|byte| !matches!(byte, b',' | b':' | ..=b' '))?;
            let part;
            (part, rest) = rest[start..].split_at(value_length(&rest[start..])?);
            (!part.is_empty()).then_some(Self(part))
        })
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|value| Self(value.get()))
    }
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
pub type Object<'a> = Entries<'a, Raw<'a>>;

impl<'a> Object<'a> {
    /// Empty unless `value` is an object.
    pub fn of(value: Raw<'a>) -> Self {
        let mut parts = value.parts('{');
        Self(core::iter::from_fn(|| Some((plain(parts.next()?), parts.next()?))).collect())
    }

    pub fn get(&self, key: &str) -> Option<Raw<'a>> {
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
pub fn items(value: Option<Raw>) -> Vec<Raw> {
    value.map_or_else(Vec::new, |value| value.parts('[').collect())
}

/// A string's content, nothing for `null`, and any other value as it is written.
pub fn plain(Raw(text): Raw<'_>) -> Cow<'_, str> {
    match text.as_bytes() {
        b"null" => "".into(),
        [b'"', content @ .., _] if !content.contains(&b'\\') => text[1..text.len() - 1].into(),
        [b'"', ..] => serde_json::from_str(text).map_or(text.into(), |Text(content)| content),
        _ => text.into(),
    }
}

/// A 32-bit number, which releases that had it wider write as a string.
#[derive(Clone, Copy, Default)]
pub struct Number(pub u32);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = <&RawValue>::deserialize(deserializer)?.get();
        let number = digits.parse().ok().or_else(|| values::integer(digits.trim_matches('"')));
        number.map(Self).ok_or_else(|| de::Error::custom("expected a whole number below 2^32"))
    }
}
