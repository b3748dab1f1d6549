//! Paints scenes as SVG.

use core::fmt::{self, Display, Write};

use serde::{Deserialize, Serialize};

use super::{Align, Camera, Face, Role, Scene, Shape, Size, Stroke, palette};
use crate::layout::{Point, Rect};
use model::prelude::*;

/// The light or dark colours of an exported picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    /// As the reader's system is set.
    #[default]
    Auto,
    Light,
    Dark,
}

impl core::str::FromStr for Theme {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "auto" => Ok(Self::Auto),
            "light" => Ok(Self::Light),
            "dark" => Ok(Self::Dark),
            _ => Err(format!("there is no theme \"{name}\": choose auto, light or dark")),
        }
    }
}

/// A shape as an element drawn about the origin, and the place to which it is moved, in tenths of a unit.
/// Shapes that differ only in their place have the same form, which is how an animation finds what moves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SvgElement {
    pub form: SvgForm,
    pub place: (i32, i32),
}

/// An SVG element apart from its place: its tag, attributes and text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SvgForm {
    tag: &'static str,
    attributes: String,
    /// Escaped.
    content: String,
}

impl SvgElement {
    /// The element, with more attributes and children.
    pub fn write(&self, svg: &mut String, more: &str, children: &str) {
        let (SvgForm { tag, attributes, content }, place) = (&self.form, Self::place_text(self.place));
        let is_empty = content.is_empty() && children.is_empty();
        let rest = if is_empty { "/>".to_owned() } else { format!(">{content}{children}</{tag}>") };
        svg.push_str(&format!("<{tag}{attributes}{more} transform=\"translate({place})\"{rest}\n"));
    }

    /// A place in tenths of a unit, as the arguments of `translate`.
    pub fn place_text((x, y): (i32, i32)) -> String {
        format!("{} {}", Length(x as f32 / 10.0), Length(y as f32 / 10.0))
    }
}

/// One file's styles: it remembers the colours that its pieces use.
#[derive(Default)]
pub struct Painter {
    roles: BTreeSet<Role>,
}

impl Painter {
    /// The scene's shapes as SVG elements, back to front.
    pub fn pieces(&mut self, scene: &Scene) -> Vec<SvgElement> {
        let (mut pieces, mut opacity) = (Vec::new(), 1.0);
        for shape in &scene.shapes {
            if let Shape::Opacity(own) = shape {
                opacity = *own;
            } else if let Some(mut piece) = self.piece(shape) {
                if opacity < 1.0 {
                    piece.form.attributes += &format!(" opacity=\"{}\"", Length(opacity));
                }
                pieces.push(piece);
            }
        }
        pieces
    }

