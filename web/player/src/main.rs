//! The small module of embeds. It plays scenarios, and links neither importers nor checks.

use barrierscope_core::player::{Player, as_scenario};
use barrierscope_core::view::ViewState;
use barrierscope_web::exception;
use barrierscope_web_player::{CanvasPlayer, view_options};
use wasm_bindgen::prelude::*;

fn main() {}

/// Gives nothing if the content needs the `engine` program.
#[wasm_bindgen]
pub fn play(content: &[u8], attributes: JsValue) -> Result<Option<CanvasPlayer>, JsValue> {
    let Some(text) = as_scenario(content) else { return Ok(None) };
    let view = view_options(attributes)?.over(ViewState::default());
    Ok(Player::of_scenario(text, view).map_err(exception)?.map(|player| CanvasPlayer::new(player, None)))
}
