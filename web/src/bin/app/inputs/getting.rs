//! The two dialogs for getting a dump.

use barrierscope_core::engine::inputs::collection::{DEFAULT_PORT, request_for_customer};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::SubmitEvent;

use super::collect::{Progress, collect};
use super::copyable;
use super::dashboard::Dashboard;
use crate::dialog::Dialog;
use crate::state::App;

fn opened_by_link(title: &'static str, dialog: Dialog, content: AnyView) -> AnyView {
    view! { <button class="link" on:click=move |_| dialog.open()>{title}</button> {dialog.view(title.into(), content)} }.into_any()
}

pub fn ask_customer() -> AnyView {
    let content = view! {
        <p class="note">"Send this note as it is, then drop the two files on this page."</p>
        {copyable(request_for_customer())}
    };
    opened_by_link("Ask for a dump", Dialog::new(), content.into_any())
}

pub fn from_dashboard(app: App) -> AnyView {
    let dialog = Dialog::new();
    let address = RwSignal::new(String::new());
    let progress = RwSignal::new(None::<Progress>);
    let trouble = RwSignal::new(String::new());
    let running = StoredValue::new_local(None::<Dashboard>);
    let start = move |event: SubmitEvent| {
        event.prevent_default();
        trouble.set(String::new());
        let dashboard = match Dashboard::at(&address.get_untracked()) {
            Ok(dashboard) => dashboard,
            Err(cause) => return trouble.set(cause),
        };
        running.set_value(Some(dashboard.clone()));
        progress.set(Some(Progress::default()));
        spawn_local(async move {
            let outcome = collect(&dashboard, progress).await;
            progress.set(None);
            match outcome {
                _ if dashboard.is_cancelled() => {}
                Ok(collected) => {
                    app.open(collected.files);
                    if collected.failures.is_empty() {
                        dialog.close();
                    }
                    trouble.set(collected.failures);
                }
                Err(cause) => trouble.set(cause),
            }
        });
    };
    let act = move |action: fn(&Dashboard)| running.with_value(|running| running.iter().for_each(action));
    let is_busy = move || progress.with(Option::is_some);
    let now = move || progress.get().unwrap_or_default();
    let content = view! {
        <p class="note">
            "This page sends GET requests to the address that you type, and to no other. It takes about 30 seconds, since rates need two samples of the counters."
        </p>
        <form on:submit=start>
            <input
                class="field"
                aria-label="Dashboard address"
                placeholder=format!("meta-node:{DEFAULT_PORT}")
                autofocus
                spellcheck="false"
                autocapitalize="off"
                disabled=is_busy
                on:input=move |event| address.set(event_target_value(&event))
            />
            <button class="button primary" disabled=is_busy>"Collect"</button>
        </form>
        <div class="collecting" hidden=move || !is_busy()>
            <div>
                <p role="status">{move || now().step}</p>
                <progress aria-label="Progress of this step" value=move || now().share></progress>
            </div>
            <button class="button" hidden=move || !now().is_waiting on:click=move |_| act(Dashboard::stop_waiting)>"Open without rates"</button>
            <button class="button" on:click=move |_| act(Dashboard::cancel)>"Cancel"</button>
        </div>
        {move || Some(trouble.get()).filter(|text| !text.is_empty()).map(|text| view! { <p class="collection-trouble" role="alert">{text}</p> })}
    };
    opened_by_link("Collect from a dashboard", dialog, content.into_any())
}
