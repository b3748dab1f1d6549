//! The whole graph in small, with the part that is on screen.

use super::{Camera, Role, Scene, Size, Stroke, grown};
use crate::layout::{Layout, Rect};

/// The size of the minimap's surface.
pub const MINIMAP_SIZE: Size = Size { w: 168.0, h: 104.0 };
/// With more boxes than this, jobs stand for their fragments.
const MOST_BOXES: usize = 400;

/// The map without the frame of the view, which the page adds so that it keeps up with a drag.
pub fn minimap(layout: &Layout) -> Scene {
    let bounds = layout.bounds;
    let zoom = ((MINIMAP_SIZE.w - 12.0) / bounds.w.max(1.0)).min((MINIMAP_SIZE.h - 12.0) / bounds.h.max(1.0));
    let mut scene = Scene::new(Camera { centre: super::centre(bounds), zoom });
    for place in if layout.nodes.len() > MOST_BOXES { &layout.groups } else { &layout.nodes } {
        scene.fill(grown(*place, 0.3 / zoom), 0.0, Role::Edge);
    }
    scene.backdrop = Some((scene.shapes.len(), bounds));
    scene
}

/// Marks the part of the graph that is on screen.
pub fn frame_view(map: &mut Scene, visible: Rect) {
    map.faded(0.12, |map| map.fill(visible, 0.0, Role::Accent));
    map.outline(visible, 0.0, None, Stroke::solid(Role::Accent, 1.2 / map.camera.zoom));
}
