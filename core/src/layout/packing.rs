//! Packs the unconnected parts of a drawing toward a landscape shape.

use super::geometry::{Area, Spot};
use super::outer::Drawing;
use super::sorted_by;
use crate::prelude::*;

const PART_GAP: i64 = 36;

/// How far to move each drawing. One that is held moves only if another has grown into it, and then down.
pub fn pack(drawings: &[Drawing]) -> Vec<Spot> {
    let spaced = |drawing: &Drawing| Area {
        w: drawing.bounds.w + PART_GAP,
        h: drawing.bounds.h + PART_GAP,
        ..drawing.bounds
    };
    let mut areas: Vec<_> = drawings.iter().map(spaced).collect();
    let those = |is_held: bool| (0..drawings.len()).filter(move |&part| drawings[part].is_held == is_held);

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
    let attempts = [11, 13, 15, 18].into_iter().map(attempt);
    let best = attempts.min_by_key(|areas| Area::around(areas.iter().copied()).window()).unwrap_or_default();
    let shift = |(area, drawing): (&Area, &Drawing)| Spot {
        x: area.x - drawing.bounds.x,
        y: area.y - drawing.bounds.y,
    };
    best.iter().zip(drawings).map(shift).collect()
}

/// The lower outline of what is placed. Each step lasts until the next, and the last for ever.
#[derive(Clone)]
struct Skyline {
    steps: Vec<Spot>,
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
        let outline = [Spot { x: area.x, y: area.bottom() }, Spot { x: area.right(), y: self.steps[last].y }];
        self.steps.splice(first..last + 1, outline);
    }
}
