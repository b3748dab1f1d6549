//! What the layout is asked for, and what it gives. Units are CSS pixels at zoom 1.

use serde::{Deserialize, Serialize};

use model::prelude::*;

/// A position in a picture, with `y` growing downward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

/// A box, whose top left corner is at `x` and `y`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub w: f32,
    pub h: f32,
}

/// A job's box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LayoutGroup {
    /// Identifies it from one request to the next.
    pub key: u32,
    /// The width that its title needs.
    pub min_width: f32,
    /// Its database.
    pub region: u32,
}

/// A fragment's box.
#[derive(Clone, Debug, PartialEq)]
pub struct LayoutNode {
    /// Identifies it from one request to the next.
    pub key: u32,
    /// A position in [`LayoutRequest::groups`].
    pub group: usize,
    pub w: f32,
    pub h: f32,
}

/// A graph to lay out: nodes in groups, and the edges between nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LayoutRequest {
    pub groups: Vec<LayoutGroup>,
    pub nodes: Vec<LayoutNode>,
    /// From and to, as positions in `nodes`.
    pub edges: Vec<(usize, usize)>,
}

/// An edge's way from the right side of one node to the left side of another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    /// At least two. Neighbours are joined by a cubic curve that leaves and arrives horizontally, with both control
    /// points halfway between them in `x`.
    pub points: Vec<Point>,
    /// The least box around the points.
    pub extent: Rect,
    /// The centre of a free place for a label of [`LABEL_WIDTH`] by [`LABEL_HEIGHT`], if there is one.
    pub label: Option<Point>,
    /// The same for a label of [`SHORT_LABEL_WIDTH`], which also fits between neighbours in a group.
    pub short_label: Option<Point>,
}

/// The width that is kept free for an edge's label.
pub const LABEL_WIDTH: f32 = 64.0;
/// The width that is tried where [`LABEL_WIDTH`] does not fit.
pub const SHORT_LABEL_WIDTH: f32 = 44.0;
/// The height that is kept free for an edge's label.
pub const LABEL_HEIGHT: f32 = 12.0;
/// The strip at the top of a group that is kept free for its title.
pub const TITLE_HEIGHT: f32 = 34.0;

/// The places of a request's groups, nodes and edges. Each list is in the order of the request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub groups: Vec<Rect>,
    pub nodes: Vec<Rect>,
    pub routes: Vec<Route>,
    /// If there are several regions, a box for each, by rising number, with a strip of [`TITLE_HEIGHT`] at its top.
    /// Connected groups that are not all of one region stand outside these boxes.
    pub regions: Vec<(u32, Rect)>,
    pub bounds: Rect,
    pub memory: Memory,
}

/// The choices behind a layout that the next one needs in order to repeat them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// For each group, the part of the drawing that it is in.
    pub(super) parts: Vec<usize>,
    /// For each node, how far down its input from other groups was taken to come from.
    pub(super) hints: Vec<i64>,
}
