//! The verdict, its evidence, and the Compare view.

mod comparison;
mod dialogs;
mod evidence;
mod findings;
mod trees;
mod trial;

use barrierscope_core::messages::{self, DiagnosisReply, DiagnosisRequest, FindingView, Verdict, View};
use barrierscope_core::model::diagnosis::{Finding, Severity};
use leptos::prelude::*;

pub use self::comparison::compare;
use self::dialogs::Dialogs;
pub use self::evidence::evidence;
use self::trial::Tried;
use crate::controls::{button, copy_button, segments};
use crate::state::App;

/// What the parts of the diagnosis share.
#[derive(Clone, Copy)]
struct DiagnosisState {
    app: App,
    verdict: RwSignal<Option<Verdict>>,
    /// What the engine shows of the chosen finding.
    shown: RwSignal<Option<FindingView>>,
    tried: RwSignal<Option<Tried>>,
    dialogs: Dialogs,
}

impl DiagnosisState {
    /// The page's one instance, which the first part to ask for it sets up.
    fn of(app: App) -> Self {
        use_context().unwrap_or_else(|| {
            let (verdict, shown, tried) = Default::default();
            let shared = Self { app, verdict, shown, tried, dialogs: Dialogs::new() };
            provide_context(shared);
            Effect::watch(move || app.revision.get(), move |_, _, _| shared.refresh(), false);
            trial::follow(shared);
            shared
        })
    }

    fn ask(self, request: DiagnosisRequest, answer: impl FnOnce(DiagnosisReply) + 'static) {
        self.app.ask(messages::Request::Diagnosis(request), move |reply| {
            if let messages::Reply::Diagnosis(reply) = reply {
                answer(reply);
            }
        });
    }

    fn refresh(self) {
        self.ask(DiagnosisRequest::Verdict, move |reply| {
            let DiagnosisReply::Verdict(verdict) = reply else { return };
            let first = verdict.as_ref().and_then(|verdict| verdict.diagnosis.findings.first());
            let is_fault = first.is_some_and(|finding| finding.severity > Severity::Note);
            let comparable = verdict.as_ref().is_some_and(|verdict| !verdict.sides.is_empty());
            self.app.comparable.set(comparable);
            if !comparable && self.app.view.get_untracked() == View::Compare {
                self.app.show(View::Graph);
            }
            self.shown.set(None);
            self.tried.set(None);
            self.verdict.set(verdict.map(|verdict| *verdict));
            if self.app.view_is_given.get_value() {
                return self.show(self.app.finding.get_untracked(), false);
            }
            self.app.finding.set(None);
            if is_fault {
                // A place can be found only once the new cluster has been asked to be drawn.
                request_animation_frame(move || self.choose(Some(0)));
            }
        });
    }

    fn choose(self, position: Option<usize>) {
        self.show(position, true);
    }

    fn show(self, position: Option<usize>, reveal: bool) {
        self.app.finding.set(position);
        self.ask(DiagnosisRequest::Choose(position), move |reply| {
            let DiagnosisReply::Chosen(shown) = reply else { return };
            if let Some(focus) = shown.as_ref().and_then(|shown| shown.focus).filter(|_| reveal) {
                self.app.reveal(focus);
            }
            self.shown.set(shown);
            self.app.playback.refresh();
        });
    }

    fn finding(self, position: usize) -> Option<Finding> {
        self.verdict.with(|verdict| verdict.as_ref()?.diagnosis.findings.get(position).cloned())
    }
}

/// At the head of the left panel.
pub fn verdict(app: App) -> AnyView {
    let shared = DiagnosisState::of(app);
    let panel = move || shared.verdict.get().map(|verdict| findings::panel(shared, verdict));
    view! { {panel} {shared.dialogs.view(shared)} }.into_any()
}
