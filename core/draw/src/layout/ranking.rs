//! Decides which layer, counted from the left, each box is in.

use petgraph::graph::DiGraph;
use petgraph::visit::{DfsPostOrder, Walker};
use smallvec::SmallVec;

use super::geometry::Area;
use super::layered::LayerEdge;
use model::prelude::*;

/// A column no taller than this fits a window, and is never wrapped.
const COMFORTABLE_HEIGHT: i64 = 1000;

type Neighbours = SmallVec<[usize; 2]>;

/// A graph without the links that close its cycles.
pub(crate) struct Acyclic {
    before: Vec<Neighbours>,
    after: Vec<Neighbours>,
    /// Every item comes after those that feed it.
    order: Vec<usize>,
}

impl Acyclic {
    pub(crate) fn new(count: usize, links: &[LayerEdge]) -> Acyclic {
        let mut after = vec![Neighbours::new(); count];
        let mut fed = vec![false; count];
        for link in links.iter().filter(|link| link.from != link.to) {
            after[link.from].push(link.to);
            fed[link.to] = true;
        }
        // In reverse postorder, only links that close a cycle point backwards. An extra node leads to every item.
        let starts = (0..count).filter(|&item| !fed[item]).chain(0..=count).map(|item| (count, item));
        let graph =
            DiGraph::<(), (), usize>::from_edges(starts.chain(links.iter().map(|link| (link.from, link.to))));
        let visited = DfsPostOrder::new(&graph, count.into()).iter(&graph).map(|node| node.index());
        let mut order: Vec<_> = visited.take(count).collect();
        order.reverse();
        let mut place = vec![0; count];
        for (index, &item) in order.iter().enumerate() {
            place[item] = index;
        }
        let mut before = vec![Neighbours::new(); count];
        for (item, targets) in after.iter_mut().enumerate() {
            targets.retain(|&mut target| place[target] > place[item]);
            targets.iter().for_each(|&target| before[target].push(item));
        }
        Acyclic { before, after, order }
    }

    /// Puts each item as far left as its inputs and its `floor` allow. An item without a floor then moves up to its
    /// nearest consumer, unless that would lengthen more links than it shortens.
    pub(crate) fn layers(&self, floor: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
        let mut layers = vec![0; self.order.len()];
        for &item in &self.order {
            let earliest = self.before[item].iter().map(|&input| layers[input] + 1).max();
            layers[item] = earliest.max(floor(item)).unwrap_or(0);
        }
        for &item in self.order.iter().rev() {
            let nearest = self.after[item].iter().map(|&consumer| layers[consumer]).min();
            if let Some(nearest) = nearest
                && floor(item).is_none()
                && self.after[item].len() >= self.before[item].len()
            {
                layers[item] = nearest - 1;
            }
        }
        layers
    }

    /// Moves items that feed nothing out of columns that are too tall and into later ones, if that lets a landscape
    /// window show the whole larger. `sizes` include the space around each item.
    pub(crate) fn wrap(&self, layers: &mut Vec<usize>, sizes: &[Area]) {
        let is_movable = |item: usize| {
            let inputs = &self.before[item];
            self.after[item].is_empty()
                && (layers.len() <= 100 || inputs.iter().all(|&input| input == inputs[0]))
        };
        let (mut movable, fixed): (Vec<_>, Vec<_>) = (0..layers.len()).partition(|&item| is_movable(item));
        movable.sort_by_key(|&item| (layers[item], self.before[item].first().copied()));
        let mut base = Vec::new();
        fixed.iter().for_each(|&item| stack(&mut base, layers[item], sizes[item]));

        let fill = |limit: i64| {
            let (mut columns, mut wrapped, mut layer) = (base.clone(), layers.clone(), 0);
            for &item in &movable {
                layer = layers[item].max(layer);
                let is_full = |column: &Area| column.h > 0 && column.h + sizes[item].h > limit;
                while columns.get(layer).is_some_and(is_full) {
                    layer += 1;
                }
                stack(&mut columns, layer, sizes[item]);
                wrapped[item] = layer;
            }
            let tallest = columns.iter().map(|column| column.h).max().unwrap_or(0);
            (Area::sized(columns.iter().map(|column| column.w).sum(), tallest), wrapped)
        };
        let (whole, mut best) = fill(i64::MAX);
        let (mut window, mut limit) = (whole.window() * 19 / 20, whole.h);
        while limit > COMFORTABLE_HEIGHT {
            limit = limit * 7 / 8;
            let (whole, wrapped) = fill(limit);
            if whole.window() < window {
                (window, best) = (whole.window(), wrapped);
            }
        }
        *layers = best;
    }
}

fn stack(columns: &mut Vec<Area>, layer: usize, size: Area) {
    if columns.len() <= layer {
        columns.resize(layer + 1, Area::default());
    }
    columns[layer] = Area::sized(columns[layer].w.max(size.w), columns[layer].h + size.h);
}
