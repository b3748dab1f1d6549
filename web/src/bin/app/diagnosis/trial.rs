//! Try it: plays a fault and its remedy on the open cluster, and draws both runs together.

use barrierscope_core::diagnose::Trial;
use barrierscope_core::engine::diagnosis::{Curve, Reply, Request, TrialResult};
use barrierscope_core::engine::{Edit, Notice};
use leptos::prelude::*;

use super::{Desk, segments};
use crate::icons::{Icon, icon_button};

const WIDTH: f64 = 280.0;
const HEIGHT: f64 = 90.0;

#[derive(Clone)]
pub struct Tried {
    trial: Trial,
    result: TrialResult,
    /// The scenario that was open before, to go back to.
    before: String,
}

pub fn begin(desk: Desk, position: usize) {
    let Some(trial) = untrack(|| desk.finding(position)).and_then(|finding| finding.trial) else { return };
    let app = desk.app;
    app.busy.set(Some("Simulating both runs".to_owned()));
    desk.ask(Request::Try(position), move |reply| {
        app.busy.set(None);
        match reply {
            Reply::Tried(Ok(result)) => {
                let earlier = desk.tried.get_untracked().map(|tried| tried.before);
                let before = earlier
                    .unwrap_or_else(|| app.overview.with_untracked(|overview| overview.scenario.clone()));
                app.edit(Edit::Type(trial.with_remedy.clone()));

                app.playback.rewind(true);
                desk.tried.set(Some(Tried { trial, result, before }));
            }
            Reply::Tried(Err(cause)) => app.notices.set(vec![Notice::error("This cannot be tried", cause)]),
            _ => {}
        }
    });
}

/// Puts back the scenario from before the trial, unless the user has since written or opened another.
pub fn end(desk: Desk) {
    let Some(Tried { trial, before, .. }) = desk.tried.get_untracked() else { return };
    let scenario = desk.app.overview.with_untracked(|overview| overview.scenario.clone());
    if scenario == trial.with_remedy || scenario == trial.without_remedy {
        desk.app.edit(Edit::Type(before));
        desk.app.playback.rewind(false);
    }
    desk.tried.set(None);
}

pub fn panel(desk: Desk, Tried { trial, result, .. }: Tried) -> AnyView {
    let app = desk.app;
    let (calibrated, basis, remedy) = (trial.calibrated, trial.basis.clone(), trial.remedy.clone());
    let trial = StoredValue::new(trial);
    let text_of = move |with: bool| {
        trial.with_value(|trial| if with { trial.with_remedy.clone() } else { trial.without_remedy.clone() })
    };
    // Neither, once the scenario has been edited.
    let playing = Memo::new(move |_| {
        app.overview
            .with(|overview| [true, false].into_iter().find(|&with| overview.scenario == text_of(with)))
    });
    let choice = move || {
        let options = [("With the remedy", Some(true)), ("Without", Some(false))];
        segments("The run that plays".to_owned(), &options, Signal::stored(playing.get()), move |with| {
            app.edit(Edit::Type(text_of(with == Some(true))))
        })
    };
    let end = move || end(desk);
    let (origin, word) =
        if calibrated { ("origin computed", "calibrated") } else { ("origin assumed", "assumed") };
    view! {
        <section class="trial" aria-label="Try it">
            <div class="heading"><h2>"Try it"</h2> {icon_button(Icon::Close, "End the trial", end)}</div>
            <p class="note">"The remedy played: " {remedy}</p>
            {choice}
            {chart(desk, result)}
            <p class="note"><span class=origin>{word}</span> " " {basis}</p>
        </section>
    }
    .into_any()
}

fn chart(desk: Desk, TrialResult { without_remedy, with_remedy, remedy_at }: TrialResult) -> AnyView {
    let most = without_remedy.iter().chain(&with_remedy).copied().max().unwrap_or(0).max(4);
    let seconds = without_remedy.len().max(with_remedy.len()).max(2) as f64 - 1.0;
    let across = move |second: f64| (second / seconds).min(1.0) * WIDTH;
    let line = |curve: &Curve| {
        let point = |(second, &pending): (usize, &u32)| {
            format!(
                "{:.1},{:.1} ",
                across(second as f64),
                HEIGHT - 2.0 - f64::from(pending) / f64::from(most) * (HEIGHT - 6.0)
            )
        };
        curve.iter().enumerate().map(point).collect::<String>()
    };
    let upright = move |ms: f64| format!("M{:.1} 0V{HEIGHT}", across(ms / 1_000.0));
    let [without, with] = [&without_remedy, &with_remedy].map(|curve| curve.last().copied().unwrap_or(0));
    view! {
        <p class="note">{format!("Barriers pending over {seconds} s, simulated. The remedy comes at {} s.", remedy_at / 1_000)}</p>
        <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") preserveAspectRatio="none" aria-hidden="true">
            <path class="remedy-at" d=upright(remedy_at as f64) />
            <polyline class="without" points=line(&without_remedy) />
            <polyline class="with" points=line(&with_remedy) />
            <path class="now" d=move || upright(desk.app.playback.at.get()) />
        </svg>
        <p class="key without">{format!("Without the remedy: {without} at the end")}</p>
        <p class="key with">{format!("With it: {with} at the end")}</p>
    }
    .into_any()
}
