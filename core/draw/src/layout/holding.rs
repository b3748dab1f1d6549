//! Keeps what was drawn before in its place, and fits what is new into the space that is left.

use super::coordinates::median;
use super::geometry::Area;
use super::layered::{LEFT, Layered, RIGHT};
use super::{Layout, LayoutRequest};
use model::prelude::*;

/// How many neighbours up and down are looked past for a free place, before the ends of the column are taken.
const SEARCH_LENGTH: usize = 48;

/// The previous layout, looked up by positions in the new request.
#[derive(Default)]
pub(crate) struct Previous<'a> {
    /// Each group's box, and the part of the drawing that it was in.
    pub groups: Vec<Option<(Area, usize)>>,
    /// Each node's box and hint.
    pub nodes: Vec<Option<(Area, i64)>>,
    routes: Vec<Option<&'a super::Route>>,
}

impl<'a> Previous<'a> {
    pub(crate) fn new(
        request: &LayoutRequest,
        previous: Option<(&LayoutRequest, &'a Layout)>,
    ) -> Previous<'a> {
        let ends = |request: &LayoutRequest, (from, to): (usize, usize)| {
            Some(u64::from(request.nodes.get(from)?.key) << 32 | u64::from(request.nodes.get(to)?.key))
        };
        let keys = |request: &LayoutRequest| -> [Vec<Option<u64>>; 3] {
            [
                request.groups.iter().map(|group| Some(group.key.into())).collect(),
                request.nodes.iter().map(|node| Some(node.key.into())).collect(),
                request.edges.iter().map(|&edge| ends(request, edge)).collect(),
            ]
        };
        let (now, then) = (keys(request), previous.map(|(request, _)| keys(request)).unwrap_or_default());
        let [groups, nodes, edges] = [0, 1, 2].map(|kind| {
            let positions: BTreeMap<_, _> = then[kind].iter().zip(0usize..).collect();
            let find = |key| previous.map(|(_, old)| old).zip(positions.get(key).copied());
            now[kind].iter().map(find).collect::<Vec<_>>()
        });
        let group = |(old, at): (&Layout, usize)| {
            Some((Area::from_rect(*old.groups.get(at)?), *old.memory.parts.get(at)?))
        };
        let node = |(old, at): (&Layout, usize)| {
            Some((Area::from_rect(*old.nodes.get(at)?), *old.memory.hints.get(at)?))
        };
        Previous {
            groups: groups.into_iter().map(|found| found.and_then(group)).collect(),
            nodes: nodes.into_iter().map(|found| found.and_then(node)).collect(),
            routes: edges.into_iter().map(|found| found.and_then(|(old, at)| old.routes.get(at))).collect(),
        }
    }

    /// The height at which an edge passed `x`.
    pub(crate) fn height_at(&self, edge: usize, x: i64) -> Option<i64> {
        let points = &self.routes[edge]?.points;
        let passed = points.partition_point(|point| point.x as i64 <= x);
        Some(points[..passed].last()?.y as i64)
    }
}

/// The layers that boxes were in, told from where they stood.
pub(crate) fn former_layers(held: &[Option<Area>]) -> Vec<Option<usize>> {
    let sides = |(item, area): (usize, &Option<Area>)| area.map(|area| (area.x, area.right(), item));
    let mut boxes: Vec<_> = held.iter().enumerate().filter_map(sides).collect();
    boxes.sort_unstable();
    let mut layers = vec![None; held.len()];
    let (mut layer, mut first_end) = (0, i64::MAX);
    for (left, right, item) in boxes {
        if left >= first_end {
            (layer, first_end) = (layer + 1, right);
        }
        first_end = first_end.min(right);
        layers[item] = Some(layer);
    }
    layers
}

