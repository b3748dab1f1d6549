//! The structure of JSON, found without checking it. Most of a large input is numbers and words, which are passed
//! eight bytes at a time.

const ONES: u64 = u64::MAX / 0xff;

/// The lowest bit that is set, if any is, lies in the first byte of `word` that equals `byte`.
#[inline(always)]
fn equal(word: u64, byte: u8) -> u64 {
    let difference = word ^ (ONES * u64::from(byte));
    difference.wrapping_sub(ONES) & !difference & (ONES << 7)
}

/// The offset of the first byte from `at` on that `wanted` marks, as [`equal`] does.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, wanted: impl Fn(u64) -> u64) -> Option<usize> {
    while let Some(&word) = bytes.get(at..)?.first_chunk() {
        match wanted(u64::from_le_bytes(word)) {
            0 => at += word.len(),
            marks => return Some(at + marks.trailing_zeros() as usize / 8),
        }
    }
    (at..bytes.len()).find(|&at| wanted(bytes[at].into()) != 0)
}

/// Marks quotes and brackets. Square and curly brackets differ in one bit.
#[inline(always)]
fn structure(word: u64) -> u64 {
    let curly = word | (ONES * u64::from(b'[' ^ b'{'));
    equal(word, b'"') | equal(curly, b'{') | equal(curly, b'}')
}

/// The length of the value that `text` begins with, if that is sound JSON.
pub fn value_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    if !matches!(bytes.first()?, b'"' | b'{' | b'[') {
        return bytes.iter().position(|&byte| matches!(byte, b',' | b'}' | b']' | ..=b' '));
    }
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        at = find(bytes, at, structure)?;
        match bytes[at] {
            b'"' => loop {
                at = find(bytes, at + 1, |word| equal(word, b'"') | equal(word, b'\\'))?;
                if bytes[at] == b'"' {
                    break;
                }
                at += 1;
            },
            b'{' | b'[' => depth += 1,
            _ => depth -= 1,
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Open(u8),
    Close,
    /// A string that a colon follows.
    Key(&'a str),
    Comma,
    /// A line that no JSON could begin, or the end of the text inside a string.
    Break,
}

/// Each token comes with the offset after it.
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
    /// The first line end inside a string.
    pub wrap: Option<usize>,
    /// Commas are passed over unless this is set.
    pub wants_commas: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, wrap: None, wants_commas: false }
    }

    fn string(&mut self) -> Option<&'a str> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        loop {
            let special = |word| equal(word, b'"') | equal(word, b'\\') | equal(word, b'\n');
            self.at = find(bytes, self.at, special)? + 1;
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
        let extra = if self.wants_commas { b',' } else { b'"' };
        let wanted = |word| structure(word) | equal(word, b'\n') | equal(word, extra);
        loop {
            self.at = find(bytes, self.at, wanted)? + 1;
            let token = match bytes[self.at - 1] {
                byte @ (b'{' | b'[') => Token::Open(byte),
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
    }
}
