//! What is typed goes to the engine once the typing rests, or before anything else is asked of it.

use std::mem::discriminant;
use std::time::Duration;

use barrierscope_core::messages::Edit;
use leptos::prelude::*;

use super::App;

const PAUSE: Duration = Duration::from_millis(350);

#[derive(Default)]
pub struct Typing {
    /// What has been sent and not answered, in order.
    sent: Vec<Edit>,
    unsent: Option<Edit>,
    timer: Option<TimeoutHandle>,
}

impl App {
    /// Takes the whole text of a field after a keystroke.
    pub fn type_in(self, edit: Edit) {
        if self
            .typing
            .with_value(|typing| typing.unsent.as_ref().map(discriminant) != Some(discriminant(&edit)))
        {
            self.send_typed();
        }
        let mut typing = self.typing.write_value();
        typing.timer.iter().for_each(TimeoutHandle::clear);
        typing.timer = set_timeout_with_handle(move || self.send_typed(), PAUSE).ok();
        typing.unsent = Some(edit);
    }

    /// Sends what has been typed without waiting for a rest.
    pub fn send_typed(self) {
        let Some(edit) = self.typing.write_value().unsent.take() else { return };
        self.typing.write_value().sent.push(edit.clone());
        self.edit(edit);
    }

    /// What has been typed and is not in the overview yet, in order.
    pub fn unanswered_typing(self) -> Vec<Edit> {
        self.typing.with_value(|typing| typing.sent.iter().chain(&typing.unsent).cloned().collect())
    }

    pub(super) fn typing_answered(self, edit: &Edit) {
        let mut typing = self.typing.write_value();
        if typing.sent.first() == Some(edit) {
            typing.sent.remove(0);
        }
    }

    /// Gives a new Worker what the last one never answered.
    pub(super) fn type_again(self) {
        for edit in self.typing.with_value(|typing| typing.sent.clone()) {
            self.edit(edit);
        }
    }
}
