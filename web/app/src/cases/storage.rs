//! Binds `web/js/storage.js`.

use barrierscope_core::model::diagnosis::Health;
use barrierscope_web::plain;
use js_sys::Array;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

/// What is stored of a case, but for its inputs.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub title: String,
    pub size: String,
    pub verdict: Option<(Health, String)>,
    /// A workspace file with no inputs.
    pub setup: String,
    /// Names the present form of its inputs, if it has any.
    pub key: Option<String>,
    /// When the user last changed it, in Unix milliseconds.
    pub changed: f64,
    /// The storage sets these two.
    pub id: String,
    pub stamp: u32,
}

/// A case as it is stored.
#[derive(Clone, Default)]
pub struct Record {
    pub entry: Entry,
    pub inputs: Option<Blob>,
}

#[wasm_bindgen(raw_module = "./storage.js")]
extern "C" {
    /// One writer's hold on a case.
    #[derive(Clone, PartialEq)]
    pub type Slot;

    #[wasm_bindgen(constructor)]
    pub fn new(id: &str, stamp: u32) -> Slot;

    #[wasm_bindgen(method, getter)]
    pub fn id(this: &Slot) -> String;

    #[wasm_bindgen(method, js_name = save)]
    fn save_value(this: &Slot, entry: JsValue, file: Option<Blob>, is_change: bool) -> js_sys::Promise;

    #[wasm_bindgen(method, js_name = leave)]
    fn leave_value(this: &Slot, entry: JsValue, is_change: bool);

    #[wasm_bindgen(method)]
    pub fn stay(this: &Slot);

    #[wasm_bindgen(js_name = newKey)]
    pub fn new_key() -> String;

    #[wasm_bindgen(catch, js_name = catchUp)]
    pub async fn catch_up(page: &str) -> Result<(), JsValue>;

    #[wasm_bindgen(js_name = list)]
    async fn list_value() -> JsValue;

    #[wasm_bindgen(catch, js_name = load)]
    async fn load_value(id: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch)]
    pub async fn remove(id: &str) -> Result<(), JsValue>;

    #[wasm_bindgen(js_name = hasRefused)]
    pub fn has_refused() -> bool;

    /// Gives a boolean.
    #[wasm_bindgen(js_name = isPersistent)]
    pub async fn is_persistent() -> JsValue;

    pub fn watch(listener: JsValue);

    pub fn shown(page: &str) -> Option<String>;

    pub fn show(page: &str, what: &str);

    /// Gives an array of a key, a setup and a `Blob` for each piece.
    #[wasm_bindgen(catch, js_name = oldWork)]
    pub async fn old_work() -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch, js_name = removeOldWork)]
    pub async fn remove_old_work(key: Option<f64>, is_own: bool) -> Result<(), JsValue>;
}

impl Slot {
    /// For a case that is not stored yet.
    pub fn fresh() -> Self {
        Self::new(&new_key(), 0)
    }

    /// For a case that has just been read.
    pub fn of(entry: &Entry) -> Self {
        Self::new(&entry.id, entry.stamp)
    }

    /// Begins to store at once. Gives whether the case had to become a copy, since another tab has changed it.
    pub fn save(
        &self,
        record: &Record,
        is_change: bool,
    ) -> impl Future<Output = Result<bool, JsValue>> + use<> {
        let saving =
            plain(&record.entry).map(|entry| self.save_value(entry, record.inputs.clone(), is_change));
        async { Ok(wasm_bindgen_futures::JsFuture::from(saving?).await?.is_truthy()) }
    }

    /// Stores the entry while the page closes.
    pub fn leave(&self, entry: &Entry, is_change: bool) {
        if let Ok(entry) = plain(entry) {
            self.leave_value(entry, is_change);
        }
    }
}

/// Every case, the last changed first.
pub async fn list() -> Vec<Entry> {
    Array::from(&list_value().await)
        .iter()
        .filter_map(|entry| serde_wasm_bindgen::from_value(entry).ok())
        .collect()
}

/// `None` if there is no such case.
pub async fn load(id: &str) -> Result<Option<Record>, JsValue> {
    let parts = Array::from(&load_value(id).await?);
    let entry: Option<Entry> = serde_wasm_bindgen::from_value(parts.get(0))?;
    Ok(entry.map(|entry| Record { entry, inputs: parts.get(1).dyn_into().ok() }))
}
