//! What is changed in a case before it leaves the page or the command.

use serde::{Deserialize, Serialize};

use crate::prelude::*;

/// What was changed for a workspace to leave. It holds the original words, so it is for their owner alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Preview {
    /// Those of one kind stand together.
    pub replaced: Vec<Replacement>,
    /// What is left out, a phrase each.
    pub dropped: Vec<String>,
}

/// One text as it was, and as it leaves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Replacement {
    /// Such as `job`, `host` or `message`.
    pub kind: String,
    pub original: String,
    pub alias: String,
}
