//! A run with one camera position that holds all of it.

use super::options::PlayerView;
use super::readouts;
use crate::frames::graph::{Annotations, GraphView};
use crate::frames::placement::picture::Picture;
use crate::frames::placement::table::{PlacementTable, living};
use crate::frames::{self, playhead};
use crate::messages::{Frame, FrameRequest, StepUnit};
use draw::layout::Rect;
use draw::scene::{Camera, Scene, Selection, Size, grown, union};
use draw::view::{ViewName, ViewState};
use model::prelude::*;
use model::{Cluster, Known, text};
use sim::scenario::{Action, Scenario};
use sim::simulate::{Millis, Moment, Run};

/// The timeline shows what is to come, so the run is simulated this far past the playhead.
const AHEAD_MS: Millis = 20_000;
/// The picture is sized for the jobs that these first statements make, within this time.
const MOST_MEASURED: (usize, Millis) = (24, 180_000);
/// A statement has usually taken effect after this long.
const SETTLED_MS: Millis = 1_200;
/// What is shown around a job or fragment in focus.
const SURROUNDINGS: f32 = 70.0;

pub(crate) const NOTHING_TO_DIAGNOSE: &str = "a diagnosis needs a dump or a plan, and this is a scenario";

/// What the inputs add to a moment of the run.
pub(crate) trait Overlay {
    fn has_verdict(&self) -> bool;

    fn annotate(&self, moment: &mut Moment) -> Annotations;
}

/// A run, and the view in which it is shown.
pub struct Player {
    run: Run,
    scenario: Scenario,
    shown: PlayerView,
    overlay: Option<Box<dyn Overlay>>,
    graph: GraphView,
    /// The placement table, with the moment's cluster and dead workers that it was made for.
    table: Option<(Arc<Cluster>, usize, PlacementTable)>,
    /// Holds every state of the picture, so that the camera need not move.
    bounds: Option<Rect>,
    jobs: BTreeSet<String>,
    /// The moments at which something new is likely to be said.
    key_times: BTreeSet<Millis>,
}

impl Player {
    /// A scenario that stands alone. `None` if it needs the importers.
    pub fn of_scenario(text: &str, shown: PlayerView) -> Result<Option<Self>, String> {
        if shown.view.name == ViewName::Diagnosis {
            return Err(NOTHING_TO_DIAGNOSE.to_owned());
        }
        let scenario = Scenario::parse(text).map_err(|error| error.render(text))?;
        Run::alone(&scenario).map(|run| Self::new(run, scenario, shown, None)).transpose()
    }

    pub(crate) fn new(
        run: Run,
        scenario: Scenario,
        shown: PlayerView,
        overlay: Option<Box<dyn Overlay>>,
    ) -> Result<Self, String> {
        if shown.view.at > run.duration() {
            let [end, start] = [run.duration(), shown.view.at].map(text::duration);
            return Err(format!("the run ends at {end}, so it has no moment at {start}"));
        }
        let (graph, jobs, key_times) = Default::default();
        let mut player =
            Self { run, scenario, shown, overlay, graph, table: None, bounds: None, jobs, key_times };
        player.find_bounds();
        match &player.shown.focus {
            Some(name) if player.bounds.is_none() => Err(format!(
                "there is no job or fragment {name} to focus on; the jobs are {}",
                text::list(&player.jobs, 8)
            )),
            _ => Ok(player),
        }
    }

    /// The length of the run.
    pub fn duration(&self) -> Millis {
        self.run.duration()
    }

    /// The time at which playing begins.
    pub fn start(&self) -> Millis {
        self.shown.view.at
    }

    /// What is shown, with the present selection.
    pub fn view(&self) -> &ViewState {
        &self.shown.view
    }

    /// The moments at which something new is likely to be said.
    pub fn key_times(&self) -> Vec<Millis> {
        self.key_times.iter().copied().collect()
    }

    /// The cluster as the run has it at this time.
    pub fn cluster_at(&mut self, at: Millis) -> Arc<Cluster> {
        self.run.advance(at);
        self.run.moment(at).cluster
    }

    /// Marks something in the picture, or nothing.
    pub fn select(&mut self, selection: Option<Selection>) {
        self.shown.view.selection = selection;
    }

    /// Whether the scenario's author, or a verdict, has something to say at some time.
    pub(crate) fn has_commentary(&self) -> bool {
        self.overlay.as_ref().is_some_and(|overlay| overlay.has_verdict())
            || self.scenario.statements.iter().any(|statement| matches!(statement.action, Action::Caption(_)))
    }

    /// The surface on which the picture has its natural size.
    pub fn extent(&self) -> Size {
        let bounds = self.bounds.unwrap_or_default();
        let Rect { w, h, .. } = if self.is_placement() { bounds } else { grown(bounds, Camera::MARGIN) };
        Size { w, h }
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
        playhead::step(&self.run, from, StepUnit::Event, forward)
    }

