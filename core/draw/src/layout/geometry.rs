//! The layout works in whole pixels, so that it is exact and the same on every machine.

use super::{Point, Rect};
use model::prelude::*;

/// The least space between two columns: enough for a short label or a barrier's marker.
pub const LAYER_GAP: i64 = 52;
/// The least space between two groups in a column.
pub const GROUP_GAP: i64 = 28;
/// Sizes beyond this are a caller's mistake, and are cut to it.
const LARGEST_SIZE: f32 = 16_384.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spot {
    pub x: i64,
    pub y: i64,
}

impl Spot {
    pub fn plus(self, other: Spot) -> Spot {
        Spot { x: self.x + other.x, y: self.y + other.y }
    }

    pub fn to_point(self) -> Point {
        Point { x: self.x as f32, y: self.y as f32 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub x: i64,
    pub y: i64,
    pub w: i64,
    pub h: i64,
}

impl Area {
    pub fn sized(w: i64, h: i64) -> Area {
        Area { x: 0, y: 0, w, h }
    }

    pub fn from_rect(rect: Rect) -> Area {
        Area { x: rect.x as i64, y: rect.y as i64, w: rect.w as i64, h: rect.h as i64 }
    }

    /// The smallest area that holds all of `areas`.
    pub fn around(areas: impl Iterator<Item = Area>) -> Area {
        let union = |a: Area, b: Area| {
            let (x, y) = (a.x.min(b.x), a.y.min(b.y));
            Area { x, y, w: a.right().max(b.right()) - x, h: a.bottom().max(b.bottom()) - y }
        };
        areas.reduce(union).unwrap_or_default()
    }

    pub fn corner(self) -> Spot {
        Spot { x: self.x, y: self.y }
    }

    pub fn right(self) -> i64 {
        self.x + self.w
    }

    pub fn bottom(self) -> i64 {
        self.y + self.h
    }

    pub fn moved(self, by: Spot) -> Area {
        Area { x: self.x + by.x, y: self.y + by.y, ..self }
    }

    pub fn overlaps(self, other: Area) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    /// The width of the smallest landscape window that shows all of it.
    pub fn window(self) -> i64 {
        self.w.max(self.h * 8 / 5)
    }

    pub fn to_rect(self) -> Rect {
        Rect { x: self.x as f32, y: self.y as f32, w: self.w as f32, h: self.h as f32 }
    }
}

/// A requested size, rounded up. What is negative or not a number counts as nothing.
pub fn pixels(size: f32) -> i64 {
    let size = size.clamp(0.0, LARGEST_SIZE);
    let whole = size as i64;
    whole + i64::from((whole as f32) < size)
}

/// Adds `spot` to a path, in which a level run keeps only its two ends.
pub fn extend(path: &mut Vec<Spot>, spot: Spot) {
    match path.as_mut_slice() {
        [.., before, last] if before.y == last.y && last.y == spot.y => *last = spot,
        [_, .., last] if *last == spot => {}
        _ => path.push(spot),
    }
}