/// Sets every slot's `y`. `held` has the boxes' former places, and `lane_height(link, x)` those of the lanes.
pub(crate) fn hold(
    graph: &mut Layered,
    held: &[Option<Area>],
    lane_height: impl Fn(usize, i64) -> Option<i64>,
) {
    let mut placement = Placement {
        taken: vec![BTreeSet::new(); graph.columns.len()],
        placed: vec![false; graph.slots.len()],
        graph,
    };
    for layer in 0..placement.taken.len() {
        let column = placement.graph.columns[layer].clone();
        let known = || column.iter().filter_map(|&slot| Some(((*held.get(slot)?)?, slot)));
        placement.keep(known().map(|(area, slot)| (area.y, slot)).collect());
        let Some(left) = known().map(|(area, _)| area.x).min() else { continue };
        for &slot in &column {
            if let Some(y) = placement.graph.slots[slot].lane_of.and_then(|link| lane_height(link, left)) {
                placement.put_near(slot, y);
            }
        }
    }
    for (side, is_last) in [(LEFT, false), (RIGHT, false), (LEFT, true)] {
        for layer in placement.graph.away_from(side) {
            placement.follow(layer, side, is_last);
        }
    }
}

struct Placement<'a> {
    graph: &'a mut Layered,
    /// For each column, the slots placed so far by their `y`.
    taken: Vec<BTreeSet<(i64, usize)>>,
    placed: Vec<bool>,
}

impl Placement<'_> {
    fn put(&mut self, slot: usize, y: i64) {
        self.graph.slots[slot].area.y = y;
        self.taken[self.graph.slots[slot].layer].insert((y, slot));
        self.placed[slot] = true;
    }

    /// The highest `y` for `slot` below `other`.
    fn below(&self, slot: usize, other: usize) -> i64 {
        self.graph.slots[other].area.bottom() + self.graph.gap(slot, other)
    }

    /// The lowest `y` for `slot` above `other`.
    fn above(&self, slot: usize, other: usize) -> i64 {
        self.graph.slots[other].area.y - self.graph.gap(slot, other) - self.graph.slots[slot].area.h
    }

    /// Puts boxes back at their heights. One that has grown pushes those below it down.
    fn keep(&mut self, mut boxes: Vec<(i64, usize)>) {
        boxes.sort_unstable();
        let mut last = None;
        for (y, slot) in boxes {
            self.put(slot, last.map_or(y, |last| y.max(self.below(slot, last))));
            last = Some(slot);
        }
    }

    /// Places a column's new slots by their placed neighbours on `side`, and if `is_last` also those that have none.
    fn follow(&mut self, layer: usize, side: usize, is_last: bool) {
        // Lanes come last in a column's list and go first here, to stay straight.
        let (boxes, lanes): (Vec<usize>, Vec<usize>) =
            self.graph.columns[layer].iter().partition(|&&slot| !self.graph.is_lane(slot));
        for slot in lanes.into_iter().chain(boxes) {
            if self.placed[slot] {
                continue;
            }
            let segments =
                self.graph.slots[slot].segments[side].iter().filter(|segment| self.placed[segment.other]);
            let target = median(segments.map(|segment| self.graph.level(segment)).collect());
            let bottom = self.taken[layer].last().map_or(0, |&(y, _)| y);
            if let Some(y) = target.or(is_last.then_some(bottom)) {
                self.put_near(slot, y);
            }
        }
    }

    /// Puts `slot` in the free place nearest to `target`.
    fn put_near(&mut self, slot: usize, target: i64) {
        let taken = &self.taken[self.graph.slots[slot].layer];
        let mut near: Vec<_> = taken.range(..(target, 0)).rev().take(SEARCH_LENGTH).collect();
        near.reverse();
        near.extend(taken.range((target, 0)..).take(SEARCH_LENGTH));
        let between = near.windows(2).map(|pair| (self.below(slot, pair[0].1), self.above(slot, pair[1].1)));
        let under = taken.last().map(|&(_, last)| (self.below(slot, last), i64::MAX));
        let over = taken.first().map(|&(_, first)| (i64::MIN, self.above(slot, first)));
        let free = between.chain(under).chain(over).filter(|(top, bottom)| top <= bottom);
        let nearest = free.map(|(top, bottom)| target.clamp(top, bottom)).min_by_key(|y| (y - target).abs());
        self.put(slot, nearest.unwrap_or(target));
    }
}
