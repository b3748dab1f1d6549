//! What the picture of the job graph is drawn from, and the marks that it shares with the timeline.

use super::{Colouring, Diagram, Role, Scene, Selection, Stroke};
use crate::layout::{Layout, Rect};
use model::prelude::*;
use model::{FragmentId, GraphId};
use sim::simulate::{BarrierStyle, Moment};

/// How much can be made out at the present zoom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Jobs,
    Boxes,
    Words,
    Operators,
}

impl Detail {
    /// The detail that is drawn at `zoom`.
    pub fn at(zoom: f32) -> Self {
        match zoom {
            2.4.. => Self::Operators,
            0.42.. => Self::Words,
            0.2.. => Self::Boxes,
            _ => Self::Jobs,
        }
    }
}

/// Blame on one fragment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mark {
    pub label: String,
    /// By position in the fragment.
    pub actors: BTreeSet<u32>,
}

/// What a finding points at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub fragments: BTreeMap<FragmentId, Mark>,
    /// The chain of waits, each by upstream and downstream fragment.
    pub edges: BTreeSet<(FragmentId, FragmentId)>,
}

/// All that the picture of the job graph shows at one moment.
pub struct GraphPicture<'a> {
    pub diagram: &'a Diagram,
    /// The diagram's own, or one on the way to it.
    pub layout: &'a Layout,
    pub moment: &'a Moment,
    pub selection: Option<Selection>,
    /// The members of the selected ensemble.
    pub related: &'a BTreeSet<FragmentId>,
    pub marks: &'a Marks,
    /// The selected barrier's critical path, by upstream and downstream fragment.
    pub path: &'a BTreeSet<(FragmentId, FragmentId)>,
    pub colouring: &'a Colouring,
    /// Whether to tell assumed placements from known ones, which means something only where there is input.
    pub marks_assumed: bool,
}

/// The colour of a graph's barriers and of the actors that have passed them.
pub(crate) fn graph_role(graph: GraphId) -> Role {
    if graph.job.is_some() { Role::JobGraph } else { Role::Accent }
}

/// A barrier's mark, the same in the graph and the timeline: solid for a checkpoint, hollow otherwise.
pub(crate) fn barrier_mark(scene: &mut Scene, place: Rect, graph: GraphId, style: BarrierStyle) {
    let (role, radius) = (graph_role(graph), place.w / 2.0);
    match style {
        BarrierStyle::Checkpoint => scene.fill(place, radius, role),
        BarrierStyle::Barrier => {
            scene.outline(place, radius, Some(Role::Card), Stroke::solid(role, place.w / 3.8))
        }
        BarrierStyle::Initial => scene.outline(place, 0.0, Some(role), Stroke::solid(Role::Text, 1.0)),
    }
}