    /// Draws a moment. The view, lens, colours and selection are the player's own, whatever the request says.
    pub fn frame(&mut self, mut request: FrameRequest) -> Frame {
        self.run.advance(
            request.time_window.map_or(request.at + AHEAD_MS, |(start, span)| (start + span) as Millis),
        );
        let (moment, annotations) = self.annotated(request.at);
        request.selection = self.focus(&moment.cluster).or(self.shown.view.selection);
        let (picture, unsettled) = match self.is_placement() {
            true => (self.placement(&moment, &request), false),
            false => self.graph(&moment, &request, &annotations),
        };
        request.selection = self.shown.view.selection;
        Frame { picture, unsettled, ..self.without_picture(&moment, &request, annotations) }
    }

    /// A frame with its words alone.
    pub fn words(&mut self, at: Millis) -> Frame {
        let (moment, annotations) = self.annotated(at);
        self.without_picture(&moment, &FrameRequest::default(), annotations)
    }

    fn annotated(&mut self, at: Millis) -> (Moment, Annotations) {
        self.run.advance(at);
        let mut moment = self.run.moment(at.min(self.duration()));
        let annotations =
            self.overlay.as_ref().map(|overlay| overlay.annotate(&mut moment)).unwrap_or_default();
        (moment, annotations)
    }

    fn without_picture(&self, moment: &Moment, request: &FrameRequest, annotations: Annotations) -> Frame {
        // Meta's state is the simulation's, which says nothing of a capture.
        let readouts = annotations.caption.is_none().then(|| readouts::of(moment, self.run.history().origin));
        let frame = frames::frame(&self.run, &self.scenario, moment.at, request, annotations, |timeline| {
            if timeline.size == Size::default() { Scene::default() } else { timeline.draw() }
        });
        Frame { readouts: readouts.unwrap_or_default(), ..frame }
    }

    /// Whether it shows the table of actors by worker rather than the graph.
    pub fn is_placement(&self) -> bool {
        self.shown.view.name == ViewName::Placement
    }

    /// Looks at the run around each statement, to find the bounds.
    fn find_bounds(&mut self) {
        let (most, horizon) = (MOST_MEASURED.0, MOST_MEASURED.1.min(self.duration()));
        let timed = self.scenario.in_order().into_iter().filter_map(|(_, statement)| statement.at).take(most);
        let mut times: BTreeSet<Millis> = timed.flat_map(|at| [at, at + SETTLED_MS]).collect();
        if self.run.history().is_recorded || !times.is_empty() {
            times.extend((1..=8).map(|eighth| horizon * eighth / 8));
        }
        times.retain(|&at| at <= horizon);
        times.extend([0, self.shown.view.at]);
        for &at in &times {
            self.run.advance(at);
            let moment = self.run.moment(at);
            self.jobs.extend(moment.cluster.jobs.values().map(|job| job.title()));
            let focus = self.focus(&moment.cluster);
            let place = if self.is_placement() {
                let Size { w, h } = self.table(&moment, Size::default()).extent();
                (focus.is_some() == self.shown.focus.is_some()).then_some(Rect { x: 0.0, y: 0.0, w, h })
            } else {
                self.graph.follow(&moment.cluster, &self.shown.view.lens, None);
                self.graph.diagram().and_then(|diagram| match self.shown.focus {
                    Some(_) => Some(grown(diagram.locate(focus?)?, SURROUNDINGS)),
                    None => Some(diagram.arrangement.layout.bounds),
                })
            };
            self.bounds = [self.bounds, place].into_iter().flatten().reduce(union);
        }
        self.key_times = times;
    }

    fn focus(&self, cluster: &Cluster) -> Option<Selection> {
        let name = self.shown.focus.as_ref()?;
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

    fn placement(&mut self, moment: &Moment, request: &FrameRequest) -> Scene {
        let focus = self.focus(&moment.cluster);
        let table = self.table(moment, request.size);
        let mut camera = table.camera();
        let last = table.extent().h - request.size.h / camera.zoom / 2.0;
        let line = focus.and_then(|focus| table.locate(focus));
        camera.centre.y = camera.centre.y.max(line.map_or(0.0, |line| line.y.min(last)));
        Picture::new(table, None, request.camera.unwrap_or(camera), 1.0, request.selection, None).draw()
    }

    fn graph(&mut self, moment: &Moment, request: &FrameRequest, annotations: &Annotations) -> (Scene, bool) {
        self.graph.follow(&moment.cluster, &self.shown.view.lens, request.clock_ms);
        self.graph.draw(moment, request, annotations, |own| {
            let bounds = match self.bounds {
                Some(bounds) if self.shown.focus.is_some() => bounds,
                bounds => bounds.map_or(own, |bounds| union(bounds, own)),
            };
            Camera::framing(bounds, request.size)
        })
    }
}
