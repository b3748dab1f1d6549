//! A fragment's operators, drawn where its summary stands once the zoom makes room for them.

use super::{Face, Font, Role, Scene, Shape, Stroke, operator_name, rect};
use crate::layout::{Point, Rect};
use model::prelude::*;
use model::{Cluster, Operator, OperatorTree};

/// A larger tree cannot be read at any zoom; the inspector lists it.
pub(crate) const MOST_OPERATORS: usize = 60;
const MAX_PILL_HEIGHT: f32 = 11.0;

/// Draws the tree from its leaves on the left to its root on the right, as rows flow.
pub(crate) fn operators(scene: &mut Scene, cluster: &Cluster, tree: &OperatorTree, area: Rect) {
    // The placeholder for a scan's batch read carries no rows, so it is not drawn.
    let shown: Vec<&Operator> = tree.iter().filter(|operator| operator.kind != "BatchPlan").collect();
    let rows = rows(&shown);
    let columns = shown.iter().map(|operator| operator.depth + 1).max().unwrap_or(1) as f32;
    let leaves = rows.iter().map(|&(row, _)| row).fold(0.0, f32::max) + 1.0;
    let (width, height) = ((area.w / columns).min(area.w / 2.0), area.h / leaves);
    let (gap, pill_height) = (width * 0.12, (height * 0.82).min(MAX_PILL_HEIGHT));
    let place = |operator: &Operator, row: f32| {
        let left = area.x + width * (columns - 1.0 - operator.depth as f32);
        rect(left, area.y + height * (row + 0.5) - pill_height / 2.0, width - gap, pill_height)
    };
    let hair = Stroke::solid(Role::Edge, 0.35);
    for (operator, &(row, parent)) in shown.iter().zip(&rows) {
        let own = place(operator, row);
        if let Some((parent, &(row, _))) = parent.and_then(|parent| shown.get(parent).zip(rows.get(parent))) {
            let (to, middle) = (place(parent, row), pill_height / 2.0);
            let points =
                vec![Point { x: own.x + own.w, y: own.y + middle }, Point { x: to.x, y: to.y + middle }];
            scene.shapes.push(Shape::Curve { points, stroke: hair });
        }
        let stateful = !operator.state_tables.is_empty();
        scene.outline(own, pill_height / 4.0, Some(if stateful { Role::Job } else { Role::Card }), hair);
        let name = operator_name(cluster, operator);
        let fitting = (own.w - 1.5) / Font { face: Face::Sans, size: 1.0 }.width(&name);
        let font = Font { face: Face::Sans, size: fitting.max(1.6).min(pill_height * 0.55) };
        scene.label(own, font.fit(&name, own.w - 1.0), font, Role::Text);
    }
}

/// Each operator's row and its parent's position. Leaves take a row each, and a parent stands between its inputs.
fn rows(operators: &[&Operator]) -> Vec<(f32, Option<usize>)> {
    let mut placed: Vec<(f32, f32, Option<usize>)> = Vec::new();
    let (mut ancestors, mut leaf) = (Vec::<(usize, u32)>::new(), -1.0);
    for (position, operator) in operators.iter().enumerate() {
        let above = ancestors.partition_point(|&(_, depth)| depth < operator.depth);
        if position == 0 || above < ancestors.len() {
            leaf += 1.0;
        }
        ancestors.truncate(above);
        for &(ancestor, _) in &ancestors {
            if let Some((_, last, _)) = placed.get_mut(ancestor) {
                *last = leaf;
            }
        }
        placed.push((leaf, leaf, ancestors.last().map(|&(parent, _)| parent)));
        ancestors.push((position, operator.depth));
    }
    placed.into_iter().map(|(first, last, parent)| ((first + last) / 2.0, parent)).collect()
}
