//! The Placement view's controls.

use leptos::prelude::*;

use crate::state::App;

/// In the left panel, while the Placement view is shown.
pub fn controls(_: App) -> AnyView {
    ().into_any()
}
