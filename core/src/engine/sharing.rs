//! Everything by which what is open leaves the page, and a redacted copy to make it from.

use super::export::{self, Drawing};
use super::player::{self, Look, Player};
use super::{Engine, Notice, Reply, Request, Saved, Source, Workspace, snippet};
use crate::prelude::*;
use crate::saved::{self, Preview, Setup, ViewState};

/// An engine in which everything has its alias.
pub struct RedactedCopy {
    /// The revision of the inputs and the scenario's text that it was made from.
    original: (u32, String),
    engine: Engine,
    preview: Preview,
    scenario: Option<String>,
}

fn setup(workspace: &Workspace, view: ViewState) -> Result<Setup, String> {
    if workspace.source() == Source::Trace {
        return Err("A recorded trace is not saved in a workspace. Share its three files instead.".to_owned());
    }
    Ok(Setup { scenario: Some(workspace.text().to_owned()), view, redacted: false })
}

impl Engine {
    pub(super) fn save(&mut self, view: ViewState, redacted: bool) -> Result<Box<Saved>, String> {
        let (file, preview) = if redacted {
            let copy = self.redacted_copy()?;
            let setup = Setup { scenario: copy.scenario.clone(), view, redacted };
            (saved::write(&copy.engine.workspace.case, &setup), Some(copy.preview.clone()))
        } else {
            (saved::write(&self.workspace.case, &setup(&self.workspace, view)?), None)
        };
        Ok(Box::new(Saved { link: saved::link(&file), file, preview }))
    }

    pub(super) fn keep(&self) -> String {
        saved::write(&self.workspace.case, &Setup::default())
    }

    pub(super) fn draw(&self, view: ViewState, options: export::Options) -> Result<Drawing, String> {
        let (workspace, look) = (&self.workspace, Look { view, focus: None });
        let mut player = match workspace.run().filter(|_| workspace.source() == Source::Trace) {
            Some(run) => Player::new(run.clone(), workspace.scenario().clone(), look, None)?,
            None => player::open(&workspace.case, &self.shareable_scenario()?, look)?,
        };
        Ok(export::draw(&mut player, options))
    }

    pub(super) fn snippet(&mut self, view: ViewState, wish: &snippet::Wish) -> Result<String, String> {
        let alone = self.workspace.case.is_empty().then(|| self.shareable_scenario()).transpose()?;
        let link = self.save(view.clone(), false)?.link;
        snippet::write(wish, alone.as_deref(), link.as_deref(), &view).ok_or_else(|| {
            "This cluster is too large for that form. Use the tag, with a workspace file.".to_owned()
        })
    }

    /// As a workspace file has it: without the values of connectors' properties.
    fn shareable_scenario(&self) -> Result<String, String> {
        let file = saved::write_setup(&setup(&self.workspace, ViewState::default())?);
        let (setup, _) = saved::read_setup(file.as_bytes()).map_err(|error| error.to_string())?;
        Ok(setup.scenario.unwrap_or_default())
    }

    pub(super) fn handle_redacted(&mut self, request: Request) -> Reply {
        match self.redacted_copy() {
            Ok(copy) => copy.engine.handle(request, &[] as &[&[u8]]),
            Err(cause) => self.workspace.overview(vec![Notice::error("This cannot be redacted", cause)]),
        }
    }

    fn redacted_copy(&mut self) -> Result<&mut RedactedCopy, String> {
        let original = (self.workspace.revision(), self.workspace.text().to_owned());
        let copy = match self.redacted.take().filter(|copy| copy.original == original) {
            Some(copy) => copy,
            None => {
                let setup = setup(&self.workspace, ViewState::default())?;
                let saved::Redaction { case, setup, preview } =
                    saved::redact(&self.workspace.case, &setup).map_err(|error| error.to_string())?;
                let mut engine = Self::default();
                engine.workspace.case = case;
                engine.workspace.restore(setup.scenario.as_deref());
                Box::new(RedactedCopy { original, engine, preview, scenario: setup.scenario })
            }
        };
        Ok(self.redacted.insert(copy))
    }
}
