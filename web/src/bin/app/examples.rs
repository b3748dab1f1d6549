//! The dialog of lessons, and of captures from a real cluster.

use barrierscope_core::engine::{Notice, Request};
use barrierscope_core::scenario::LESSONS;
use barrierscope_web::describe;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use crate::host;
use crate::state::App;

/// Its title, what it shows, and its files under `examples/`.
type Capture = (&'static str, &'static str, &'static [&'static str]);

const CAPTURES: [Capture; 4] = [
    (
        "A bit of everything",
        "Singletons, a temporal join, a shared source and two databases.",
        &["mixed/export.json.gz"],
    ),
    ("A hundred jobs", "20 tables, 60 views, 20 sinks and 5 indexes.", &["large/export.json.gz"]),
    ("A stuck cluster", "One actor holds every barrier.", &["stuck/export.json.gz", "stuck/diagnose.txt.gz"]),
    (
        "A recorded backfill",
        "The barriers of a real snapshot backfill, as meta sent them.",
        &["backfill/trace.jsonl.gz", "backfill/actions.jsonl", "backfill/catalog.jsonl"],
    ),
];

pub fn dialog(app: App) -> AnyView {
    let card = move |title: &'static str, summary: &'static str, open: Box<dyn Fn()>| {
        let click = move |_| {
            app.examples.close();
            open();
        };
        view! { <button class="card" on:click=click><strong>{title}</strong> <span>{summary}</span></button> }
    };
    let lesson = move |lesson| Box::new(move || app.change(Request::Example(lesson), Vec::new()));
    let lessons = LESSONS
        .iter()
        .enumerate()
        .map(|(position, own)| card(own.title, own.summary, lesson(Some(position))));
    let captures = CAPTURES
        .map(|(title, summary, files)| card(title, summary, Box::new(move || open_capture(app, files))));
    let content = view! {
        <div class="offers">
            <h3>"Lessons: each is a scenario that you can pause and alter"</h3>
            <div class="cards">
                {card("Start over", "The example of the first screen.", lesson(None))} {lessons.collect_view()}
            </div>
            <h3>"Captured from a running RisingWave"</h3>
            <div class="cards">{captures}</div>
        </div>
        <p class="note">"Opening one closes what is open now."</p>
    };
    app.examples.view("Examples".into(), content.into_any())
}

fn open_capture(app: App, paths: &'static [&'static str]) {
    wasm_bindgen_futures::spawn_local(async move {
        let mut files = Vec::new();
        for &path in paths {
            match host::read(&format!("examples/{path}")).await {
                Ok(blob) => files.push((path.to_owned(), blob.unchecked_into())),
                Err(error) => {
                    return app
                        .notices
                        .set(vec![Notice::error(format!("{path} could not be loaded"), describe(&error))]);
                }
            }
        }
        app.change(Request::Example(None), Vec::new());
        app.open(files);
    });
}
