//! The engine, as the tests in this folder call it from Node.

use barrierscope_core::Cluster;
use barrierscope_core::report::place;
use wasm_bindgen::prelude::*;

/// One actor template, from and to JSON. A refusal is thrown in RisingWave's words.
#[wasm_bindgen]
pub fn template(request: &str) -> Result<String, JsError> {
    let report = place::template(&serde_json::from_str(request)?)
        .map_err(|refusal| JsError::new(refusal.words().unwrap_or_default()))?;
    Ok(serde_json::to_string(&report)?)
}

/// The events of a run, one line of JSON each. `input` may be empty.
#[wasm_bindgen]
pub fn simulate(input: &[u8], scenario: &str, seed: u32) -> Result<Vec<String>, JsError> {
    let mut cluster = Cluster::default();
    if !input.is_empty() {
        cluster.add("input", input)?;
    }
    Ok(cluster.simulate(scenario, seed.into())?)
}

/// The scenario of one of the invariant checker's random runs.
#[wasm_bindgen]
pub fn random_scenario(seed: u32) -> String {
    invariants::Case::generate(seed.into()).text()
}

/// The digest by which the placement vectors give large layouts.
#[wasm_bindgen]
pub fn xxh64(bytes: &[u8]) -> String {
    format!("{:016x}", twox_hash::XxHash64::oneshot(0, bytes))
}
