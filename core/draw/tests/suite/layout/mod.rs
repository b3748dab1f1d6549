//! The layout's guarantees, on random graphs and on awkward ones.

mod guarantees;
mod properties;
mod shapes;

use draw::layout::{LayoutGroup, LayoutNode, LayoutRequest};

/// A request with one node for each entry of `groups`, which names its group. Keys are positions.
fn request(groups: &[usize], edges: &[(usize, usize)]) -> LayoutRequest {
    let count = groups.iter().max().map_or(0, |last| last + 1);
    LayoutRequest {
        groups: (0..count).map(|key| LayoutGroup { key: key as u32, min_width: 120.0, region: 0 }).collect(),
        nodes: groups
            .iter()
            .zip(0..)
            .map(|(&group, key)| LayoutNode { key, group, w: 150.0, h: 76.0 })
            .collect(),
        edges: edges.to_vec(),
    }
}
