//! Reads the numbers, times and names that several formats share, in each of their spellings.

use model::prelude::*;
use model::{
    DispatcherType, Distribution, Fact, Flags, JobKind, JobSettings, JobStatus, Parallelism, Place, Release,
    ScanType, Strategy, WorkerRole,
};

/// A whole number, also as a spreadsheet rewrites it: `1,234`, `1 234`, `12.0`. `1.000` could be 1 or 1000, and
/// `1.2E+16` has lost digits, so neither is read.
pub fn integer<T: TryFrom<u64>>(text: &str) -> Option<T> {
    let text = text.trim();
    let number = text.parse().ok().or_else(|| with_exponent(text)).or_else(|| {
        let whole =
            [".0", ",0", ".00", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
        let mut groups = whole.split([',', ' ', '\'']);
        let first = groups.next()?;
        let rest: Vec<&str> = groups.collect();
        let grouped =
            rest.is_empty() || ((1..=3).contains(&first.len()) && rest.iter().all(|group| group.len() == 3));
        grouped.then(|| format!("{first}{}", rest.concat()).parse::<u64>().ok())?
    })?;
    number.try_into().ok()
}

/// `2.56E+02`, if it spells out every digit.
fn with_exponent(text: &str) -> Option<u64> {
    let (mantissa, exponent) = text.split_once(['E', 'e'])?;
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let (more, zeros) = fraction.split_at_checked(exponent.parse().ok()?)?;
    zeros.bytes().all(|digit| digit == b'0').then(|| format!("{whole}{more}").parse().ok())?
}

/// The number that `text` begins with.
pub fn leading_integer<T: TryFrom<u64>>(text: &str) -> Option<T> {
    text.trim_start().split(|c: char| !c.is_ascii_digit()).next().and_then(integer)
}

/// The items of `{1,2}`, `[1, 2]`, `["A"]` or `1, 2`.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| ",;{}[]\"".contains(c) || c.is_whitespace()).filter(|item| !item.is_empty())
}

pub fn integers(text: &str) -> Option<Vec<u32>> {
    let unclosed = text.starts_with(['{', '[']) && !text.ends_with(['}', ']']);
    items(text).map(integer).collect::<Option<_>>().filter(|_| !unclosed)
}

/// A name without case, separators or the prefix of its protobuf enum, so that `DISPATCHER_TYPE_NO_SHUFFLE` and
/// `NoShuffle` are alike.
pub fn word(text: &str, prefix: &str) -> String {
    let word: String =
        text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    word.strip_prefix(prefix).map(str::to_owned).unwrap_or(word)
}

pub fn boolean(text: &str) -> Option<bool> {
    match word(text, "").as_str() {
        "t" | "true" | "yes" | "y" | "on" | "1" => Some(true),
        "f" | "false" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}

pub fn dispatcher(text: &str) -> Option<DispatcherType> {
    match word(text.split('(').next()?, "dispatchertype").as_str() {
        "hash" | "hashshard" | "upstreamhashshard" => Some(DispatcherType::Hash),
        "broadcast" => Some(DispatcherType::Broadcast),
        "simple" | "single" => Some(DispatcherType::Simple),
        "noshuffle" => Some(DispatcherType::NoShuffle),
        _ => None,
    }
}

pub fn distribution(text: &str) -> Option<Distribution> {
    match word(text, "fragmentdistributiontype").as_str() {
        "hash" => Some(Distribution::Hash),
        "single" => Some(Distribution::Single),
        _ => None,
    }
}

pub fn scan_type(text: &str) -> Option<ScanType> {
    match word(text, "streamscantype").as_str() {
        "snapshotbackfill" => Some(ScanType::SnapshotBackfill),
        "arrangementbackfill" => Some(ScanType::ArrangementBackfill),
        "crossdbsnapshotbackfill" => Some(ScanType::CrossDbSnapshotBackfill),
        "upstreamonly" => Some(ScanType::UpstreamOnly),
        "backfill" => Some(ScanType::Backfill),
        "chain" => Some(ScanType::Chain),
        "rearrange" => Some(ScanType::Rearrange),
        _ => None,
    }
}

/// Flags of later releases are passed over.
pub fn flags(text: &str) -> Flags {
    let named = |item: &str| Flags::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(item));
    items(text).filter_map(named).fold(Flags::default(), |all, &(_, flag)| all | flag)
}

