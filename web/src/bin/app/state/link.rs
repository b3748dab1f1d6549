//! Keeps a Worker running for the page, and replaces one that fails or is cancelled.

use barrierscope_core::engine::{Edit, Notice, Reply, Request};
use leptos::prelude::*;
use web_sys::Blob;

use super::App;
use crate::client::{Answer, Client};

#[derive(Default)]
pub struct Link {
    client: Option<Client>,
    /// The requests that made the open inputs what they are, to repeat to a new Worker.
    pub journal: Vec<(Request, Vec<Blob>)>,
    /// The files that are being opened, or wait their turn.
    pub opening: Vec<String>,
    /// Failures since the engine last drew a frame.
    failures: u32,
}

impl App {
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
        self.link.update_value(|link| link.opening.clear());
        self.busy.set(None);
        self.progress.set(None);
    }

    pub(super) fn send(self, request: Request, files: Vec<Blob>, answer: impl FnOnce(Reply) + 'static) {
        self.exchange(request, files, Box::new(|reply, _| answer(reply)));
    }

    /// Sends a request whose reply may come with files.
    pub fn exchange(self, request: Request, files: Vec<Blob>, answer: Answer) {
        self.link.with_value(|link| link.client.as_ref().map(|client| client.ask(request, files, answer)));
    }

    pub(super) fn connect(self) {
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
