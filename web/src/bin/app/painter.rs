//! Paints scenes on a canvas, in the theme's colours.

use std::collections::BTreeMap;

use barrierscope_core::layout::{Point, Rect};
use barrierscope_core::scene::{Align, Camera, Dash, Face, Font, Role, Scene, Shape, Size, Stroke};
use js_sys::Array;
use leptos::html::Canvas;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ResizeObserver};

/// A canvas, its size on the page, and the scene that it last showed.
#[derive(Clone, Copy)]
pub struct Surface {
    pub canvas: NodeRef<Canvas>,
    pub size: RwSignal<Size>,
    scene: StoredValue<Scene>,
    /// CSS variables, as they were last read.
    theme: StoredValue<Theme>,
}

#[derive(Default)]
struct Theme {
    colours: BTreeMap<Role, String>,
    /// The sans-serif and monospace font families.
    families: Option<[String; 2]>,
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
        let surface = Self { canvas, size, scene: StoredValue::default(), theme: StoredValue::default() };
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
        self.scene.set_value(scene);
        self.paint(camera);
    }

    /// Paints the last scene through `camera`, or else through its own.
    pub fn paint(self, camera: Option<Camera>) {
        let Some(canvas) = self.canvas.get_untracked() else { return };
        let Ok(Some(context)) = canvas.get_context("2d") else { return };
        let (scene, mut theme) = (self.scene.read_value(), self.theme.write_value());
        let mut brush = Brush {
            canvas: &canvas,
            context: context.unchecked_into(),
            theme: &mut theme,
            fill: None,
            stroke: None,
            font: None,
        };
        // A canvas call fails only on a shape that cannot be drawn, and the rest is still worth showing.
        let _ = brush.begin(camera.unwrap_or(scene.camera), self.size.get_untracked());
        for shape in &scene.shapes {
            let _ = brush.draw(shape);
        }
    }
}

/// Remembers the context's settings, since changing one costs more than most shapes do.
struct Brush<'a> {
    canvas: &'a HtmlCanvasElement,
    context: CanvasRenderingContext2d,
    theme: &'a mut Theme,
    fill: Option<Role>,
    stroke: Option<Stroke>,
    font: Option<(Font, Align)>,
}

impl Brush<'_> {
    fn begin(&self, camera: Camera, size: Size) -> Result<(), JsValue> {
        let density = window().device_pixel_ratio();
        let [width, height] = [size.w, size.h].map(|side| (f64::from(side) * density).round() as u32);
        if (self.canvas.width(), self.canvas.height()) != (width, height) {
            self.canvas.set_width(width);
            self.canvas.set_height(height);
        }
        self.context.reset_transform()?;
        self.context.clear_rect(0.0, 0.0, width.into(), height.into());
        self.context.set_text_baseline("middle");
        self.context.set_line_join("round");
        let (visible, scale) = (camera.visible(size), f64::from(camera.zoom) * density);
        self.context.set_transform(
            scale,
            0.0,
            0.0,
            scale,
            -f64::from(visible.x) * scale,
            -f64::from(visible.y) * scale,
        )
    }

    fn draw(&mut self, shape: &Shape) -> Result<(), JsValue> {
        match shape {
            Shape::Box { rect: Rect { x, y, w, h }, radius, fill, stroke } => {
                let [x, y, w, h, radius] = [x, y, w, h, radius].map(|&length| f64::from(length));
                self.context.begin_path();
                self.context.round_rect_with_f64(x, y, w, h, radius.max(0.0))?;
                if let Some(role) = fill {
                    self.use_fill(*role);
                    self.context.fill();
                }
                stroke.map_or(Ok(()), |stroke| self.stroke(stroke))
            }
            Shape::Curve { points, stroke } => {
                self.trace(points.get(..1).unwrap_or_default());
                for (from, to) in points.iter().zip(points.iter().skip(1)) {
                    let (middle, from_y, to_y) = (f64::from(from.x + to.x) / 2.0, from.y.into(), to.y.into());
                    self.context.bezier_curve_to(middle, from_y, middle, to_y, to.x.into(), to_y);
                }
                self.stroke(*stroke)
            }
            Shape::Line { points, stroke } => {
                self.trace(points);
                self.stroke(*stroke)
            }
            Shape::Polygon { points, fill } => {
                self.trace(points);
                self.use_fill(*fill);
                self.context.fill();
                Ok(())
            }
            Shape::Text { at, text, font, role, align } => {
                self.use_fill(*role);
                self.use_font(*font, *align);
                self.context.fill_text_with_max_width(
                    text,
                    at.x.into(),
                    at.y.into(),
                    f64::from(font.width(text)) + 2.0,
                )
            }
            Shape::Opacity(opacity) => {
                self.context.set_global_alpha(f64::from(*opacity));
                Ok(())
            }
        }
    }

    fn trace(&self, points: &[Point]) {
        self.context.begin_path();
        for point in points {
            self.context.line_to(point.x.into(), point.y.into());
        }
    }

    fn stroke(&mut self, stroke: Stroke) -> Result<(), JsValue> {
        if self.stroke.replace(stroke) != Some(stroke) {
            let colour = self
                .theme
                .colours
                .entry(stroke.role)
                .or_insert_with(|| variable(self.canvas, &stroke.role.token()));
            self.context.set_stroke_style_str(colour);
            self.context.set_line_width(stroke.width.into());
            let pattern: &[f32] = match stroke.dash {
                Dash::Solid => &[],
                Dash::Dashed => &[4.0, 3.0],
                Dash::Dotted => &[1.2, 2.4],
            };
            let lengths: Array = pattern.iter().map(|length| JsValue::from(length * stroke.width)).collect();
            self.context.set_line_dash(&lengths)?;
        }
        self.context.stroke();
        Ok(())
    }

    fn use_fill(&mut self, role: Role) {
        if self.fill.replace(role) != Some(role) {
            let colour =
                self.theme.colours.entry(role).or_insert_with(|| variable(self.canvas, &role.token()));
            self.context.set_fill_style_str(colour);
        }
    }

    fn use_font(&mut self, font: Font, align: Align) {
        if self.font.replace((font, align)) == Some((font, align)) {
            return;
        }
        let read = || ["--bs-sans", "--bs-mono"].map(|name| variable(self.canvas, name));
        let [sans, mono] = self.theme.families.get_or_insert_with(read);
        let (weight, family) = match font.face {
            Face::Sans => (400, sans),
            Face::Bold => (600, sans),
            Face::Mono => (400, mono),
        };
        self.context.set_font(&format!("{weight} {:.1}px {family}", font.size));
        self.context.set_text_align(match align {
            Align::Left => "left",
            Align::Centre => "center",
            Align::Right => "right",
        });
    }
}

fn variable(canvas: &HtmlCanvasElement, name: &str) -> String {
    let style = window().get_computed_style(canvas).ok().flatten();
    style.and_then(|style| style.get_property_value(name).ok()).unwrap_or_default()
}

pub fn media_matches(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|media| media.matches())
}

fn on_theme_change(react: impl Fn() + 'static) {
    if let Ok(Some(media)) = window().match_media("(prefers-color-scheme: dark)") {
        media.set_onchange(Some(Closure::<dyn Fn()>::new(react).into_js_value().unchecked_ref()));
    }
}
