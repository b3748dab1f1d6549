//! The open case, and what of it has been stored.

use barrierscope_core::messages::{Edit, Overview, Source};
use barrierscope_core::model::diagnosis::Health;
use barrierscope_core::storage::{Setup, write_setup};
use barrierscope_core::view::ViewState;
use js_sys::Date;
use web_sys::Blob;

use super::storage::{Record, Slot};

/// How a case came to be open.
#[derive(Clone, Default)]
pub enum Origin {
    /// The user brought it.
    #[default]
    User,
    /// It is the example of this title, or that of the first screen. It is stored only once the user changes it.
    Example(Option<&'static str>),
    Storage(Box<Record>),
}

/// What counts as a change of a case: its setup without the view, and the key of its inputs.
type Work = (Setup, Option<String>);

pub struct Open {
    pub slot: Slot,
    /// The engine's latest, which the page may not be showing yet.
    pub overview: Overview,
    pub record: Record,
    /// Whether the record has the present inputs.
    pub has_inputs: bool,
    /// Whether it is among the stored cases, or meant to be.
    pub is_listed: bool,
    /// The title under which a reload finds it while it is only an example.
    pub example: Option<&'static str>,
    /// As it was last stored, or as an example began.
    work: Option<Work>,
}

impl Open {
    pub fn new(overview: Overview, origin: Origin) -> Self {
        let is_lesson = overview.source == Source::Example && overview.name.is_none() && !overview.has_work;
        let mut open = Self {
            slot: Slot::fresh(),
            overview,
            record: Record::default(),
            has_inputs: false,
            is_listed: !is_lesson,
            example: None,
            work: None,
        };
        match origin {
            Origin::User => {}
            Origin::Example(title) => (open.is_listed, open.example) = (false, title),
            Origin::Storage(record) => {
                (open.slot, open.record) = (Slot::of(&record.entry), *record);
                (open.has_inputs, open.is_listed) = (true, true);
                open.work = Some(open.work());
            }
        }
        if !open.needs_inputs() {
            open.take_inputs(None, None);
        }
        open
    }

    fn needs_inputs(&self) -> bool {
        matches!(self.overview.source, Source::Inputs | Source::Trace)
    }

    /// Takes the inputs that the engine has written, under their key.
    pub fn take_inputs(&mut self, inputs: Option<(String, Blob)>, verdict: Option<(Health, String)>) {
        // The engine does not write again what it was given from the storage.
        if inputs.is_some() || !self.needs_inputs() {
            (self.record.entry.key, self.record.inputs) = inputs.unzip();
        }
        (self.record.entry.verdict, self.has_inputs) = (verdict, true);
        if !self.is_listed && self.work.is_none() {
            self.work = Some(self.work());
        }
    }

    /// Takes in what has been typed, where there is no time to ask the engine.
    pub fn take_typed(&mut self, edit: Edit) {
        match edit {
            Edit::Type(text) => self.overview.scenario = text,
            Edit::Notes(notes) => self.overview.notes = notes,
            Edit::Name(name) if !name.trim().is_empty() => {
                self.overview.title = name.trim().to_owned();
                self.overview.name = Some(self.overview.title.clone());
            }
            _ => {}
        }
    }

    /// From here on it is another case with the same content.
    pub fn branch(&mut self) {
        (self.slot, self.is_listed, self.work) = (Slot::fresh(), true, None);
    }

    fn work(&self) -> Work {
        let Overview { name, notes, scenario, what_if, .. } = self.overview.clone();
        let notes = Some(notes).filter(|notes| !notes.is_empty());
        (
            Setup { name, notes, scenario: Some(scenario), what_if, ..Setup::default() },
            self.record.entry.key.clone(),
        )
    }

    /// Brings the record up to date, and gives whether more than the view has changed. `None` if there is nothing to store.
    pub fn prepare(&mut self, view: ViewState) -> Option<bool> {
        let work = Some(self.work()).filter(|_| self.has_inputs)?;
        let is_change = self.work.as_ref() != Some(&work);
        self.is_listed |= is_change;
        if !self.is_listed {
            return None;
        }
        let entry = &mut self.record.entry;
        entry.setup =
            write_setup(&Setup { view: ViewState { trial: self.overview.trial, ..view }, ..work.0.clone() });
        if is_change {
            (entry.title, entry.size) = (self.overview.title.clone(), self.overview.size.clone());
            entry.changed = Date::now();
        }
        self.work = Some(work);
        Some(is_change)
    }
}
