//! Wording shared by every message: counts, lists, durations, and users' text made safe to print.

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::prelude::*;

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 actor`, `1,200 actors`. Only for nouns whose plural adds an `s`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`; past `most` items, `a, b and 3 more`.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        rest => shown.push(format!("{} more", grouped(rest as u64))),
    }
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// A span of time in the unit that suits it: `250 ms`, `1.5 s`, `14 min`, `2 h 5 min`.
pub fn duration(ms: u64) -> String {
    match ms {
        0..1_000 => format!("{ms} ms"),
        1_000..120_000 if ms % 1_000 < 100 => format!("{} s", ms / 1_000),
        1_000..120_000 => format!("{}.{} s", ms / 1_000, ms % 1_000 / 100),
        120_000..7_200_000 => format!("{} min", ms / 60_000),
        _ => format!("{} h {} min", ms / 3_600_000, ms / 60_000 % 60),
    }
}

/// `2026-04-20 03:32:07 UTC`.
pub fn utc(unix_ms: u64) -> String {
    match Timestamp::from_second((unix_ms / 1_000) as i64).map(|instant| Offset::UTC.to_datetime(instant)) {
        Ok(civil) => format!("{} {} UTC", civil.date(), civil.time()),
        Err(_) => "a time after the year 9999".to_owned(),
    }
}

/// A size in the unit that suits it: `512 B`, `1.5 MiB`.
pub fn bytes(size: u64) -> String {
    let power = size.checked_ilog(1024).unwrap_or(0);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].get(power as usize).unwrap_or(&"B");
    match (u128::from(size) * 10) >> (10 * power) {
        tenths if tenths < 100 && tenths % 10 != 0 => format!("{}.{} {unit}", tenths / 10, tenths % 10),
        tenths => format!("{} {unit}", tenths / 10),
    }
}

/// A name as SQL needs it: bare if RisingWave would read it back unchanged, else in double quotes.
pub fn sql_name(name: &str) -> String {
    const RESERVED: &str = "all analyse analyze and any array as asc asymmetric at authorization between binary \
        both by case cast check collate column concurrently constraint create cross current_catalog current_date \
        current_role current_schema current_time current_timestamp current_user default deferrable desc distinct do \
        else end except explain false fetch for foreign freeze from full grant group having if ilike in index \
        initially inner intersect into is isnull join lateral leading left like limit localtime localtimestamp \
        natural not notnull null offset on only or order outer overlaps placing primary references returning right \
        select session_user set similar some symmetric table then to top trailing true union unique user using \
        values variadic verbose view when where window with";
    let plain = name.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !RESERVED.split(' ').any(|word| word == name);
    if plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// Text with every character that could steer a terminal written as an escape. Newlines stay.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (c.is_control() && c != '\n') || reorders {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// A headline with its full stop.
pub fn sentence(text: &str) -> String {
    if text.ends_with('.') { text.to_owned() } else { format!("{text}.") }
}
