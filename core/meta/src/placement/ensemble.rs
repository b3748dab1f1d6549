//! Groups of fragments that edges tie together.
//! Mirrors `find_no_shuffle_graphs` in `controller/scale.rs`.

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use serde::Serialize;

use model::prelude::*;
use model::{Cluster, DispatcherType, Edge, FragmentId, Known};

/// Fragments joined by no-shuffle edges, which share one layout. A fragment with no such edge is one by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Ensemble {
    /// The members that no no-shuffle edge leads into. Ascending, and never empty.
    pub entries: Vec<FragmentId>,
    /// All members, ascending.
    pub fragments: Vec<FragmentId>,
}

/// Upstream, then downstream.
pub(super) type Pair = (FragmentId, FragmentId);

/// The cluster's ensembles, by their lowest fragment. An edge of unknown type ties nothing.
pub fn ensembles(cluster: &Cluster) -> Vec<Ensemble> {
    let ties = cluster.edges().filter(|(edge, _)| is_no_shuffle(edge));
    let ties: Vec<Pair> = ties.map(|(edge, into)| (edge.upstream, into.id)).collect();
    group(cluster.fragments.keys().copied().collect(), &ties)
}

pub(super) fn is_no_shuffle(edge: &Edge) -> bool {
    edge.dispatcher.get() == Some(DispatcherType::NoShuffle)
}

/// The connected groups of `members` and the ends of `ties`. A group with no entry is a cycle, and is left out.
pub(super) fn group(mut members: Vec<FragmentId>, ties: &[Pair]) -> Vec<Ensemble> {
    members.extend(ties.iter().flat_map(|&(from, to)| [from, to]));
    members.sort_unstable();
    members.dedup();
    let mut sets = UnionFind::<usize>::new(members.len());
    let mut follows = vec![false; members.len()];
    for (from, to) in positions(&members, ties) {
        sets.union(from, to);
        follows[to] = true;
    }
    let mut groups: Vec<Ensemble> = Vec::new();
    let mut group_of = vec![None; members.len()];
    for (position, &id) in members.iter().enumerate() {
        let index = *group_of[sets.find_mut(position)].get_or_insert_with(|| {
            groups.push(Ensemble::default());
            groups.len() - 1
        });
        groups[index].fragments.push(id);
        if !follows[position] {
            groups[index].entries.push(id);
        }
    }
    groups.retain(|group| !group.entries.is_empty());
    groups
}

/// `members` (ascending) with each before its downstreams, or one that is on a cycle. Edges that leave them are ignored.
pub(super) fn upstream_first(members: &[FragmentId], edges: &[Pair]) -> Result<Vec<FragmentId>, FragmentId> {
    let mut graph = DiGraph::<FragmentId, ()>::new();
    for &id in members {
        graph.add_node(id);
    }
    for (from, to) in positions(members, edges) {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
    }
    let order = toposort(&graph, None).map_err(|cycle| graph[cycle.node_id()])?;
    Ok(order.into_iter().map(|node| graph[node]).collect())
}

fn positions(members: &[FragmentId], edges: &[Pair]) -> impl Iterator<Item = (usize, usize)> {
    edges
        .iter()
        .filter_map(|(from, to)| Some((members.binary_search(from).ok()?, members.binary_search(to).ok()?)))
}
