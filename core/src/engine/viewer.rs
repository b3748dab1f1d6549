//! Puts a frame together, and remembers what the last one showed.

use super::diagnosis::DiagnosisView;
use super::narration::caption;
use super::pace::quiet_until;
use super::panel::Section;
use super::placement::PlacementView;
use super::stage::{Stage, emptiness};
use super::survey::Survey;
use super::{Frame, FrameRequest, OpenCase, Source, StatementRow, View, colours, panels};
use draw::layout::Rect;
use draw::scene::graph::{Detail, GraphPicture, Marks};
use draw::scene::timeline::{TimeScale, Timeline};
use draw::scene::{Camera, ColourBy, Colouring, Lens, Scene, Selection, charts, contains, minimap};
use meta::placement::Ensemble;
use model::Cluster;
use model::prelude::*;
use sim::simulate::{Journey, Moment, Sight};
use workspace::ViewState;

#[derive(Default)]
pub struct Viewer {
    revision: u32,
    view: View,
    stage: Stage,
    survey: Survey,
    /// Whether there is input, so that what is assumed can be told from what is known.
    has_input: bool,
    /// The selected barrier's, with the run and the position that it was found for.
    journey: Option<((u32, u32), Journey)>,
    minimap: Option<Scene>,
    statements: Option<Vec<StatementRow>>,
    outline: Option<Vec<Section>>,
    inspector: Option<Vec<Section>>,
}

impl Viewer {
    pub fn frame(
        &mut self,
        workspace: &mut OpenCase,
        request: &FrameRequest,
        placement: &mut PlacementView,
        diagnosis: &mut DiagnosisView,
    ) -> Frame {
        if request.view == View::Placement {
            placement.follow(workspace);
        }
        let revision = workspace.revision();
        let choose = |cluster: &Arc<Cluster>| {
            self.follow(revision, cluster, &request.lens, request.clock_ms);
            self.in_sight(request)
        };
        let Some(mut moment) = workspace.part_of_moment(request.at, choose) else { return Frame::default() };
        let (marks, as_captured) =
            (&diagnosis.marks(workspace), diagnosis.show_capture(workspace, &mut moment));
        self.trace_barrier(workspace, request.selection);
        let Some(run) = workspace.run() else { return Frame::default() };
        let history = run.history();
        self.view = request.view;
        let ensemble = match request.selection {
            Some(Selection::Fragment(id) | Selection::Ensemble(id)) => self.survey.ensemble_of(id).cloned(),
            _ => None,
        };
        self.has_input = workspace.source() == Source::Inputs;
        let at_capture = moment.at == 0 && self.has_input;
        let colouring = colours::colouring(
            request.colour,
            &moment,
            &self.survey.ensembles,
            workspace.case.merged(),
            at_capture,
        );
        let (picture, moving) = match request.view {
            View::Graph | View::Compare => self.graph(&moment, request, ensemble.as_ref(), marks, &colouring),
            View::Placement => placement.draw(&moment, request),
        };
        let size = request.timeline_size;
        let scale = TimeScale::new(size, request.time_window, moment.at, run.duration());
        let timeline = Timeline { history, scale, size, at: moment.at, selection: request.selection };

        let journey = self.journey.as_ref().map(|(_, journey)| journey);
        let mut inspector = panels::state(workspace, &moment, history, request);
        inspector.extend(panels::details(
            &moment,
            history,
            &self.survey,
            request.selection,
            ensemble.as_ref(),
            journey,
        ));
        inspector.extend(placement.describe(&moment, request));
        let outline = panels::outline(workspace, &moment, &self.survey, request.selection);
        Frame {
            picture,
            timeline: if request.charts { charts::draw(&timeline) } else { timeline.draw() },
            scale,
            caption: as_captured.unwrap_or_else(|| caption(run, moment.at)),
            commentary: workspace.scenario().caption(moment.at).map(str::to_owned),
            legend: colouring.legend,
            selected_job: request.selection.and_then(|selection| selection.job(&moment.cluster)),
            bounds: self.stage.bounds(),
            minimap: self.minimap.take(),
            statements: if_changed(&mut self.statements, panels::statements(workspace, history, moment.at)),
            outline: if_changed(&mut self.outline, outline),
            inspector: if_changed(&mut self.inspector, inspector),
            quiet_until: quiet_until(run, moment.at),
            simulated: if workspace.is_simulated() { run.duration() } else { run.simulated() },
            unsettled: moving || !workspace.is_simulated(),
        }
    }

