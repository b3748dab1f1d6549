//! The part of a case that the user makes.

use draw::view::{ViewState, WhatIf};
use model::prelude::*;

/// Everything in a workspace but its inputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    /// What the user calls the case.
    pub name: Option<String>,
    /// What the user has written about the case.
    pub notes: Option<String>,
    pub scenario: Option<String>,
    pub view: ViewState,
    pub what_if: Option<WhatIf>,
    /// Its names are aliases.
    pub redacted: bool,
}
