//! The Share dialog: a link, a file, a picture or a snippet, each redacted if that is wanted.

mod embed;
mod link;
mod picture;
mod redaction;

use barrierscope_core::messages::{Reply, Request, Saved};
use barrierscope_core::view::ViewState;
use js_sys::Array;
use leptos::prelude::*;
use web_sys::Blob;

use crate::controls::segments;
use crate::state::App;
use crate::{host, view_state};

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Link,
    Picture,
    Embed,
}

/// `None` while the engine is working on it.
type Answer<T> = RwSignal<Option<Result<T, String>>>;

#[derive(Clone, Copy)]
struct Sharing {
    app: App,
    /// As it was when the dialog opened. `None` while it is closed.
    view: RwSignal<Option<ViewState>>,
    saved: Answer<Box<Saved>>,
}

impl Sharing {
    /// Keeps an answer up to date with the view, whether to redact, and whatever `request` reads.
    fn follow<T: Send + Sync + 'static>(
        self,
        answer: Answer<T>,
        request: impl Fn(ViewState) -> Request + 'static,
        read: fn(Reply) -> Result<T, String>,
    ) {
        let asked = StoredValue::new(0_u32);
        Effect::new(move || {
            self.app.redact.track();
            // An answer to an earlier question may not be redacted, so it is never shown.
            answer.set(None);
            asked.update_value(|count| *count += 1);
            let (number, Some(view)) = (asked.get_value(), self.view.get()) else { return };
            let take = move |reply| {
                if asked.try_get_value() == Some(number) {
                    answer.set(Some(read(reply)));
                }
            };
            match request(view) {
                save @ Request::Save { .. } => self.app.ask(save, take),
                other => self.app.ask_to_share(other, take),
            }
        });
    }

    fn file(self) -> Option<String> {
        self.saved.with_untracked(|saved| Some(saved.as_ref()?.as_ref().ok()?.file.clone()))
    }
}

pub fn dialog(app: App) -> AnyView {
    let sharing = Sharing { app, view: RwSignal::new(None), saved: RwSignal::new(None) };
    Effect::new(move || {
        app.share.opened.track();
        app.share.closed.track();
        if app.share.is_open() {
            app.playback.playing.set(false);
        }
        sharing.view.set(app.share.is_open().then(|| view_state::capture(app)));
    });
    sharing.follow(
        sharing.saved,
        move |view| Request::Save { view, redacted: app.redact.get_untracked() },
        |reply| if let Reply::Saved(saved) = reply { saved } else { Err(refusal(reply)) },
    );
    let tab = RwSignal::new(Tab::Link);
    let tabs = [("Link or file", Tab::Link), ("Picture", Tab::Picture), ("Embed", Tab::Embed)];
    let content = view! {
        <div class="pages">{choice("What to share", tabs, tab)}</div>
        {move || match tab.get() {
            Tab::Link => link::tab(sharing),
            Tab::Picture => picture::tab(sharing),
            Tab::Embed => embed::tab(sharing),
        }}
        {redaction::offer(sharing)}
    };
    app.share.view("Share".into(), content.into_any())
}

fn choice<T: Copy + PartialEq + Send + Sync + 'static>(
    name: &'static str,
    options: [(&'static str, T); 3],
    chosen: RwSignal<T>,
) -> AnyView {
    segments(name.to_owned(), &options, chosen.into(), move |value| chosen.set(value))
}

/// Why the engine gave this reply in place of the one that was asked for.
pub fn refusal(reply: Reply) -> String {
    let notices = if let Reply::Overview(overview) = reply { overview.notices } else { Vec::new() };
    notices.iter().map(|notice| format!("{}: {}", notice.title, notice.detail)).collect()
}

pub fn outcome<T>(answer: Option<Result<T, String>>, show: impl FnOnce(T) -> AnyView) -> AnyView {
    match answer {
        None => view! { <p class="note" role="status">"Preparing…"</p> }.into_any(),
        Some(Err(cause)) => view! { <p class="refusal" role="alert">{cause}</p> }.into_any(),
        Some(Ok(value)) => show(value),
    }
}

pub fn save_text(name: &str, text: &str) {
    if let Ok(blob) = Blob::new_with_str_sequence(&Array::of1(&text.into())) {
        host::download(name, &blob);
    }
}

/// A button that saves the `Blob` that `make` gives, and says why if it cannot.
fn save_button<Making: Future<Output = Result<wasm_bindgen::JsValue, wasm_bindgen::JsValue>> + 'static>(
    label: &'static str,
    name: &'static str,
    make: impl Fn() -> Making + 'static,
) -> AnyView {
    let (busy, trouble) = (RwSignal::new(false), RwSignal::new(None));
    let click = move |_| {
        let making = make();
        busy.set(true);
        wasm_bindgen_futures::spawn_local(async move {
            let made = making.await.map(|blob| host::download(name, &blob.into()));
            trouble.try_set(made.err().map(|error| barrierscope_web::describe(&error)));
            busy.try_set(false);
        });
    };
    let refused =
        move || trouble.get().map(|cause| view! { <span class="refusal" role="alert">{cause}</span> });
    view! { <div><button class="button" aria-busy=move || busy.get().to_string() on:click=click>{label}</button> " " {refused}</div> }
        .into_any()
}
