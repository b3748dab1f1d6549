//! Packs the unconnected parts of a drawing toward a landscape shape.

use super::TITLE_HEIGHT;
use super::geometry::{Area, GROUP_GAP, LAYER_GAP, Pixel, pixels, sorted_by};
use model::prelude::*;

const REGION_PADDING: i64 = 24;

/// Something to pack.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub area: Area,
    /// Whether its coordinates are those of the previous layout.
    pub is_held: bool,
}

#[derive(Default)]
pub(crate) struct Packing {
    /// How far to move each piece.
    pub shifts: Vec<Pixel>,
    pub regions: Vec<(u32, Area)>,
    pub bounds: Area,
}

/// Packs the pieces of each region, and then the regions. Pieces of no region get no box.
pub(crate) fn pack(pieces: &[(Option<u32>, Piece)]) -> Packing {
    let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, (region, _)) in pieces.iter().enumerate() {
        members.entry(*region).or_default().push(index);
    }
    let mut packing = Packing { shifts: vec![Pixel::default(); pieces.len()], ..Packing::default() };
    let mut wholes = Vec::new();
    for (region, indexes) in &members {
        let own: Vec<_> = indexes.iter().map(|&index| pieces[index].1).collect();
        let (shifts, mut area) = arrange(&own);
        indexes.iter().zip(shifts).for_each(|(&index, shift)| packing.shifts[index] = shift);
        if region.is_some() && members.len() > 1 {
            let (side, top) = (REGION_PADDING, pixels(TITLE_HEIGHT));
            area = Area { x: area.x - side, y: area.y - top, w: area.w + 2 * side, h: area.h + top + side };
        }
        wholes.push(Piece { area, is_held: own.iter().any(|piece| piece.is_held) });
    }
    let (shifts, bounds) = arrange(&wholes);
    for (((region, indexes), whole), shift) in members.iter().zip(wholes).zip(shifts) {
        indexes.iter().for_each(|&index| packing.shifts[index] = packing.shifts[index].plus(shift));
        let boxed = region.filter(|_| members.len() > 1);
        packing.regions.extend(boxed.map(|region| (region, whole.area.moved(shift))));
    }
    Packing { bounds, ..packing }
}

/// How far to move each piece, and what they then cover. One that is held moves only if another has grown into it,
/// and then down.
fn arrange(pieces: &[Piece]) -> (Vec<Pixel>, Area) {
    // With the gaps of a connected drawing, an edge can later join two pieces without moving either.
    let spaced = |&Piece { area, .. }| Area { w: area.w + LAYER_GAP, h: area.h + GROUP_GAP, ..area };
    let mut areas: Vec<_> = pieces.iter().map(spaced).collect();
    let those = |is_held: bool| (0..pieces.len()).filter(move |&part| pieces[part].is_held == is_held);

    let origin = Area::around(those(true).map(|part| areas[part]));
    let mut skyline = Skyline { steps: vec![origin.corner()] };
    for part in sorted_by(those(true), |part| areas[part].y) {
        areas[part].y = areas[part].y.max(skyline.depth(areas[part].x, areas[part].w));
        skyline.cover(areas[part]);
    }

    let new = sorted_by(those(false), |part| -areas[part].h);
    let surface = areas.iter().fold(0i64, |sum, area| sum.saturating_add(area.w.saturating_mul(area.h)));
    let widest = areas.iter().map(|area| area.w).fold(origin.w, i64::max);
    let attempt = |tenths: i64| {
        let right = origin.x + widest.max(surface.isqrt() * tenths / 10);
        let (mut skyline, mut areas) = (skyline.clone(), areas.clone());
        for &part in &new {
            areas[part] = skyline.highest_place(areas[part], right);
            skyline.cover(areas[part]);
        }
        areas
    };
    let cost = |areas: &Vec<Area>| {
        let whole = Area::around(areas.iter().copied());
        whole.window() + whole.w.saturating_mul(whole.h).isqrt()
    };
    let best = [0, 11, 13, 15, 18].into_iter().map(attempt).min_by_key(cost).unwrap_or_default();
    let shift = |(to, from): (&Area, &Piece)| Pixel { x: to.x - from.area.x, y: to.y - from.area.y };
    let shifts: Vec<_> = best.iter().zip(pieces).map(shift).collect();
    let bounds = Area::around(pieces.iter().zip(&shifts).map(|(piece, &shift)| piece.area.moved(shift)));
    (shifts, bounds)
}

/// The lower outline of what is placed. Each step lasts until the next, and the last for ever.
#[derive(Clone)]
struct Skyline {
    steps: Vec<Pixel>,
}

impl Skyline {
    /// The step that `x` is on.
    fn step_at(&self, x: i64) -> usize {
        self.steps.partition_point(|step| step.x <= x).saturating_sub(1)
    }

    fn depth(&self, x: i64, width: i64) -> i64 {
        let under = self.steps[self.step_at(x)..].iter().take_while(|step| step.x < x + width);
        under.map(|step| step.y).max().unwrap_or(0)
    }

    fn highest_place(&self, area: Area, right: i64) -> Area {
        let mut best = Area { y: i64::MAX, ..area };
        for step in self.steps.iter().take_while(|step| step.x + area.w <= right) {
            if step.y < best.y {
                let y = self.depth(step.x, area.w);
                if y < best.y {
                    best = Area { x: step.x, y, ..area };
                }
            }
        }
        best
    }

    fn cover(&mut self, area: Area) {
        let (first, last) = (self.steps.partition_point(|step| step.x < area.x), self.step_at(area.right()));
        let outline =
            [Pixel { x: area.x, y: area.bottom() }, Pixel { x: area.right(), y: self.steps[last].y }];
        self.steps.splice(first..last + 1, outline);
    }
}
