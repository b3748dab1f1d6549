//! Finds each edge a place for its label that is clear of nodes, titles and other labels.

use core::iter::successors;

use super::geometry::{Area, Pixel, pixels};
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
            let latest = self.entries.get(self.buckets[bucket]);
            successors(latest, |entry| self.entries.get(entry.1)).all(|entry| !entry.0.overlaps(area))
        };
        Area::around([self.bounds, area].into_iter()) == self.bounds && self.buckets_of(area).all(is_clear)
    }

    /// Takes the first free place of `width` along `path`.
    fn claim(&mut self, path: &[Pixel], width: f32) -> Option<Pixel> {
        let (w, h) = (pixels(width), pixels(LABEL_HEIGHT));
        let around = |pixel: Pixel| Area { x: pixel.x - w / 2, y: pixel.y - h / 2, w, h };
        let pieces = || path.windows(2).rev().take(PIECES_TRIED).map(|piece| (piece[0], piece[1]));
        let level = pieces().filter(|(a, b)| a.y == b.y && b.x - a.x >= w);
        let above = level.map(|(a, b)| Pixel { x: ((a.x + b.x) / 2).max(b.x - w), y: a.y - LIFT });
        let bends = pieces().filter(|(a, b)| a.y != b.y && a.x < b.x);
        let upon = bends.map(|(a, b)| Pixel { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
        let pixel = above.chain(upon).find(|&pixel| self.is_free(around(pixel)))?;
        self.add(around(pixel));
        Some(pixel)
    }
}

/// `titled` are the boxes of groups and regions.
pub(crate) fn label(
    paths: &[Vec<Pixel>],
    titled: impl Iterator<Item = Area>,
    nodes: &[Area],
    bounds: Area,
) -> Vec<Route> {
    let mut taken = Taken::new(bounds, nodes.len() + paths.len());
    let titles = titled.map(|area| Area { h: pixels(TITLE_HEIGHT), ..area });
    titles.chain(nodes.iter().copied()).for_each(|area| taken.add(area));
    let route = |path: &Vec<Pixel>| {
        let label = taken.claim(path, LABEL_WIDTH);
        let short_label = label.or_else(|| taken.claim(path, SHORT_LABEL_WIDTH));
        Route {
            points: path.iter().map(|pixel| pixel.to_point()).collect(),
            extent: Area::around(path.iter().map(|&pixel| Area::default().moved(pixel))).to_rect(),
            label: label.map(Pixel::to_point),
            short_label: short_label.map(Pixel::to_point),
        }
    };
    paths.iter().map(route).collect()
}
