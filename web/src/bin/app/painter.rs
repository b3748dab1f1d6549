//! A canvas of the page, which follows its size and the theme.

use barrierscope_core::scene::{Camera, Scene, Size};
use barrierscope_web::Theme;
use leptos::html::Canvas;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

/// A canvas, its size on the page, and the scene that it last showed.
#[derive(Clone, Copy)]
pub struct Surface {
    pub canvas: NodeRef<Canvas>,
    pub size: RwSignal<Size>,
    scene: StoredValue<Scene>,
    /// The view in which the scene is on the canvas.
    painted: StoredValue<Option<(Camera, Size)>>,
    /// CSS variables, as they were last read.
    theme: StoredValue<Theme>,
}

impl Surface {
    pub fn new() -> Self {
        let (canvas, size) = (NodeRef::<Canvas>::new(), RwSignal::<Size>::default());
        canvas.on_load(move |canvas| {
            let watched = canvas.clone();
            let measure = Closure::<dyn Fn()>::new(move || {
                size.set(Size { w: watched.client_width() as f32, h: watched.client_height() as f32 });
            });
            if let Ok(observer) = ResizeObserver::new(measure.into_js_value().unchecked_ref()) {
                observer.observe(&canvas);
            }
        });
        let surface = Self {
            canvas,
            size,
            scene: StoredValue::default(),
            painted: StoredValue::default(),
            theme: StoredValue::default(),
        };
        on_theme_change(move || {
            surface.theme.set_value(Theme::default());
            surface.paint(None);
        });
        surface
    }

    pub fn with_scene<T>(self, read: impl FnOnce(&Scene) -> T) -> T {
        self.scene.with_value(read)
    }

    pub fn show(self, scene: Scene, camera: Option<Camera>) {
        let view = (camera.unwrap_or(scene.camera), self.size.get_untracked());
        let is_painted =
            self.painted.get_value() == Some(view) && self.with_scene(|last| last.shapes == scene.shapes);
        self.scene.set_value(scene);
        if !is_painted {
            self.paint(camera);
        }
    }

    /// Paints the last scene through `camera`, or else through its own.
    pub fn paint(self, camera: Option<Camera>) {
        let Some(canvas) = self.canvas.get_untracked() else { return };
        let scene = self.scene.read_value();
        let (camera, size) = (camera.unwrap_or(scene.camera), self.size.get_untracked());
        self.painted.set_value(Some((camera, size)));
        barrierscope_web::paint(&canvas, &scene, camera, size, &mut self.theme.write_value());
    }
}

pub fn media_matches(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|media| media.matches())
}

fn on_theme_change(react: impl Fn() + 'static) {
    if let Ok(Some(media)) = window().match_media("(prefers-color-scheme: dark)") {
        media.set_onchange(Some(Closure::<dyn Fn()>::new(react).into_js_value().unchecked_ref()));
    }
}
