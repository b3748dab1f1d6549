//! What `<barrier-scope>` holds: a player, and the canvases' cameras. `web/js/player.d.ts` declares it.

use barrierscope_core::layout::Point;
use barrierscope_core::messages::{Frame, FrameRequest, Readout, Speed};
use barrierscope_core::model::Millis;
use barrierscope_core::player::{Player, ViewOptions, parse_time, parse_view};
use barrierscope_core::scene::{Camera, Selection, Size, palette};
use barrierscope_core::view::ViewState;
use barrierscope_web::{Theme, exception, paint, plain};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

/// How near to an edge a click must fall, in pixels.
const REACH: f32 = 6.0;

/// The timeline shows all of a run this short, and otherwise follows the playhead.
const WHOLE_RUN_MS: f64 = 30_000.0;

/// Writes the link to a view of the inputs, unless it would be too long.
type Linker = Box<dyn Fn(ViewState) -> Option<String>>;

/// A player that paints on canvases, as JavaScript calls it.
#[wasm_bindgen]
pub struct CanvasPlayer {
    player: Player,
    linker: Option<Linker>,
    /// `None` shows the whole picture.
    camera: Option<Camera>,
    /// The last frame that was drawn, and the size of its picture.
    shown: (Frame, Size),
    theme: Theme,
    dark: bool,
}

#[derive(Serialize)]
struct Info {
    duration: f64,
    start: f64,
    width: f32,
    height: f32,
    scrolls: bool,
    description: String,
}

#[derive(Serialize)]
struct Words<'a> {
    caption: &'a str,
    commentary: &'a str,
    readouts: &'a [Readout],
    legend: Vec<(String, &'a str)>,
    moving: bool,
}

/// The `detail` of a `select` event.
#[derive(Serialize)]
struct Selected {
    kind: &'static str,
    job: Option<String>,
    fragment: Option<u32>,
    worker: Option<u32>,
}

/// Reads the element's attributes.
pub fn view_options(attributes: JsValue) -> Result<ViewOptions, JsValue> {
    #[derive(Deserialize)]
    struct Attributes {
        view: Option<String>,
        start: Option<String>,
        focus: Option<String>,
    }
    let Attributes { view, start, focus } = serde_wasm_bindgen::from_value(attributes)?;
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    Ok(ViewOptions {
        view: given(view).as_deref().map(parse_view).transpose().map_err(exception)?,
        at: given(start).as_deref().map(parse_time).transpose().map_err(exception)?,
        focus: given(focus),
    })
}

impl CanvasPlayer {
    /// Without a `linker` it gives no links.
    pub fn new(player: Player, linker: Option<Linker>) -> Self {
        let (camera, shown, theme, dark) = Default::default();
        Self { player, linker, camera, shown, theme, dark }
    }

    fn words(&self, frame: &Frame) -> Result<JsValue, JsValue> {
        let entries = frame.legend.iter().flat_map(|legend| &legend.entries);
        let colour = |role| palette::colour(role, self.dark);
        plain(&Words {
            caption: &frame.caption,
            commentary: frame.commentary.as_deref().unwrap_or_default(),
            readouts: &frame.readouts,
            legend: entries
                .map(|(role, label)| (format!("var({}, {})", role.token(), colour(*role)), &**label))
                .collect(),
            moving: frame.unsettled,
        })
    }

    fn view(&self) -> Camera {
        self.camera.unwrap_or(self.shown.0.picture.camera)
    }
}

#[wasm_bindgen]
impl CanvasPlayer {
    /// What stays the same for the whole run.
    pub fn info(&self) -> Result<JsValue, JsValue> {
        let (player, Size { w, h }) = (&self.player, self.player.extent());
        let (duration, start) = (player.duration() as f64, player.start() as f64);
        plain(&Info {
            duration,
            start,
            width: w,
            height: h,
            scrolls: player.is_placement(),
            description: player.description(),
        })
    }

    /// What is said at the moments that are likely to say the most.
    #[wasm_bindgen(js_name = longestWords)]
    pub fn longest_words(&mut self) -> Result<Vec<JsValue>, JsValue> {
        let frames = self.player.key_times().into_iter().map(|at| self.player.words(at)).collect::<Vec<_>>();
        frames.iter().map(|frame| self.words(frame)).collect()
    }

