//! The panels' edges: drag one or use the arrow keys to resize, and double-click or press Enter to fold.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent, PointerEvent};

/// A panel dragged smaller than this folds away.
const SMALLEST: i32 = 110;
const LARGEST: i32 = 720;
const KEY_STEP: i32 = 24;

#[derive(Clone, Copy)]
struct Edge {
    /// The panel's class, which also names its CSS variable and its edge's class.
    panel: &'static str,
    name: &'static str,
    vertical: bool,
    /// 1 if moving right or down makes the panel larger, else -1.
    sign: i32,
}

pub fn splitters() -> AnyView {
    let edges = [
        Edge { panel: "left", name: "Resize the left panel", vertical: true, sign: 1 },
        Edge { panel: "right", name: "Resize the right panel", vertical: true, sign: -1 },
        Edge { panel: "timeline", name: "Resize the timeline", vertical: false, sign: -1 },
    ];
    edges.map(splitter).into_any()
}

fn splitter(edge: Edge) -> AnyView {
    // `None` leaves the size to the style sheet.
    let size = RwSignal::new(None::<i32>);
    let grabbed = StoredValue::new(None::<(i32, i32)>);
    let find = |selector: &str| {
        document().query_selector(selector).ok().flatten().map(JsCast::unchecked_into::<HtmlElement>)
    };
    let panel = move || find(&format!(".app > .{}", edge.panel));
    let measure = move || {
        panel().map_or(0, |panel| if edge.vertical { panel.offset_width() } else { panel.offset_height() })
    };
    let resize = move |to: i32| size.set(Some(if to < SMALLEST { 0 } else { to.min(LARGEST) }));
    let fold = move || size.update(|size| *size = (*size != Some(0)).then_some(0));
    Effect::new(move || {
        let length = size.get().map(|size| format!("{size}px")).unwrap_or_default();
        if let (Some(page), Some(panel)) = (find(".app"), panel()) {
            // Neither can fail for these names.
            let _ = HtmlElement::style(&page).set_property(&format!("--{}", edge.panel), &length);
            let _ = panel.toggle_attribute_with_force("data-folded", size.get() == Some(0));
        }
    });
    let along = move |event: &PointerEvent| {
        edge.sign * if edge.vertical { event.client_x() } else { event.client_y() }
    };
    let press = move |event: PointerEvent| {
        let _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
        grabbed.set_value(Some((along(&event), measure())));
    };
    let slide = move |event: PointerEvent| {
        if let Some((from, size)) =
            grabbed.get_value().filter(|&(from, _)| event.buttons() != 0 && from != along(&event))
        {
            resize(size + along(&event) - from);
        }
    };
    let key = move |event: KeyboardEvent| match event.key().as_str() {
        "Enter" => fold(),
        "ArrowRight" | "ArrowDown" => resize(measure().max(SMALLEST) + edge.sign * KEY_STEP),
        "ArrowLeft" | "ArrowUp" => resize(measure().max(SMALLEST) - edge.sign * KEY_STEP),
        _ => {}
    };
    view! {
        <div
            class=format!("splitter of-{}", edge.panel)
            role="separator"
            tabindex="0"
            aria-label=edge.name
            aria-orientation=if edge.vertical { "vertical" } else { "horizontal" }
            aria-valuemax=LARGEST
            aria-valuenow=move || size.get().unwrap_or_else(measure)
            title="Drag to resize, double-click to fold"
            on:pointerdown=press
            on:pointermove=slide
            on:pointerup=move |_| grabbed.set_value(None)
            on:dblclick=move |_| fold()
            on:keydown=key
        ></div>
    }
    .into_any()
}
