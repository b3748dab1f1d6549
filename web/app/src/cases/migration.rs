//! Makes cases of the work that version 1 of the storage holds. The engine reads each piece and writes it anew, so
//! that it gets a verdict and passes today's allow-list. A piece is removed only once its case is stored.

use barrierscope_core::messages::Notice;
use barrierscope_core::storage::{Setup, write_setup};
use barrierscope_web::describe;
use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Blob;

use super::background::BackgroundEngine;
use super::storage::{self, Slot};
use crate::state::App;

/// The work of one tab.
pub struct OldWork {
    /// When its inputs were stored, if it has any.
    key: Option<f64>,
    /// Only the tab itself knows this.
    setup: Option<String>,
    inputs: Option<Blob>,
}

impl OldWork {
    /// Whether it is this tab's.
    pub fn is_own(&self) -> bool {
        self.setup.is_some()
    }
}

pub async fn find() -> Vec<OldWork> {
    let piece = |parts: JsValue| {
        let parts = Array::from(&parts);
        OldWork {
            key: parts.get(0).as_f64(),
            setup: parts.get(1).as_string(),
            inputs: parts.get(2).dyn_into().ok(),
        }
    };
    // A browser that refuses its storage has none.
    storage::old_work().await.map(|all| Array::from(&all).iter().map(piece).collect()).unwrap_or_default()
}

/// Gives the id of the last case that was made.
pub async fn migrate(app: App, all: Vec<OldWork>) -> Option<String> {
    let mut last = None;
    for work in all {
        match make_case(work).await {
            Ok(id) => last = Some(id),
            Err(cause) => {
                let detail =
                    format!("It stays in this browser, and is tried again on the next visit. {cause}");
                let notice = Notice::error("Earlier work could not be made a case", detail);
                app.after_changes(move || app.notices.update(|notices| notices.push(notice)));
            }
        }
        app.cases.refresh();
    }
    last
}

async fn make_case(OldWork { key, setup, inputs }: OldWork) -> Result<String, String> {
    let explain = |error: JsValue| describe(&error);
    let id = key.map_or_else(storage::new_key, |key| key.to_string());
    let is_own = setup.is_some();
    // Another tab may make a case of these inputs first, without the scenario that only their own tab has.
    let made = async || storage::load(&id).await.map_err(explain);
    let inputs = if inputs.is_some() { inputs } else { made().await?.and_then(|made| made.inputs) };
    let engine = BackgroundEngine::start()?;
    let overview = engine.resume(setup.unwrap_or_else(|| write_setup(&Setup::default())), inputs).await?;
    let view = overview.view.clone().unwrap_or_default();
    let mut record = engine.record(overview, view).await?;
    record.entry.changed = key.map_or(record.entry.changed, f64::floor);
    // Such a case is completed if nobody has changed it since it was first stored, and otherwise left as it is.
    let was_made = made().await?.is_some();
    let slot = Slot::new(&id, was_made.into());
    if is_own || !was_made {
        slot.save(&record, true).await.map_err(explain)?;
    }
    storage::remove_old_work(key, is_own).await.map_err(explain)?;
    Ok(slot.id())
}
