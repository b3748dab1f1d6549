//! Boxes in columns, and the lanes that links take through the columns between their ends. Both levels use it.

use smallvec::SmallVec;

use super::geometry::{Area, Pixel, extend};
use model::prelude::*;

/// Indexes [`Slot::segments`].
pub(crate) const LEFT: usize = 0;
pub(crate) const RIGHT: usize = 1;

/// A slot's height is split into this many steps, to tell the order of its ports.
pub(crate) const STEPS: i64 = 1024;
const LANE_TO_BOX: i64 = 14;
const LANE_TO_LANE: i64 = 10;
/// Detours take turns on this many tracks, which fit into a group's padding.
const TRACKS: usize = 3;
const TRACK_GAP: i64 = 3;

/// A link between two boxes. Its ports are measured from the top of their box.
#[derive(Clone, Copy, Default)]
pub(crate) struct LayerEdge {
    pub from: usize,
    pub to: usize,
    pub from_port: i64,
    pub to_port: i64,
    /// Links with the same number leave the same port, and share their lanes until they part.
    pub bundle: usize,
}

/// A piece of one or more links, from a slot to another in the next or the previous column.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub other: usize,
    pub own_port: i64,
    pub other_port: i64,
    /// `other_port` in [`STEPS`].
    pub step: i64,
    /// How many links it carries.
    pub weight: i64,
}

/// A box or a lane.
#[derive(Default)]
pub(crate) struct Slot {
    pub area: Area,
    pub layer: usize,
    /// For a lane, one of the links in it.
    pub lane_of: Option<usize>,
    pub segments: [SmallVec<[Segment; 1]>; 2],
}

pub(crate) struct Layered {
    /// The boxes, in the order given, and then the lanes.
    pub slots: Vec<Slot>,
    /// Slots from top to bottom.
    pub columns: Vec<Vec<usize>>,
    pub links: Vec<LayerEdge>,
    /// Each column's left and right side.
    pub sides: Vec<(i64, i64)>,
    /// The space between two boxes in a column.
    pub box_gap: i64,
    /// Each bundle's lanes from left to right.
    trunks: Vec<Vec<usize>>,
    /// For each link, how many of its bundle's lanes it takes. With `None` it takes a detour below all slots.
    reach: Vec<Option<usize>>,
}

impl Layered {
    /// Layers that hold no box are left out.
    pub(crate) fn new(sizes: &[Area], layers: &[usize], links: Vec<LayerEdge>, box_gap: i64) -> Layered {
        let mut used = layers.to_vec();
        used.sort_unstable();
        used.dedup();
        let mut graph = Layered {
            slots: Vec::with_capacity(sizes.len()),
            columns: vec![Vec::new(); used.len()],
            sides: vec![(0, 0); used.len()],
            box_gap,
            trunks: vec![Vec::new(); links.iter().map(|link| link.bundle + 1).max().unwrap_or(0)],
            reach: vec![None; links.len()],
            links,
        };
        for (&size, &layer) in sizes.iter().zip(layers) {
            graph.add_slot(size, used.partition_point(|&other| other < layer), None);
        }
        graph.add_lanes();
        graph.connect();
        graph
    }

    fn add_slot(&mut self, area: Area, layer: usize, lane_of: Option<usize>) -> usize {
        self.columns[layer].push(self.slots.len());
        self.slots.push(Slot { area, layer, lane_of, ..Slot::default() });
        self.slots.len() - 1
    }

    /// Many long links would need a quadratic number of lanes, so the shortest go first and the supply is limited.
    fn add_lanes(&mut self) {
        let skipped =
            |link: &LayerEdge| self.slots[link.to].layer.checked_sub(self.slots[link.from].layer + 1);
        let mut forward: Vec<_> =
            self.links.iter().enumerate().filter_map(|(index, link)| Some((skipped(link)?, index))).collect();
        forward.sort_unstable();
        let mut lanes_left = 1000 + 4 * self.links.len();
        let mut passes_left = 16 * lanes_left;
        for (reach, index) in forward {
            let LayerEdge { from, bundle, .. } = self.links[index];
            let missing = self.trunks[bundle].len()..reach;
            if missing.len() > lanes_left || reach > passes_left {
                continue;
            }
            lanes_left -= missing.len();
            passes_left -= reach;
            for step in missing {
                let lane = self.add_slot(Area::default(), self.slots[from].layer + 1 + step, Some(index));
                self.trunks[bundle].push(lane);
            }
            self.reach[index] = Some(reach);
        }
    }

