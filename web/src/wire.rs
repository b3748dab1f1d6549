//! The wire between Barrierscope's page and the Worker that runs its engine.
//!
//! A message is an array: a request's number, the request or its reply, and the files that go with a request.
//! Files cross as `Blob`s, so the page never reads or copies a large dump.

use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Blob;

/// The Worker sends this text once it is listening. Any other bare text is the reason why it has failed.
pub const READY: &str = "ready";

/// A request or a reply.
pub struct Message<T> {
    /// A reply has the number of its request.
    pub number: u32,
    /// The request or reply itself.
    pub body: T,
    /// The files that a request opens, or the one that a reply would be slow to carry as text.
    pub files: Vec<Blob>,
}

impl<T: Serialize> Message<T> {
    /// The value to post.
    pub fn encode(&self) -> Result<JsValue, JsValue> {
        let body = serde_wasm_bindgen::to_value(&self.body)?;
        Ok(Array::of3(&self.number.into(), &body, &self.files.iter().collect::<Array>()).into())
    }
}

impl<T: DeserializeOwned> Message<T> {
    /// Reads a value that was posted.
    pub fn decode(value: JsValue) -> Result<Self, JsValue> {
        let parts: Array = value.dyn_into()?;
        Ok(Self {
            number: serde_wasm_bindgen::from_value(parts.get(0))?,
            body: serde_wasm_bindgen::from_value(parts.get(1))?,
            files: parts
                .get(2)
                .dyn_into::<Array>()?
                .iter()
                .map(JsCast::dyn_into)
                .collect::<Result<_, _>>()?,
        })
    }
}
