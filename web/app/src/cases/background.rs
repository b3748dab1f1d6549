//! Works on a case that is not the open one, in a Worker of its own.

use std::cell::RefCell;
use std::rc::Rc;

use barrierscope_core::messages::{Overview, Reply, Request};
use barrierscope_core::view::ViewState;
use js_sys::{Function, Promise};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::open::{Open, Origin};
use super::storage::{self, Record};
use crate::client::Client;

/// Ends the wait for an answer.
type Waker = Rc<RefCell<Option<Function>>>;

pub struct BackgroundEngine {
    client: Client,
    waker: Waker,
    /// Why the Worker has failed, if it has.
    failure: Rc<RefCell<Option<String>>>,
}

fn wake(waker: &Waker) {
    if let Some(resolve) = waker.take() {
        drop(resolve.call0(&JsValue::NULL));
    }
}

impl BackgroundEngine {
    pub fn start() -> Result<Self, String> {
        let (waker, failure) = (Waker::default(), Rc::new(RefCell::new(None)));
        let (waiting, failed) = (waker.clone(), failure.clone());
        let client = Client::start(drop, move |reason| {
            failed.replace(Some(reason));
            wake(&waiting);
        })?;
        Ok(Self { client, waker, failure })
    }

    async fn ask(&self, request: Request, files: Vec<Blob>) -> Result<(Reply, Vec<Blob>), String> {
        let answer = Rc::new(RefCell::new(None));
        if self.failure.borrow().is_none() {
            let (answered, waker) = (answer.clone(), self.waker.clone());
            let wait = Promise::new(&mut |resolve, _| drop(self.waker.replace(Some(resolve))));
            let take = move |reply, files| {
                answered.replace(Some((reply, files)));
                wake(&waker);
            };
            self.client.ask(request, files, Box::new(take));
            // It never rejects.
            let _ = JsFuture::from(wait).await;
        }
        answer.take().ok_or_else(|| self.failure.borrow().clone().unwrap_or_default())
    }

    /// Sends a request that opens something. It is a failure if nothing could be opened.
    pub async fn open(&self, request: Request, files: Vec<Blob>, revision: u32) -> Result<Overview, String> {
        match self.ask(request, files).await?.0 {
            Reply::Overview(overview) if overview.revision != revision => Ok(*overview),
            refusal => Err(crate::share::refusal(refusal)),
        }
    }

    /// Opens a workspace file with no inputs, and the inputs that were stored with it.
    pub async fn resume(&self, setup: String, inputs: Option<Blob>) -> Result<Overview, String> {
        self.open(Request::Resume { setup, key: None }, Vec::from_iter(inputs), 0).await
    }

    /// What is open in the Worker, as it is to be stored.
    pub async fn record(&self, overview: Overview, view: ViewState) -> Result<Record, String> {
        let key = storage::new_key();
        let (reply, mut files) = self.ask(Request::Keep(key.clone()), Vec::new()).await?;
        let mut open = Open::new(overview, Origin::User);
        open.take_inputs(
            Some(key).zip(files.pop()),
            if let Reply::Kept(verdict) = reply { verdict } else { None },
        );
        open.branch();
        open.prepare(view);
        Ok(open.record)
    }
}
