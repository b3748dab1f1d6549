//! The verdict, its evidence, and the Compare view.

use leptos::prelude::*;

use crate::state::App;

/// At the head of the left panel.
pub fn verdict(_: App) -> AnyView {
    ().into_any()
}

/// At the head of the right panel.
pub fn evidence(_: App) -> AnyView {
    ().into_any()
}

/// Over the stage, while the Compare view is shown.
pub fn compare(_: App) -> AnyView {
    ().into_any()
}
