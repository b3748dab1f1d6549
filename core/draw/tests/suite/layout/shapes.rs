use draw::layout::{Layout, LayoutGroup, LayoutNode, LayoutRequest, Rect, layout};

use super::guarantees::{assert_apart, check_boxes, checked, holds};
use super::request;

/// Two tables, a view that joins them and a sink that looks one up.
fn shop() -> LayoutRequest {
    let edges = [(0, 1), (2, 3), (1, 4), (3, 5), (4, 6), (5, 6), (6, 7), (1, 8), (3, 9), (8, 9), (9, 10)];
    request(&[0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3], &edges)
}

/// One group that feeds `consumers` others.
fn fan(consumers: usize) -> LayoutRequest {
    let edges: Vec<_> = (1..=consumers).map(|consumer| (0, consumer)).collect();
    request(&(0..=consumers).collect::<Vec<_>>(), &edges)
}

fn assert_landscape(bounds: Rect) {
    assert!((1.0..3.0).contains(&(bounds.w / bounds.h)), "{bounds:?}");
}

#[test]
fn an_empty_request_gives_an_empty_layout() {
    assert_eq!(layout(&LayoutRequest::default(), None), Layout::default());
}

#[test]
fn a_small_graph_is_compact_and_its_chains_are_level_and_labelled() {
    let result = checked(&shop(), None);
    assert!(result.bounds.w <= 1100.0 && result.bounds.h <= 450.0, "{:?}", result.bounds);
    for edge in [0, 1, 6, 9, 10] {
        let route = &result.routes[edge];
        assert!(route.points.len() == 2 && route.points[0].y == route.points[1].y, "{route:?}");
        assert!(route.short_label.is_some());
    }
    assert!(result.routes.iter().all(|route| route.points.is_sorted_by(|a, b| a.x < b.x)));
}

#[test]
fn a_join_takes_its_inputs_in_the_order_that_they_stand_in() {
    for (first, second) in [(2, 3), (3, 2)] {
        let nodes =
            checked(&request(&[0, 1, 2, 2, 2], &[(0, first), (1, second), (2, 4), (3, 4)]), None).nodes;
        assert_eq!(nodes[0].y < nodes[1].y, nodes[first].y < nodes[second].y);
    }
}

#[test]
fn a_new_job_and_a_dropped_one_move_nothing_else() {
    let (old, mut new) = (shop(), shop());
    new.groups.push(LayoutGroup { key: 4, ..LayoutGroup::default() });
    new.nodes.push(LayoutNode { key: 11, group: 4, w: 150.0, h: 76.0 });
    new.edges.push((1, 11));
    let before = layout(&old, None);
    assert_eq!(checked(&new, Some((&old, &before))).nodes[..11], before.nodes);
    let whole = layout(&new, None);
    assert_eq!(checked(&old, Some((&new, &whole))).nodes, whole.nodes[..11]);
}

#[test]
fn a_job_that_joins_unconnected_tables_moves_none_of_them() {
    let (old, new) = (request(&[0, 1, 2, 3, 4, 5], &[]), request(&[0, 1, 2, 3, 4, 5, 6], &[(4, 6), (5, 6)]));
    let before = layout(&old, None);
    assert_eq!(checked(&new, Some((&old, &before))).nodes[..6], before.nodes);
}

#[test]
fn views_added_to_one_table_do_not_push_another_away() {
    let mut old = request(&[0, 0, 1, 1], &[(0, 1), (2, 3)]);
    let mut before = layout(&old, None);
    for (view, table) in [1, 1, 3, 1, 3].into_iter().enumerate() {
        let mut new = old.clone();
        new.groups.push(LayoutGroup { key: 2 + view as u32, ..LayoutGroup::default() });
        new.nodes.push(LayoutNode { key: 4 + view as u32, group: 2 + view, w: 150.0, h: 76.0 });
        new.edges.push((table, 4 + view));
        let after = checked(&new, Some((&old, &before)));
        assert_eq!(after.nodes[..4 + view], before.nodes);
        (old, before) = (new, after);
    }
}

#[test]
fn a_job_that_shrinks_and_grows_back_moves_no_other() {
    let (open, mut folded) = (shop(), shop());
    folded.nodes.iter_mut().filter(|node| node.group == 0).for_each(|node| (node.w, node.h) = (20.0, 10.0));
    let first = layout(&open, None);
    let second = checked(&folded, Some((&open, &first)));
    assert_eq!(second.groups[1..], first.groups[1..]);
    assert_eq!(checked(&open, Some((&folded, &second))).nodes, first.nodes);
}

#[test]
fn wide_fans_and_loose_groups_take_a_landscape_shape() {
    assert_landscape(checked(&fan(60), None).bounds);
    assert_landscape(checked(&LayoutRequest { edges: Vec::new(), ..fan(60) }, None).bounds);
}

#[test]
fn each_of_several_regions_has_a_box() {
    let mut request = request(&[0, 1, 2, 3], &[(0, 2)]);
    assert_eq!(layout(&request, None).regions, []);
    request.groups[1].region = 7;
    let result = checked(&request, None);
    let [(0, first), (7, second)] = result.regions[..] else { panic!("{:?}", result.regions) };
    assert!(
        [first, second, first, first]
            .into_iter()
            .zip(result.groups)
            .all(|(region, group)| holds(region, group))
    );
}

#[test]
fn huge_shapes_are_laid_out_with_a_bounded_number_of_points() {
    let chain = |length: usize| (1..length).map(|node| (node - 1, node)).collect::<Vec<_>>();
    let all_to_last: Vec<_> = chain(2000).into_iter().chain((0..1999).map(|node| (node, 1999))).collect();
    for request in [
        request(&[0; 10_000], &chain(10_000)),
        request(&(0..10_000).collect::<Vec<_>>(), &chain(10_000)),
        request(&[0; 2000], &all_to_last),
        fan(5000),
    ] {
        let result = layout(&request, None);
        check_boxes(&request, &result);
        let points: usize = result.routes.iter().map(|route| route.points.len()).sum();
        assert!(points < 64 * request.edges.len(), "{points}");
        assert_apart(result.nodes);
    }
}

#[test]
fn links_beyond_the_supply_of_lanes_still_meet_no_box() {
    let edges: Vec<_> = (0..99).flat_map(|node| [(node, node + 1), (node, 99)]).collect();
    checked(&request(&[0; 100], &edges), None);
    checked(&request(&(0..100).collect::<Vec<_>>(), &edges), None);
}

#[test]
fn senseless_sizes_and_positions_do_not_disturb_the_rest() {
    let mut request = shop();
    (request.nodes[0].w, request.nodes[1].h, request.nodes[2].w) = (f32::NAN, f32::INFINITY, -5.0);
    request.nodes[3].group = 99;
    request.edges.push((4, 99));
    let result = layout(&request, Some((&shop(), &Layout::default())));
    assert!(result.routes.len() == 12 && result.routes.iter().all(|route| route.points.len() >= 2));
    assert!(holds(result.groups[2], result.nodes[4]) && holds(result.bounds, result.groups[0]));
}
