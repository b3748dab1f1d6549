//! What was read, and ways to get more.

use leptos::prelude::*;

use crate::state::App;

/// Under the paste box: what to ask a customer for, and collection from a dashboard address.
pub fn getting_a_dump(_: App) -> AnyView {
    ().into_any()
}

/// The list of inputs, at the foot of the left panel.
pub fn panel(_: App) -> AnyView {
    ().into_any()
}
