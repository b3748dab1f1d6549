//! Finds each edge a spot for its label that is clear of nodes, titles and other labels.

use super::geometry::{Area, Spot, pixels};
use super::{LABEL_HEIGHT, LABEL_WIDTH, Route, SHORT_LABEL_WIDTH, TITLE_HEIGHT};
use model::prelude::*;

const CELL: i64 = 256;
/// A prime, so that neighbouring columns of cells fall into different buckets.
const COLUMN_STRIDE: i64 = 40_507;
/// How many pieces of a path are tried. They are taken from its end, where it has left its bundle.
const PIECES_TRIED: usize = 4;
/// From a level line up to the middle of its label.
const LIFT: i64 = 9;

/// What is taken, filed under the cells of a grid. Cells share buckets, so that memory follows the areas.
struct Taken {
    /// Labels stay inside the drawing.
    bounds: Area,
    /// The latest entry of each bucket.
    buckets: Vec<usize>,
    /// An area, and the entry that came before it in its bucket.
    entries: Vec<(Area, usize)>,
}

impl Taken {
    fn new(bounds: Area, areas: usize) -> Self {
        let buckets = vec![usize::MAX; (4 * areas).next_power_of_two()];
        Self { bounds, buckets, entries: Vec::with_capacity(3 * areas) }
    }

    fn buckets_of(&self, area: Area) -> impl Iterator<Item = usize> + use<> {
        let mask = self.buckets.len() - 1;
        let column = move |x: i64| {
            (area.y / CELL..area.bottom() / CELL + 1).map(move |y| (x * COLUMN_STRIDE + y) as usize & mask)
        };
        (area.x / CELL..area.right() / CELL + 1).flat_map(column)
    }

    fn add(&mut self, area: Area) {
        self.buckets_of(area).for_each(|bucket| {
            self.entries.push((area, self.buckets[bucket]));
            self.buckets[bucket] = self.entries.len() - 1;
        });
    }

    fn is_free(&self, area: Area) -> bool {
        let is_clear = |bucket: usize| {
            let mut entry = self.buckets[bucket];
            while let Some(&(other, earlier)) = self.entries.get(entry) {
                if other.overlaps(area) {
                    return false;
                }
                entry = earlier;
            }
            true
        };
        Area::around([self.bounds, area].into_iter()) == self.bounds && self.buckets_of(area).all(is_clear)
    }

    /// Takes the first free spot of `width` along `path`.
    fn claim(&mut self, path: &[Spot], width: f32) -> Option<Spot> {
        let (w, h) = (pixels(width), pixels(LABEL_HEIGHT));
        let around = |spot: Spot| Area { x: spot.x - w / 2, y: spot.y - h / 2, w, h };
        let pieces = || path.windows(2).rev().take(PIECES_TRIED).map(|piece| (piece[0], piece[1]));
        let level = pieces().filter(|(a, b)| a.y == b.y && b.x - a.x >= w);
        let above = level.map(|(a, b)| Spot { x: ((a.x + b.x) / 2).max(b.x - w), y: a.y - LIFT });
        let bends = pieces().filter(|(a, b)| a.y != b.y && a.x < b.x);
        let upon = bends.map(|(a, b)| Spot { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
        let spot = above.chain(upon).find(|&spot| self.is_free(around(spot)))?;
        self.add(around(spot));
        Some(spot)
    }
}

/// `titled` are the boxes of groups and regions.
pub fn label(
    paths: &[Vec<Spot>],
    titled: impl Iterator<Item = Area>,
    nodes: &[Area],
    bounds: Area,
) -> Vec<Route> {
    let mut taken = Taken::new(bounds, nodes.len() + paths.len());
    let titles = titled.map(|area| Area { h: pixels(TITLE_HEIGHT), ..area });
    titles.chain(nodes.iter().copied()).for_each(|area| taken.add(area));
    let route = |path: &Vec<Spot>| {
        let label = taken.claim(path, LABEL_WIDTH);
        let short_label = label.or_else(|| taken.claim(path, SHORT_LABEL_WIDTH));
        Route {
            points: path.iter().map(|spot| spot.to_point()).collect(),
            extent: Area::around(path.iter().map(|&spot| Area::default().moved(spot))).to_rect(),
            label: label.map(Spot::to_point),
            short_label: short_label.map(Spot::to_point),
        }
    };
    paths.iter().map(route).collect()
}
