//! Epochs: milliseconds since 2021-04-01 in the high 48 bits.

use core::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::prelude::*;

/// Epochs exceed 2^53, so they are serialised as decimal strings and never pass through a float.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Epoch(#[cfg_attr(feature = "schemas", schemars(with = "String", pattern(r"^\d+$")))] pub u64);

impl Epoch {
    /// The `curr` of a batch-refresh run's stop barrier.
    pub const MAX: Self = Self(u64::MAX);
    const BASE_UNIX_MS: u64 = 1_617_235_200_000;
    const DAY_MS: u64 = 86_400_000;

    /// The epoch this long after 2021-04-01.
    pub const fn from_physical_ms(ms: u64) -> Self {
        Self(ms.saturating_mul(1 << 16))
    }

    /// The epoch of a Unix time.
    pub const fn from_unix_ms(ms: u64) -> Self {
        Self::from_physical_ms(ms.saturating_sub(Self::BASE_UNIX_MS))
    }

    /// Milliseconds since 2021-04-01.
    pub const fn physical_ms(self) -> u64 {
        self.0 >> 16
    }

    /// The Unix time that it stands for.
    pub const fn unix_ms(self) -> u64 {
        self.physical_ms() + Self::BASE_UNIX_MS
    }

    /// A snapshot backfill counts its epochs up from 0, a millisecond each; no real epoch is that old.
    pub const fn is_fake(self) -> bool {
        self.physical_ms() < Self::DAY_MS
    }

    /// The epoch `ms` later.
    pub const fn plus_ms(self, ms: u64) -> Self {
        Self::from_physical_ms(self.physical_ms().saturating_add(ms))
    }

    /// A short form for people: `f3` for a fake epoch, else seconds since `origin`, as in `6.000`.
    pub fn label(self, origin: Self) -> String {
        if self == Self::MAX {
            return "MAX".to_owned();
        }
        if self.is_fake() {
            return format!("f{}", self.physical_ms());
        }
        let ms = self.physical_ms().abs_diff(origin.physical_ms());
        format!("{}{}.{:03}", if self < origin { "\u{2212}" } else { "" }, ms / 1000, ms % 1000)
    }
}

impl fmt::Display for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Epoch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Epoch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(de::Error::custom)
    }
}

/// Simulated time: whole milliseconds since the run began.
pub type Millis = u64;
