//! One line of a node's log, as text or as JSON, and the lines that mark a recovery or a stop.

use std::borrow::Cow;

use super::{lines_later, number_after};
use crate::json::{self, Object};
use crate::values;
use model::{DatabaseId, Event, EventKind, Place};

const LEVELS: [&str; 5] = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"];

pub(crate) struct LogLine<'a> {
    /// `None` if the line does not give its time zone.
    pub unix_ms: Option<u64>,
    pub is_error: bool,
    /// The whole line, in the form of a text log.
    pub text: Cow<'a, str>,
}

impl<'a> LogLine<'a> {
    /// `None` unless the line has a time among its first words and then a level, or is a JSON object with both.
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let text = if line.starts_with("{\"timestamp\":") { Cow::Owned(as_text(line)?) } else { line.into() };
        let is_time =
            |word: &&str| word.matches(':').count() >= 2 && word.contains(|c: char| c.is_ascii_digit());
        let mut words = text.split_whitespace().take(6).map(|word| word.trim_matches(['[', ']']));
        let time = words.find(is_time)?;
        let is_error = words.find(|word| LEVELS.contains(word))? == "ERROR";
        let has_zone = time.split_once('T').is_some_and(|(_, clock)| clock.contains(['Z', '+', '-']));
        Some(Self { unix_ms: values::time(time).filter(|_| has_zone), is_error, text })
    }
}

/// A JSON line as the text log would have it: time, level, spans, target, message and fields.
fn as_text(line: &str) -> Option<String> {
    let record: Object = json::parse(line, 0).ok()?;
    let fields = |object: &Object, title: &str| {
        let others = object.0.iter().filter(|(key, _)| key != title);
        others.map(|(key, value)| format!(" {key}={}", json::plain(value))).collect::<String>()
    };
    let mut text = format!("{} {} ", record.text("timestamp")?, record.text("level")?);
    for span in json::items(record.get("spans")).into_iter().map(Object::of) {
        text += &format!("{}{{{}}}: ", span.text("name")?, fields(&span, "name").trim_start());
    }
    let own = record.object("fields");
    let (target, message) =
        (record.text("target").unwrap_or_default(), own.text("message").unwrap_or_default());
    Some(format!("{text}{target}: {message}{}", fields(&own, "message")))
}

/// The recoveries and orderly stops that a log records.
pub(crate) fn events(text: &str, start: Place) -> Vec<Event> {
    const MARKS: [(&str, EventKind); 8] = [
        ("database entering recovery", EventKind::RecoveryStart),
        ("database enter running", EventKind::RecoverySuccess),
        ("recovery start!", EventKind::RecoveryStart),
        ("recovery success", EventKind::RecoverySuccess),
        ("recovery failed", EventKind::RecoveryFailure),
        ("received SIGTERM, shutting down", EventKind::NodeStop),
        ("received ctrl-c, shutting down", EventKind::NodeStop),
        ("shutdown with running actors", EventKind::NodeStop),
    ];
    let event = |(index, line): (usize, &str)| {
        let &(mark, kind) = MARKS.iter().find(|(mark, _)| line.contains(mark))?;
        let LogLine { unix_ms, text, .. } = LogLine::parse(line.trim())?;
        let (spans, fields) = text.split_once(&format!(": {mark}"))?;
        let cause = || spans.split_once("failure_recovery{error=")?.1.split("}:").next();
        let reason =
            ["bootstrap", "adhoc"].into_iter().find(|kind| spans.contains(&format!("{kind}_recovery")));
        Some(Event {
            place: lines_later(start, index),
            unix_ms: Some(unix_ms?),
            kind,
            database: number_after(fields, "database_id=").map(DatabaseId),
            reason: reason.or_else(cause).map(str::to_owned),
            error: fields.split_once("error=").map(|(_, error)| error.to_owned()),
            ..Event::default()
        })
    };
    text.lines().enumerate().filter_map(event).collect()
}
