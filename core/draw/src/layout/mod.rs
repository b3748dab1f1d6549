//! Lays a graph out from left to right on two levels: jobs, and the fragments inside them.

mod coordinates;
mod drawing;
mod geometry;
mod holding;
mod inner;
mod labels;
mod layered;
mod ordering;
mod outer;
mod packing;
mod ranking;
mod types;

use drawing::Drawing;
use geometry::{Area, Pixel, extend};
use holding::Previous;
use inner::Interiors;
use packing::Packing;
pub use types::*;

use model::prelude::*;

/// Gives every group, node and edge its place. What was in `previous` under the same key holds as still as it can.
///
/// Sizes are rounded up to whole pixels. A node whose group does not exist, and an edge whose ends do not, are left
/// at the origin.
pub fn layout(request: &LayoutRequest, previous: Option<(&LayoutRequest, &Layout)>) -> Layout {
    let exists = |node: usize| request.nodes.get(node).is_some_and(|node| node.group < request.groups.len());
    let edges: Vec<_> = (0..request.edges.len())
        .filter(|&edge| exists(request.edges[edge].0) && exists(request.edges[edge].1))
        .collect();
    let past = Previous::new(request, previous);
    let mut interiors = Interiors::new(request, &edges, first_hints(request, &edges, &past));
    let Drawing { drawings, packing: Packing { shifts, regions, bounds } } =
        Drawing::new(request, &edges, &mut interiors, &past);

    let mut groups = vec![Area::default(); request.groups.len()];
    let mut group_parts = vec![0; request.groups.len()];
    let mut paths = vec![vec![Pixel::default(); 2]; request.edges.len()];
    for (number, (drawing, shift)) in drawings.iter().zip(shifts).enumerate() {
        let part = &drawing.part;
        for (&group, area) in part.groups.iter().zip(&drawing.groups) {
            (groups[group], group_parts[group]) = (area.moved(shift), number);
            for &edge in &interiors.contents[group].edges {
                paths[edge] = join(&[(&interiors.paths[edge], groups[group].corner())]);
            }
        }
        for (&edge, between) in part.edges.iter().zip(&drawing.paths) {
            let (from, to) = request.edges[edge];
            let corner = |node: usize| groups[request.nodes[node].group].corner();
            let (out, into) = (&interiors.ways_out[from], &interiors.ways_in[to]);
            paths[edge] = join(&[(out, corner(from)), (between, shift), (into, corner(to))]);
        }
    }
    let place = |(node, area): (&LayoutNode, &Area)| {
        groups.get(node.group).map_or(*area, |group| area.moved(group.corner()))
    };
    let nodes: Vec<_> = request.nodes.iter().zip(&interiors.nodes).map(place).collect();
    let titled = groups.iter().copied().chain(regions.iter().map(|&(_, area)| area));
    Layout {
        routes: labels::label(&paths, titled, &nodes, bounds),
        groups: groups.into_iter().map(Area::to_rect).collect(),
        nodes: nodes.into_iter().map(Area::to_rect).collect(),
        regions: regions.into_iter().map(|(region, area)| (region, area.to_rect())).collect(),
        bounds: bounds.to_rect(),
        memory: Memory { parts: group_parts, hints: interiors.hints },
    }
}

/// A known node keeps its hint, and so its group keeps its inside. A new one goes by where its input stood.
fn first_hints(request: &LayoutRequest, edges: &[usize], past: &Previous) -> Vec<i64> {
    let mut hints: Vec<_> = past.nodes.iter().map(|known| known.map_or(0, |(_, hint)| hint)).collect();
    for (from, to) in edges.iter().map(|&edge| request.edges[edge]) {
        if let (Some((input, _)), None) = (past.nodes[from], past.nodes[to]) {
            hints[to] = input.y;
        }
    }
    hints
}

/// Makes one path of several, each moved by its offset.
fn join(pieces: &[(&Vec<Pixel>, Pixel)]) -> Vec<Pixel> {
    let mut path = Vec::with_capacity(pieces.iter().map(|(piece, _)| piece.len()).sum());
    for &(piece, offset) in pieces {
        piece.iter().for_each(|pixel| extend(&mut path, pixel.plus(offset)));
    }
    path
}
