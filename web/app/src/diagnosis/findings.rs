//! The verdict, a card for each finding, and what was not checked.

use barrierscope_core::messages::{Verdict, View};
use barrierscope_core::model::diagnosis::{Finding, Health, Severity};
use barrierscope_core::model::text::count;
use leptos::prelude::*;

use super::{DiagnosisState, button, copy_button, trial};

/// Notes past this many are folded away, so that they cannot bury the rest of the panel.
const MOST_NOTES: usize = 2;

pub fn panel(shared: DiagnosisState, Verdict { diagnosis, has_trees, sides }: Verdict) -> AnyView {
    let class = match diagnosis.health {
        Health::Faulty => "verdict faulty",
        Health::Healthy => "verdict healthy",
        Health::NoFaultFound | Health::NotEnoughToTell => "verdict",
    };
    let faults = diagnosis.findings.iter().filter(|finding| finding.severity > Severity::Note).count();
    let mut cards: Vec<AnyView> = diagnosis
        .findings
        .into_iter()
        .enumerate()
        .map(|(position, finding)| card(shared, position, finding))
        .collect();
    let folded = cards.split_off(cards.len().min(faults + MOST_NOTES));
    let more = (!folded.is_empty()).then(|| {
        view! { <details><summary>{count(folded.len(), "more note")}</summary> {folded}</details> }.into_any()
    });
    let (passed, not_run) = (count(diagnosis.passed.len(), "check"), diagnosis.not_run.len());
    let coverage = match not_run {
        0 => format!("{passed} found nothing. "),
        _ if diagnosis.passed.is_empty() => format!("{} could not run. ", count(not_run, "check")),
        _ => format!("{passed} found nothing, and {not_run} could not run. "),
    };
    let ask = if diagnosis.request.is_some() { "What to ask for" } else { "Which" };
    let compare = move || shared.app.show(View::Compare);
    view! {
        <section class=class aria-label="Verdict">
            <h2>"Verdict"</h2>
            <p class="sentence" role="status">{diagnosis.verdict}</p>
            {cards}
            {more}
            <p class="note">{coverage} {button(ask, "link", move || shared.dialogs.coverage.open())}</p>
            <div class="buttons">
                {has_trees.then(|| button("Await trees", "button", move || shared.dialogs.trees.open()))}
                {button("Report", "button", move || shared.dialogs.open_report())}
                {(!sides.is_empty()).then(|| button("Compare captures", "button", compare))}
            </div>
        </section>
    }
    .into_any()
}

fn card(shared: DiagnosisState, position: usize, finding: Finding) -> AnyView {
    let is_chosen = Memo::new(move |_| shared.app.finding.get() == Some(position));
    let toggle = move |_| shared.choose((!is_chosen.get_untracked()).then_some(position));
    let (class, title) = (format!("finding {}", finding.severity.name()), finding.title.clone());
    let role = if finding.follows_from.is_some() {
        "consequence"
    } else {
        finding.confidence.name().split(' ').next().unwrap_or_default()
    };
    let (standing, name) = (finding.standing(), finding.title.clone());
    // The verdict has just said the first fault's headline.
    let is_verdict = position == 0 && finding.severity > Severity::Note;
    let headline = (!is_verdict).then(|| view! { <p>{finding.headline.clone()}</p> }.into_any());
    view! {
        <article class=class class:chosen=move || is_chosen.get() aria-label=name>
            <button class="top" aria-expanded=move || is_chosen.get().to_string() title=standing on:click=toggle>
                <strong>{title}</strong> <small>{role}</small>
            </button>
            {headline}
            {move || is_chosen.get().then(|| body(shared, position, &finding))}
        </article>
    }
    .into_any()
}

fn body(shared: DiagnosisState, position: usize, finding: &Finding) -> AnyView {
    let mut steps = finding.remedy.iter().enumerate().filter(|(_, step)| step.risk.warning().is_none());
    let first = steps.find_map(|(index, step)| Some((index + 1, step.statement.clone()?)));
    let all = finding.remedy.len();
    let statement = first.clone().map(|(number, statement)| {
        let of_all = (all > 1)
            .then(|| view! { <p class="note">{format!("Step {number} of the remedy's {all}.")}</p> });
        view! { <pre>{statement}</pre> {of_all} }.into_any()
    });
    let quote = finding.evidence.first().map(|quote| (quote.place, quote.last_line));
    view! {
        <p>{finding.detail.clone()}</p>
        {statement}
        <div class="buttons">
            {finding.trial.is_some().then(|| button("Try it", "button primary", move || trial::begin(shared, position)))}
            {first.map(|(_, statement)| copy_button("Copy", "button", statement))}
            {quote.map(|(place, last)| button("Evidence", "button", move || shared.dialogs.open_lines(shared, place, last)))}
        </div>
    }
    .into_any()
}
