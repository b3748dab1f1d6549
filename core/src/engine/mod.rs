//! What a page talks to: one request in, one reply out. It holds what is open and draws any moment of it.

mod colours;
pub mod diagnosis;
pub mod export;
mod glossary;
pub mod inputs;
mod keeping;
mod narration;
mod open_case;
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

pub use glossary::explain_terms;
pub use opening::{InputFile, PASTED, as_scenario};
pub use pace::Speed;
pub use protocol::*;

use open_case::OpenCase;
use opening::Destination;
use viewer::Viewer;

#[derive(Default)]
pub struct Engine {
    workspace: OpenCase,
    viewer: Viewer,
    placement: placement::PlacementView,
    diagnosis: diagnosis::DiagnosisView,
    redacted: Option<alloc::boxed::Box<sharing::RedactedCopy>>,
    /// This engine is such a copy.
    is_redacted: bool,
    watcher: Option<fn(OpeningProgress)>,
}

impl Engine {
    /// An engine that tells how far an opening has come, and finishes its slow steps before it answers.
    pub fn watched(watcher: fn(OpeningProgress)) -> Self {
        Self { watcher: Some(watcher), ..Self::default() }
    }

    /// `files` are those that a [`Request::Open`] names.
    pub fn handle(&mut self, request: Request, files: &[impl InputFile]) -> Reply {
        let mut reply = self.answer(request, files);
        if let Reply::Overview(overview) = &mut reply {
            overview.what_if = self.placement.what_if(&self.workspace);
            overview.has_work |= overview.what_if.is_some();
            overview.arrival = self.workspace.arrival.take();
        }
        reply
    }

    fn answer(&mut self, request: Request, files: &[impl InputFile]) -> Reply {
        let workspace = &mut self.workspace;
        match request {
            Request::Open(names) => opening::open(self, &names, files, Destination::Fitting),
            Request::Join(names) => opening::open(self, &names, files, Destination::Open),
            Request::OpenAs { name, files: names } => {
                opening::open(self, &names, files, Destination::New(name))
            }
            Request::Restore(text) => opening::restore(self, &text),
            Request::Begin(name) => {
                workspace.leave(Arrival::Own);
                workspace.name = Some(name);
                workspace.restore(None);
                workspace.overview(alloc::vec::Vec::new())
            }
            Request::File(view) => Reply::File(self.file(view)),
            Request::Keep(key) => self.keep(key),
            Request::Reinstate(overview) => self.reinstate(*overview),
            Request::Save { view, redacted } => Reply::Saved(self.save(view, redacted)),
            Request::Resume { setup, key } => opening::resume(self, &setup, key, files.first()),
            Request::Draw { view, options } => Reply::Drawn(self.draw(view, options)),
            Request::Snippet { view, wish } => Reply::Snippet(self.snippet(view, &wish)),
            Request::Wait => Reply::Done,
            Request::Redacted(request) => self.handle_redacted(*request),
            Request::Example(lesson) => {
                workspace.open_example(lesson);
                workspace.overview(alloc::vec::Vec::new())
            }
            Request::Edit(Edit::Try(Some(trial))) => {
                let notices = self.diagnosis.play_trial(workspace, trial).err().into_iter().collect();
                workspace.overview(notices)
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
            Request::Diagnosis(diagnosis::DiagnosisRequest::Report) => self.report(),
            Request::Diagnosis(request) => self.diagnosis.handle(workspace, request),
        }
    }
}
