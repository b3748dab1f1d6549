//! What the page shows of a diagnosis.

use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::scene::graph::Marks;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {}

#[derive(Default)]
pub(super) struct DiagnosisView {}

impl DiagnosisView {
    pub fn handle(&mut self, _: &mut Workspace, request: Request) -> super::Reply {
        match request {}
    }

    /// What the chosen finding points at in the graph. Asked for every frame.
    pub fn marks(&mut self, _: &Workspace) -> Marks {
        Marks::default()
    }
}
