//! Opens what the page starts with, and keeps the user's work across a reload.

use std::time::Duration;

use barrierscope_core::engine::{Notice, Reply, Request, Source};
use barrierscope_core::saved::{self, Setup, WhatIf};
use barrierscope_web::describe;
use js_sys::Array;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::state::App;
use crate::{host, view_state};

/// New inputs are stored this long after their first requests are answered, so that the picture and the verdict
/// do not wait for it.
const PICTURE_FIRST: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default, PartialEq)]
enum Kept {
    #[default]
    Underway,
    Stored,
    Refused,
}

#[derive(Clone, Copy)]
pub struct Keeper {
    app: App,
    kept: RwSignal<Kept>,
    /// The revision whose inputs need no storing. `None` until the first thing has been opened.
    settled: RwSignal<Option<u32>>,
    /// The engine's, held here because a closing page cannot ask.
    what_if: StoredValue<Option<WhatIf>>,
}

impl Keeper {
    pub fn start(app: App) -> Self {
        let keeper = Self {
            app,
            kept: RwSignal::default(),
            settled: RwSignal::new(None),
            what_if: StoredValue::default(),
        };
        spawn_local(keeper.open_first());
        window_event_listener(ev::hashchange, move |_| _ = open_link(app));
        window_event_listener(ev::pagehide, move |_| keeper.keep_setup());
        Effect::new(move || {
            let revision = app.revision.get();
            if keeper.settled.get().is_some_and(|settled| settled != revision) {
                keeper.settled.set(Some(revision));
                keeper.keep_inputs(revision);
            }
        });
        // Whatever was asked of the Worker that has gone will never be answered.
        Effect::watch(move || app.restarted.track(), move |_, _, _| keeper.settled.set(Some(0)), false);
        Effect::new(move || {
            app.overview.track();
            app.rehearsed.track();
            keeper.kept.track();
            app.ask(Request::WhatIf, move |reply| {
                if let Reply::WhatIf(what_if) = reply {
                    keeper.what_if.set_value(what_if);
                    keeper.keep_setup();
                }
            });
        });
        keeper
    }

    /// A link comes before this tab's own work, and that before the case that an HTML file encloses.
    async fn open_first(self) {
        let app = self.app;
        let recalled: Array = host::recall().await.map_or_else(|_| Array::new(), JsCast::unchecked_into);
        let (setup, had_inputs) = (recalled.get(0).as_string(), recalled.get(1).is_truthy());
        let inputs = recalled.get(2).dyn_into::<Blob>().ok();
        app.change(Request::Example(None), Vec::new());
        let mut is_stored = false;
        match setup {
            Some(_) if had_inputs && inputs.is_none() => app.after_changes(move || {
                app.notices
                    .set(vec![Notice::note("This tab's inputs are no longer stored", "Open them again.")]);
            }),
            Some(setup) => {
                is_stored = true;
                app.busy.set(Some("Opening your work".to_owned()));
                app.change(Request::Resume(setup), Vec::from_iter(inputs));
            }
            None => app.open(Vec::from_iter(
                host::enclosed_case().map(|case| ("The enclosed case".to_owned(), case)),
            )),
        }
        is_stored &= !open_link(app);
        app.after_changes(move || {
            self.kept.set(if is_stored { Kept::Stored } else { Kept::Underway });
            self.settled.set(Some(if is_stored { app.revision.get_untracked() } else { 0 }));
        });
    }

    fn has_work(self) -> bool {
        self.app
            .overview
            .with_untracked(|overview| matches!(overview.source, Source::Scenario | Source::Inputs))
    }

    fn keep_inputs(self, revision: u32) {
        let store = move |file: Option<Blob>| {
            spawn_local(async move {
                let stored = host::keep_inputs(file).await;
                if self.app.revision.get_untracked() == revision {
                    self.kept.set(if stored.is_ok() { Kept::Stored } else { Kept::Refused });
                }
            });
        };
        self.kept.set(Kept::Underway);
        if self.app.overview.with_untracked(|overview| overview.source != Source::Inputs) {
            return store(None);
        }
        let answered = Box::new(move |_, mut files: Vec<Blob>| store(files.pop()));
        let keep = move || self.app.exchange(Request::Keep, Vec::new(), answered);
        // Twice, since the first answers lead to further requests.
        self.app.after_changes(move || self.app.after_changes(move || set_timeout(keep, PICTURE_FIRST)));
    }

    fn keep_setup(self) {
        // Until the present inputs are stored, the scenario that is stored belongs with the earlier ones.
        let is_current = self.settled.get_untracked() == Some(self.app.revision.get_untracked());
        if !is_current || self.kept.get_untracked() != Kept::Stored {
            return;
        }
        let scenario = Some(self.app.overview.with_untracked(|overview| overview.scenario.clone()));
        let setup = Setup {
            scenario,
            view: view_state::capture(self.app),
            what_if: self.what_if.get_value(),
            redacted: false,
        };
        if host::keep_setup(self.has_work().then(|| saved::write_setup(&setup))).is_err() {
            return self.kept.set(Kept::Refused);
        }
        if self.app.busy.with_untracked(Option::is_none) {
            drop_link();
        }
    }

    /// Says where the work is, once there is some.
    pub fn view(self) -> AnyView {
        let app = self.app;
        let forget = move |_| {
            spawn_local(async move {
                let forgotten = host::forget().await;
                app.change(Request::Example(None), Vec::new());
                if let Err(error) = forgotten {
                    let notice = Notice::error("The browser would not clear its storage", describe(&error));
                    app.after_changes(move || app.notices.set(vec![notice]));
                }
            });
        };
        let sentence = move || match self.kept.get() {
            Kept::Underway => "Storing in this browser…",
            Kept::Stored => "Kept in this browser only.",
            Kept::Refused => "This browser would not store it, so a reload starts over.",
        };
        let has_none = move || {
            app.overview.track();
            !self.has_work()
        };
        view! {
            <p class="note kept" hidden=has_none>
                {sentence} " "
                <button class="link" title="Closes this, and clears it and closed tabs' work from the browser" on:click=forget>"Forget"</button>
            </p>
        }
        .into_any()
    }
}

fn link() -> Option<String> {
    window().location().hash().ok().filter(|hash| saved::is_workspace(hash.as_bytes()))
}

/// Once its content is stored, a link would only grow out of date.
fn drop_link() {
    let Some(link) = link() else { return };
    let address = window().location().href().unwrap_or_default().replace(&link, "");
    // A sandboxed frame may refuse, and the link then stays.
    let _ = window()
        .history()
        .and_then(|history| history.replace_state_with_url(&history.state()?, "", Some(&address)));
}

/// Opens the link in the address, if there is one.
fn open_link(app: App) -> bool {
    let Some(link) = link() else { return false };
    app.busy.set(Some("Opening the link".to_owned()));
    app.change(Request::Restore(link), Vec::new());
    true
}