pub fn job_kind(text: &str) -> Option<JobKind> {
    match word(text, "tabletype").as_str() {
        "table" => Some(JobKind::Table),
        "materializedview" => Some(JobKind::MaterializedView),
        "index" | "vectorindex" => Some(JobKind::Index),
        "sink" => Some(JobKind::Sink),
        "source" => Some(JobKind::Source),
        _ => None,
    }
}

pub fn job_status(text: &str) -> Option<JobStatus> {
    match word(text, "").as_str() {
        "initial" => Some(JobStatus::Initial),
        "creating" => Some(JobStatus::Creating),
        "created" => Some(JobStatus::Created),
        _ => None,
    }
}

pub fn worker_role(text: &str) -> WorkerRole {
    match word(text, "workertype").as_str() {
        "computenode" | "compute" => WorkerRole::Compute,
        "frontend" => WorkerRole::Frontend,
        "compactor" => WorkerRole::Compactor,
        "meta" => WorkerRole::Meta,
        _ => WorkerRole::Other,
    }
}

pub fn strategy(text: &str) -> Option<Strategy> {
    let (name, argument) = text.split_once('(').unwrap_or((text, ""));
    let argument = argument.trim_end_matches(')');
    match word(name, "").as_str() {
        "auto" => Some(Strategy::Auto),
        "full" => Some(Strategy::Full),
        "bounded" => integer(argument).map(Strategy::Bounded),
        "ratio" => argument.trim().parse().ok().filter(|ratio: &f32| ratio.is_finite()).map(Strategy::Ratio),
        _ => None,
    }
}

/// `ADAPTIVE`, `FIXED(4)`, `4`, `bounded(8)`, `{"Fixed":4}`, `{"fixed":{"parallelism":4}}` and their like.
pub fn parallelism(text: &str, place: Place) -> Option<JobSettings> {
    let name = word(text, "");
    let (parallelism, strategy) = match name.as_str() {
        // Only the releases that store a strategy with each job write it in lower case.
        "adaptive" => (Parallelism::Adaptive, (text == "adaptive").then(|| Fact::computed(Strategy::Auto))),
        "auto" => (Parallelism::Adaptive, None),
        "custom" => (Parallelism::Custom, None),
        _ if name.starts_with("fixed") => {
            (Parallelism::Fixed(integer(name.trim_start_matches(char::is_alphabetic))?), None)
        }
        _ => match integer(text) {
            Some(count) => (Parallelism::Fixed(count), None),
            None => (Parallelism::Adaptive, Some(Fact::observed(strategy(text)?, place))),
        },
    };
    Some(JobSettings {
        parallelism: Some(Fact::observed(parallelism, place)),
        strategy,
        ..JobSettings::default()
    })
}

/// The release in `PostgreSQL 13.14.0-RisingWave-2.3.0 (…)`.
pub fn server_release(text: &str) -> Option<Release> {
    let (_, release) =
        text.trim_start_matches([' ', '"']).strip_prefix("PostgreSQL ")?.split_once("-RisingWave-")?;
    Release::parse(release.trim_end_matches('"'))
}

