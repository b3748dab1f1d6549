//! What serde does not do for us: finding where a value ends, closing one that is cut off, and flattening trees
//! that are too deep to deserialise.

mod tokens;
mod value;

use alloc::borrow::Cow;

use serde::Deserialize;

use self::tokens::{Token, Tokens};
pub use self::value::{Entries, Number, Object, Raw, items, plain};
use super::cursor::{Cursor, newlines};
use super::error::{Cause, MAX_JSON_DEPTH, Result};
use model::prelude::*;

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
            tokens.wants_commas = open.len() == 1;
            let between_items = arrays == 0 || (arrays == 1 && open.last() == Some(&b'['));
            match token {
                _ if tokens.wrap.is_some() || !between_items => {}
                Token::Close => safe = at,
                Token::Open(_) if open.len() == 1 => safe = at,
                Token::Comma => safe = at - 1,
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

/// The items of a list of objects, each with its line. `cursor` stands before the list.
pub fn objects<'a>(
    list: Raw<'a>,
    cursor: &mut Cursor,
) -> Result<impl Iterator<Item = Result<(u32, Object<'a>)>>> {
    // serde is asked only about what has the wrong shape, so that it says what is wrong.
    if !list.get().starts_with('[') {
        parse::<Option<Vec<Raw>>>(list.get(), cursor.seek(list.get()))?;
    }
    Ok(items(Some(list)).into_iter().map(|item| {
        let line = cursor.seek(item.get());
        Ok((line, if item.get().starts_with('{') { Object::of(item) } else { parse(item.get(), line)? }))
    }))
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
