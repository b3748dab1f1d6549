//! What must hold of every layout.

use draw::layout::{
    LABEL_HEIGHT, LABEL_WIDTH, Layout, LayoutRequest, Point, Rect, SHORT_LABEL_WIDTH, TITLE_HEIGHT, layout,
};

/// Lays `request` out, and checks the result.
pub fn checked(request: &LayoutRequest, previous: Option<(&LayoutRequest, &Layout)>) -> Layout {
    let result = layout(request, previous);
    check_boxes(request, &result);
    check_routes(request, &result);
    check_labels(&result);
    result
}

fn overlap(a: Rect, b: Rect) -> bool {
    a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h
}

pub fn holds(outer: Rect, inner: Rect) -> bool {
    let fits = |from: f32, length: f32, at: f32, needed: f32| from <= at && at + needed <= from + length;
    fits(outer.x, outer.w, inner.x, inner.w) && fits(outer.y, outer.h, inner.y, inner.h)
}

fn title(group: Rect) -> Rect {
    Rect { h: TITLE_HEIGHT, ..group }
}

/// Sweeps from left to right, so that large layouts can be checked too.
pub fn assert_apart(mut rects: Vec<Rect>) {
    rects.sort_by(|a, b| a.x.total_cmp(&b.x));
    for (index, &a) in rects.iter().enumerate() {
        for &b in rects[index + 1..].iter().take_while(|b| b.x < a.x + a.w) {
            assert!(!overlap(a, b), "{a:?} overlaps {b:?}");
        }
    }
}

pub fn check_boxes(request: &LayoutRequest, layout: &Layout) {
    let lengths = (layout.groups.len(), layout.nodes.len(), layout.routes.len());
    assert_eq!(lengths, (request.groups.len(), request.nodes.len(), request.edges.len()));
    assert_apart(layout.groups.clone());
    assert_apart(layout.regions.iter().map(|&(_, rect)| rect).collect());
    for (group, &rect) in request.groups.iter().zip(&layout.groups) {
        assert!(rect.w >= group.min_width && holds(layout.bounds, rect));
        for &(region, area) in layout.regions.iter().filter(|(_, area)| overlap(*area, rect)) {
            assert!(region == group.region && holds(area, rect) && !overlap(title(area), rect));
        }
    }
    for (node, &rect) in request.nodes.iter().zip(&layout.nodes) {
        assert_eq!((rect.w, rect.h), (node.w, node.h));
        assert!(holds(layout.groups[node.group], rect));
    }
}

/// A curve stays within the box spanned by its ends, so it is enough that this box is clear.
fn check_routes(request: &LayoutRequest, layout: &Layout) {
    for (&(from, to), route) in request.edges.iter().zip(&layout.routes) {
        let (tail, head) = (layout.nodes[from], layout.nodes[to]);
        assert_eq!(route.points[0], Point { x: tail.x + tail.w, y: tail.y + (tail.h / 2.0).floor() });
        assert_eq!(route.points.last(), Some(&Point { x: head.x, y: head.y + (head.h / 2.0).floor() }));
        let own = [request.nodes[from].group, request.nodes[to].group];
        let groups = layout.groups.iter().enumerate();
        let mut obstacles: Vec<_> =
            groups.map(|(group, &rect)| if own.contains(&group) { title(rect) } else { rect }).collect();
        obstacles.extend(&layout.nodes);
        for piece in route.points.windows(2) {
            let (a, b) = (piece[0], piece[1]);
            let span = Rect { x: a.x.min(b.x), y: a.y.min(b.y), w: (a.x - b.x).abs(), h: (a.y - b.y).abs() };
            assert!(holds(if own[0] == own[1] { layout.groups[own[0]] } else { layout.bounds }, span));
            let hit = obstacles.iter().find(|&&obstacle| overlap(span, obstacle));
            assert_eq!(hit, None, "the edge from {from} to {to}, between {a:?} and {b:?}");
        }
    }
}

fn check_labels(layout: &Layout) {
    let around =
        |at: Point, w: f32| Rect { x: at.x - w / 2.0, y: at.y - LABEL_HEIGHT / 2.0, w, h: LABEL_HEIGHT };
    let labels = layout.routes.iter().filter_map(|route| {
        let short = route.short_label.map(|at| around(at, SHORT_LABEL_WIDTH));
        route.label.map(|at| around(at, LABEL_WIDTH)).or(short)
    });
    assert!(labels.clone().all(|label| holds(layout.bounds, label)));
    let titles =
        layout.groups.iter().chain(layout.regions.iter().map(|(_, area)| area)).map(|&area| title(area));
    assert_apart(labels.chain(titles).chain(layout.nodes.iter().copied()).collect());
}
