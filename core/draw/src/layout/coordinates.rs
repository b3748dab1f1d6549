//! Gives ordered columns their coordinates, so that links run level where they can.

use super::layered::{LEFT, Layered, RIGHT, Segment};
use model::prelude::*;

const ROUNDS: usize = 4;
/// A bend in a long link is uglier than one at its end, so lanes weigh more than boxes.
const LANE_WEIGHT: i64 = 16;

/// Slots that move as one: the weighted sum of their targets, their weight, and the place of the first.
type Block = (i64, i64, usize);

impl Layered {
    /// Sets every slot's `y`. The last sweep centres slots on their neighbours on `last_side`.
    pub(crate) fn align(&mut self, last_side: usize) {
        let offsets: Vec<_> = self.columns.iter().map(|column| self.stacked(column)).collect();
        let heights: Vec<_> = offsets.iter().map(|offsets| offsets.last().copied().unwrap_or(0)).collect();
        // The drawing may grow a little taller than its tallest column to keep links straight, but no more.
        let room = heights.iter().max().map_or(0, |tallest| tallest + tallest / 8 + 100);
        for (layer, column) in self.columns.iter().enumerate() {
            for (&slot, offset) in column.iter().zip(&offsets[layer]) {
                self.slots[slot].area.y = (room - heights[layer]) / 2 + offset;
            }
        }
        let mut blocks = Vec::new();
        for _ in 0..ROUNDS {
            let before: Vec<_> = self.slots.iter().map(|slot| slot.area.y).collect();
            for side in [1 - last_side, last_side] {
                for layer in self.away_from(side) {
                    self.settle(layer, side, &offsets[layer], room - heights[layer], &mut blocks);
                }
            }
            if self.slots.iter().map(|slot| slot.area.y).eq(before) {
                break;
            }
        }
        self.straighten(1 - last_side);
        self.straighten(last_side);
    }

    /// The layers, starting at `side`.
    pub(crate) fn away_from(&self, side: usize) -> impl Iterator<Item = usize> + use<> {
        let count = self.columns.len();
        (0..count).map(move |step| if side == LEFT { step } else { count - 1 - step })
    }

    /// The top of each slot if the column is packed tight, and then its bottom.
    fn stacked(&self, column: &[usize]) -> Vec<i64> {
        let mut offsets = Vec::with_capacity(column.len() + 1);
        offsets.push(0);
        for (place, &slot) in column.iter().enumerate() {
            let gap = column.get(place + 1).map_or(0, |&next| self.gap(slot, next));
            offsets.push(offsets[place] + self.slots[slot].area.h + gap);
        }
        offsets
    }

    /// The `y` at which the slot that has `segment` would make it level.
    pub(crate) fn level(&self, segment: &Segment) -> i64 {
        self.slots[segment.other].area.y + segment.other_port - segment.own_port
    }

    /// The best `y` for a slot, going by its neighbours on `side`.
    fn target(&self, slot: usize, side: usize) -> Option<i64> {
        let segments = &self.slots[slot].segments[side];
        match segments.as_slice() {
            [] => None,
            [only] => Some(self.level(only)),
            // Between a box and a lane, it is the lane that should bend.
            [a, b] if !self.is_lane(slot) && self.is_lane(a.other) != self.is_lane(b.other) => {
                Some(self.level(if self.is_lane(a.other) { b } else { a }))
            }
            _ => match segments.iter().find(|segment| self.is_lane(slot) && self.is_lane(segment.other)) {
                Some(onward) => Some(self.level(onward)),
                None => median(segments.iter().map(|segment| self.level(segment)).collect()),
            },
        }
    }

    /// Puts a column's slots as near to their targets as their order allows, by pooling adjacent violators: slots that
    /// would collide move as one block, to the weighted mean of their targets.
    fn settle(&mut self, layer: usize, side: usize, offsets: &[i64], slack: i64, blocks: &mut Vec<Block>) {
        for (place, &slot) in self.columns[layer].iter().enumerate() {
            let (target, weight) = match self.target(slot, side) {
                Some(target) => (target, if self.is_lane(slot) { 4 * LANE_WEIGHT } else { 4 }),
                None => (self.target(slot, 1 - side).unwrap_or(self.slots[slot].area.y), 1),
            };
            let mut block = ((target - offsets[place]) * weight, weight, place);
            while let Some(above) = blocks.pop_if(|above| above.0 / above.1 > block.0 / block.1) {
                block = (above.0 + block.0, above.1 + block.1, above.2);
            }
            blocks.push(block);
        }
        let mut end = self.columns[layer].len();
        while let Some((sum, weight, start)) = blocks.pop() {
            for (&slot, offset) in self.columns[layer][start..end].iter().zip(&offsets[start..]) {
                self.slots[slot].area.y = (sum / weight).clamp(0, slack) + offset;
            }
            end = start;
        }
    }

    /// Levels the link of each slot that has just one on `side`, where there is room and no level link is lost.
    fn straighten(&mut self, side: usize) {
        for layer in self.away_from(side) {
            let length = self.columns[layer].len();
            for place in (0..length).chain((0..length).rev()) {
                let column = &self.columns[layer];
                let slot = column[place];
                let (area, segments) = (self.slots[slot].area, &self.slots[slot].segments);
                let [segment] = segments[side].as_slice() else { continue };
                let y = self.level(segment);
                let clears_above =
                    |&above: &usize| self.slots[above].area.bottom() + self.gap(above, slot) <= y;
                let clears_below =
                    |&below: &usize| y + area.h + self.gap(slot, below) <= self.slots[below].area.y;
                if (y - area.y).abs() <= 2 * self.box_gap
                    && column[..place].last().is_none_or(clears_above)
                    && column.get(place + 1).is_none_or(clears_below)
                {
                    self.slots[slot].area.y = y;
                }
            }
        }
    }

    /// The greatest rise or fall of a link between `layer` and the next.
    pub(crate) fn steepest(&self, layer: usize) -> i64 {
        let slots = self.columns[layer].iter().map(|&slot| &self.slots[slot]);
        let rises = slots
            .flat_map(|slot| slot.segments[RIGHT].iter().map(|segment| self.level(segment) - slot.area.y));
        rises.map(i64::abs).max().unwrap_or(0)
    }

    /// Sets every `x`. A column starts `gap(graph, layer)` after the one before it, or further right if all its boxes
    /// have a `held` place there.
    pub(crate) fn spread(
        &mut self,
        gap: impl Fn(&Layered, usize) -> i64,
        held: impl Fn(usize) -> Option<i64>,
    ) {
        for layer in 0..self.columns.len() {
            let earliest = layer.checked_sub(1).map(|before| self.sides[before].1 + gap(self, layer));
            let column = &self.columns[layer];
            let left = column.iter().filter_map(|&slot| held(slot)).min().max(earliest).unwrap_or(0);
            let mut right = left;
            for &slot in column {
                let area = &mut self.slots[slot].area;
                area.x = held(slot).map_or(left, |x| x.max(left));
                right = right.max(area.right());
            }
            self.sides[layer] = (left, right);
        }
    }
}

pub(crate) fn median(mut values: Vec<i64>) -> Option<i64> {
    values.sort_unstable();
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]).div_euclid(2))
}
