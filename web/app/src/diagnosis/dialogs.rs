//! The lines behind a finding, the checks that did not run, and the report.

use std::collections::BTreeMap;

use barrierscope_core::messages::{self, DiagnosisReply, DiagnosisRequest, InputLines};
use barrierscope_core::model::Place;
use barrierscope_core::model::diagnosis::Diagnosis;
use leptos::prelude::*;

use super::{DiagnosisState, trees};
use crate::controls::{button, checkbox, copy_button};
use crate::dialog::Dialog;
use crate::share;
use crate::state::App;

#[derive(Clone, Copy)]
pub struct Dialogs {
    pub trees: Dialog,
    pub coverage: Dialog,
    input: Dialog,
    lines: RwSignal<InputLines>,
    report: Dialog,
    markdown: RwSignal<Option<Result<String, String>>>,
}

impl Dialogs {
    pub fn new() -> Self {
        let [trees, coverage, input, report] = [(); 4].map(|()| Dialog::new());
        Self { trees, coverage, input, lines: RwSignal::default(), report, markdown: RwSignal::default() }
    }

    pub fn open_lines(self, shared: DiagnosisState, place: Place, last_line: u32) {
        shared.ask(DiagnosisRequest::Lines(place, last_line), move |reply| {
            if let DiagnosisReply::Lines(lines) = reply {
                self.lines.set(lines);
                self.input.open();
            }
        });
    }

    pub fn open_report(self) {
        self.report.open();
    }

    fn report(self, app: App) -> AnyView {
        Effect::new(move || {
            let redact = app.redact.get();
            self.report.opened.track();
            self.markdown.set(None);
            if self.report.is_open() {
                app.ask_to_share(messages::Request::Diagnosis(DiagnosisRequest::Report), move |reply| {
                    match reply {
                        _ if app.redact.get_untracked() != redact => {}
                        messages::Reply::Diagnosis(DiagnosisReply::Report(markdown)) => {
                            self.markdown.set(Some(Ok(markdown)))
                        }
                        other => self.markdown.set(Some(Err(share::refusal(other)))),
                    }
                });
            }
        });
        view! {
            {checkbox("Redact names, hosts and literals", app.redact)}
            {move || share::outcome(self.markdown.get(), report)}
        }
        .into_any()
    }

    pub fn view(self, shared: DiagnosisState) -> AnyView {
        let titled = |title: &str| Signal::stored(title.to_owned());
        let file = Signal::derive(move || self.lines.with(|lines| lines.file.clone()));
        let coverage = move || {
            shared.verdict.with(|verdict| verdict.as_ref().map(|verdict| coverage(&verdict.diagnosis)))
        };
        vec![
            self.trees.view(titled("Await trees"), trees::browser(shared)),
            self.coverage.view(titled("What was checked"), coverage.into_any()),
            self.input.view(file, (move || lines(self.lines.get())).into_any()),
            self.report.view(titled("Report for the ticket"), self.report(shared.app)),
        ]
        .into_any()
    }
}

fn lines(InputLines { lines, .. }: InputLines) -> AnyView {
    let line = |(number, text, is_proof): (u32, String, bool)| {
        view! { <li class:proof=is_proof><span>{number}</span> <code>{text}</code></li> }.into_any()
    };
    view! {
        <ol class="input-lines scrolls" tabindex="0">{lines.into_iter().map(line).collect_view()}</ol>
        <p class="note">"Long lines are cut."</p>
    }
    .into_any()
}

fn coverage(diagnosis: &Diagnosis) -> AnyView {
    let mut by_need: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    diagnosis.not_run.iter().for_each(|check| by_need.entry(&check.needs).or_default().push(&check.id));
    let item = |title: String, ids: String| view! { <li>{title} <code>{ids}</code></li> }.into_any();
    let lacking =
        by_need.into_iter().map(|(need, ids)| item(format!("Not run without {need}"), ids.join(", ")));
    let passed = (!diagnosis.passed.is_empty())
        .then(|| item("Ran, and found nothing".to_owned(), diagnosis.passed.join(", ")));
    let request = diagnosis.request.clone().map(|request| {
        view! { <pre class="message">{request.clone()}</pre> {copy_button("Copy the message", "button primary", request)} }.into_any()
    });
    view! { <div class="coverage scrolls">{request} <ul>{lacking.chain(passed).collect_view()}</ul></div> }
        .into_any()
}

fn report(markdown: String) -> AnyView {
    let text = markdown.clone();
    view! {
        <pre class="message scrolls" tabindex="0">{markdown.clone()}</pre>
        <div class="ends">
            {copy_button("Copy as Markdown", "button primary", markdown)}
            {button("Save as a file", "button", move || share::save_text("diagnosis.md", &text))}
        </div>
    }
    .into_any()
}