    /// Whether the inputs have changed since the last frame.
    pub fn is_behind(&self, workspace: &OpenCase) -> bool {
        self.revision != workspace.revision()
    }

    /// Lays the graph out for a first frame of `view`.
    pub fn prepare(&mut self, workspace: &mut OpenCase, view: &ViewState) {
        if let Some(moment) =
            workspace.part_of_moment(view.at, |_| Sight { only: Some(BTreeSet::new()), from_afar: true })
        {
            self.follow(workspace.revision(), &moment.cluster, &view.lens, None);
        }
    }

    pub fn locate(&self, selection: Selection, placement: &PlacementView) -> Option<Rect> {
        if self.view == View::Placement {
            placement.locate(selection)
        } else {
            self.stage.diagram()?.locate(selection)
        }
    }

    fn trace_barrier(&mut self, workspace: &OpenCase, selection: Option<Selection>) {
        let Some(Selection::Barrier(position)) = selection else {
            self.journey = None;
            return;
        };
        let key = (workspace.runs(), position);
        if self.journey.as_ref().is_none_or(|(known, _)| *known != key) {
            self.journey =
                workspace.run().and_then(|run| run.journey(position as usize)).map(|journey| (key, journey));
        }
    }

    /// Brings the diagram up to `cluster`.
    fn follow(&mut self, revision: u32, cluster: &Arc<Cluster>, lens: &Lens, clock_ms: Option<f64>) {
        if core::mem::replace(&mut self.revision, revision) != revision {
            self.stage = Stage::default();
        }
        if let Some(diagram) = self.stage.follow(cluster, lens, clock_ms) {
            self.minimap = Some(minimap::minimap(&diagram.arrangement.layout));
            self.survey = Survey::of(cluster);
        }
    }

    /// How much of a moment a frame shows.
    fn in_sight(&self, request: &FrameRequest) -> Sight {
        let ranks_all =
            matches!(request.colour, ColourBy::BackPressure | ColourBy::EpochLag | ColourBy::Backfill);
        let is_plain = request.view == View::Graph && !ranks_all && !self.stage.is_moving();
        let Some(diagram) = self.stage.diagram().filter(|_| is_plain) else { return Sight::default() };
        let camera = request.camera.unwrap_or_else(|| Camera::fit(self.stage.bounds(), request.size));
        let (area, selected) = (camera.drawn(request.size), request.selection.and_then(Selection::fragment));
        let only = (!contains(area, self.stage.bounds())).then(|| {
            let mut fragments = diagram.fragments_in(area);
            fragments.extend(selected);
            fragments
        });
        Sight { only, from_afar: Detail::at(camera.zoom) == Detail::Jobs && selected.is_none() }
    }

    fn graph(
        &mut self,
        moment: &Moment,
        request: &FrameRequest,
        ensemble: Option<&Ensemble>,
        marks: &Marks,
        colouring: &Colouring,
    ) -> (Scene, bool) {
        let between = self.stage.in_motion(request.clock_ms);
        let Some(diagram) = self.stage.diagram() else {
            return (Scene::note(emptiness(self.has_input), request.size), false);
        };
        let layout = between.as_ref().unwrap_or(&diagram.arrangement.layout);
        let whole = ensemble.filter(|_| matches!(request.selection, Some(Selection::Ensemble(_))));
        let related = whole.iter().flat_map(|ensemble| ensemble.fragments.iter().copied());
        let steps =
            self.journey.iter().flat_map(|(_, journey)| journey.critical_path.iter().map(|&(id, _)| id));
        let (path, related) =
            (steps.clone().zip(steps.clone().skip(1)).collect(), related.chain(steps).collect());
        let picture = GraphPicture {
            diagram,
            layout,
            moment,
            selection: request.selection,
            related: &related,
            marks,
            path: &path,
            marks_assumed: self.has_input,
            colouring,
        };
        let camera = request.camera.unwrap_or_else(|| Camera::fit(layout.bounds, request.size));
        (picture.draw(camera, request.size), between.is_some())
    }
}

fn if_changed<T: Clone + PartialEq>(last: &mut Option<T>, now: T) -> Option<T> {
    (last.as_ref() != Some(&now)).then(|| last.insert(now).clone())
}
