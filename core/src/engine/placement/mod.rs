//! The Placement view, and what the inspector says of ensembles, edges and actors.

use serde::{Deserialize, Serialize};

use super::panel::Section;
use super::{FrameRequest, Workspace};
use crate::prelude::*;
use crate::scene::Scene;
use crate::simulate::Moment;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {}

#[derive(Default)]
pub(super) struct PlacementView {}

impl PlacementView {
    pub fn handle(&mut self, _: &mut Workspace, request: Request) -> super::Reply {
        match request {}
    }

    /// The view's picture, and whether it is still moving.
    pub fn draw(&mut self, _: &Workspace, _: &Moment, _: &FrameRequest) -> (Scene, bool) {
        (Scene::default(), false)
    }

    pub fn locate(&self, _: crate::scene::Selection) -> Option<crate::layout::Rect> {
        None
    }

    /// Sections for the inspector, in any view.
    pub fn describe(&mut self, _: &Moment, _: &FrameRequest) -> Vec<Section> {
        Vec::new()
    }
}
