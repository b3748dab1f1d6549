//! Reads TiCDC's answers, alone or in a transcript with the commands that asked for them.

use super::{LineCounter, Reading};
use crate::json::{self, Token, Walk};
use model::messages::{Changefeed, ChangefeedLog, ChangefeedStep};
use model::{ChangefeedState, Place};

const CHECKPOINT_KEYS: [&str; 4] = ["checkpoint_tso", "checkpoint_ts", "checkpoint-ts", "tso"];
const OTHER_KEYS: [&str; 4] = ["sink_uri", "sink-uri", "error_code", "sink_checkpoint_ts"];
/// Objects that hold more of the feed around them.
const PARTS: [&str; 3] = ["summary", "info", "status"];
const ERRORS: [&str; 3] = ["error", "last_error", "last_warning"];

/// Whether `text` holds one of TiCDC's keys, commands or errors.
pub fn recognises(text: &str) -> bool {
    CHECKPOINT_KEYS.iter().chain(&OTHER_KEYS).any(|key| text.contains(&format!("\"{key}\":")))
        || ["cli changefeed ", "changefeed successfully!", "Error: [CDC:"]
            .iter()
            .any(|mark| text.contains(mark))
}

/// Reads every answer and command in `text`.
pub fn read(text: &str, start: Place) -> Reading<ChangefeedLog> {
    let mut reader =
        Reader { reading: Reading::default(), lines: LineCounter::new(text, start), asked: None };
    let mut offset = 0;
    while let Some(rest) = text.get(offset..).filter(|rest| !rest.is_empty()) {
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let content = line.trim_start().trim_start_matches("Info: ");
        let after_bracket = content.trim_start_matches('[').trim();
        if after_bracket.starts_with('{') || content.trim() == "[" {
            let start = offset + line.len() - content.len();
            offset = start + reader.answer(&text[start..], start);
        } else {
            let place = reader.lines.place_at(offset);
            reader.words(line.trim(), place);
            offset += line.len();
        }
    }
    Reading { consumed: text.len(), ..reader.reading }
}

fn state_named(name: &str) -> Option<ChangefeedState> {
    match name {
        "" => Some(ChangefeedState::Uninitialized),
        "error" => Some(ChangefeedState::Warning),
        _ => ChangefeedState::ALL.into_iter().find(|state| state.name().eq_ignore_ascii_case(name)),
    }
}

/// The feed that a command line or a request's address names.
fn named_feed(line: &str) -> Option<String> {
    let mut words = line.split([' ', '=']).filter(|word| !word.is_empty());
    let by_flag = words.find(|word| matches!(*word, "-c" | "--changefeed-id")).and_then(|_| words.next());
    let by_address = || line.split_once("/changefeeds/")?.1.split(['/', '?', ' ']).next();
    Some(by_flag.or_else(by_address)?.trim_matches(['"', '\'']).to_owned())
}

struct Reader<'a> {
    reading: Reading<ChangefeedLog>,
    lines: LineCounter<'a>,
    /// The feed that the last command named, since some answers do not repeat it.
    asked: Option<String>,
}

impl Reader<'_> {
    fn push(&mut self, place: Place, step: ChangefeedStep) {
        self.reading.value.steps.push((place, step));
    }

    fn words(&mut self, line: &str, place: Place) {
        let steps = &mut self.reading.value.steps;
        let does = |verb: &str| line.split([' ', '/', '?', '"', '\'']).any(|word| word == verb);
        if let Some(at) = line.find("[CDC:") {
            self.push(place, ChangefeedStep::Failure(line.get(at..).unwrap_or(line).to_owned()));
        } else if line.contains("cli changefeed ") || line.contains("/changefeeds") {
            self.asked = named_feed(line);
            if does("resume") {
                self.push(place, ChangefeedStep::Resume(self.asked.clone()));
            } else if does("pause") || does("remove") || does("DELETE") {
                self.push(place, ChangefeedStep::Stop(self.asked.clone()));
            }
        } else if line.starts_with("Resume changefeed successfully") {
            if !matches!(steps.last(), Some((_, ChangefeedStep::Resume(_)))) {
                self.push(place, ChangefeedStep::Resume(None));
            }
        } else if let (Some(id), Some((_, ChangefeedStep::Resume(feed)))) =
            (line.strip_prefix("ID: "), steps.last_mut())
        {
            feed.get_or_insert_with(|| id.trim().to_owned());
        }
    }

    /// Reads the JSON at the start of `text`, and returns its length.
    fn answer(&mut self, text: &str, offset: usize) -> usize {
        let is_broken = |walk: &mut Walk| walk.count() > 0 && !walk.is_complete();
        let joined = is_broken(&mut Walk::new(text)).then(|| json::unwrapped(text)).flatten();
        let mut walk = Walk::new(joined.as_ref().map_or(text, |(joined, _)| joined));
        let mut feeds: Vec<(Place, Changefeed)> = Vec::new();
        let is_own_object = |key: &str| !PARTS.contains(&key) && !ERRORS.contains(&key);
        while let Some((key, token)) = walk.next() {
            let place = self.lines.place_at(offset + walk.end);
            match (token, feeds.last_mut()) {
                (Token::Open(b'{'), _) if is_own_object(key) => feeds.push((place, Changefeed::default())),
                (Token::Close(b'}'), _) if is_own_object(key) => self.finish(key, feeds.pop()),
                (Token::Text(text), _) if key == "error_msg" => {
                    self.push(place, ChangefeedStep::Failure(text));
                }
                (Token::Text(text), Some((_, feed)))
                    if ERRORS.contains(&walk.parent())
                        && matches!(key, "code" | "message")
                        && !text.is_empty() =>
                {
                    let known = feed.error.take().filter(|code| !text.contains(code.as_str()));
                    feed.error = Some(known.map_or(String::new(), |code| code + " ") + &text);
                }
                (Token::Text(text), Some((_, feed))) if key == "id" => feed.id = Some(text),
                (Token::Text(text), Some((_, feed)))
                    if key == "state" && offset + walk.end < self.lines.text.len() =>
                {
                    feed.state = state_named(&text);
                    if feed.state.is_none() {
                        self.reading.problems.push((place, "this changefeed state is not known".to_owned()));
                    }
                }
                (Token::Atom(number), Some((_, feed))) if CHECKPOINT_KEYS.contains(&key) => {
                    feed.checkpoint = number.parse().ok();
                    if feed.checkpoint.is_none() && number != "null" {
                        let problem =
                            "this timestamp is not a whole number, so a tool has rounded it; it was left out";
                        self.reading.problems.push((place, problem.to_owned()));
                    }
                }
                _ => {}
            }
        }
        self.reading.cut |= !walk.is_complete();
        feeds
            .into_iter()
            .filter(|(_, feed)| feed.state.is_some())
            .for_each(|feed| self.finish("", Some(feed)));
        joined.as_ref().map_or(walk.end.max(1), |&(_, length)| length)
    }

    /// Keeps an object if it is a feed: a whole answer, or an item of a list.
    fn finish(&mut self, key: &str, object: Option<(Place, Changefeed)>) {
        let Some((place, mut feed)) = object.filter(|_| matches!(key, "" | "items")) else { return };
        if feed.state.is_some() || feed.checkpoint.is_some() {
            feed.id = feed.id.or_else(|| self.asked.clone());
            self.push(place, ChangefeedStep::Seen(feed));
        }
    }
}
