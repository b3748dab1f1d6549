//! Why a workspace file or a link cannot be opened.

use super::{MAX_LINKED_BYTES, VERSION};
use model::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WorkspaceError {
    #[error(
        "this {what} is of version {version}, and this Barrierscope reads up to version {VERSION}; open it in a \
         newer release"
    )]
    Newer { what: &'static str, version: u64 },
    #[error("the workspace cannot be read: {0}")]
    Damaged(String),
    #[error("the link is cut off or damaged; ask for it again, or for a workspace file")]
    BrokenLink,
    #[error("the link holds more than {} MiB; ask for a workspace file", MAX_LINKED_BYTES >> 20)]
    LinkTooLarge,
}
