//! What a check is.

use crate::needs::Need;
use crate::{Context, Finding};
use model::prelude::*;

/// What a check found, or what it lacks to find anything.
pub(crate) type Outcome = Result<Vec<Finding>, Need>;

/// One rule, with its description in the manual.
pub(crate) struct Check {
    pub id: &'static str,
    pub title: &'static str,
    /// The rest is for the manual: its severity, its inputs, when it fires, when it does not, and what to do.
    pub severity: &'static str,
    pub needs: &'static str,
    pub rule: &'static str,
    pub unless: &'static str,
    pub remedy: &'static str,
    pub run: fn(&Context) -> Outcome,
}

/// `findings` if there are any or the input could have shown some, and otherwise what it lacks.
pub(crate) fn unless_lacking(findings: Vec<Finding>, sufficient: bool, need: Need) -> Outcome {
    if sufficient || !findings.is_empty() { Ok(findings) } else { Err(need) }
}

pub(crate) fn require(present: bool, need: Need) -> Result<(), Need> {
    present.then_some(()).ok_or(need)
}
