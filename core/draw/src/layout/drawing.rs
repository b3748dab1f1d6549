//! All parts of the drawing, each in its place.

use super::LayoutRequest;
use super::geometry::{Area, GROUP_GAP};
use super::holding::Previous;
use super::inner::Interiors;
use super::outer::{Component, PartLayout, parts};
use super::packing::{Packing, pack};
use model::prelude::*;

pub(crate) struct Drawing {
    pub drawings: Vec<PartLayout>,
    pub packing: Packing,
}

impl Drawing {
    pub(crate) fn new(
        request: &LayoutRequest,
        edges: &[usize],
        interiors: &mut Interiors,
        past: &Previous,
    ) -> Drawing {
        let drawings =
            parts(request, edges, past).into_iter().map(|part| part.draw(request, interiors, past));
        let apart = Drawing::packed(request, drawings.collect());
        let moved = apart.moved(past);
        if moved > 0
            && let Some(together) = apart.with_neighbours_merged(request, interiors, past)
            && together.moved(past) < moved
        {
            return together;
        }
        apart
    }

    fn packed(request: &LayoutRequest, drawings: Vec<PartLayout>) -> Drawing {
        let pieces: Vec<_> =
            drawings.iter().map(|drawing| (drawing.part.region(request), drawing.piece)).collect();
        Drawing { packing: pack(&pieces), drawings }
    }

    /// How many known groups have left their place.
    fn moved(&self, past: &Previous) -> usize {
        let places = self.drawings.iter().zip(&self.packing.shifts).flat_map(|(drawing, &shift)| {
            drawing.part.groups.iter().zip(drawing.groups.iter().map(move |area| area.moved(shift)))
        });
        let has_moved = |group: usize, now: Area| {
            past.groups[group].is_some_and(|(then, _)| then.corner() != now.corner())
        };
        places.filter(|&(&group, now)| has_moved(group, now)).count()
    }

    /// Parts are packed as rectangles, so one that gains a group pushes its neighbours away even if there is room
    /// beside them. This draws it and them as one part instead.
    fn with_neighbours_merged(
        &self,
        request: &LayoutRequest,
        interiors: &Interiors,
        past: &Previous,
    ) -> Option<Drawing> {
        let has_grown = |drawing: &&PartLayout| {
            drawing.piece.is_held && drawing.part.groups.iter().any(|&group| past.groups[group].is_none())
        };
        let region = self.drawings.iter().find(has_grown)?.part.region(request);
        let grown = Area::around(self.drawings.iter().filter(has_grown).map(|drawing| drawing.piece.area));
        let reach = Area { y: grown.y - GROUP_GAP, h: grown.h + 2 * GROUP_GAP, ..grown };
        let (mut merged, mut drawings) = (Component::default(), Vec::new());
        for drawing in &self.drawings {
            if drawing.piece.is_held
                && drawing.piece.area.overlaps(reach)
                && drawing.part.region(request) == region
            {
                merged.groups.extend(&drawing.part.groups);
                merged.edges.extend(&drawing.part.edges);
            } else {
                drawings.push(drawing.clone());
            }
        }
        merged.groups.sort_unstable();
        drawings.push(merged.draw_held(request, interiors, past));
        Some(Drawing::packed(request, drawings))
    }
}