    /// Paints the moment `at`, and gives the words about it.
    pub fn draw(
        &mut self,
        at: f64,
        clock_ms: Option<f64>,
        picture: &HtmlCanvasElement,
        timeline: Option<HtmlCanvasElement>,
    ) -> Result<JsValue, JsValue> {
        let measure = |canvas: &HtmlCanvasElement| Size {
            w: canvas.client_width() as f32,
            h: canvas.client_height() as f32,
        };
        let (size, timeline_size) = (measure(picture), timeline.as_ref().map(measure));
        let duration = self.player.duration() as f64;
        let time_window = (duration <= WHOLE_RUN_MS).then_some((0.0, duration));
        let request = FrameRequest {
            at: at as Millis,
            clock_ms,
            size,
            camera: self.camera,
            timeline_size: timeline_size.unwrap_or_default(),
            time_window,
            ..FrameRequest::default()
        };
        let frame = self.player.frame(request);
        paint(picture, &frame.picture, frame.picture.camera, size, &mut self.theme);
        if let Some((canvas, size)) = timeline.zip(timeline_size) {
            paint(&canvas, &frame.timeline, frame.timeline.camera, size, &mut self.theme);
        }
        self.shown = (frame, size);
        self.words(&self.shown.0)
    }

    /// The run's time after `elapsed_ms` of playing.
    pub fn advance(&self, at: f64, elapsed_ms: f64, speed: Option<f64>) -> f64 {
        let later = speed.map_or(Speed::Auto, Speed::Times).advance(at, elapsed_ms, self.shown.0.quiet_until);
        later.min(self.player.duration() as f64)
    }

    /// The time of the next or the previous event.
    pub fn step(&mut self, at: f64, forward: bool) -> f64 {
        self.player.step(at as Millis, forward) as f64
    }

    /// The time under a point of the timeline.
    #[wasm_bindgen(js_name = timeAt)]
    pub fn time_at(&self, x: f32) -> f64 {
        self.shown.0.scale.time_at(x)
    }

    /// Marks what lies under a point of the picture, and says what it is.
    pub fn select(&mut self, x: f32, y: f32, at: f64) -> Result<JsValue, JsValue> {
        let (camera, (frame, size)) = (self.view(), &self.shown);
        let picked = frame.picture.pick(camera.to_picture(Point { x, y }, *size), REACH / camera.zoom);
        self.player.select(picked);
        let cluster = self.player.cluster_at(at as Millis);
        plain(&picked.map(|picked| Selected {
            kind: match picked {
                Selection::Job(_) => "job",
                Selection::Fragment(_) => "fragment",
                Selection::Ensemble(_) => "ensemble",
                Selection::Edge(..) => "edge",
                Selection::Actor(..) => "actor",
                Selection::Worker(_) => "worker",
                Selection::Barrier(_) => "barrier",
            },
            job: picked.job(&cluster).map(|job| cluster.job_title(job)),
            fragment: picked.fragment().map(|id| id.0),
            worker: if let Selection::Worker(id) = picked { Some(id.0) } else { None },
        }))
    }

    /// Drags the picture by this many pixels.
    pub fn pan(&mut self, dx: f32, dy: f32) {
        self.camera = Some(self.view().dragged(dx, dy));
    }

    /// Zooms about a point of the canvas.
    pub fn zoom(&mut self, factor: f32, x: f32, y: f32) {
        self.camera = Some(self.view().zoomed(factor, Point { x, y }, self.shown.1));
    }

    /// Shows the whole picture again.
    pub fn fit(&mut self) {
        self.camera = None;
    }

    /// Reads the theme's colours again.
    pub fn restyle(&mut self, dark: bool) {
        (self.theme, self.dark) = (Theme::new(dark), dark);
    }

    /// From its `#` on. The small module gives none, and leaves it to `web/js/links.js`.
    pub fn link(&self, at: f64) -> Result<Option<String>, JsValue> {
        let view = ViewState { at: at as Millis, camera: None, ..self.player.view().clone() };
        let link =
            self.linker.as_ref().map(|linker| linker(view).ok_or_else(|| exception("Too large for a link")));
        link.transpose()
    }
}