    /// The whole file around `body`. `title` is what a screen reader says of it.
    pub fn document(mut self, size: Size, theme: Theme, title: &str, body: &str) -> String {
        let (w, h, backdrop) = (Length(size.w), Length(size.h), self.paint(Some(Role::Canvas), None));
        let colours = |dark: bool| {
            self.roles.iter().fold(String::new(), |rules, &role| {
                let (name, colour) = (class(role), palette::colour(role, dark));
                rules + &format!(".f-{name}{{fill:{colour}}}.s-{name}{{stroke:{colour}}}")
            })
        };
        let colours = match theme {
            Theme::Auto => {
                format!("{}\n@media (prefers-color-scheme:dark){{{}}}", colours(false), colours(true))
            }
            fixed => colours(fixed == Theme::Dark),
        };
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"barrierscope\" role=\"img\" width=\"{w}\" height=\"{h}\" \
             viewBox=\"0 0 {w} {h}\" fill=\"none\" stroke-linejoin=\"round\">\n<title>{}</title>\n\
             <style>.barrierscope{{font-family:{};font-variant-ligatures:none}}.barrierscope .mono{{font-family:{}}}\n\
             {colours}</style>\n<rect width=\"{w}\" height=\"{h}\"{backdrop}/>\n{body}</svg>\n",
            escaped(title),
            palette::SANS,
            palette::MONO,
        )
    }

    fn piece(&mut self, shape: &Shape) -> Option<SvgElement> {
        let (tag, origin, attributes, content) = match shape {
            Shape::Box { rect: Rect { x, y, w, h }, radius, fill, stroke } => {
                let [w, h, radius] =
                    [*w, *h, radius.min(w.min(*h) / 2.0)].map(|length| Length(length.max(0.0)));
                let paint = fill.or(stroke.map(|stroke| stroke.role)).map(|_| self.paint(*fill, *stroke))?;
                let attributes = format!(" width=\"{w}\" height=\"{h}\" rx=\"{radius}\"{paint}");
                ("rect", Point { x: *x, y: *y }, attributes, "")
            }
            Shape::Curve { points, stroke } => {
                ("path", *points.first()?, path(points, true) + &self.paint(None, Some(*stroke)), "")
            }
            Shape::Line { points, stroke } => {
                ("path", *points.first()?, path(points, false) + &self.paint(None, Some(*stroke)), "")
            }
            Shape::Polygon { points, fill } => {
                ("path", *points.first()?, path(points, false) + &self.paint(Some(*fill), None), "")
            }
            Shape::Text { at, text, font, role, align } => {
                self.roles.insert(*role);
                let (mono, weight) = match font.face {
                    Face::Sans => ("", ""),
                    Face::Bold => ("", " font-weight=\"600\""),
                    Face::Mono => (" mono", ""),
                };
                let anchor = match align {
                    Align::Left => "",
                    Align::Centre => " text-anchor=\"middle\"",
                    Align::Right => " text-anchor=\"end\"",
                };
                let (class, size) = (class(*role), Length(font.size));
                let attributes = format!(" class=\"f-{class}{mono}\" font-size=\"{size}\"{weight}{anchor}");
                // Not every renderer can centre text on a line, so the baseline is given.
                ("text", Point { x: at.x, y: at.y + font.size * 0.34 }, attributes, text.as_str())
            }
            Shape::Opacity(_) => return None,
        };
        let tenths = |length: f32| libm::roundf(length * 10.0) as i32;
        Some(SvgElement {
            form: SvgForm { tag, attributes, content: escaped(content) },
            place: (tenths(origin.x), tenths(origin.y)),
        })
    }

    fn paint(&mut self, fill: Option<Role>, stroke: Option<Stroke>) -> String {
        let uses = [("f", fill), ("s", stroke.map(|stroke| stroke.role))];
        let uses = uses.into_iter().filter_map(|(kind, role)| Some((kind, role?)));
        self.roles.extend(uses.clone().map(|(_, role)| role));
        let classes: Vec<_> = uses.map(|(kind, role)| format!("{kind}-{}", class(role))).collect();
        let mut attributes = format!(" class=\"{}\"", classes.join(" "));
        if let Some(Stroke { width, dash, .. }) = stroke {
            attributes += &format!(" stroke-width=\"{}\"", Length(width));
            if let [on, off] = dash.pattern() {
                attributes +=
                    &format!(" stroke-dasharray=\"{} {}\"", Length(on * width), Length(off * width));
            }
        }
        attributes
    }
}

/// A part of the file that shows what `camera` sees, and clips the rest.
pub fn window(area: Rect, camera: Camera, content: &str) -> String {
    let seen = camera.visible(Size { w: area.w, h: area.h });
    let [x, y, w, h, left, top, across, down] =
        [area.x, area.y, area.w, area.h, seen.x, seen.y, seen.w, seen.h].map(Length);
    format!(
        "<svg x=\"{x}\" y=\"{y}\" width=\"{w}\" height=\"{h}\" viewBox=\"{left} {top} {across} {down}\">\n{content}</svg>\n"
    )
}

fn class(role: Role) -> String {
    role.token().replace("--bs-", "")
}

/// A `d` attribute that starts at the origin.
fn path(points: &[Point], curved: bool) -> String {
    let steps = points.array_windows().map(|[from, to]| {
        let [half, dx, dy] = [(to.x - from.x) / 2.0, to.x - from.x, to.y - from.y].map(Length);
        if curved { format!("c{half} 0 {half} {dy} {dx} {dy}") } else { format!("l{dx} {dy}") }
    });
    format!(" d=\"M0 0{}\"", steps.collect::<String>())
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '\n' | '\t' => safe.push(' '),
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => safe.push('\u{fffd}'),
            _ => safe.push(c),
        }
    }
    safe
}

/// A number to two decimals, without needless zeros.
#[derive(Clone, Copy)]
struct Length(f32);

impl Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths = libm::round(f64::from(self.0) * 100.0) as i64;
        if hundredths < 0 {
            f.write_char('-')?;
        }
        match (hundredths.unsigned_abs() / 100, hundredths.unsigned_abs() % 100) {
            (whole, 0) => write!(f, "{whole}"),
            (whole, part) if part % 10 == 0 => write!(f, "{whole}.{}", part / 10),
            (whole, part) => write!(f, "{whole}.{part:02}"),
        }
    }
}
