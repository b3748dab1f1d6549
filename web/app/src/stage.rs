//! The main picture, with its legend and zoom controls.

use barrierscope_core::messages::{Source, View};
use barrierscope_core::scene::{Legend, Role};
use leptos::prelude::*;
use web_sys::{PointerEvent, WheelEvent};

use crate::gestures::{Gesture, Pointers, position, wheel_zoom};
use crate::icons::{Icon, icon_button};
use crate::sections::{explained, origin};
use crate::state::App;

/// The zoom of one click or key press.
pub const ZOOM_STEP: f32 = 1.4;

const LEGEND: [(&str, &str, &str); 7] = [
    ("barrier", "barrier", "Closes an epoch, but commits nothing"),
    ("barrier checkpoint", "checkpoint", "A barrier that commits every epoch since the last checkpoint"),
    ("barrier own", "job graph", "A barrier of a job that backfills in a graph of its own"),
    ("actor passed", "actor has passed", "It has passed the oldest barrier in flight. Gaps separate workers"),
    ("actor", "still waiting", "The oldest barrier in flight has yet to pass this actor"),
    ("actor passed round", "placement assumed", "The input does not say where a round actor runs"),
    (
        "tie",
        "no shuffle",
        "It ties fragments into an ensemble, laid out alike. A plain line is a hash edge unless it says otherwise",
    ),
];

pub fn stage(app: App) -> AnyView {
    let playback = app.playback;
    let pointers = StoredValue::new(Pointers::default());
    let over_target = RwSignal::new(false);
    let slide = move |event: PointerEvent| match pointers.write_value().slide(&event) {
        Some(Gesture::Hover(point)) => over_target.set(playback.pick(point).is_some()),
        Some(Gesture::Drag { dx, dy }) => playback.pan(dx, dy),
        Some(Gesture::Pinch { factor, about }) => playback.zoom(factor, Some(about)),
        None => {}
    };
    let release = move |event: PointerEvent| {
        if let Some(point) = pointers.write_value().release(&event) {
            app.selection.set(playback.pick(point));
        }
    };
    let wheel = move |event: WheelEvent| {
        event.prevent_default();
        // The Placement view is a table, so there the wheel scrolls.
        if app.view.get_untracked() == View::Placement && !event.ctrl_key() {
            playback.pan(-event.delta_x() as f32, -event.delta_y() as f32);
        } else {
            playback.zoom(wheel_zoom(&event) as f32, Some(position(&event)));
        }
    };
    view! {
        <canvas
            class="stage"
            class:pointing=move || over_target.get()
            node_ref=playback.stage.canvas
            role="img"
            aria-label="The cluster's picture. The outline lists the same jobs and fragments."
            on:pointerdown=move |event| pointers.write_value().press(&event)
            on:pointermove=slide
            on:pointerup=release
            on:pointercancel=move |event| { pointers.write_value().release(&event); }
            on:wheel=wheel
            on:dblclick=move |_| app.fold()
        ></canvas>
        <ul class="legend" class:has-input=move || app.overview.with(|overview| overview.source == Source::Inputs) aria-label="Legend" hidden=move || app.view.get() != View::Graph>
            {move || playback.legend.get().map_or_else(usual_legend, colour_legend)}
        </ul>
        {move || playback.commentary.get().map(|text| view! { <p class="commentary" role="status">{explained(&text)}</p> })}
        <div class="zoom" role="group" aria-label="Zoom and help">
            {icon_button(Icon::Plus, "Zoom in", move || playback.zoom(ZOOM_STEP, None))}
            {icon_button(Icon::Minus, "Zoom out", move || playback.zoom(1.0 / ZOOM_STEP, None))}
            {icon_button(Icon::Fit, "Fit", move || playback.camera.set(None))}
            {icon_button(Icon::Help, "Keyboard shortcuts", move || app.help.open())}
        </div>
    }
    .into_any()
}

fn usual_legend() -> AnyView {
    LEGEND.map(|(class, name, hint)| view! { <li title=hint><i class=class></i>{name}</li> }).into_any()
}

fn colour_legend(legend: Legend) -> AnyView {
    let entry = |(role, name): (Role, String)| {
        view! { <li><i class="swatch" style:background=format!("var({})", role.token())></i>{name}</li> }
    };
    let entries = legend.entries.into_iter().map(entry).collect_view();
    view! { {entries} <li>{legend.note} {legend.origin.map(origin)}</li> }.into_any()
}
