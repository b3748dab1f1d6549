//! The page's end of the wire to the engine's Worker.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use barrierscope_core::messages::{OpeningProgress, Reply, Request};
use barrierscope_web::{Message, READY, describe};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, Event, MessageEvent, Worker};

use crate::host;

pub type Answer = Box<dyn FnOnce(Reply, Vec<Blob>)>;

/// One Worker. Dropping the client ends it, and its unanswered requests with it.
pub struct Client {
    shared: Rc<Shared>,
    _listeners: [Closure<dyn Fn(Event)>; 2],
}

struct Shared {
    worker: Worker,
    /// Requests made before the Worker listens; `None` once it does.
    held: RefCell<Option<Vec<JsValue>>>,
    waiting: RefCell<BTreeMap<u32, Answer>>,
    on_progress: Box<dyn Fn(OpeningProgress)>,
    on_failure: Box<dyn Fn(String)>,
}

impl Client {
    pub fn start(
        on_progress: impl Fn(OpeningProgress) + 'static,
        on_failure: impl Fn(String) + 'static,
    ) -> Result<Self, String> {
        let shared = Rc::new(Shared {
            worker: host::start_worker().map_err(|error| describe(&error))?,
            held: RefCell::new(Some(Vec::new())),
            waiting: RefCell::default(),
            on_progress: Box::new(on_progress),
            on_failure: Box::new(on_failure),
        });
        let listener = |handle: fn(&Shared, Event)| {
            let shared = shared.clone();
            Closure::<dyn Fn(Event)>::new(move |event| handle(&shared, event))
        };
        let on_message =
            listener(|shared, event| shared.receive(event.unchecked_into::<MessageEvent>().data()));
        let on_error = listener(|shared, event| {
            let message = event.dyn_ref::<web_sys::ErrorEvent>().map(web_sys::ErrorEvent::message);
            (shared.on_failure)(message.unwrap_or_else(|| "its script could not be loaded".to_owned()));
        });
        shared.worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        shared.worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        Ok(Self { shared, _listeners: [on_message, on_error] })
    }

    /// Sends a request. Requests are answered in order.
    pub fn ask(&self, body: Request, files: Vec<Blob>, answer: Answer) {
        let shared = &self.shared;
        let number = shared.waiting.borrow().last_key_value().map_or(0, |(last, _)| last + 1);
        shared.waiting.borrow_mut().insert(number, answer);
        let sent = Message { number, body, files }.encode().and_then(|message| {
            match &mut *shared.held.borrow_mut() {
                Some(held) => {
                    held.push(message);
                    Ok(())
                }
                None => shared.worker.post_message(&message),
            }
        });
        shared.check(sent);
    }
}

impl Shared {
    fn receive(&self, data: JsValue) {
        match data.as_string() {
            Some(text) if text == READY => {
                let held = self.held.take().unwrap_or_default();
                self.check(held.iter().try_for_each(|message| self.worker.post_message(message)));
            }
            Some(reason) => (self.on_failure)(reason),
            None => self.check(Message::<Reply>::decode(data).map(|reply| {
                if let Reply::Progress(progress) = reply.body {
                    return (self.on_progress)(progress);
                }
                let answer = self.waiting.borrow_mut().remove(&reply.number);
                if let Some(answer) = answer {
                    answer(reply.body, reply.files);
                }
            })),
        }
    }

    fn check(&self, result: Result<(), JsValue>) {
        if let Err(error) = result {
            (self.on_failure)(describe(&error));
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.shared.worker.set_onmessage(None);
        self.shared.worker.set_onerror(None);
        self.shared.worker.terminate();
    }
}