/// Unix milliseconds, from Unix seconds or from a time that begins with the year. Without a zone it is UTC.
pub fn time(text: &str) -> Option<u64> {
    if let Ok(seconds) = text.parse::<u32>() {
        return (seconds >= 1_000_000_000).then_some(u64::from(seconds) * 1000);
    }
    let (date, rest) = text.split_once([' ', 'T', 't'])?;
    let (clock, zone) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(rest.len()));
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, ""));
    let numbers = |text: &str| -> Option<Vec<i64>> {
        text.split(['-', '/', ':']).map(|part| part.parse::<u16>().ok().map(i64::from)).collect()
    };
    let [year @ 1970..=9999, month @ 1..=12, day @ 1..=31] = numbers(date)?[..] else { return None };
    let [hour @ 0..24, minute @ 0..60, second @ 0..=60] = numbers(clock)?[..] else { return None };
    let milliseconds: i64 = format!("{fraction}000").get(..3)?.parse().ok()?;
    let minutes = (days_since_1970(year, month, day) * 24 + hour) * 60 + minute - zone_minutes(zone.trim())?;
    ((minutes * 60 + second) * 1000 + milliseconds).try_into().ok()
}

fn zone_minutes(zone: &str) -> Option<i64> {
    if matches!(word(zone, "").as_str(), "" | "z" | "utc" | "gmt") {
        return Some(0);
    }
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok()? };
    Some(sign * (i64::from(hours.parse::<u8>().ok()?) * 60 + i64::from(minutes)))
}

fn days_since_1970(year: i64, month: i64, day: i64) -> i64 {
    // Years that begin in March have their leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
}

/// The whole seconds in `1 day`, `1D`, `1.5 hours`, `2 days 03:30:00` or `90`. As in RisingWave, a month has 30 days
/// and twelve of them 365.25.
pub fn interval_secs(text: &str) -> Option<u64> {
    const DAY: f64 = 86_400.0;
    // Each unit's words, months and seconds.
    const UNITS: [(&str, f64, f64); 8] = [
        ("ms msec millisecond", 0.0, 0.001),
        ("s sec second", 0.0, 1.0),
        ("m min minute", 0.0, 60.0),
        ("h hr hour", 0.0, 3_600.0),
        ("d day", 0.0, DAY),
        ("w week", 0.0, 7.0 * DAY),
        ("mon month", 1.0, 0.0),
        ("y yr year", 12.0, 0.0),
    ];
    let text = text.to_ascii_lowercase();
    let mut rest = Some(text.trim()).filter(|text| !text.is_empty())?;
    let (mut months, mut seconds) = (0.0, 0.0);
    while !rest.is_empty() {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ':');
        let number = &rest[..rest.len() - after.len()];
        let after = after.trim_start();
        rest = after.trim_start_matches(char::is_alphabetic);
        let word = &after[..after.len() - rest.len()];
        rest = rest.trim_start();
        if word.is_empty() {
            let scales: &[f64] = if number.contains(':') { &[3_600.0, 60.0, 1.0] } else { &[1.0] };
            for (at, part) in number.split(':').enumerate() {
                seconds += part.parse::<f64>().ok()? * scales.get(at)?;
            }
        } else {
            let is_word = |name: &str| word == name || name.len() > 1 && word.strip_suffix('s') == Some(name);
            let (_, unit_months, unit_seconds) = UNITS.iter().find(|unit| unit.0.split(' ').any(is_word))?;
            let count: f64 = number.parse().ok()?;
            months += count * unit_months;
            seconds += count * unit_seconds;
        }
    }
    let years = (months / 12.0) as u64 as f64;
    // Half a microsecond makes up for fractions that binary cannot hold.
    let total = seconds + (months * 30.0 + years * 5.25) * DAY + 0.000_000_5;
    (total < u64::MAX as f64).then_some(total as u64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_interval_is_read_by_its_whole_unit_words() {
        let cases = [
            ("500 ms", Some(0)),
            ("90000 milliseconds", Some(90)),
            ("500 m", Some(30_000)),
            ("1D", Some(86_400)),
            ("1.5 hours", Some(5_400)),
            ("2 days 30 mins", Some(174_600)),
            ("1 day 03:30:05", Some(99_005)),
            ("01:30", Some(5_400)),
            ("90", Some(90)),
            ("13 mons", Some(31_557_600 + 2_592_000)),
            ("1 millennium", None),
            ("-1 day", None),
            ("day", None),
            ("", None),
        ];
        for (text, seconds) in cases {
            assert_eq!(super::interval_secs(text), seconds, "{text}");
        }
    }
}
