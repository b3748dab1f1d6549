//! The error of the public API.

use model::prelude::*;

/// Why an input or a scenario was refused. The message names the cause and the place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub(crate) fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}
