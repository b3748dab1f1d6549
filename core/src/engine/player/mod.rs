//! Plays one run in a fixed frame, with no panels and no editing: what an embed shows, and what an export draws.
//!
//! It reaches importers and checks only through [`Overlay`], so a program that plays scenarios alone links neither.

mod capture;
mod readouts;
mod staging;

pub use capture::open;
pub use readouts::Readout;
pub use staging::{Staging, parse_time, parse_view};

use super::narration::caption;
use super::pace::quiet_until;
use super::placement::{Picture, PlacementTable, living};
use super::stage::{Stage, emptiness};
use super::{StepUnit, steps};
use draw::layout::Rect;
use draw::scene::graph::{GraphPicture, Marks};
use draw::scene::timeline::{TimeScale, Timeline};
use draw::scene::{Camera, Colouring, Legend, Scene, Selection, Size, grown, union};
use model::prelude::*;
use model::text;
use model::{Cluster, Known};
use sim::scenario::{Action, Scenario};
use sim::simulate::{Millis, Moment, Run};
use workspace::{ViewName, ViewState};

/// The timeline shows what is to come, so the run is simulated this far past the playhead.
const AHEAD_MS: Millis = 20_000;
/// The frame is sized for the jobs that these first statements make, within this time.
const MOST_SURVEYED: (usize, Millis) = (24, 180_000);
/// A statement has usually taken effect after this long.
const SETTLED_MS: Millis = 1_200;
/// What is shown around a job or fragment in focus.
const SURROUNDINGS: f32 = 70.0;

const NOTHING_TO_DIAGNOSE: &str = "a diagnosis needs a dump or a plan, and this is a scenario";

/// What to show, for the whole run.
#[derive(Clone, Debug, Default)]
pub struct Look {
    /// Its time is the moment of a still, and where playing begins. The player chooses its own camera.
    pub view: ViewState,
    /// A job's name, or a fragment as `F7`, to zoom in on.
    pub focus: Option<String>,
}

/// What the inputs add to a moment of the run.
pub trait Overlay {
    fn has_input(&self) -> bool;

    fn has_verdict(&self) -> bool;

    fn annotate(&self, moment: &mut Moment) -> Annotations;
}

#[derive(Default)]
pub struct Annotations {
    pub marks: Marks,
    pub colouring: Colouring,
    /// In place of the run's own.
    pub caption: Option<String>,
    pub commentary: Option<String>,
}

