//! What the reader is looking at, to and from the form in which it is saved.

use barrierscope_core::messages::View;
use barrierscope_core::view::{ViewName, ViewState};
use leptos::prelude::*;

use crate::state::App;

pub fn capture(app: App) -> ViewState {
    let playback = app.playback;
    untrack(|| ViewState {
        name: match app.view.get() {
            View::Graph if app.finding.get().is_some() => ViewName::Diagnosis,
            View::Graph => ViewName::Graph,
            View::Placement => ViewName::Placement,
            View::Compare => ViewName::Compare,
        },
        at: playback.now(),
        selection: app.selection.get(),
        lens: playback.lens.get(),
        colour: playback.colour.get(),
        camera: playback.camera.get(),
        charts: playback.charts.get(),
        time_window: playback.time_window.get(),
        finding: app.finding.get().map(|position| position as u32),
        trial: app.overview.with(|overview| overview.trial),
    })
}

/// Shows it, paused.
pub fn apply(app: App, view: ViewState) {
    let ViewState { name, at, selection, lens, colour, camera, charts, time_window, finding, trial: _ } =
        view;
    app.view.set(match name {
        ViewName::Graph | ViewName::Diagnosis => View::Graph,
        ViewName::Placement => View::Placement,
        ViewName::Compare => View::Compare,
    });
    app.selection.set(selection);
    app.finding.set(finding.map(|position| position as usize));
    // A file that was not saved from the page has no choice of its own, and opens on its verdict as a dump does.
    if finding.is_none() && (name == ViewName::Diagnosis || (at, selection, camera) == (0, None, None)) {
        app.view_is_given.set_value(name == ViewName::Placement);
    }
    let playback = app.playback;
    playback.playing.set(false);
    playback.lens.set(lens);
    playback.colour.set(colour);
    playback.camera.set(camera);
    playback.charts.set(charts);
    playback.time_window.set(time_window);
    playback.seek(at as f64);
}
