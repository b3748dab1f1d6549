//! Sorts the files that a program passes into a cluster, a scenario and a view.

use barrierscope_core::engine::as_scenario;
use barrierscope_core::import::{Case, Meter};
use barrierscope_core::saved::{self, Setup};
use barrierscope_core::scenario::MAX_TEXT_BYTES;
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

pub struct Bundle {
    pub case: Case,
    /// A scenario among the files takes the place of a workspace's.
    pub setup: Setup,
}

impl Bundle {
    /// Fails if any file cannot be read.
    pub fn read(files: Vec<NamedBytes>) -> Result<Self, JsValue> {
        let (mut case, mut setup, mut scenario) = (Case::default(), None, None);
        for file in files {
            let (name, bytes) = (file.name(), file.data());
            if let Some(text) = as_scenario(&bytes) {
                if scenario.replace(text.to_owned()).is_some() {
                    return Err(exception(format_args!(
                        "{name}: this is a second scenario, and only one can run"
                    )));
                }
                continue;
            }
            let refuse =
                |error| exception(scenario_mistake(&bytes).unwrap_or_else(|| format!("{name}: {error}")));
            setup = setup
                .or(saved::open(&mut case, &name, bytes.as_slice().into(), &Meter::default())
                    .map_err(refuse)?);
        }
        let setup = setup.unwrap_or_default();
        Ok(Self { case, setup: Setup { scenario: scenario.or(setup.scenario), ..setup } })
    }
}

/// Text that is no dump and has a statement's end was probably meant as a scenario.
fn scenario_mistake(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| text.len() <= MAX_TEXT_BYTES && !text.trim_start().starts_with('<'))?;
    let ends_statement =
        |line: &str| line.split("--").next().is_some_and(|code| code.trim_end().ends_with(';'));
    let begins = text.trim_start().get(..7).is_some_and(|word| word.eq_ignore_ascii_case("CREATE "));
    (begins || text.lines().any(ends_statement)).then(|| saved::runnable(text).err())?
}
