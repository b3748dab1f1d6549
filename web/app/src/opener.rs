//! The three ways in: choose files, drop them, or paste anywhere.

use barrierscope_core::messages::{PASTED, Source};
use js_sys::{Array, Date};
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{
    Blob, ClipboardEvent, DataTransfer, DragEvent, FileList, HtmlInputElement, HtmlTextAreaElement,
};

use crate::keys::is_typing;
use crate::state::App;
use crate::{cases, inputs};

pub fn listen(app: App) {
    window_event_listener(ev::paste, move |event| {
        if !is_typing(&event) {
            paste(app, event.unchecked_ref());
        }
    });
    let carries_files = |event: &DragEvent| {
        event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
    };
    window_event_listener(ev::dragover, move |event| {
        if carries_files(&event) || !is_typing(&event) {
            event.prevent_default();
            app.dropping.set(true);
        }
    });
    window_event_listener(ev::dragleave, move |event| {
        if event.related_target().is_none() {
            app.dropping.set(false);
        }
    });
    window_event_listener(ev::drop, move |event| {
        app.dropping.set(false);
        if carries_files(&event) || !is_typing(&event) {
            event.prevent_default();
            take(app, event.data_transfer());
        }
    });
}

pub fn open_button(app: App) -> AnyView {
    let chosen = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        app.open(named(input.files()));
        // So that choosing the same file again counts as a change.
        input.set_value("");
    };
    view! {
        <label class="button primary open">"Open" <input type="file" multiple on:change=chosen /></label>
    }
    .into_any()
}

pub fn paste_box(app: App) -> AnyView {
    let has_inputs = move || app.overview.with(|overview| overview.source == Source::Inputs);
    // Text that arrives without a paste event: typed, dictated, or from a phone's clipboard bar.
    let entered = move |event: web_sys::Event| {
        let field = event_target::<HtmlTextAreaElement>(&event);
        let text = field.value();
        if event.type_() == "change" || text.trim().contains('\n') {
            field.set_value("");
            open_text(app, &text);
        }
    };
    view! {
        <section class="paste" class:compact=has_inputs>
            <textarea
                aria-label="Paste a plan or a dump"
                spellcheck="false"
                placeholder=move || match has_inputs() {
                    true => "Paste or drop more",
                    false => "Paste or drop a plan, dashboard JSON or any other dump",
                }
                on:paste=move |event| paste(app, event.unchecked_ref())
                on:input=entered
                on:change=entered
            ></textarea>
            <p class="note" hidden=has_inputs>"It never leaves this browser."</p>
            {inputs::getting_a_dump(app)}
            {cases::status(app)}
        </section>
    }
    .into_any()
}

/// A paste is named after its time, which tells it from others.
fn open_text(app: App, text: &str) {
    if let Some(blob) =
        Blob::new_with_str_sequence(&Array::of1(&text.into())).ok().filter(|_| !text.trim().is_empty())
    {
        let now = Date::new_0();
        let (hour, minute, second) = (now.get_hours(), now.get_minutes(), now.get_seconds());
        app.open(vec![(format!("{PASTED} at {hour:02}:{minute:02}:{second:02}"), blob)]);
    }
}

fn paste(app: App, event: &ClipboardEvent) {
    event.prevent_default();
    take(app, event.clipboard_data());
}

fn take(app: App, data: Option<DataTransfer>) {
    let Some(data) = data else { return };
    let files = named(data.files());
    if files.is_empty() {
        open_text(app, &data.get_data("text/plain").unwrap_or_default());
    } else {
        app.open(files);
    }
}

fn named(files: Option<FileList>) -> Vec<(String, Blob)> {
    let files = files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index)));
    files.map(|file| (file.name(), file.into())).collect()
}