/// When, and on what surfaces.
#[derive(Clone, Copy, Debug, Default)]
pub struct StillRequest {
    pub at: Millis,
    /// The viewer's clock, for boxes that move into place.
    pub clock_ms: Option<f64>,
    pub size: Size,
    /// `None` shows the whole frame.
    pub camera: Option<Camera>,
    pub timeline_size: Option<Size>,
    /// Start and span. `None` follows the playhead.
    pub time_window: Option<(f64, f64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Still {
    pub picture: Scene,
    pub timeline: Scene,
    pub scale: TimeScale,
    pub readouts: Vec<Readout>,
    pub caption: String,
    pub commentary: Option<String>,
    pub legend: Option<Legend>,
    /// See [`super::Frame::quiet_until`].
    pub quiet_until: Millis,
    pub moving: bool,
}

pub struct Player {
    run: Run,
    scenario: Scenario,
    look: Look,
    overlay: Option<Box<dyn Overlay>>,
    stage: Stage,
    /// The placement table, with the moment's cluster and dead workers that it was made for.
    table: Option<(Arc<Cluster>, usize, PlacementTable)>,
    /// Holds every state of the picture, so that the camera need not move.
    frame: Option<Rect>,
    jobs: BTreeSet<String>,
    /// The moments at which something new is likely to be said.
    landmarks: BTreeSet<Millis>,
}

impl Player {
    /// A scenario that stands alone. `None` if it needs the importers, and so [`open`].
    pub fn of_scenario(text: &str, look: Look) -> Result<Option<Self>, String> {
        if look.view.name == ViewName::Diagnosis {
            return Err(NOTHING_TO_DIAGNOSE.to_owned());
        }
        let scenario = Scenario::parse(text).map_err(|error| error.render(text))?;
        Run::alone(&scenario).map(|run| Self::new(run, scenario, look, None)).transpose()
    }

    pub fn new(
        run: Run,
        scenario: Scenario,
        look: Look,
        overlay: Option<Box<dyn Overlay>>,
    ) -> Result<Self, String> {
        if look.view.at > run.duration() {
            let [end, start] = [run.duration(), look.view.at].map(text::duration);
            return Err(format!("the run ends at {end}, so it has no moment at {start}"));
        }
        let (stage, jobs, landmarks) = Default::default();
        let mut player =
            Self { run, scenario, look, overlay, stage, table: None, frame: None, jobs, landmarks };
        player.survey();
        match &player.look.focus {
            Some(name) if player.frame.is_none() => Err(format!(
                "there is no job or fragment {name} to focus on; the jobs are {}",
                text::list(&player.jobs, 8)
            )),
            _ => Ok(player),
        }
    }

    pub fn duration(&self) -> Millis {
        self.run.duration()
    }

    pub fn start(&self) -> Millis {
        self.look.view.at
    }

    pub fn look(&self) -> &Look {
        &self.look
    }

    pub fn landmarks(&self) -> Vec<Millis> {
        self.landmarks.iter().copied().collect()
    }

    pub fn cluster_at(&mut self, at: Millis) -> Arc<Cluster> {
        self.run.advance(at);
        self.run.moment(at).cluster
    }

    /// Marks something in the picture, or nothing.
    pub fn select(&mut self, selection: Option<Selection>) {
        self.look.view.selection = selection;
    }

    /// Whether the scenario's author, or a verdict, has something to say at some time.
    pub fn has_commentary(&self) -> bool {
        self.overlay.as_ref().is_some_and(|overlay| overlay.has_verdict())
            || self.scenario.statements.iter().any(|statement| matches!(statement.action, Action::Caption(_)))
    }

    pub fn has_input(&self) -> bool {
        self.overlay.as_ref().is_some_and(|overlay| overlay.has_input())
    }

    /// The surface on which the picture has its natural size.
    pub fn extent(&self) -> Size {
        let frame = self.frame.unwrap_or_default();
        let frame = if self.is_placement() { frame } else { grown(frame, Camera::MARGIN) };
        Size { w: frame.w, h: frame.h }
    }

    /// What the picture is of, for those who cannot see it.
    pub fn description(&self) -> String {
        let what = if self.is_placement() { "Actors by worker" } else { "Job graph" };
        match self.jobs.len() {
            0 => format!("{what}, with no job"),
            _ => format!("{what} of {}", text::list(&self.jobs, 12)),
        }
    }

    /// The time of the next or the previous event.
    pub fn step(&mut self, from: Millis, forward: bool) -> Millis {
        self.run.advance(from + AHEAD_MS);
        steps::step(&self.run, from, StepUnit::Event, forward)
    }

    pub fn still(&mut self, request: StillRequest) -> Still {
        self.run.advance(
            request.time_window.map_or(request.at + AHEAD_MS, |(start, span)| (start + span) as Millis),
        );
        let (moment, annotations) = self.annotated(request.at);
        let (picture, moving) = match self.is_placement() {
            true => (self.placement(&moment, request), false),
            false => self.graph(&moment, request, &annotations),
        };
        let (at, history, size) = (moment.at, self.run.history(), request.timeline_size.unwrap_or_default());
        let scale = TimeScale::new(size, request.time_window, at, self.duration());
        let timeline = Timeline { history, scale, size, at, selection: self.look.view.selection };
        Still {
            picture,
            timeline: request.timeline_size.map(|_| timeline.draw()).unwrap_or_default(),
            scale,
            quiet_until: quiet_until(&self.run, at),
            moving,
            ..self.said(&moment, annotations)
        }
    }

    /// A still with no pictures.
    pub fn words(&mut self, at: Millis) -> Still {
        let (moment, annotations) = self.annotated(at);
        self.said(&moment, annotations)
    }

    fn annotated(&mut self, at: Millis) -> (Moment, Annotations) {
        self.run.advance(at);
        let mut moment = self.run.moment(at.min(self.duration()));
        let annotations =
            self.overlay.as_ref().map(|overlay| overlay.annotate(&mut moment)).unwrap_or_default();
        (moment, annotations)
    }

    fn said(&self, moment: &Moment, annotations: Annotations) -> Still {
        // Meta's state is the simulation's, which says nothing of a capture.
        let readouts = annotations.caption.is_none().then(|| readouts::of(moment, self.run.history().origin));
        Still {
            readouts: readouts.unwrap_or_default(),
            caption: annotations.caption.unwrap_or_else(|| caption(&self.run, moment.at)),
            commentary: self.scenario.caption(moment.at).map(str::to_owned).or(annotations.commentary),
            legend: annotations.colouring.legend,
            ..Still::default()
        }
    }

    pub fn is_placement(&self) -> bool {
        self.look.view.name == ViewName::Placement
    }

    /// Looks at the run around each statement, to find the frame.
    fn survey(&mut self) {
        let (most, horizon) = (MOST_SURVEYED.0, MOST_SURVEYED.1.min(self.duration()));
        let timed = self.scenario.in_order().into_iter().filter_map(|(_, statement)| statement.at).take(most);
        let mut times: BTreeSet<Millis> = timed.flat_map(|at| [at, at + SETTLED_MS]).collect();
        if self.run.history().is_recorded || !times.is_empty() {
            times.extend((1..=8).map(|eighth| horizon * eighth / 8));
        }
        times.retain(|&at| at <= horizon);
        times.extend([0, self.look.view.at]);
        for &at in &times {
            self.run.advance(at);
            let moment = self.run.moment(at);
            self.jobs.extend(moment.cluster.jobs.values().map(|job| job.title()));
            let focus = self.focus(&moment.cluster);
            let place = if self.is_placement() {
                let Size { w, h } = self.table(&moment, Size::default()).extent();
                (focus.is_some() == self.look.focus.is_some()).then_some(Rect { x: 0.0, y: 0.0, w, h })
            } else {
                self.stage.follow(&moment.cluster, &self.look.view.lens, None);
                self.stage.diagram().and_then(|diagram| match self.look.focus {
                    Some(_) => Some(grown(diagram.locate(focus?)?, SURROUNDINGS)),
                    None => Some(diagram.arrangement.layout.bounds),
                })
            };
            self.frame = [self.frame, place].into_iter().flatten().reduce(union);
        }
        self.landmarks = times;
    }

    fn focus(&self, cluster: &Cluster) -> Option<Selection> {
        let name = self.look.focus.as_ref()?;
        let job = cluster.jobs.values().find(|job| job.name.value() == Some(name));
        let fragment = || cluster.fragments.values().find(|fragment| fragment.title() == *name);
        job.map(|job| Selection::Job(job.id)).or_else(|| Some(Selection::Fragment(fragment()?.id)))
    }

    fn table(&mut self, moment: &Moment, size: Size) -> &PlacementTable {
        let dead = moment.dead_workers.len();
        self.table.take_if(|(cluster, then_dead, table)| {
            !Arc::ptr_eq(cluster, &moment.cluster) || *then_dead != dead || table.size != size
        });
        let made = self.table.get_or_insert_with(|| {
            let shown = living(moment);
            (moment.cluster.clone(), dead, PlacementTable::new(shown.clone(), shown, None, size))
        });
        &made.2
    }

    fn placement(&mut self, moment: &Moment, request: StillRequest) -> Scene {
        let focus = self.focus(&moment.cluster);
        let selection = focus.or(self.look.view.selection);
        let table = self.table(moment, request.size);
        let mut camera = table.camera();
        let last = table.extent().h - request.size.h / camera.zoom / 2.0;
        let line = focus.and_then(|focus| table.locate(focus));
        camera.centre.y = camera.centre.y.max(line.map_or(0.0, |line| line.y.min(last)));
        Picture::new(table, None, request.camera.unwrap_or(camera), 1.0, selection, None).draw()
    }

    fn graph(&mut self, moment: &Moment, request: StillRequest, annotations: &Annotations) -> (Scene, bool) {
        self.stage.follow(&moment.cluster, &self.look.view.lens, request.clock_ms);
        let between = self.stage.in_motion(request.clock_ms);
        let Some(diagram) = self.stage.diagram() else {
            return (Scene::note(emptiness(self.has_input()), request.size), false);
        };
        let layout = between.as_ref().unwrap_or(&diagram.arrangement.layout);
        let frame = match self.frame {
            Some(frame) if self.look.focus.is_some() => frame,
            frame => frame.map_or(layout.bounds, |frame| union(frame, layout.bounds)),
        };
        let picture = GraphPicture {
            diagram,
            layout,
            moment,
            selection: self.focus(&moment.cluster).or(self.look.view.selection),
            related: &BTreeSet::new(),
            marks: &annotations.marks,
            path: &BTreeSet::new(),
            colouring: &annotations.colouring,
            marks_assumed: self.has_input(),
        };
        let camera = request.camera.unwrap_or_else(|| Camera::framing(frame, request.size));
        (picture.draw(camera, request.size), between.is_some())
    }
}
