//! The bar at the top: the cases, the views, and Open.

use barrierscope_core::messages::View;
use leptos::prelude::*;

use crate::icons::{Icon, icon};
use crate::state::App;
use crate::{cases, host, opener};

pub fn header(app: App) -> AnyView {
    let tab = move |name: &'static str, view: View| {
        let current = move || (app.view.get() == view).then_some("page");
        let hidden = move || view == View::Compare && !app.comparable.get();
        view! { <button aria-current=current hidden=hidden on:click=move |_| app.show(view)>{name}</button> }
    };
    view! {
        <header class="header">
            <div class="identity">
                <img src=host::address("icon.svg") alt="" width="22" height="22" />
                <h1>"Barrierscope"</h1>
                {cases::switcher(app)}
            </div>
            <nav class="tabs" aria-label="Views">
                {tab("Graph", View::Graph)} {tab("Placement", View::Placement)} {tab("Compare", View::Compare)}
            </nav>
            <div class="actions">
                <button class="button find" aria-label="Search or run a command" on:click=move |_| app.search.open()>
                    {icon(Icon::Search)} <span>"Search or run a command"</span> <kbd>"/"</kbd>
                </button>
                <button class="button" on:click=move |_| app.examples.open()>"Examples"</button>
                <button class="button" on:click=move |_| app.share.open()>"Share"</button>
                {opener::open_button(app)}
            </div>
        </header>
    }
    .into_any()
}
