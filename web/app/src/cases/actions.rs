//! What the user can do with a case.

use std::rc::Rc;

use barrierscope_core::messages::{Arrival, Edit, Notice, Reply, Request};
use barrierscope_web::describe;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use super::background::BackgroundEngine;
use super::storage::{self, Record, Slot};
use super::{Origin, start};
use crate::state::App;
use crate::{examples, share, view_state};

/// A notice with one thing to do about it.
#[derive(Clone)]
pub struct Offer {
    pub title: String,
    pub detail: String,
    pub label: String,
    pub take: Rc<dyn Fn()>,
    /// It no longer applies once anything else is opened or changed.
    pub is_brief: bool,
}

impl Offer {
    /// Says why `files` opened as a case of their own and not in the case that was left, which has this id and title.
    pub fn on_arrival(
        app: App,
        arrival: &Arrival,
        (id, title): (String, String),
        files: (Vec<String>, Vec<Blob>),
    ) -> Option<Self> {
        Some(match arrival {
            Arrival::Own => return None,
            Arrival::OtherCluster(sign) => Self {
                title: "Another cluster, so a case of its own".to_owned(),
                detail: format!("It does not fit “{title}”: {sign}."),
                label: "Join that case instead".to_owned(),
                take: Rc::new(move || spawn_local(join(app, id.clone(), files.clone()))),
                is_brief: true,
            },
            Arrival::OtherScenario => Self {
                title: "Another scenario, so a case of its own".to_owned(),
                detail: format!("“{title}” keeps the scenario that you had."),
                label: "Go back".to_owned(),
                take: Rc::new(move || open(app, id.clone())),
                is_brief: true,
            },
        })
    }
}

fn tell(app: App, notice: Notice) {
    app.after_changes(move || app.notices.set(vec![notice]));
}

/// Opens a stored case.
pub fn open(app: App, id: String) {
    if id != app.cases.id.get_untracked() {
        start::drop_link();
        spawn_local(async move { _ = switch(app, &id).await });
    }
}

/// Asks the engine to open a stored case, and gives whether there is such a case.
pub async fn switch(app: App, id: &str) -> bool {
    match storage::load(id).await {
        Ok(Some(record)) => {
            resume(app, record);
            return true;
        }
        Ok(None) => {
            tell(app, Notice::note("That case is not in this browser", "It was deleted, or never stored."))
        }
        Err(error) => tell(app, Notice::error("That case could not be read", describe(&error))),
    }
    false
}

fn resume(app: App, record: Record) {
    app.busy.set(Some(format!("Opening {}", record.entry.title)));
    let request = Request::Resume { setup: record.entry.setup.clone(), key: record.entry.key.clone() };
    app.change_as(request, Vec::from_iter(record.inputs.clone()), Origin::Storage(Box::new(record)));
}

/// Moves files from the case that they have just begun into the case with this id.
async fn join(app: App, id: String, (names, files): (Vec<String>, Vec<Blob>)) {
    let cases = app.cases;
    let own = cases.id.get_untracked();
    // An example that was only looked at is not stored.
    if let Some(title) = id.strip_prefix(start::EXAMPLE) {
        examples::open(app, title).await;
    } else if !switch(app, &id).await {
        return;
    }
    app.change(Request::Join(names), files);
    app.after_changes(move || {
        if app.notices.with_untracked(|notices| notices.iter().all(|notice| !notice.is_error)) {
            spawn_local(async move {
                // If this fails, the case merely stays in the list.
                let _ = storage::remove(&own).await;
                cases.refresh();
            });
        }
    });
}

/// Begins an empty case.
pub fn begin(app: App) {
    app.change(Request::Begin(app.cases.unused_name("New case")), Vec::new());
}

/// Goes to the first screen. The case stays in the list.
pub fn close(app: App) {
    start::drop_link();
    app.change_as(Request::Example(None), Vec::new(), Origin::Example(None));
}

