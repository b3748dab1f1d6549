//! The offer to redact, and its preview.

use barrierscope_core::saved::{Preview, Replacement};
use barrierscope_core::text::count;
use leptos::prelude::*;

use super::Sharing;
use crate::controls::checkbox;

const MOST_ROWS: usize = 500;

pub fn offer(sharing: Sharing) -> AnyView {
    let preview =
        move || sharing.saved.with(|saved| saved.as_ref()?.as_ref().ok()?.preview.as_ref().map(preview));
    view! {
        <div class="redaction">
            {checkbox("Redact names, hosts and literals", sharing.app.redact)}
            <p class="note" hidden=move || sharing.app.redact.get()>"Names are shared as they are. Connectors' credentials never are."</p>
            {preview}
        </div>
    }
    .into_any()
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
