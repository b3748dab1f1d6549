//! Orders each column so that few links cross.

use twox_hash::XxHash64;

use super::geometry::sorted_by;
use super::layered::{LEFT, Layered, RIGHT, STEPS, Segment};
use model::prelude::*;

const SWEEPS: usize = 5;
const SIFTS: usize = 3;
/// How many slots may be ordered again in the search for a better start.
const SEARCH_EFFORT: usize = 1000;
const MOST_SHUFFLES: usize = 8;
/// A slot is tried past this many of its neighbours' segments in each direction, which keeps sifting linear.
const SIFT_REACH: usize = 200;
/// Nor is it tried further once it would add this many crossings for each of its links.
const SIFT_MAX_LOSS: i64 = 6;

pub(crate) struct Ordering<'a> {
    graph: &'a mut Layered,
    /// Each slot's place in its column.
    places: Vec<i64>,
}

impl<'a> Ordering<'a> {
    pub(crate) fn new(graph: &'a mut Layered) -> Ordering<'a> {
        let mut ordering = Ordering { places: vec![0; graph.slots.len()], graph };
        ordering.number_all();
        ordering
    }

    pub(crate) fn place(&self, slot: usize) -> i64 {
        self.places[slot]
    }

    fn number(&mut self, layer: usize) {
        for (place, &slot) in self.graph.columns[layer].iter().enumerate() {
            self.places[slot] = place as i64;
        }
    }

    fn number_all(&mut self) {
        (0..self.graph.columns.len()).for_each(|layer| self.number(layer));
    }

    /// How far down its column the other end of `segment` is.
    fn depth(&self, segment: &Segment) -> i64 {
        self.places[segment.other] * STEPS + segment.step
    }

    /// Improves the present order, and returns the crossings that are left.
    pub(crate) fn reduce_crossings(&mut self) -> i64 {
        if self.sweep() == 0 {
            return 0;
        }
        self.sift();
        self.crossings()
    }

    /// Improves the present order and some shuffled ones, fewer for a large graph, and keeps the best.
    pub(crate) fn search(&mut self) {
        let mut best = (self.reduce_crossings(), self.graph.columns.clone());
        for shuffle in 1..=(SEARCH_EFFORT / self.places.len().max(1)).min(MOST_SHUFFLES) as u64 {
            if best.0 == 0 {
                break;
            }
            let hash = |slot: usize| XxHash64::oneshot(shuffle, &(slot as u64).to_le_bytes()) as i64;
            for column in &mut self.graph.columns {
                *column = sorted_by(column.iter().copied(), hash);
            }
            self.number_all();
            let crossings = self.reduce_crossings();
            if crossings < best.0 {
                best = (crossings, self.graph.columns.clone());
            }
        }
        self.graph.columns = best.1;
        self.number_all();
    }

    /// Sweeps right and left a few times, keeps the best order seen, and returns its crossings.
    fn sweep(&mut self) -> i64 {
        let layers = self.graph.columns.len();
        let mut best = (i64::MAX, Vec::new());
        for _ in 0..SWEEPS {
            (1..layers).for_each(|layer| self.sort_by_neighbours(layer, LEFT));
            (0..layers).rev().for_each(|layer| self.sort_by_neighbours(layer, RIGHT));
            let crossings = self.crossings();
            if crossings == 0 {
                return 0;
            }
            if crossings < best.0 {
                best = (crossings, self.graph.columns.clone());
            }
        }
        self.graph.columns = best.1;
        self.number_all();
        best.0
    }

    /// Sorts a column by the mean depth of each slot's neighbours on one side. A slot without any keeps its place.
    fn sort_by_neighbours(&mut self, layer: usize, side: usize) {
        let column = &self.graph.columns[layer];
        if column.len() < 2 {
            return;
        }
        let (mut tied, mut places) = (Vec::with_capacity(column.len()), Vec::with_capacity(column.len()));
        for (place, &slot) in column.iter().enumerate() {
            let (mut sum, mut weight) = (0, 0);
            for segment in &self.graph.slots[slot].segments[side] {
                (sum, weight) = (sum + self.depth(segment) * segment.weight, weight + segment.weight);
            }
            if weight > 0 {
                tied.push((sum / weight, place, slot));
                places.push(place);
            }
        }
        tied.sort_unstable();
        for (place, (.., slot)) in places.into_iter().zip(tied) {
            self.graph.columns[layer][place] = slot;
        }
        self.number(layer);
    }

    fn crossings(&self) -> i64 {
        let pairs = self.graph.columns.windows(2).filter(|pair| pair[0].len() > 1 && pair[1].len() > 1);
        pairs.map(|pair| self.crossings_after(&pair[0], pair[1].len())).sum()
    }

    /// Counts the crossings of segments that share no slot, with a Fenwick tree over the next column.
    fn crossings_after(&self, column: &[usize], next_length: usize) -> i64 {
        let mut tree = vec![0; next_length + 1];
        let mut crossings = 0;
        for segments in column.iter().map(|&slot| &self.graph.slots[slot].segments[RIGHT]) {
            let from_bottom = |segment: &Segment| next_length - self.places[segment.other] as usize;
            for segment in segments {
                let mut index = from_bottom(segment) - 1;
                while index > 0 {
                    crossings += tree[index] * segment.weight;
                    index &= index - 1;
                }
            }
            for segment in segments {
                let mut index = from_bottom(segment);
                while index <= next_length {
                    tree[index] += segment.weight;
                    index += index & index.wrapping_neg();
                }
            }
        }
        crossings
    }

    /// Moves one slot after another to its best place, until nothing is gained or the rounds are over.
    pub(crate) fn sift(&mut self) {
        for _ in 0..SIFTS {
            let gain: i64 = (0..self.graph.columns.len()).map(|layer| self.sift_column(layer)).sum();
            if gain == 0 {
                break;
            }
        }
    }

    /// Returns how many crossings it saved.
    fn sift_column(&mut self, layer: usize) -> i64 {
        if self.graph.columns[layer].len() < 2 {
            return 0;
        }
        let slots = self.graph.columns[layer].clone();
        // The other columns hold still meanwhile, so the ends of all segments are looked up once.
        let (mut all, mut starts) = (Vec::new(), vec![0]);
        for segments in slots.iter().flat_map(|&slot| &self.graph.slots[slot].segments) {
            all.extend(
                segments.iter().map(|segment| End { depth: self.depth(segment), weight: segment.weight }),
            );
            starts.push(all.len());
        }
        let ends = |index: usize| {
            [LEFT, RIGHT].map(|side| &all[starts[2 * index + side]..starts[2 * index + side + 1]])
        };
        let mut column: Vec<_> = (0..slots.len()).map(|index| (slots[index], ends(index))).collect();
        let mut gain = 0;
        for &slot in &slots {
            let start = self.places[slot] as usize;
            let (saved, place) = best_place(&column, start);
            let passed = &mut column[start.min(place)..=start.max(place)];
            passed.rotate_left(if place < start { passed.len() - 1 } else { 1 });
            for (&(slot, _), place) in passed.iter().zip(start.min(place)..) {
                self.places[slot] = place as i64;
            }
            gain += saved;
        }
        self.graph.columns[layer] = column.into_iter().map(|(slot, _)| slot).collect();
        gain
    }

    /// Moves each lane to the middle of the boxes around it that hang on the same slot and feed nothing. That adds no
    /// crossing, and a wide fan then opens to both sides of its trunk.
    pub(crate) fn centre_trunks(&mut self) {
        let Layered { slots, columns, .. } = &mut *self.graph;
        let stem = |slot: usize| {
            let ([left, right], is_lane) = (&slots[slot].segments, slots[slot].lane_of.is_some());
            let first = left.first()?.other;
            ((is_lane || right.is_empty()) && left.iter().all(|segment| segment.other == first))
                .then_some(first)
        };
        for fan in columns
            .iter_mut()
            .flat_map(|column| column.chunk_by_mut(|&a, &b| stem(a).is_some() && stem(a) == stem(b)))
        {
            let lanes: Vec<_> = (0..fan.len()).filter(|&place| slots[fan[place]].lane_of.is_some()).collect();
            if let [place] = lanes[..] {
                let middle = fan.len() / 2;
                fan[place..].rotate_left(1);
                let last = fan.len() - 1 - middle;
                fan[middle..].rotate_left(last);
            }
        }
        self.number_all();
    }
}

/// The far end of a segment.
struct End {
    depth: i64,
    weight: i64,
}

/// The crossings that the slot at `start` can save by moving, and where to.
fn best_place(column: &[(usize, [&[End]; 2])], start: usize) -> (i64, usize) {
    let own = column[start].1;
    let worst = -SIFT_MAX_LOSS * own.iter().copied().flatten().map(|end| end.weight).sum::<i64>();
    let mut best = (0, start);
    for direction in [-1, 1] {
        let (mut saved, mut place, mut effort) = (0, start, 0);
        while let Some((_, others)) = column.get(place.wrapping_add_signed(direction)) {
            place = place.wrapping_add_signed(direction);
            effort += others[LEFT].len().max(others[RIGHT].len()).max(1);
            if effort > SIFT_REACH || saved <= worst {
                break;
            }
            let swapped = balance(own[LEFT], others[LEFT]) + balance(own[RIGHT], others[RIGHT]);
            saved += swapped * direction as i64;
            if saved > best.0 {
                best = (saved, place);
            }
        }
    }
    best
}

/// The crossings between two slots' segments if the first is above the second, less those if it is below.
#[inline(always)]
fn balance(first: &[End], second: &[End]) -> i64 {
    let mut balance = 0;
    for a in first {
        for b in second {
            balance += (i64::from(a.depth > b.depth) - i64::from(a.depth < b.depth)) * a.weight * b.weight;
        }
    }
    balance
}