/// Goes on in a copy of the open case.
pub fn duplicate(app: App) {
    let cases = app.cases;
    cases.keep_inputs(app, move || {
        cases.store(app);
        let name = cases
            .unused_name(&format!("{} (copy)", cases.open.with_value(|open| open.overview.title.clone())));
        cases.open.update_value(super::Open::branch);
        cases.id.set(cases.open.with_value(|open| open.slot.id()));
        app.edit(Edit::Name(name));
    });
}

/// Saves the open case as a file that is named after it.
pub fn save_as_file(app: App) {
    app.ask(Request::File(view_state::capture(app)), move |reply| match reply {
        Reply::File(Ok(text)) => {
            let title = app.overview.with_untracked(|overview| overview.title.clone());
            let words: Vec<_> =
                title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
            share::save_text(&format!("{}.case.json", words.join("-")), &text);
        }
        Reply::File(Err(cause)) => app.notices.set(vec![Notice::error("The case could not be saved", cause)]),
        _ => {}
    });
}

/// Deletes a case, and offers to undo that. The offer takes in the deletions before it that could still be undone.
pub fn delete(app: App, id: String) {
    let cases = app.cases;
    let was_open = id == cases.id.get_untracked();
    if was_open {
        close(app);
    }
    let remove = async move {
        let outcome = async {
            let record = storage::load(&id).await?;
            storage::remove(&id).await.map(|()| record)
        };
        match outcome.await {
            Ok(Some(record)) => offer_undo(app, record, was_open),
            Ok(None) => {}
            Err(error) => tell(app, Notice::error("The case could not be deleted", describe(&error))),
        }
        cases.refresh();
    };
    app.after_changes(move || spawn_local(remove));
}

fn offer_undo(app: App, record: Record, was_open: bool) {
    let cases = app.cases;
    let earlier = cases.offer.get_untracked().filter(|offer| !offer.is_brief);
    let title = format!("Deleted “{}”", record.entry.title);
    let undo = move || {
        cases.offer.set(earlier.clone());
        let record = record.clone();
        spawn_local(async move {
            let slot = Slot::of(&record.entry);
            // A case that the storage refuses is still listed, and says so when it is opened.
            let _ = slot.save(&record, true).await;
            cases.refresh();
            if was_open {
                switch(app, &slot.id()).await;
            }
        });
    };
    let label = "Undo".to_owned();
    cases.offer.set(Some(Offer {
        title,
        detail: String::new(),
        label,
        take: Rc::new(undo),
        is_brief: false,
    }));
}

/// Puts what was collected into the case with this id, whether or not that is still the open one.
pub fn collected(app: App, id: String, files: Vec<(String, Blob)>) {
    app.after_changes(move || {
        if id == app.cases.id.get_untracked() {
            return app.open(files);
        }
        spawn_local(async move {
            match add_aside(&id, files).await {
                Ok((id, title)) => app.cases.offer.set(Some(Offer {
                    title: "The collection has finished".to_owned(),
                    detail: format!("It is in the case “{title}”."),
                    label: "Open that case".to_owned(),
                    take: Rc::new(move || open(app, id.clone())),
                    is_brief: false,
                })),
                Err(cause) => tell(app, Notice::error("The collection could not be stored", cause)),
            }
            app.cases.refresh();
        });
    });
}

/// Gives the id and the title of the case that took the files. It is a new one if they do not fit, or if there is none.
async fn add_aside(id: &str, files: Vec<(String, Blob)>) -> Result<(String, String), String> {
    let (engine, stored) = (BackgroundEngine::start()?, storage::load(id).await.ok().flatten());
    let before = match &stored {
        Some(stored) => engine.resume(stored.entry.setup.clone(), stored.inputs.clone()).await?,
        None => Default::default(),
    };
    let (names, files) = files.into_iter().unzip();
    let overview = engine.open(Request::Open(names), files, before.revision).await?;
    let stored = stored.filter(|_| overview.arrival.is_none());
    let slot = stored.map_or_else(Slot::fresh, |stored| Slot::of(&stored.entry));
    let record = engine.record(overview, Default::default()).await?;
    // A case that the storage refuses is still listed, and says so when it is opened.
    let _ = slot.save(&record, true).await;
    Ok((slot.id(), record.entry.title))
}
