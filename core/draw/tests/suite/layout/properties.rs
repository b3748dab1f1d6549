use draw::layout::{LayoutGroup, LayoutNode, LayoutRequest, layout};
use proptest::collection::vec;
use proptest::prelude::*;

use super::guarantees::checked;
use support::seeded;

/// Any graph at all: with cycles on both levels, loops, parallel edges, empty groups and several regions.
fn any_request() -> impl Strategy<Value = LayoutRequest> {
    (1..16usize, 1..40usize, 1..4u32, any::<bool>()).prop_flat_map(|(groups, nodes, regions, is_acyclic)| {
        let lists = (
            vec((0..500u16, 0..regions), groups),
            vec((0..groups, 20..240u16, 10..130u16), nodes),
            vec((0..nodes, 0..nodes), 0..2 * nodes),
        );
        lists.prop_map(move |(groups, mut nodes, mut edges)| {
            if is_acyclic {
                nodes.sort_unstable();
                edges =
                    edges.into_iter().filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
            }
            let group = |((width, region), key): ((u16, u32), u32)| LayoutGroup {
                key,
                min_width: width.into(),
                region,
            };
            let node = |((group, w, h), key): ((usize, u16, u16), u32)| LayoutNode {
                key,
                group,
                w: w.into(),
                h: h.into(),
            };
            LayoutRequest {
                groups: groups.into_iter().zip(0..).map(group).collect(),
                nodes: nodes.into_iter().zip(0..).map(node).collect(),
                edges,
            }
        })
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_graph_is_drawn_clear_and_the_same_each_time(request in any_request()) {
        prop_assert_eq!(checked(&request, None), layout(&request, None));
    }

    #[test]
    fn any_graph_is_drawn_clear_after_any_others(requests in vec(any_request(), 3)) {
        let first = layout(&requests[0], None);
        let second = checked(&requests[1], Some((&requests[0], &first)));
        checked(&requests[2], Some((&requests[1], &second)));
    }

    #[test]
    fn nothing_moves_if_nothing_changed(request in any_request()) {
        let before = layout(&request, None);
        let after = checked(&request, Some((&request, &before)));
        prop_assert_eq!((after.groups, after.nodes), (before.groups, before.nodes));
    }
}
