//! The offer to redact, and a preview of what will leave.

use barrierscope_core::model::preview::{Preview, Replacement};
use barrierscope_core::model::text::count;
use leptos::prelude::*;

use super::Sharing;
use crate::controls::checkbox;

const MOST_ROWS: usize = 500;
const MOST_BYTES: usize = 200_000;

pub fn offer(sharing: Sharing) -> AnyView {
    let preview =
        move || sharing.saved.with(|saved| saved.as_ref()?.as_ref().ok()?.preview.as_ref().map(preview));
    // A large file takes a while to lay out, so it is shown only on request.
    let is_open = RwSignal::new(false);
    let text = move || {
        sharing
            .saved
            .with(|saved| Some(beginning(&saved.as_ref().filter(|_| is_open.get())?.as_ref().ok()?.file)))
    };
    let whole = view! {
        <details on:toggle=move |_| is_open.set(true)>
            <summary>"All that will leave"</summary>
            <pre class="aliases" style="white-space: pre-wrap; overflow-wrap: anywhere" tabindex="0">{text}</pre>
        </details>
    };
    view! {
        <div class="redaction">
            {checkbox("Redact names, hosts and literals", sharing.app.redact)}
            <p class="note" hidden=move || sharing.app.redact.get()>"Names and hosts are shared as they are. Of errors, SQL and comments, only ordinary words, ids and codes are: what stands where a credential or a row's value would is left out."</p>
            {preview}
            {whole}
        </div>
    }
    .into_any()
}

fn beginning(file: &str) -> String {
    let more = if file.len() > MOST_BYTES { "\n\nSave the workspace file to read the rest." } else { "" };
    [&file[..file.floor_char_boundary(MOST_BYTES)], more].concat()
}

fn preview(Preview { replaced, dropped }: &Preview) -> AnyView {
    let row = |Replacement { kind, original, alias }: &Replacement| {
        view! { <tr><td>{kind.clone()}</td> <td>{original.clone()}</td> <td>{alias.clone()}</td></tr> }
            .into_any()
    };
    let unlisted = replaced.len().checked_sub(MOST_ROWS + 1).map(|more| format!("And {} more. ", more + 1));
    let dropped = (!dropped.is_empty()).then(|| format!("Left out: {}.", dropped.join("; ")));
    view! {
        <details>
            <summary>{format!("Preview: {}", count(replaced.len(), "replacement"))}</summary>
            <div class="aliases" tabindex="0">
                <table>
                    <thead><tr><th>"Kind"</th> <th>"Now"</th> <th>"Shared as"</th></tr></thead>
                    <tbody>{replaced.iter().take(MOST_ROWS).map(row).collect_view()}</tbody>
                </table>
            </div>
            <p class="note">{unlisted} {dropped}</p>
        </details>
    }
    .into_any()
}
