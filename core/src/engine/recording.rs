//! Gathers the three files of a recorded trace, and plays them.

use super::{Notice, Workspace};
use crate::import::unpack;
use crate::prelude::*;
use crate::replay::{Files, replay};
use crate::simulate::Run;
use crate::text;

/// Each file, with a key that its first line has and the others' lack.
const KINDS: [(&str, &str); 3] =
    [(Files::TRACE, "\"ev\""), (Files::ACTIONS, "\"start_ms\""), (Files::CATALOG, "\"label\"")];

#[derive(Default)]
pub struct Recording([Option<String>; KINDS.len()]);

impl Recording {
    /// Keeps the file if it is part of a trace, and says whether it was.
    pub fn take(&mut self, name: &str, bytes: &[u8]) -> bool {
        let unpacked = name.contains(".jsonl").then(|| unpack(bytes).ok()?.pop()).flatten();
        let Some(text) = unpacked.as_ref().and_then(|file| str::from_utf8(&file.bytes).ok()) else {
            return false;
        };
        let first = text.lines().next().unwrap_or_default();
        let slot = KINDS.iter().zip(&mut self.0).find(|((_, key), _)| first.contains(key));
        slot.map(|(_, slot)| *slot = Some(text.to_owned())).is_some()
    }

    /// Opens the trace if any of its files was taken, and says how that went.
    pub fn open(self, workspace: &mut Workspace) -> Option<Notice> {
        const FAILED: &str = "The trace could not be played";
        let [Some(trace), Some(actions), Some(catalog)] = &self.0 else {
            let missing: Vec<_> = KINDS
                .iter()
                .zip(&self.0)
                .filter(|(_, text)| text.is_none())
                .map(|((name, _), _)| name)
                .collect();
            let detail =
                format!("Open its three files together: it lacks {}.", text::list(&missing, KINDS.len()));
            return (missing.len() < KINDS.len()).then(|| Notice::error(FAILED, detail));
        };
        let replayed = match replay(&Files { trace, actions, catalog }) {
            Ok(replayed) => replayed,
            Err(error) => return Some(Notice::error(FAILED, error)),
        };
        workspace.open_trace(Run::from_trace(&replayed.playback));
        let (barriers, commits) =
            (text::count(replayed.barriers, "barrier"), text::count(replayed.commits, "commit"));
        Some(match replayed.differences.first() {
            None => Notice::note(
                "The state machine agrees with this trace",
                format!("It decided {barriers} and {commits} as RisingWave did."),
            ),
            Some(first) => Notice::error(
                format!(
                    "The state machine has {} from this trace",
                    text::count(replayed.differences.len(), "difference")
                ),
                format!(
                    "The first is in {} at line {}. The page shows the machine's own decisions.",
                    first.field, first.line
                ),
            ),
        })
    }
}