    fn lanes(&self, link: usize) -> Option<&[usize]> {
        Some(&self.trunks[self.links[link].bundle][..self.reach[link]?])
    }

    /// Derives the segments from the links. To be called again when ports or sizes change.
    pub(crate) fn connect(&mut self) {
        self.slots.iter_mut().flat_map(|slot| &mut slot.segments).for_each(SmallVec::clear);
        let mut loads = vec![0; self.slots.len()];
        for index in 0..self.links.len() {
            let (link, Some(lanes)) = (self.links[index], self.lanes(index)) else { continue };
            lanes.iter().for_each(|&lane| loads[lane] += 1);
            let last = lanes.last().map_or((link.from, link.from_port), |&lane| (lane, 0));
            self.segment(last, (link.to, link.to_port), 1);
        }
        for (lane, load) in loads.into_iter().enumerate() {
            let Some(link) = self.slots[lane].lane_of.map(|link| self.links[link]) else { continue };
            let passed = self.slots[lane].layer - self.slots[link.from].layer - 1;
            let before = self.trunks[link.bundle][..passed].last();
            self.segment(before.map_or((link.from, link.from_port), |&before| (before, 0)), (lane, 0), load);
        }
    }

    fn segment(&mut self, from: (usize, i64), to: (usize, i64), weight: i64) {
        for (side, (own, own_port), (other, other_port)) in [(RIGHT, from, to), (LEFT, to, from)] {
            let step = (2 * other_port + 1) * STEPS / (2 * self.slots[other].area.h + 2);
            self.slots[own].segments[side].push(Segment { other, own_port, other_port, step, weight });
        }
    }

    /// The slot that `link` comes from just before it arrives.
    pub(crate) fn last_stop(&self, link: usize) -> usize {
        self.lanes(link).and_then(<[_]>::last).copied().unwrap_or(self.links[link].from)
    }

    pub(crate) fn is_lane(&self, slot: usize) -> bool {
        self.slots[slot].lane_of.is_some()
    }

    /// The space to keep between two slots of a column.
    pub(crate) fn gap(&self, a: usize, b: usize) -> i64 {
        match (self.is_lane(a), self.is_lane(b)) {
            (true, true) => LANE_TO_LANE,
            (false, false) => self.box_gap,
            _ => LANE_TO_BOX,
        }
    }

    /// Each link's path, once the slots and columns have their places. It runs level inside columns and bends only
    /// between them, so it meets no box.
    pub(crate) fn paths(&self) -> Vec<Vec<Pixel>> {
        let floor = self.slots.iter().map(|slot| slot.area.bottom()).max().unwrap_or(0) + LANE_TO_LANE;
        let mut detours = 0;
        let path = |(index, link): (usize, &LayerEdge)| {
            let (from, to) = (&self.slots[link.from], &self.slots[link.to]);
            let (start, end) = (from.area.y + link.from_port, to.area.y + link.to_port);
            let (out, into) = (self.sides[from.layer].1, self.sides[to.layer].0);
            let mut path = Vec::with_capacity(4);
            path.push(Pixel { x: from.area.right(), y: start });
            let mut run =
                |y, ends: [i64; 2]| ends.into_iter().for_each(|x| extend(&mut path, Pixel { x, y }));
            if let Some(lanes) = self.lanes(index) {
                if out > from.area.right() {
                    run(start, [out, out]);
                }
                for lane in lanes.iter().map(|&lane| &self.slots[lane]) {
                    run(lane.area.y, self.sides[lane.layer].into());
                }
                run(end, [into, to.area.x]);
            } else {
                let track = (detours % TRACKS) as i64 * TRACK_GAP;
                let (down, up) = (out + 2 * TRACK_GAP + track, into - 2 * TRACK_GAP - track);
                detours += 1;
                run(start, [down, down]);
                run(floor + track, [down, up]);
                run(end, [up, to.area.x]);
            }
            path
        };
        self.links.iter().enumerate().map(path).collect()
    }

    /// What the slots and `paths` cover.
    pub(crate) fn bounds(&self, paths: &[Vec<Pixel>]) -> Area {
        let boxes = self.slots.iter().filter(|slot| slot.lane_of.is_none()).map(|slot| slot.area);
        Area::around(boxes.chain(paths.iter().flatten().map(|&pixel| Area::default().moved(pixel))))
    }
}
