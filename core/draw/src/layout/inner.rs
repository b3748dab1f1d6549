//! The lower level: the nodes of one group.

use super::geometry::{Area, LAYER_GAP, Pixel, pixels, sorted_by};
use super::layered::{LEFT, LayerEdge, Layered};
use super::ordering::Ordering;
use super::ranking::Acyclic;
use super::{LayoutRequest, TITLE_HEIGHT};
use model::prelude::*;

const PADDING: i64 = 16;
const NODE_GAP: i64 = 20;

/// What is in a group, by position in the request. Each list of nodes is sorted by key.
#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub nodes: Vec<usize>,
    /// Edges with both ends in the group.
    pub edges: Vec<usize>,
    /// Nodes that another group feeds.
    pub entries: Vec<usize>,
    /// Nodes that feed another group.
    pub exits: Vec<usize>,
}

/// The insides of all groups, each measured from its group's corner and listed as in the request.
pub(crate) struct Interiors<'a> {
    request: &'a LayoutRequest,
    pub contents: Vec<Contents>,
    /// Each node's position in its group's [`Contents::nodes`].
    members: Vec<usize>,
    /// For each node, how far down its input from other groups comes from. Only the order within a group matters.
    pub hints: Vec<i64>,
    pub sizes: Vec<Area>,
    pub nodes: Vec<Area>,
    /// The paths of edges within a group.
    pub paths: Vec<Vec<Pixel>>,
    /// For each entry, the path to it from the group's left side.
    pub ways_in: Vec<Vec<Pixel>>,
    /// For each exit, the path from it to the group's right side.
    pub ways_out: Vec<Vec<Pixel>>,
}

impl<'a> Interiors<'a> {
    /// `edges` are those of the request whose ends exist.
    pub(crate) fn new(request: &'a LayoutRequest, edges: &[usize], hints: Vec<i64>) -> Interiors<'a> {
        let count = request.nodes.len();
        let mut contents = vec![Contents::default(); request.groups.len()];
        let (mut enters, mut leaves, mut members) = (vec![false; count], vec![false; count], vec![0; count]);
        for &edge in edges {
            let (from, to) = request.edges[edge];
            if request.nodes[from].group == request.nodes[to].group {
                contents[request.nodes[from].group].edges.push(edge);
            } else {
                (leaves[from], enters[to]) = (true, true);
            }
        }
        for node in sorted_by(0..count, |node| request.nodes[node].key.into()) {
            let Some(group) = contents.get_mut(request.nodes[node].group) else { continue };
            members[node] = group.nodes.len();
            group.nodes.push(node);
            group.entries.extend(enters[node].then_some(node));
            group.exits.extend(leaves[node].then_some(node));
        }
        let mut interiors = Interiors {
            request,
            contents,
            members,
            hints,
            sizes: vec![Area::default(); request.groups.len()],
            nodes: request.nodes.iter().map(|node| Area::sized(pixels(node.w), pixels(node.h))).collect(),
            paths: vec![Vec::new(); request.edges.len()],
            ways_in: vec![Vec::new(); count],
            ways_out: vec![Vec::new(); count],
        };
        (0..request.groups.len()).for_each(|group| interiors.arrange(group));
        interiors
    }

    /// A group's graph. Its boxes are the nodes, then a point on the left side for each entry and one on the right
    /// side for each exit. Its links are the edges, then the ways in, then the ways out.
    fn graph(&self, contents: &Contents) -> Layered {
        let mut sizes: Vec<_> = contents.nodes.iter().map(|&node| self.nodes[node]).collect();
        let link = |sizes: &[Area], from: usize, to: usize| LayerEdge {
            from,
            to,
            from_port: sizes[from].h / 2,
            to_port: sizes[to].h / 2,
            bundle: from,
        };
        let ends = contents.edges.iter().map(|&edge| self.request.edges[edge]);
        let mut links: Vec<_> =
            ends.map(|(from, to)| link(&sizes, self.members[from], self.members[to])).collect();
        let mut layers = Acyclic::new(sizes.len(), &links).layers(|_| None);
        layers.iter_mut().for_each(|layer| *layer += 1);
        for &node in &contents.entries {
            sizes.push(Area::default());
            layers.push(0);
            links.push(link(&sizes, sizes.len() - 1, self.members[node]));
        }
        for &node in &contents.exits {
            sizes.push(Area::default());
            layers.push(usize::MAX);
            links.push(link(&sizes, self.members[node], sizes.len() - 1));
        }
        Layered::new(&sizes, &layers, links, NODE_GAP)
    }

    /// The group's entries from top to bottom, going by the hints as they are now.
    pub(crate) fn entry_order(&self, group: usize) -> Vec<usize> {
        let entries = &self.contents[group].entries;
        sorted_by(0..entries.len(), |entry| self.hints[entries[entry]])
    }

    /// Lays a group out. Of the hints, it goes only by [`Self::entry_order`].
    pub(crate) fn arrange(&mut self, group: usize) {
        let contents = &self.contents[group];
        let count = contents.nodes.len();
        let mut graph = self.graph(contents);
        if !contents.entries.is_empty() {
            graph.columns[0] = self.entry_order(group).into_iter().map(|entry| count + entry).collect();
        }
        if graph.columns.iter().any(|column| column.len() > 1) {
            Ordering::new(&mut graph).reduce_crossings();
        }
        graph.align(LEFT);
        let is_side = |graph: &Layered, layer: usize| graph.columns[layer].iter().all(|&slot| slot >= count);
        let gap = |graph: &Layered, layer| {
            if is_side(graph, layer - 1) || is_side(graph, layer) { PADDING } else { LAYER_GAP }
        };
        graph.spread(gap, |_| None);
        // A point on a side has no size and one link, so nothing keeps that link from being level.
        for point in count..count + contents.entries.len() + contents.exits.len() {
            if let Some(segment) = graph.slots[point].segments.iter().flatten().next() {
                graph.slots[point].area.y = graph.level(segment);
            }
        }

        let paths = graph.paths();
        let (all, nodes) =
            (graph.bounds(&paths), Area::around(graph.slots[..count].iter().map(|slot| slot.area)));
        // A lane at the very top keeps clear of the title.
        let top = if all.y < nodes.y { all.y - PADDING / 2 } else { all.y };
        let shift = Pixel { x: PADDING - nodes.x, y: pixels(TITLE_HEIGHT) - top };
        let width = (nodes.w + 2 * PADDING).max(pixels(self.request.groups[group].min_width));
        self.sizes[group] = Area::sized(width, all.bottom() + shift.y + PADDING);
        for (&node, slot) in contents.nodes.iter().zip(&graph.slots) {
            self.nodes[node] = slot.area.moved(shift);
        }
        let mut paths =
            paths.into_iter().map(|path| path.into_iter().map(|pixel| pixel.plus(shift)).collect());
        for (owners, store) in [
            (&contents.edges, &mut self.paths),
            (&contents.entries, &mut self.ways_in),
            (&contents.exits, &mut self.ways_out),
        ] {
            owners.iter().zip(&mut paths).for_each(|(&owner, path)| store[owner] = path);
        }
    }
}
