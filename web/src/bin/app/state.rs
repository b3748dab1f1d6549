//! The page's state, and the requests that change what is open.

use barrierscope_core::engine::panel::Section;
use barrierscope_core::engine::{
    Edit, Notice, Overview, Progress, Reply, Request, Source, StatementRow, View,
};
use barrierscope_core::scene::{Camera, Direction, Lens, Selection};
use leptos::prelude::*;
use web_sys::Blob;

use crate::client::{Answer, Client};
use crate::dialog::Dialog;
use crate::playback::Playback;
use crate::view_state;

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
    pub progress: RwSignal<Option<Progress>>,
    /// Files are being dragged over the page.
    pub dropping: RwSignal<bool>,
    /// The chosen finding, by its position.
    pub finding: RwSignal<Option<usize>>,
    /// The view came with what is open, so the first finding should not take it over.
    pub view_is_given: StoredValue<bool>,
    /// Whether what is shared or exported gets aliases for its names.
    pub redact: RwSignal<bool>,
    /// Notified when a new Worker takes over.
    pub restarted: Trigger,
    /// Notified when the Placement view's what-ifs change.
    pub rehearsed: Trigger,
    pub playback: Playback,
    pub share: Dialog,
    pub search: Dialog,
    pub examples: Dialog,
    pub help: Dialog,
    link: StoredValue<Link, LocalStorage>,
}

#[derive(Default)]
struct Link {
    client: Option<Client>,
    /// The requests that made the open inputs what they are, to repeat to a new Worker.
    journal: Vec<(Request, Vec<Blob>)>,
    /// Failures since the engine last drew a frame.
    failures: u32,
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
            restarted: Trigger::new(),
            rehearsed: Trigger::new(),
            playback: Playback::new(),
            share: Dialog::new(),
            search: Dialog::new(),
            examples: Dialog::new(),
            help: Dialog::new(),
            link: StoredValue::new_local(Link::default()),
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

    /// Sends a request that may change the inputs or the scenario, and so is answered with an overview.
    pub fn change(self, request: Request, files: Vec<Blob>) {
        let entry = (request.clone(), files.clone());
        self.send(request, files, move |reply| {
            let Reply::Overview(overview) = reply else { return };
            if !matches!(entry.0, Request::Edit(_) | Request::Example(_)) {
                self.rest();
            }
            if overview.revision != self.revision.get_untracked() {
                self.link.update_value(|link| {
                    if matches!(entry.0, Request::Example(_) | Request::Restore(_) | Request::Resume(_)) {
                        link.journal.clear();
                    }
                    link.journal.push(entry);
                });
                self.selection.set(None);
                self.playback.rewind(matches!(overview.source, Source::Example | Source::Scenario));
                self.view_is_given.set_value(overview.view.is_some());
                if let Some(view) = overview.view.clone() {
                    view_state::apply(self, view);
                }
            }
            self.notices.set(overview.notices.clone());
            self.overview.set(*overview);
        });
    }

    pub fn edit(self, edit: Edit) {
        self.change(Request::Edit(edit), Vec::new());
    }

    /// Opens files or pasted text, each under its name.
    pub fn open(self, files: Vec<(String, Blob)>) {
        let (names, blobs): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let what = match &names[..] {
            [] => return,
            [name] => name.clone(),
            names => format!("{} files", names.len()),
        };
        self.busy.set(Some(format!("Opening {what}")));
        self.change(Request::Open(names), blobs);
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

    /// Abandons whatever the engine is doing: a new Worker takes over what was open before.
    pub fn restart_engine(self) {
        self.connect();
        self.rest();
        for (request, files) in self.link.with_value(|link| link.journal.clone()) {
            self.send(request, files, drop);
        }
        let scenario = self.overview.with_untracked(|overview| overview.scenario.clone());
        self.ask(Request::Edit(Edit::Type(scenario)), move |reply| {
            if let Reply::Overview(overview) = reply {
                self.overview.set(*overview);
            }
        });
        self.playback.forget_request();
        self.restarted.notify();
    }

    pub fn engine_works(self) {
        self.link.update_value(|link| link.failures = 0);
    }

    fn rest(self) {
        self.busy.set(None);
        self.progress.set(None);
    }

    fn send(self, request: Request, files: Vec<Blob>, answer: impl FnOnce(Reply) + 'static) {
        self.exchange(request, files, Box::new(|reply, _| answer(reply)));
    }

    /// Sends a request whose reply may come with files.
    pub fn exchange(self, request: Request, files: Vec<Blob>, answer: Answer) {
        self.link.with_value(|link| link.client.as_ref().map(|client| client.ask(request, files, answer)));
    }

    fn connect(self) {
        // The failed client is still running its listener, so it is replaced afterwards.
        let on_failure = move |reason: String| queue_microtask(move || self.fail(&reason));
        // A new Worker that is catching up shows no notice.
        let on_progress = move |progress| self.progress.set(self.busy.get_untracked().and(Some(progress)));
        let client = Client::start(on_progress, on_failure);
        let client =
            client.map_err(|reason| self.notices.set(vec![Notice::error("The engine cannot start", reason)]));
        self.link.update_value(|link| link.client = client.ok());
    }

    fn fail(self, reason: &str) {
        self.playback.playing.set(false);
        self.link.update_value(|link| link.failures += 1);
        let outcome = if self.link.with_value(|link| link.failures) > 2 {
            self.link.update_value(|link| link.client = None);
            self.rest();
            "It keeps failing. Copy your scenario, then reload the page."
        } else {
            self.playback.seek(0.0);
            self.restart_engine();
            "It has been restarted with your inputs and scenario."
        };
        self.notices.set(vec![Notice::error("The engine failed", format!("{outcome} The cause: {reason}"))]);
    }
}
