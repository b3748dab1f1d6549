//! Why a workspace file or a link cannot be opened.

use model::prelude::*;

/// The newest version of the workspace file that this release reads, and the one that it writes.
pub const VERSION: u32 = 1;

/// The largest file that a link may hold.
pub const MAX_LINKED_BYTES: usize = 32 << 20;

/// A refusal, worded for the user.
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
