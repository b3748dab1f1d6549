//! The Worker: it hands each of the page's requests to the engine, in order, and posts the reply.

use barrierscope_core::engine::{Engine, InputFile, Request};
use barrierscope_web::{Message, READY, describe};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DedicatedWorkerGlobalScope, FileReaderSync, MessageEvent};

/// Starts listening.
#[wasm_bindgen]
pub fn serve() {
    std::panic::set_hook(Box::new(|info| post_text(&info.to_string())));
    let mut engine = Engine::default();
    let listener = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        if let Err(error) = answer(&mut engine, event.data()) {
            post_text(&describe(&error));
        }
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    post_text(READY);
}

fn answer(engine: &mut Engine, data: JsValue) -> Result<(), JsValue> {
    let Message::<Request> { number, body, files } = Message::decode(data)?;
    let files: Vec<_> = files.into_iter().map(PostedFile).collect();
    let body = engine.handle(body, &files);
    scope().post_message(&Message { number, body, files: Vec::new() }.encode()?)
}

struct PostedFile(Blob);

impl InputFile for PostedFile {
    fn size(&self) -> u64 {
        self.0.size() as u64
    }

    fn read(&self) -> Result<Vec<u8>, String> {
        let buffer = FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(&self.0));
        buffer.map(|buffer| Uint8Array::new(&buffer).to_vec()).map_err(|error| describe(&error))
    }
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post_text(text: &str) {
    // Posting a string cannot fail, and there would be nobody to tell.
    let _ = scope().post_message(&text.into());
}
