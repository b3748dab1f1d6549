//! Geometry of boxes, and along an edge's route.

use crate::layout::{Point, Rect};

/// The box with this top left corner and size.
pub fn rect(x: f32, y: f32, w: f32, h: f32) -> Rect {
    Rect { x, y, w, h }
}

/// The box of this size around a point.
pub fn centred(centre: Point, w: f32, h: f32) -> Rect {
    rect(centre.x - w / 2.0, centre.y - h / 2.0, w, h)
}

/// The middle of a box.
pub fn centre(of: Rect) -> Point {
    Point { x: of.x + of.w / 2.0, y: of.y + of.h / 2.0 }
}

/// A box with a margin added on each side. A negative margin shrinks it.
pub fn grown(inner: Rect, by: f32) -> Rect {
    rect(inner.x - by, inner.y - by, inner.w + 2.0 * by, inner.h + 2.0 * by)
}

/// The smallest box that holds both.
pub fn union(a: Rect, b: Rect) -> Rect {
    let (x, y) = (a.x.min(b.x), a.y.min(b.y));
    rect(x, y, (a.x + a.w).max(b.x + b.w) - x, (a.y + a.h).max(b.y + b.h) - y)
}

/// The part that two boxes share, if they meet.
pub fn intersection(a: Rect, b: Rect) -> Option<Rect> {
    let (x, y) = (a.x.max(b.x), a.y.max(b.y));
    overlaps(a, b).then(|| rect(x, y, (a.x + a.w).min(b.x + b.w) - x, (a.y + a.h).min(b.y + b.h) - y))
}

/// Whether two boxes overlap or touch.
pub fn overlaps(a: Rect, b: Rect) -> bool {
    a.x <= b.x + b.w && b.x <= a.x + a.w && a.y <= b.y + b.h && b.y <= a.y + a.h
}

/// Whether all of `inner` lies in `outer`.
pub fn contains(outer: Rect, inner: Rect) -> bool {
    outer.x <= inner.x
        && inner.x + inner.w <= outer.x + outer.w
        && outer.y <= inner.y
        && inner.y + inner.h <= outer.y + outer.h
}

/// The value `share` of the way from `from` to `to`.
pub fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Straight pieces that stand in for one curve when measuring.
const PIECES: u8 = 12;

/// The route as straight pieces.
fn pieces(points: &[Point]) -> impl Iterator<Item = (Point, Point)> + '_ {
    points.iter().zip(points.iter().skip(1)).flat_map(|(&from, &to)| {
        let count = if from.y == to.y { 1 } else { PIECES };
        let at = move |piece: u8| {
            let t = f32::from(piece) / f32::from(count);
            let across = 1.5 * t * (1.0 - t) + t * t * t;
            Point { x: mix(from.x, to.x, across), y: mix(from.y, to.y, t * t * (3.0 - 2.0 * t)) }
        };
        (0..count).map(move |piece| (at(piece), at(piece + 1)))
    })
}

fn distance(a: Point, b: Point) -> f32 {
    let (dx, dy) = (b.x - a.x, b.y - a.y);
    libm::sqrtf(dx * dx + dy * dy)
}

pub(super) fn between(a: Point, b: Point, share: f32) -> Point {
    Point { x: mix(a.x, b.x, share), y: mix(a.y, b.y, share) }
}

/// The point `share` of the way along a route, of which the first `after` and the last `before` are left out.
pub(crate) fn point_along(points: &[Point], share: f32, after: f32, before: f32) -> Point {
    let length: f32 = pieces(points).map(|(a, b)| distance(a, b)).sum();
    let mut left = mix(after.min(length), (length - before).max(0.0), share);
    for (a, b) in pieces(points) {
        let piece = distance(a, b);
        if left < piece {
            return between(a, b, left / piece);
        }
        left -= piece;
    }
    points.last().copied().unwrap_or_default()
}

pub(crate) fn extent(points: &[Point]) -> Rect {
    let span = |of: fn(&Point) -> f32| {
        let values = points.iter().map(of);
        values.fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)))
    };
    let ((left, right), (top, bottom)) = (span(|point| point.x), span(|point| point.y));
    rect(left, top, right - left, bottom - top)
}

pub(crate) fn passes_near(points: &[Point], point: Point, reach: f32) -> bool {
    overlaps(extent(points), centred(point, 2.0 * reach, 2.0 * reach))
        && pieces(points).any(|(a, b)| {
            let (dx, dy) = (b.x - a.x, b.y - a.y);
            let share = ((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy).max(f32::EPSILON);
            distance(between(a, b, share.clamp(0.0, 1.0)), point) <= reach
        })
}
