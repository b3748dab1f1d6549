//! Searches of a directed graph.

use model::prelude::*;

/// `starts` and everything that `next` leads to from them.
pub(crate) fn reach<T: Ord + Copy, I: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> I,
) -> BTreeSet<T> {
    let mut pending: Vec<T> = starts.into_iter().collect();
    let mut reached = BTreeSet::new();
    while let Some(item) = pending.pop() {
        if reached.insert(item) {
            pending.extend(next(item));
        }
    }
    reached
}

/// The groups of two or more that lie on a cycle together.
pub(crate) fn cycles(edges: impl IntoIterator<Item = (u32, u32)>) -> Vec<Vec<u32>> {
    let mut graph = petgraph::Graph::<u32, ()>::new();
    let mut nodes = BTreeMap::new();
    for (from, to) in edges {
        let [from, to] = [from, to].map(|id| *nodes.entry(id).or_insert_with(|| graph.add_node(id)));
        graph.add_edge(from, to, ());
    }
    let groups = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|group| group.len() > 1);
    groups.map(|group| group.into_iter().map(|node| graph[node]).collect()).collect()
}
