//! A still or an animation of the view.

use barrierscope_core::messages::{DrawOptions, Drawing, Reply, Request};
use barrierscope_core::scene::svg::Theme;
use barrierscope_core::view::ViewState;
use leptos::prelude::*;

use super::{Sharing, choice, outcome, refusal, save_button, save_text};
use crate::controls::{button, checkbox};
use crate::host;

fn drawing(reply: Reply) -> Result<Drawing, String> {
    if let Reply::Drawn(drawn) = reply { drawn } else { Err(refusal(reply)) }
}

pub fn tab(sharing: Sharing) -> AnyView {
    let (theme, timeline) = (RwSignal::new(Theme::Auto), RwSignal::new(false));
    let (still, remark) = (RwSignal::new(None), RwSignal::new(String::new()));
    let options = move |animated| DrawOptions { theme: theme.get(), timeline: timeline.get(), animated };
    sharing.follow(still, move |view| Request::Draw { view, options: options(false) }, drawing);
    let animate = move || {
        let view = ViewState { at: 0, selection: None, ..sharing.view.get_untracked().unwrap_or_default() };
        remark.set("Drawing the animation…".to_owned());
        sharing.app.ask_to_share(Request::Draw { view, options: untrack(|| options(true)) }, move |reply| {
            let saved = drawing(reply).map(|Drawing { svg, shortfall }| {
                save_text("barrierscope-animated.svg", &svg);
                shortfall.unwrap_or_default()
            });
            remark.try_set(saved.unwrap_or_else(|cause| cause));
        });
    };
    let show = move |Drawing { svg, .. }| {
        let address = format!("data:image/svg+xml;charset=utf-8,{}", js_sys::encode_uri_component(&svg));
        let svg = StoredValue::new(svg);
        view! {
            <img class="picture" alt="The picture as it will be saved" src=address />
            <div class="ends">
                {button("SVG", "button", move || save_text("barrierscope.svg", &svg.read_value()))}
                {save_button("PNG", "barrierscope.png", move || async move { host::png(&svg.get_value()).await })}
                {button("Animated SVG", "button", animate)}
            </div>
        }
        .into_any()
    };
    let themes = [("Reader's theme", Theme::Auto), ("Light", Theme::Light), ("Dark", Theme::Dark)];
    view! {
        <div class="line">{choice("Theme", themes, theme)} {checkbox("Timeline", timeline)}</div>
        {move || outcome(still.get(), show)}
        <p class="note" role="status">{move || remark.get()}</p>
    }
    .into_any()
}
