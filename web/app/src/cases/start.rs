//! Opens what the page starts with, and stores what it closes with.

use barrierscope_core::messages::Request;
use barrierscope_core::storage::is_workspace;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::spawn_local;

use super::{Kept, Origin, actions, migration, storage, with_timeout};
use crate::state::App;
use crate::{examples, host};

/// What a tab remembers of an example, before its title.
pub const EXAMPLE: &str = "example:";

pub fn start(app: App) {
    let cases = app.cases;
    spawn_local(open_first(app));
    storage::watch(Closure::<dyn Fn()>::new(move || cases.refresh()).into_js_value());
    window_event_listener(ev::hashchange, move |_| open_link(app, link()));
    window_event_listener(ev::pagehide, move |_| leave(app));
    window_event_listener(ev::pageshow, move |_| cases.open.with_value(|open| open.slot.stay()));
    // A phone may end a hidden page without another word.
    window_event_listener(ev::visibilitychange, move |_| {
        if document().hidden() {
            app.send_typed();
            cases.store(app);
        }
    });
    window_event_listener(ev::beforeunload, move |event| {
        let is_unstored =
            cases.lacks_inputs() && cases.kept.get_untracked() == Kept::Underway || storage::has_refused();
        if is_unstored || app.busy.with_untracked(Option::is_some) || app.collection.is_running() {
            event.prevent_default();
        }
    });
    Effect::new(move || {
        let title = app.overview.with(|overview| overview.title.clone());
        let is_first_screen =
            cases.kept.get() == Kept::Unneeded && cases.open.with_value(|open| open.example.is_none());
        document().set_title(&if is_first_screen {
            "Barrierscope".to_owned()
        } else {
            format!("{title} · Barrierscope")
        });
    });
}

/// The page opens the case that this tab last showed, or else the one that an HTML file encloses, and then any link.
async fn open_first(app: App) {
    let (page, link) = (host::page_name(), link());
    let caught_up = page.clone();
    // A storage that fails here is reported when something is to be stored.
    with_timeout(async move { drop(storage::catch_up(&caught_up).await) }).await;
    app.change_as(Request::Example(None), Vec::new(), Origin::Example(None));
    app.cases.refresh();
    let old_work = migration::find().await;
    let (own, others): (Vec<_>, Vec<_>) = old_work.into_iter().partition(migration::OldWork::is_own);
    let migrated = migration::migrate(app, own).await;
    let is_found = match migrated.or_else(|| storage::shown(&page)) {
        Some(shown) => match shown.strip_prefix(EXAMPLE) {
            Some(title) => {
                examples::open(app, title).await;
                !title.is_empty()
            }
            None => actions::switch(app, &shown).await,
        },
        None => false,
    };
    if let Some(case) = host::enclosed_case().filter(|_| !is_found) {
        app.open(vec![("The enclosed case".to_owned(), case)]);
    }
    open_link(app, link);
    migration::migrate(app, others).await;
}

/// Has a reload of this tab open the case with this id, or an example.
pub fn remember(id: &str) {
    storage::show(&host::page_name(), id);
}

/// A closing page can neither ask the engine nor wait for the database.
fn leave(app: App) {
    let view = app.cases.view(app);
    let mut open = app.cases.open.write_value();
    app.unanswered_typing().into_iter().for_each(|edit| open.take_typed(edit));
    // The scenario and the notes are worth keeping even with the inputs as they were last stored.
    let had_inputs = std::mem::replace(&mut open.has_inputs, true);
    if (had_inputs || open.record.inputs.is_some())
        && let Some(is_change) = open.prepare(view)
    {
        open.slot.leave(&open.record.entry, is_change);
        remember(&open.slot.id());
    }
    open.has_inputs = had_inputs;
}

fn link() -> Option<String> {
    window().location().hash().ok().filter(|hash| is_workspace(hash.as_bytes()))
}

/// Once its case is stored or left, a link would only open it a second time.
pub fn drop_link() {
    let Some(link) = link() else { return };
    let address = window().location().href().unwrap_or_default().replace(&link, "");
    // A sandboxed frame may refuse, and the link then stays.
    let _ = window()
        .history()
        .and_then(|history| history.replace_state_with_url(&history.state()?, "", Some(&address)));
}

fn open_link(app: App, link: Option<String>) {
    let Some(link) = link else { return };
    app.busy.set(Some("Opening the link".to_owned()));
    app.change(Request::Restore(link), Vec::new());
    // A link whose case is not stored stays in the address, for a reload.
    app.after_changes(move || {
        if app.cases.kept.get_untracked() == Kept::Stored {
            drop_link();
        }
    });
}
