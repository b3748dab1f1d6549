//! The page's state.

mod changes;
mod link;
mod typing;

use barrierscope_core::messages::{
    Notice, OpeningProgress, Overview, Reply, Request, Section, StatementRow, View,
};
use barrierscope_core::scene::{Camera, Direction, Lens, Selection};
use leptos::prelude::*;

use crate::cases::Cases;
use crate::dialog::Dialog;
use crate::inputs::Collection;
use crate::playback::Playback;
use link::Link;
use typing::Typing;

/// Handles to everything that the page's parts share.
#[derive(Clone, Copy)]
pub struct App {
    pub overview: RwSignal<Overview>,
    /// Follows [`Overview::revision`]: track it to refresh whatever depends on the inputs.
    pub revision: Memo<u32>,
    pub view: RwSignal<View>,
    /// Whether there is anything for the Compare view to show.
    pub comparable: RwSignal<bool>,
    pub selection: RwSignal<Option<Selection>>,
    pub statements: RwSignal<Vec<StatementRow>>,
    pub outline: RwSignal<Vec<Section>>,
    pub inspector: RwSignal<Vec<Section>>,
    pub notices: RwSignal<Vec<Notice>>,
    /// What the engine is working on, while that can be cancelled.
    pub busy: RwSignal<Option<String>>,
    /// How far it has come, if it is opening something.
    pub progress: RwSignal<Option<OpeningProgress>>,
    /// Files are being dragged over the page.
    pub dropping: RwSignal<bool>,
    /// The chosen finding, by its position.
    pub finding: RwSignal<Option<usize>>,
    /// The view came with what is open, so the first finding should not take it over.
    pub view_is_given: StoredValue<bool>,
    /// Whether what is shared or exported gets aliases for its names.
    pub redact: RwSignal<bool>,
    pub cases: Cases,
    pub collection: Collection,
    pub playback: Playback,
    pub switcher: Dialog,
    pub share: Dialog,
    pub search: Dialog,
    pub examples: Dialog,
    pub help: Dialog,
    link: StoredValue<Link, LocalStorage>,
    typing: StoredValue<Typing>,
}

impl App {
    pub fn new() -> Self {
        let overview = RwSignal::new(Overview::default());
        Self {
            overview,
            revision: Memo::new(move |_| overview.with(|overview| overview.revision)),
            view: RwSignal::default(),
            comparable: RwSignal::new(false),
            selection: RwSignal::new(None),
            statements: RwSignal::default(),
            outline: RwSignal::default(),
            inspector: RwSignal::default(),
            notices: RwSignal::default(),
            busy: RwSignal::new(None),
            progress: RwSignal::new(None),
            dropping: RwSignal::new(false),
            finding: RwSignal::new(None),
            view_is_given: StoredValue::new(false),
            redact: RwSignal::new(false),
            cases: Cases::new(),
            collection: Collection::new(),
            playback: Playback::new(),
            switcher: Dialog::new(),
            share: Dialog::new(),
            search: Dialog::new(),
            examples: Dialog::new(),
            help: Dialog::new(),
            link: StoredValue::new_local(Link::default()),
            typing: StoredValue::default(),
        }
    }

    pub fn start(self) {
        self.connect();
        self.playback.follow(self);
    }

    /// Asks the engine something that leaves the inputs and the scenario as they are.
    pub fn ask(self, request: Request, answer: impl FnOnce(Reply) + 'static) {
        self.send(request, Vec::new(), answer);
    }

    /// As [`Self::ask`], for something that is to leave the page: redacted, if that is wanted.
    pub fn ask_to_share(self, request: Request, answer: impl FnOnce(Reply) + 'static) {
        let request =
            if self.redact.get_untracked() { Request::Redacted(Box::new(request)) } else { request };
        self.ask(request, answer);
    }

    /// Runs `then` once every request so far has been answered.
    pub fn after_changes(self, then: impl FnOnce() + 'static) {
        self.ask(Request::Wait, |_| then());
    }

    /// Selects something, and brings it into view if it is hard to see.
    pub fn reveal(self, selection: Selection) {
        self.selection.set(Some(selection));
        self.ask(Request::Locate(selection), move |reply| {
            if matches!(reply, Reply::Place(None))
                && self.playback.lens.with_untracked(|lens| lens.focus.is_some())
            {
                self.focus(None);
            }
            if let Reply::Place(Some(place)) = reply {
                let (camera, size) = self.playback.stage_view();
                let closer = Camera::showing(camera, place, size);
                if closer != camera {
                    self.playback.camera.set(Some(closer));
                }
            }
        });
    }

    /// Shows only the selection and what lies in one direction from it, or everything again.
    pub fn focus(self, direction: Option<Direction>) {
        self.playback.lens.update(|lens| lens.focus = self.selection.get_untracked().zip(direction));
        self.playback.camera.set(None);
    }

    /// Folds the job of the selection, or unfolds it.
    pub fn fold(self) {
        if let Some(job) = self.playback.selected_job.get_untracked() {
            self.playback.lens.update(|lens| lens.toggle(job));
        }
    }

    pub fn fold_all(self) {
        self.playback
            .lens
            .update(|lens| *lens = Lens { fold_all: !lens.fold_all, focus: lens.focus, ..Lens::default() });
        self.playback.camera.set(None);
    }

    pub fn show(self, view: View) {
        self.view.set(view);
        self.playback.camera.set(None);
    }
}
