//! What the page shows of its inputs.

use serde::{Deserialize, Serialize};

use super::Workspace;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {}

pub(super) fn handle(_: &mut Workspace, request: Request) -> super::Reply {
    match request {}
}
