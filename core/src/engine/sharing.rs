//! Saves what is open, and keeps a redacted copy of it.

use super::{Engine, Notice, Reply, Request, Saved, Source, Workspace};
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
