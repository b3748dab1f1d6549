//! What a page talks to: one request in, one reply out. It holds what is open and draws any moment of it.

mod colours;
pub mod diagnosis;
pub mod export;
mod glossary;
pub mod inputs;
mod narration;
mod opening;
mod pace;
pub mod panel;
mod panels;
pub mod placement;
pub mod player;
mod protocol;
mod recording;
mod script;
mod search;
mod sharing;
pub mod snippet;
mod stage;
mod steps;
mod survey;
mod viewer;
mod workspace;

pub use glossary::explain_terms;
pub use opening::{InputFile, as_scenario};
pub use pace::Speed;
pub use protocol::*;

use viewer::Viewer;
use workspace::Workspace;

#[derive(Default)]
pub struct Engine {
    workspace: Workspace,
    viewer: Viewer,
    placement: placement::PlacementView,
    diagnosis: diagnosis::DiagnosisView,
    redacted: Option<alloc::boxed::Box<sharing::RedactedCopy>>,
    /// This engine is such a copy.
    is_redacted: bool,
    watcher: Option<fn(Progress)>,
}

impl Engine {
    /// An engine that tells how far an opening has come, and finishes its slow steps before it answers.
    pub fn watched(watcher: fn(Progress)) -> Self {
        Self { watcher: Some(watcher), ..Self::default() }
    }

    /// `files` are those that a [`Request::Open`] names.
    pub fn handle(&mut self, request: Request, files: &[impl InputFile]) -> Reply {
        let workspace = &mut self.workspace;
        match request {
            Request::Open(names) => opening::open(self, &names, files),
            Request::Restore(text) => opening::restore(self, &text),
            Request::Save { view, redacted } => Reply::Saved(self.save(view, redacted)),
            Request::WhatIf => Reply::WhatIf(self.placement.what_if(workspace)),
            Request::Resume(setup) => opening::resume(self, &setup, files.first()),
            Request::Draw { view, options } => Reply::Drawn(self.draw(view, options)),
            Request::Snippet { view, wish } => Reply::Snippet(self.snippet(view, &wish)),
            Request::Keep | Request::Wait => Reply::Done,
            Request::Redacted(request) => self.handle_redacted(*request),
            Request::Example(lesson) => {
                workspace.open_example(lesson);
                workspace.overview(alloc::vec::Vec::new())
            }
            Request::Edit(edit) => {
                let notices = workspace.edit(edit).err().into_iter().collect();
                workspace.overview(notices)
            }
            Request::Frame(request) => Reply::Frame(
                self.viewer.frame(workspace, &request, &mut self.placement, &mut self.diagnosis).pack(),
            ),
            Request::Offers { at, selection } => Reply::Offers(workspace.offers(at, selection)),
            Request::Search { query, at, selection } => {
                let (moment, offers) =
                    (workspace.moment(at).unwrap_or_default(), workspace.offers(at, selection));
                let hits =
                    workspace.run().map(|run| search::search(&query, &moment.cluster, run.history(), offers));
                let (hits, more) = hits.unwrap_or_default();
                Reply::Hits(hits, more)
            }
            Request::Step { from, unit, forward } => {
                Reply::Time(workspace.run().map_or(from, |run| steps::step(run, from, unit, forward)))
            }
            Request::Locate(selection) => Reply::Place(self.viewer.locate(selection, &self.placement)),
            Request::Inputs(request) => inputs::handle(workspace, request),
            Request::Placement(request) => self.placement.handle(workspace, request),
            Request::Diagnosis(request) => self.diagnosis.handle(workspace, request),
        }
    }
}
