//! The small module of embeds. It plays scenarios, and links neither importers nor checks.

#[path = "../reel.rs"]
mod reel;

use barrierscope_core::engine::as_scenario;
use barrierscope_core::engine::player::Player;
use barrierscope_core::saved::{self, Setup};
use barrierscope_core::scene::ColourBy;
use barrierscope_web::exception;
use reel::Reel;
use wasm_bindgen::prelude::*;

fn main() {}

/// Gives nothing if the content needs the `engine` program.
#[wasm_bindgen]
pub fn play(content: &[u8], attributes: JsValue) -> Result<Option<Reel>, JsValue> {
    let setup = match as_scenario(content) {
        _ if saved::is_workspace(content) => match saved::read_setup(content).map_err(exception)? {
            (setup, false) if setup.view.colour == ColourBy::Barrier => setup,
            _ => return Ok(None),
        },
        Some(text) => Setup { scenario: Some(text.to_owned()), ..Setup::default() },
        None => return Ok(None),
    };
    let look = reel::staging(attributes)?.over(setup.view.clone());
    let player =
        Player::of_scenario(setup.scenario.as_deref().unwrap_or_default(), look).map_err(exception)?;
    Ok(Some(Reel::new(player, setup, Box::new(saved::write_setup))))
}
