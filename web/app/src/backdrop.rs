//! The pixels of a large scene's backdrop, which are far quicker to copy than to paint again.

use barrierscope_core::layout::Rect;
use barrierscope_core::scene::{Camera, Scene, Shape, Size, contains, intersection};
use barrierscope_web::{CanvasPainter, Theme, density};
use leptos::prelude::document;
use wasm_bindgen::JsCast;
use web_sys::HtmlCanvasElement;

/// Fewer shapes are painted afresh each time.
const LEAST_SHAPES: usize = 400;
/// How far the pixels may be stretched or shrunk while the view moves.
const MOST_STRETCH: f32 = 2.0;

pub struct Backdrop {
    pub pixels: HtmlCanvasElement,
    /// The part of the picture that the pixels cover.
    pub place: Rect,
    /// The part of `place` that the scene was drawn for.
    filled: Rect,
    /// Outside this the picture is empty.
    bounds: Rect,
    shapes: Vec<Shape>,
    view: (Camera, Size, f64),
}

impl Backdrop {
    /// `None` if the scene's backdrop is too small to be worth it. `canvas` gives the theme.
    pub fn paint(
        earlier: Option<Self>,
        canvas: &HtmlCanvasElement,
        scene: &Scene,
        (camera, size): (Camera, Size),
        theme: &mut Theme,
    ) -> Option<Self> {
        let (count, bounds) = scene.backdrop.filter(|&(count, _)| count >= LEAST_SHAPES)?;
        let shapes = scene.shapes.get(..count)?;
        let pixels = match earlier {
            Some(earlier) => earlier.pixels,
            None => document().create_element("canvas").ok()?.unchecked_into(),
        };
        // A scene reaches a little past its own view, and so do the pixels, unless there is nothing there.
        let margin = if contains(camera.visible(size), bounds) { 0.0 } else { Scene::MARGIN };
        let wider = Size { w: size.w + 2.0 * margin, h: size.h + 2.0 * margin };
        CanvasPainter::begin(&pixels, canvas, theme, camera, wider)?.draw_all(shapes);
        let (view, place) = ((camera, size, density()), camera.visible(wider));
        let filled = intersection(place, scene.camera.drawn(size)).unwrap_or_default();
        Some(Self { pixels, place, filled, bounds, shapes: shapes.to_vec(), view })
    }

    /// Whether these are the very pixels that `scene` would give.
    pub fn is_exact(&self, scene: &Scene, (camera, size): (Camera, Size)) -> bool {
        let shapes = scene.backdrop.and_then(|(count, _)| scene.shapes.get(..count));
        self.view == (camera, size, density()) && shapes == Some(&self.shapes)
    }

    /// Whether the pixels, moved and stretched, will do for a view that is on its way elsewhere.
    pub fn will_do(&self, scene: &Scene, (camera, size): (Camera, Size)) -> bool {
        let stretch = camera.zoom / self.view.0.zoom;
        scene.backdrop.is_some_and(|(_, bounds)| bounds == self.bounds)
            && (1.0 / MOST_STRETCH..=MOST_STRETCH).contains(&stretch)
            && intersection(camera.visible(size), self.bounds).is_none_or(|seen| contains(self.filled, seen))
    }
}
