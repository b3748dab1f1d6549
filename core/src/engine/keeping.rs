//! What the engine does for a page that stores its cases.

use super::{Edit, Engine, Overview, Reply, Source};
use import::Case;
use model::prelude::*;
use workspace::{Setup, ViewState};

/// More would hold too much memory.
const MOST_SHELVED: usize = 3;

/// The inputs of the cases that were left last, each under the key of its stored form. That form lacks the text as it
/// was pasted, which the user can go on reading after a look at another case.
#[derive(Default)]
pub struct Shelf(VecDeque<(String, Case)>);

impl Shelf {
    pub fn put(&mut self, key: Option<String>, case: Case) {
        if let Some(key) = key.filter(|_| !case.is_empty()) {
            self.0.push_front((key, case));
            self.0.truncate(MOST_SHELVED);
        }
    }

    pub fn take(&mut self, key: &str) -> Option<Case> {
        let position = self.0.iter().position(|(own, _)| own == key)?;
        self.0.remove(position).map(|(_, case)| case)
    }
}

impl Engine {
    /// Has one of the two functions write what a [`super::Request::Keep`] stores: the facts of the inputs, or the text
    /// of a trace. Gives nothing if there is neither, or if it has been kept already.
    pub fn write_unkept<T>(
        &self,
        facts: impl FnOnce(&Self) -> T,
        trace: impl FnOnce(String) -> T,
    ) -> Option<T> {
        match &self.workspace.trace {
            _ if self.workspace.kept_as.is_some() => None,
            Some(own) => Some(trace(own.write(None))),
            None => (!self.workspace.case.is_empty()).then(|| facts(self)),
        }
    }

    pub(super) fn keep(&mut self, key: String) -> Reply {
        self.workspace.kept_as.get_or_insert(key);
        Reply::Kept((self.workspace.source() == Source::Inputs).then(|| {
            let diagnosis = self.diagnosis.of(&self.workspace);
            (diagnosis.health, workspace::cleared(&self.workspace.case, &diagnosis.verdict))
        }))
    }

    pub(super) fn file(&mut self, view: ViewState) -> Result<String, String> {
        let Some(trace) = &self.workspace.trace else { return Ok(self.save(view, false)?.file) };
        let notes = Some(self.workspace.notes.clone()).filter(|notes| !notes.is_empty());
        Ok(trace.write(Some(&Setup { name: self.workspace.name.clone(), notes, view, ..Setup::default() })))
    }

    pub(super) fn reinstate(
        &mut self,
        Overview { name, notes, scenario, trial, what_if, .. }: Overview,
    ) -> Reply {
        let workspace = &mut self.workspace;
        (workspace.name, workspace.notes) = (name, notes);
        let mut notices = Vec::from_iter(workspace.edit(Edit::Type(scenario)).err());
        notices.extend(trial.and_then(|trial| self.diagnosis.play_trial(workspace, trial).err()));
        self.placement.restore(workspace, what_if.unwrap_or_default());
        workspace.overview(notices)
    }
}
