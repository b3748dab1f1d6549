//! The scenario's text, with undo.

use model::prelude::*;

const MOST_UNDOS: usize = 200;

#[derive(Default)]
pub(crate) struct Script {
    text: String,
    earlier: VecDeque<String>,
    later: Vec<String>,
    /// The last change was typed, so more typing joins it.
    typing: bool,
}

impl Script {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub(crate) fn can_redo(&self) -> bool {
        !self.later.is_empty()
    }

    /// Starts afresh, with nothing to undo.
    pub(crate) fn reset(&mut self, text: &str) {
        *self = Self { text: text.to_owned(), ..Self::default() };
    }

    pub(crate) fn replace(&mut self, text: String, typed: bool) {
        if text == self.text {
            return;
        }
        let before = core::mem::replace(&mut self.text, text);
        if !(core::mem::replace(&mut self.typing, typed) && typed) {
            self.earlier.push_back(before);
        }
        if self.earlier.len() > MOST_UNDOS {
            self.earlier.pop_front();
        }
        self.later.clear();
    }

    pub(crate) fn undo(&mut self) {
        if let Some(text) = self.earlier.pop_back() {
            self.later.push(core::mem::replace(&mut self.text, text));
            self.typing = false;
        }
    }

    pub(crate) fn redo(&mut self) {
        if let Some(text) = self.later.pop() {
            self.earlier.push_back(core::mem::replace(&mut self.text, text));
        }
    }
}
