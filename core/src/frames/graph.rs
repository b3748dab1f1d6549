//! Keeps the graph's diagram in step with a run, and moves its boxes from one layout to the next.

use crate::messages::FrameRequest;
use draw::layout::{Layout, Rect};
use draw::scene::graph::{GraphPicture, Marks};
use draw::scene::{Arrangement, Camera, Colouring, Diagram, Lens, Scene, blend};
use model::prelude::*;
use model::{Cluster, FragmentId};
use sim::simulate::Moment;

/// How long boxes take to move into place, on the page's clock.
const MOVE_MS: f64 = 450.0;
const MOST_ARRANGEMENTS: usize = 16;

/// What the inputs, the checks and the selection add to a moment of the run.
#[derive(Default)]
pub(crate) struct Annotations {
    /// There is input, so what is assumed must shown different from what is known.
    pub has_input: bool,
    pub marks: Marks,
    pub colouring: Colouring,
    /// The fragments of the selected ensemble.
    pub ensemble: Vec<FragmentId>,
    /// The selected barrier's slowest way through the graph.
    pub critical_path: Vec<FragmentId>,
    /// In place of the run's own.
    pub caption: Option<String>,
    /// Shown while the scenario's author says nothing.
    pub commentary: Option<String>,
}

#[derive(Default)]
pub(crate) struct GraphView {
    diagram: Option<Diagram>,
    /// The latest last.
    arrangements: Vec<Arc<Arrangement>>,
    /// The arrangement being left, and the page's clock when the move began.
    moving: Option<(Arc<Arrangement>, f64)>,
}

impl GraphView {
    /// `None` while there is no box to draw.
    pub(crate) fn diagram(&self) -> Option<&Diagram> {
        self.diagram.as_ref().filter(|diagram| !diagram.summaries.is_empty())
    }

    pub(crate) fn bounds(&self) -> Rect {
        self.diagram().map(|diagram| diagram.arrangement.layout.bounds).unwrap_or_default()
    }

    /// Brings the diagram up to `cluster`, and returns it if that changed it. Without a clock, boxes jump.
    pub(crate) fn follow(
        &mut self,
        cluster: &Arc<Cluster>,
        lens: &Lens,
        clock_ms: Option<f64>,
    ) -> Option<&Diagram> {
        let same_lens = self.diagram.as_ref().filter(|diagram| diagram.lens == *lens);
        if same_lens.is_some_and(|diagram| Arc::ptr_eq(&diagram.cluster, cluster)) {
            return None;
        }
        // A new focus, or folding everything, is a new picture: holding the rest still would leave it full of holes.
        let scope = |lens: &Lens| (lens.focus, lens.fold_all);
        let afresh = self.diagram.as_ref().is_some_and(|diagram| scope(&diagram.lens) != scope(lens));
        let diagram = Diagram::new(cluster.clone(), lens, if afresh { &[] } else { &self.arrangements });
        let left = self.arrangements.last().filter(|latest| !Arc::ptr_eq(latest, &diagram.arrangement));
        if let Some(left) = left {
            self.moving = clock_ms.map(|now| (left.clone(), now));
        }
        self.arrangements.retain(|known| !Arc::ptr_eq(known, &diagram.arrangement));
        self.arrangements.drain(..self.arrangements.len().saturating_sub(MOST_ARRANGEMENTS));
        self.arrangements.push(diagram.arrangement.clone());
        Some(self.diagram.insert(diagram))
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.moving.is_some()
    }

    /// The picture, and whether its boxes are moving. Without a camera in the request, `fit` makes one from the bounds.
    pub(crate) fn draw(
        &mut self,
        moment: &Moment,
        request: &FrameRequest,
        annotations: &Annotations,
        fit: impl FnOnce(Rect) -> Camera,
    ) -> (Scene, bool) {
        let Annotations { has_input, marks, colouring, ensemble, critical_path, .. } = annotations;
        let between = self.in_motion(request.clock_ms);
        let Some(diagram) = self.diagram() else {
            let note = if *has_input {
                "The input has no job graph to draw."
            } else {
                "No job exists at this time."
            };
            return (Scene::note(note, request.size), false);
        };
        let layout = between.as_ref().unwrap_or(&diagram.arrangement.layout);
        let picture = GraphPicture {
            diagram,
            layout,
            moment,
            selection: request.selection,
            related: &ensemble.iter().chain(critical_path).copied().collect(),
            marks,
            path: &critical_path.array_windows().map(|&[from, to]| (from, to)).collect(),
            marks_assumed: *has_input,
            colouring,
        };
        let camera = request.camera.unwrap_or_else(|| fit(layout.bounds));
        (picture.draw(camera, request.size), between.is_some())
    }

    /// Where the boxes are on their way to the diagram's own layout. `None` once they have arrived.
    fn in_motion(&mut self, clock_ms: Option<f64>) -> Option<Layout> {
        let share = |began: f64| clock_ms.map_or(1.0, |now| ((now - began) / MOVE_MS) as f32);
        self.moving.take_if(|(_, began)| share(*began) >= 1.0);
        let (left, began) = self.moving.as_ref()?;
        let share = share(*began);
        Some(blend(left, &self.diagram()?.arrangement, share * share * (3.0 - 2.0 * share)))
    }
}
