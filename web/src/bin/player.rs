//! The small module of embeds. It plays scenarios, and links neither importers nor checks.

#[path = "../reel.rs"]
mod reel;

use barrierscope_core::engine::as_scenario;
use barrierscope_core::engine::player::Player;
use barrierscope_core::saved::ViewState;
use barrierscope_web::exception;
use reel::Reel;
use wasm_bindgen::prelude::*;

fn main() {}

/// Gives nothing if the content needs the `engine` program.
#[wasm_bindgen]
pub fn play(content: &[u8], attributes: JsValue) -> Result<Option<Reel>, JsValue> {
    let Some(text) = as_scenario(content) else { return Ok(None) };
    let look = reel::staging(attributes)?.over(ViewState::default());
    Ok(Player::of_scenario(text, look).map_err(exception)?.map(|player| Reel::new(player, None)))
}
