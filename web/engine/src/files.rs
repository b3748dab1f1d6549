//! The files that a program passes.

use barrierscope_core::{Cluster, Reports};
use barrierscope_web::exception;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type NamedBytes;

    #[wasm_bindgen(method, getter)]
    fn name(this: &NamedBytes) -> String;

    #[wasm_bindgen(method, getter)]
    fn data(this: &NamedBytes) -> Vec<u8>;
}

/// Adds the files to the cluster. Fails if any of them cannot be read.
pub fn open(mut cluster: Cluster, files: Vec<NamedBytes>) -> Result<Reports, JsValue> {
    for file in files {
        cluster.add_input_or_scenario(&file.name(), &file.data()).map_err(exception)?;
    }
    cluster.reports().map_err(exception)
}
