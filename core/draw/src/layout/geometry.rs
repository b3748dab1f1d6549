//! The layout works in whole pixels, so that it is exact and the same on every machine.

use super::{Point, Rect};
use model::prelude::*;

/// The least space between two columns: enough for a short label or a barrier's marker.
pub(crate) const LAYER_GAP: i64 = 52;
/// The least space between two groups in a column.
pub(crate) const GROUP_GAP: i64 = 28;
/// Sizes beyond this are a caller's mistake, and are cut to it.
const LARGEST_SIZE: f32 = 16_384.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pixel {
    pub x: i64,
    pub y: i64,
}

impl Pixel {
    pub(crate) fn plus(self, other: Pixel) -> Pixel {
        Pixel { x: self.x + other.x, y: self.y + other.y }
    }

    pub(crate) fn to_point(self) -> Point {
        Point { x: self.x as f32, y: self.y as f32 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Area {
    pub x: i64,
    pub y: i64,
    pub w: i64,
    pub h: i64,
}

impl Area {
    pub(crate) fn sized(w: i64, h: i64) -> Area {
        Area { x: 0, y: 0, w, h }
    }

    pub(crate) fn from_rect(rect: Rect) -> Area {
        Area { x: rect.x as i64, y: rect.y as i64, w: rect.w as i64, h: rect.h as i64 }
    }

    /// The smallest area that holds all of `areas`.
    pub(crate) fn around(areas: impl Iterator<Item = Area>) -> Area {
        let union = |a: Area, b: Area| {
            let (x, y) = (a.x.min(b.x), a.y.min(b.y));
            Area { x, y, w: a.right().max(b.right()) - x, h: a.bottom().max(b.bottom()) - y }
        };
        areas.reduce(union).unwrap_or_default()
    }

    pub(crate) fn corner(self) -> Pixel {
        Pixel { x: self.x, y: self.y }
    }

    pub(crate) fn right(self) -> i64 {
        self.x + self.w
    }

    pub(crate) fn bottom(self) -> i64 {
        self.y + self.h
    }

    pub(crate) fn moved(self, by: Pixel) -> Area {
        Area { x: self.x + by.x, y: self.y + by.y, ..self }
    }

    pub(crate) fn overlaps(self, other: Area) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    /// The width of the smallest landscape window that shows all of it.
    pub(crate) fn window(self) -> i64 {
        self.w.max(self.h * 8 / 5)
    }

    pub(crate) fn to_rect(self) -> Rect {
        Rect { x: self.x as f32, y: self.y as f32, w: self.w as f32, h: self.h as f32 }
    }
}

/// A requested size, rounded up. What is negative or not a number counts as nothing.
pub(crate) fn pixels(size: f32) -> i64 {
    let size = size.clamp(0.0, LARGEST_SIZE);
    let whole = size as i64;
    whole + i64::from((whole as f32) < size)
}

/// Adds `pixel` to a path, in which a level run keeps only its two ends.
pub(crate) fn extend(path: &mut Vec<Pixel>, pixel: Pixel) {
    match path.as_mut_slice() {
        [.., before, last] if before.y == last.y && last.y == pixel.y => *last = pixel,
        [_, .., last] if *last == pixel => {}
        _ => path.push(pixel),
    }
}

/// `items` by rising `key`, and by their own value where keys are equal.
pub(crate) fn sorted_by(items: impl Iterator<Item = usize>, key: impl Fn(usize) -> i64) -> Vec<usize> {
    let mut keyed: Vec<_> = items.map(|item| (key(item), item)).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, item)| item).collect()
}
