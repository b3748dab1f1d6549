//! The upper level: groups, and the edges between them.

use super::LayoutRequest;
use super::geometry::{Area, GROUP_GAP, LAYER_GAP, Pixel};
use super::holding::{Previous, former_layers, hold};
use super::inner::Interiors;
use super::layered::{LayerEdge, Layered, RIGHT};
use super::ordering::Ordering;
use super::packing::Piece;
use super::ranking::Acyclic;
use model::prelude::*;

/// Steep links get a wider gap, up to this, so that they can be told apart.
const WIDEST_LAYER_GAP: i64 = 480;

/// Groups that are laid out together, and the edges between them, by position in the request.
#[derive(Clone, Default)]
pub(crate) struct Component {
    /// In rising order.
    pub groups: Vec<usize>,
    pub edges: Vec<usize>,
}

/// A part with its boxes and paths, in the order of its lists.
#[derive(Clone)]
pub(crate) struct PartLayout {
    pub part: Component,
    pub groups: Vec<Area>,
    pub paths: Vec<Vec<Pixel>>,
    pub piece: Piece,
}

/// Splits the groups into connected parts. Groups that were in one part stay so, since they may be interleaved.
pub(crate) fn parts(request: &LayoutRequest, edges: &[usize], past: &Previous) -> Vec<Component> {
    let count = request.groups.len();
    let ends = |edge: usize| <[usize; 2]>::from(request.edges[edge]).map(|node| request.nodes[node].group);
    let mut firsts = BTreeMap::new();
    let companions = (0..count).filter_map(|group| {
        let home = (past.groups[group]?.1, request.groups[group].region);
        Some([group, *firsts.entry(home).or_insert(group)])
    });
    let mut sets = petgraph::unionfind::UnionFind::<usize>::new(count);
    for [a, b] in edges.iter().map(|&edge| ends(edge)).chain(companions) {
        sets.union(a, b);
    }
    let roots = sets.into_labeling();
    let (mut parts, mut numbers) = (Vec::new(), vec![usize::MAX; count]);
    for group in 0..count {
        if numbers[roots[group]] == usize::MAX {
            numbers[roots[group]] = parts.len();
            parts.push(Component::default());
        }
        parts[numbers[roots[group]]].groups.push(group);
    }
    for &edge in edges {
        let [from, to] = ends(edge);
        parts[numbers[roots[from]]].edges.extend((from != to).then_some(edge));
    }
    parts
}

impl Component {
    /// The region that all its groups are in.
    pub(crate) fn region(&self, request: &LayoutRequest) -> Option<u32> {
        let mut regions = self.groups.iter().map(|&group| request.groups[group].region);
        regions.next().filter(|&first| regions.all(|region| region == first))
    }

    pub(crate) fn draw(
        self,
        request: &LayoutRequest,
        interiors: &mut Interiors,
        past: &Previous,
    ) -> PartLayout {
        // Fitting boxes in one by one makes a poor picture if most of many are new.
        let known = self.groups.iter().filter_map(|&group| past.groups[group]).count();
        if known > 0 && self.groups.len() <= 2 * known + 8 {
            return self.draw_held(request, interiors, past);
        }
        let graph = self.draw_new(request, interiors);
        self.finish(graph, &[])
    }

    /// Draws the new groups around the known ones.
    pub(crate) fn draw_held(
        self,
        request: &LayoutRequest,
        interiors: &Interiors,
        past: &Previous,
    ) -> PartLayout {
        let held: Vec<_> =
            self.groups.iter().map(|&group| past.groups[group].map(|(area, _)| area)).collect();
        let links = self.links(request, interiors);
        let floors = former_layers(&held);
        let layers = Acyclic::new(held.len(), &links).layers(|item| floors[item]);
        let mut graph = Layered::new(&self.sizes(interiors), &layers, links, GROUP_GAP);
        hold(&mut graph, &held, |link, x| past.height_at(self.edges[link], x));
        self.finish(graph, &held)
    }

    fn finish(self, mut graph: Layered, held: &[Option<Area>]) -> PartLayout {
        let held_x = |slot: usize| Some((*held.get(slot)?)?.x);
        let gap = |graph: &Layered, layer: usize| {
            let stays = graph.columns[layer].iter().any(|&slot| held_x(slot).is_some());
            if stays { LAYER_GAP } else { (graph.steepest(layer - 1) / 6).clamp(LAYER_GAP, WIDEST_LAYER_GAP) }
        };
        graph.spread(gap, held_x);
        let paths = graph.paths();
        let groups = graph.slots[..self.groups.len()].iter().map(|slot| slot.area).collect();
        let piece = Piece { area: graph.bounds(&paths), is_held: !held.is_empty() };
        PartLayout { part: self, groups, piece, paths }
    }

    fn sizes(&self, interiors: &Interiors) -> Vec<Area> {
        self.groups.iter().map(|&group| interiors.sizes[group]).collect()
    }

    fn links(&self, request: &LayoutRequest, interiors: &Interiors) -> Vec<LayerEdge> {
        let item = |node: usize| self.groups.partition_point(|&group| group < request.nodes[node].group);
        let mut bundles = BTreeMap::new();
        let link = |&edge: &usize| {
            let (from, to) = request.edges[edge];
            let next = bundles.len();
            LayerEdge {
                from: item(from),
                to: item(to),
                from_port: interiors.ways_out[from].last().map_or(0, |pixel| pixel.y),
                to_port: interiors.ways_in[to].first().map_or(0, |pixel| pixel.y),
                bundle: *bundles.entry(from).or_insert(next),
            }
        };
        self.edges.iter().map(link).collect()
    }

    fn draw_new(&self, request: &LayoutRequest, interiors: &mut Interiors) -> Layered {
        let (sizes, mut links) = (self.sizes(interiors), self.links(request, interiors));
        let acyclic = Acyclic::new(sizes.len(), &links);
        let mut layers = acyclic.layers(|_| None);
        let spaced: Vec<_> =
            sizes.iter().map(|size| Area::sized(size.w + 2 * LAYER_GAP, size.h + GROUP_GAP)).collect();
        acyclic.wrap(&mut layers, &spaced);
        // The groups are ordered first as if their inputs could come in any order, and then laid out again to suit.
        links.iter_mut().for_each(|link| link.to_port = sizes[link.to].h / 2);
        let mut graph = Layered::new(&sizes, &layers, links, GROUP_GAP);
        Ordering::new(&mut graph).search();
        self.reorder_entries(&mut graph, request, interiors);
        let mut ordering = Ordering::new(&mut graph);
        ordering.sift();
        ordering.centre_trunks();
        self.reorder_entries(&mut graph, request, interiors);
        graph.align(RIGHT);
        graph
    }

    /// Lays each group out again with its entries in the order that their edges arrive in.
    fn reorder_entries(&self, graph: &mut Layered, request: &LayoutRequest, interiors: &mut Interiors) {
        let stops: Vec<_> = (0..self.edges.len()).map(|link| graph.last_stop(link)).collect();
        let orders: Vec<_> = self.groups.iter().map(|&group| interiors.entry_order(group)).collect();
        let ordering = Ordering::new(graph);
        for (&edge, stop) in self.edges.iter().zip(stops) {
            interiors.hints[request.edges[edge].1] = ordering.place(stop);
        }
        for ((slot, &group), order) in graph.slots.iter_mut().zip(&self.groups).zip(orders) {
            if interiors.entry_order(group) != order {
                interiors.arrange(group);
                slot.area = interiors.sizes[group];
            }
        }
        graph.links = self.links(request, interiors);
        graph.connect();
    }
}
