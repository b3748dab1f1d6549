//! What the engine does for a page that stores its cases.

use super::state::Engine;
use crate::messages::{Edit, Overview, Reply, Source};
use model::prelude::*;
use workspace::{Setup, ViewState};

impl Engine {
    /// Has one of the two functions write what a [`crate::messages::Request::Keep`] stores: the facts of the inputs, or the text
    /// of a trace. Gives nothing if there is neither, or if it has been kept already.
    pub fn write_unkept<T>(
        &self,
        facts: impl FnOnce(&Self) -> T,
        trace: impl FnOnce(String) -> T,
    ) -> Option<T> {
        match &self.open.trace {
            _ if self.open.kept_as.is_some() => None,
            Some(own) => Some(trace(own.write(None))),
            None => (!self.open.case.is_empty()).then(|| facts(self)),
        }
    }

    pub(super) fn keep(&mut self, key: String) -> Reply {
        self.open.kept_as.get_or_insert(key);
        Reply::Kept((self.open.source() == Source::Inputs).then(|| {
            let diagnosis = self.diagnosis.of(&self.open);
            (diagnosis.health, workspace::cleared_verdict(&self.open.case, &diagnosis.verdict))
        }))
    }

    pub(super) fn file(&mut self, view: ViewState) -> Result<String, String> {
        let Some(trace) = &self.open.trace else { return Ok(self.save(view, false)?.file) };
        let notes = Some(self.open.notes.clone()).filter(|notes| !notes.is_empty());
        Ok(trace.write(Some(&Setup { name: self.open.name.clone(), notes, view, ..Setup::default() })))
    }

    pub(super) fn reinstate(
        &mut self,
        Overview { name, notes, scenario, trial, what_if, .. }: Overview,
    ) -> Reply {
        let open = &mut self.open;
        (open.name, open.notes) = (name, notes);
        let mut notices = Vec::from_iter(open.edit(Edit::Type(scenario)).err());
        notices.extend(trial.and_then(|trial| self.diagnosis.play_trial(open, trial).err()));
        self.placement.restore(open, what_if.unwrap_or_default());
        open.overview(notices)
    }
}
