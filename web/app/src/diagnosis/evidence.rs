//! The chosen finding in full: its trial, its remedy, who waits, and its evidence.

use barrierscope_core::messages::{FindingView, Section, View};
use barrierscope_core::model::diagnosis::{Quote, Step};
use leptos::prelude::*;

use super::{DiagnosisState, copy_button, trial};
use crate::sections::row;
use crate::state::App;

/// At the head of the right panel.
pub fn evidence(app: App) -> AnyView {
    let shared = DiagnosisState::of(app);
    let remedy = move || {
        shared
            .finding(shared.app.finding.get()?)
            .filter(|finding| !finding.remedy.is_empty())
            .map(|finding| remedy(finding.remedy))
    };
    let facts = move |FindingView { sections, evidence, .. }| {
        let quotes = (!evidence.is_empty()).then(|| {
            let quotes =
                evidence.into_iter().map(|(location, own)| quote(shared, location, own)).collect_view();
            view! { <section class="evidence" aria-label="Evidence"><h2>"Evidence"</h2> {quotes}</section> }
                .into_any()
        });
        view! { {quotes} {sections.into_iter().map(|own| section(app, own)).collect_view()} }.into_any()
    };
    // The Placement view needs the panel for its own selection.
    view! {
        <div class="finding-details" hidden=move || app.view.get() == View::Placement>
            {move || shared.tried.get().map(|tried| trial::panel(shared, tried))} {remedy} {move || shared.shown.get().map(facts)}
        </div>
    }
    .into_any()
}

fn remedy(steps: Vec<Step>) -> AnyView {
    let step = |step: Step| {
        let risk = step
            .risk
            .warning()
            .map(|risk| view! { <span class=format!("risk {risk}")>{risk}</span> " " }.into_any());
        let statement = step.statement.map(|statement| {
            view! { <div class="statement"><pre>{statement.clone()}</pre> {copy_button("Copy", "link", statement)}</div> }.into_any()
        });
        view! { <li><p>{risk} {step.text}</p> {statement}</li> }.into_any()
    };
    view! { <section class="remedy" aria-label="Remedy"><h2>"Remedy"</h2> <ol>{steps.into_iter().map(step).collect_view()}</ol></section> }.into_any()
}

fn section(app: App, Section { title, rows }: Section) -> AnyView {
    let rows = rows.into_iter().map(|own| row(app, own)).collect_view();
    view! { <section class="blame" aria-label=title.clone()><h2>{title.clone()}</h2> {rows}</section> }
        .into_any()
}

fn quote(shared: DiagnosisState, location: String, Quote { place, last_line, text }: Quote) -> AnyView {
    view! {
        <button class="link" on:click=move |_| shared.dialogs.open_lines(shared, place, last_line)>{location}</button>
        <pre tabindex="0">{text}</pre>
    }
    .into_any()
}
