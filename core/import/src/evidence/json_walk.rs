//! Walks JSON that may be cut off, very deep, or copied from a manual with stray commas. It builds no tree, and
//! leaves numbers as text so that they stay exact.

use alloc::borrow::Cow;

use model::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// An object begins. Arrays are passed over: their items come under the array's key.
    Open,
    Close,
    /// A string, still escaped.
    Text(&'a str),
    /// A number, `true`, `false` or `null`.
    Atom(&'a str),
}

pub struct Walk<'a> {
    text: &'a str,
    offset: usize,
    /// For each open bracket: its key, and whether it is an object.
    open: Vec<(&'a str, bool)>,
    key: Option<&'a str>,
    started: bool,
}

impl<'a> Walk<'a> {
    /// Walks the first object or array in `text`.
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, open: Vec::new(), key: None, started: false }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Whether every bracket has been closed.
    pub fn is_complete(&self) -> bool {
        self.started && self.open.is_empty()
    }

    /// The key of the innermost open bracket.
    pub fn parent(&self) -> &'a str {
        self.open.last().map_or("", |&(key, _)| key)
    }

    fn take_key(&mut self) -> &'a str {
        self.key.take().unwrap_or(self.parent())
    }

    fn string(&mut self) -> &'a str {
        let (bytes, start) = (self.text.as_bytes(), self.offset);
        let mut end = start;
        while let Some(step) = bytes.get(end..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            end += step;
            if bytes.get(end) == Some(&b'"') {
                self.offset = end + 1;
                return self.text.get(start..end).unwrap_or_default();
            }
            end += 2;
        }
        self.offset = bytes.len();
        self.text.get(start..).unwrap_or_default()
    }

    /// `None` if the text ends within it, since a number may then have lost digits.
    fn atom(&mut self) -> Option<&'a str> {
        let rest = self.text.get(self.offset - 1..)?;
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
        self.offset += length.unwrap_or(rest.len()) - 1;
        let (atom, after) = rest.split_at_checked(length?)?;
        (!after.trim_start().is_empty()).then_some(atom)
    }
}

impl<'a> Iterator for Walk<'a> {
    /// A token, with the key that it stands under.
    type Item = (&'a str, Token<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        while !self.is_complete() {
            let byte = *self.text.as_bytes().get(self.offset)?;
            self.offset += 1;
            match byte {
                b'{' | b'[' => {
                    let key = self.take_key();
                    self.open.push((key, byte == b'{'));
                    self.started = true;
                    if byte == b'{' {
                        return Some((key, Token::Open));
                    }
                }
                b'}' | b']' => {
                    self.key = None;
                    if let Some((key, true)) = self.open.pop() {
                        return Some((key, Token::Close));
                    }
                }
                b'"' => {
                    let text = self.string();
                    if self.key.is_some() || !matches!(self.open.last(), Some((_, true))) {
                        return Some((self.take_key(), Token::Text(text)));
                    }
                    self.key = Some(text);
                }
                b'-' | b'0'..=b'9' | b'a'..=b'z' => {
                    let atom = self.atom()?;
                    return Some((self.take_key(), Token::Atom(atom)));
                }
                _ => {}
            }
        }
        None
    }
}

/// The text that a JSON string stands for. An escape that is cut off is dropped.
pub fn unescape(raw: &str) -> Cow<'_, str> {
    if !raw.contains('\\') {
        return Cow::Borrowed(raw);
    }
    // An escape is at most twelve bytes long, as a surrogate pair.
    let whole = (0..=12).filter_map(|lost| raw.get(..raw.len().checked_sub(lost)?));
    let mut decoded = whole.filter_map(|part| serde_json::from_str::<String>(&format!("\"{part}\"")).ok());
    decoded.next().map_or(Cow::Borrowed(raw), Cow::Owned)
}
