//! Text sized from fixed metrics, so that a picture is the same on every machine.

use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthChar;

use model::prelude::*;

/// A family and weight of type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Face {
    Sans,
    Bold,
    Mono,
}

/// A face at a size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Font {
    pub face: Face,
    pub size: f32,
}

impl Font {
    /// For the names of jobs.
    pub const TITLE: Self = Self { face: Face::Bold, size: 13.0 };
    /// For ordinary text.
    pub const BODY: Self = Self { face: Face::Sans, size: 12.5 };
    /// For notes and badges.
    pub const SMALL: Self = Self { face: Face::Sans, size: 11.0 };
    /// For ids, epochs and statements.
    pub const CODE: Self = Self { face: Face::Mono, size: 10.5 };

    /// An upper estimate of the text's width in common interface fonts. The painter squeezes what is wider.
    pub fn width(self, text: &str) -> f32 {
        text.chars().map(|c| self.advance(c)).sum()
    }

    /// `text`, cut short with an ellipsis if it is wider than `room`; empty if hardly anything fits.
    pub fn fit(self, text: &str, room: f32) -> String {
        let (mut width, mut cut) = (0.0, 0);
        for (offset, c) in text.char_indices() {
            if width + self.advance('…') <= room {
                cut = offset;
            }
            width += self.advance(c);
            if width > room {
                let kept = text.get(..cut).unwrap_or_default().trim_end_matches([' ', ',', '·']);
                return if kept.chars().nth(1).is_some() { format!("{kept}…") } else { String::new() };
            }
        }
        text.to_owned()
    }

    /// As [`Self::fit`], but it keeps the end too, which is often all that tells two names apart.
    pub(crate) fn fit_name(self, name: &str, room: f32) -> String {
        const TAIL: usize = 3;
        if self.width(name) <= room {
            return name.to_owned();
        }
        let tail =
            name.char_indices().nth_back(TAIL - 1).and_then(|(at, _)| name.get(at..)).unwrap_or_default();
        let head = self.fit(name, room - self.width(tail));
        if head.is_empty() { self.fit(name, room) } else { head + tail }
    }

    /// `text` broken at spaces into at most `most` lines that fit `room`. The last is cut short if need be.
    pub fn wrap(self, text: &str, room: f32, most: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            let is_last = lines.len() >= most;
            match lines.last_mut() {
                Some(line) if is_last || self.width(line) + self.advance(' ') + self.width(word) <= room => {
                    line.extend([" ", word]);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.iter().map(|line| self.fit(line, room)).collect()
    }

    fn advance(self, c: char) -> f32 {
        let ems = match (c.width().unwrap_or(1), self.face, c) {
            (0, ..) => 0.0,
            (2.., ..) => 1.05,
            (_, Face::Mono, _) => 0.61,
            (.., 'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '\'' | '·') => 0.29,
            (.., 'f' | 'r' | 't' | '(' | ')' | '[' | ']') => 0.39,
            (.., 'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' | '→') => 0.92,
            (.., 'A'..='Z') => 0.7,
            _ => 0.6,
        };
        ems * self.size * if self.face == Face::Bold { 1.04 } else { 1.0 }
    }
}
