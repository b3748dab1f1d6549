//! The whole core as a module: for the app's Worker, the JavaScript API, and embeds of dumps.
//! `web/js/engine.d.ts` declares it.

mod api;
mod bundle;
#[path = "../../reel.rs"]
mod reel;
mod worker;

use barrierscope_core::engine::player;
use barrierscope_core::saved::{self, Setup};
use barrierscope_web::exception;
use bundle::Bundle;
use reel::Reel;
use wasm_bindgen::prelude::*;

fn main() {}

/// Opens an element's content.
#[wasm_bindgen]
pub fn play(files: Vec<bundle::NamedBytes>, attributes: JsValue) -> Result<Reel, JsValue> {
    let Bundle { case, setup } = Bundle::read(files)?;
    let look = reel::staging(attributes)?.over(setup.view.clone());
    let player =
        player::open(&case, setup.scenario.as_deref().unwrap_or_default(), look).map_err(exception)?;
    Ok(Reel::new(
        player,
        Some(Box::new(move |view| saved::link(&saved::write(&case, &Setup { view, ..setup.clone() })))),
    ))
}
