//! Geometry along an edge's route.

use super::{centred, mix, overlaps, rect};
use crate::layout::{Point, Rect};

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

fn between(a: Point, b: Point, share: f32) -> Point {
    Point { x: mix(a.x, b.x, share), y: mix(a.y, b.y, share) }
}

/// The point `share` of the way along a route, of which the first `after` and the last `before` are left out.
pub fn point_along(points: &[Point], share: f32, after: f32, before: f32) -> Point {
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

pub fn extent(points: &[Point]) -> Rect {
    let span = |of: fn(&Point) -> f32| {
        points
            .iter()
            .map(of)
            .fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)))
    };
    let ((left, right), (top, bottom)) = (span(|point| point.x), span(|point| point.y));
    rect(left, top, right - left, bottom - top)
}

pub fn passes_near(points: &[Point], point: Point, reach: f32) -> bool {
    overlaps(extent(points), centred(point, 2.0 * reach, 2.0 * reach))
        && pieces(points).any(|(a, b)| {
            let (dx, dy) = (b.x - a.x, b.y - a.y);
            let share = ((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy).max(f32::EPSILON);
            distance(between(a, b, share.clamp(0.0, 1.0)), point) <= reach
        })
}
