//! Keeps the graph's diagram in step with a run, and moves its boxes from one layout to the next.

use draw::layout::{Layout, Rect};
use draw::scene::{Arrangement, Diagram, Lens, blend};
use model::Cluster;
use model::prelude::*;

/// How long boxes take to move into place, on the page's clock.
const MOVE_MS: f64 = 450.0;
const MOST_ARRANGEMENTS: usize = 16;

#[derive(Default)]
pub struct Stage {
    diagram: Option<Diagram>,
    /// The latest last.
    arrangements: Vec<Arc<Arrangement>>,
    /// The arrangement being left, and the page's clock when the move began.
    moving: Option<(Arc<Arrangement>, f64)>,
}

impl Stage {
    /// `None` while there is no box to draw.
    pub fn diagram(&self) -> Option<&Diagram> {
        self.diagram.as_ref().filter(|diagram| !diagram.summaries.is_empty())
    }

    pub fn bounds(&self) -> Rect {
        self.diagram().map(|diagram| diagram.arrangement.layout.bounds).unwrap_or_default()
    }

    /// Brings the diagram up to `cluster`, and returns it if that changed it. Without a clock, boxes jump.
    pub fn follow(&mut self, cluster: &Arc<Cluster>, lens: &Lens, clock_ms: Option<f64>) -> Option<&Diagram> {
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

    pub fn is_moving(&self) -> bool {
        self.moving.is_some()
    }

    /// Where the boxes are on their way to the diagram's own layout. `None` once they have arrived.
    pub fn in_motion(&mut self, clock_ms: Option<f64>) -> Option<Layout> {
        let share = |began: f64| clock_ms.map_or(1.0, |now| ((now - began) / MOVE_MS) as f32);
        self.moving.take_if(|(_, began)| share(*began) >= 1.0);
        let (left, began) = self.moving.as_ref()?;
        let share = share(*began);
        Some(blend(left, &self.diagram()?.arrangement, share * share * (3.0 - 2.0 * share)))
    }
}

/// The sentence that takes the place of a graph with no boxes.
pub fn emptiness(has_input: bool) -> &'static str {
    if has_input { "The input has no job graph to draw." } else { "No job exists at this time." }
}
