//! What Barrierscope's three wasm programs share: the page (`app`), its `engine`, and the `player` of embeds.

mod canvas;
mod wire;

pub use canvas::{CanvasPainter, Theme, density, paint};
use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue};
pub use wire::{Message, READY};

/// Quicker and smaller than Rust's own allocator for wasm.
#[cfg(target_family = "wasm")]
#[global_allocator]
static HEAP: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// What a JavaScript exception says.
pub fn describe(error: &JsValue) -> String {
    let message = error.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    message.or_else(|| error.as_string()).unwrap_or_else(|| "an unknown error".to_owned())
}

/// An exception with this message.
pub fn exception(message: impl ToString) -> JsValue {
    js_sys::Error::new(&message.to_string()).into()
}

/// The value as `JSON.parse` would give it.
pub fn plain(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}
