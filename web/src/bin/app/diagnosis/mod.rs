//! The verdict, its evidence, and the Compare view.

mod comparison;
mod dialogs;
mod evidence;
mod findings;
mod trees;
mod trial;

use barrierscope_core::diagnose::{Finding, Severity};
use barrierscope_core::engine::diagnosis::{FindingView, Reply, Request, Verdict};
use barrierscope_core::engine::{self, View};
use leptos::prelude::*;

pub use self::comparison::compare;
use self::dialogs::Dialogs;
pub use self::evidence::evidence;
use self::trial::Tried;
use crate::state::App;

/// What the parts of the diagnosis share.
#[derive(Clone, Copy)]
struct Desk {
    app: App,
    verdict: RwSignal<Option<Verdict>>,
    /// A position among the findings, and what the engine shows of that one.
    chosen: RwSignal<Option<usize>>,
    shown: RwSignal<Option<FindingView>>,
    tried: RwSignal<Option<Tried>>,
    dialogs: Dialogs,
}

impl Desk {
    /// The page's one desk, which the first part to ask for it sets up.
    fn of(app: App) -> Self {
        use_context().unwrap_or_else(|| {
            let (verdict, chosen, shown, tried) = Default::default();
            let desk = Self { app, verdict, chosen, shown, tried, dialogs: Dialogs::new() };
            provide_context(desk);
            Effect::watch(move || app.revision.get(), move |_, _, _| desk.refresh(), false);
            desk
        })
    }

    fn ask(self, request: Request, answer: impl FnOnce(Reply) + 'static) {
        self.app.ask(engine::Request::Diagnosis(request), move |reply| {
            if let engine::Reply::Diagnosis(reply) = reply {
                answer(reply);
            }
        });
    }

    fn refresh(self) {
        self.ask(Request::Verdict, move |reply| {
            let Reply::Verdict(verdict) = reply else { return };
            let first = verdict.as_ref().and_then(|verdict| verdict.diagnosis.findings.first());
            let is_fault = first.is_some_and(|finding| finding.severity > Severity::Note);
            let comparable = verdict.as_ref().is_some_and(|verdict| !verdict.sides.is_empty());
            self.app.comparable.set(comparable);
            if !comparable && self.app.view.get_untracked() == View::Compare {
                self.app.show(View::Graph);
            }
            self.chosen.set(None);
            self.shown.set(None);
            trial::end(self);
            self.verdict.set(verdict.map(|verdict| *verdict));
            if is_fault {
                // A place can be found only once the new cluster has been asked to be drawn.
                request_animation_frame(move || self.choose(Some(0)));
            }
        });
    }

    fn choose(self, position: Option<usize>) {
        self.chosen.set(position);
        self.ask(Request::Choose(position), move |reply| {
            let Reply::Chosen(shown) = reply else { return };
            if let Some(focus) = shown.as_ref().and_then(|shown| shown.focus) {
                self.app.reveal(focus);
            }
            self.shown.set(shown);
            self.app.playback.refresh();
        });
    }

    fn finding(self, position: usize) -> Option<Finding> {
        self.verdict.with(|verdict| verdict.as_ref()?.diagnosis.findings.get(position).cloned())
    }
}

/// At the head of the left panel.
pub fn verdict(app: App) -> AnyView {
    let desk = Desk::of(app);
    let panel = move || desk.verdict.get().map(|verdict| findings::panel(desk, verdict));
    view! { {panel} {desk.dialogs.view(desk)} }.into_any()
}

fn button(name: &'static str, class: &'static str, click: impl Fn() + 'static) -> AnyView {
    let click: Box<dyn Fn()> = Box::new(click);
    view! { <button class=class on:click=move |_| click()>{name}</button> }.into_any()
}

/// A button that copies `text`, and says whether it could.
fn copy_button(name: &'static str, class: &'static str, text: String) -> AnyView {
    let label = RwSignal::new(name);
    let copy = move |_| {
        let clipboard = window().navigator().clipboard();
        // A page that is not served securely has no clipboard.
        let writing = (!clipboard.is_undefined()).then(|| clipboard.write_text(&text));
        wasm_bindgen_futures::spawn_local(async move {
            let copied = match writing {
                Some(writing) => wasm_bindgen_futures::JsFuture::from(writing).await.is_ok(),
                None => false,
            };
            label.try_set(if copied { "Copied" } else { "Select it to copy" });
            set_timeout(move || _ = label.try_set(name), std::time::Duration::from_secs(2));
        });
    };
    view! { <button class=class aria-live="polite" on:click=copy>{move || label.get()}</button> }.into_any()
}

/// A choice among a few values.
fn segments<T: Copy + PartialEq + 'static>(
    name: String,
    options: &[(&'static str, T)],
    chosen: T,
    choose: impl Fn(T) + Copy + 'static,
) -> AnyView {
    let option = |&(text, value): &(&'static str, T)| {
        view! { <button aria-pressed=(value == chosen).to_string() on:click=move |_| choose(value)>{text}</button> }.into_any()
    };
    view! { <div class="segments" role="group" aria-label=name>{options.iter().map(option).collect_view()}</div> }.into_any()
}
