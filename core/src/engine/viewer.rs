//! Puts a frame together, and remembers what the last one showed.

use super::diagnosis::DiagnosisView;
use super::graph_summary::GraphSummary;
use super::open_case::OpenCase;
use super::placement::PlacementView;
use super::{colours, panels};
use crate::frames;
use crate::frames::graph::{Annotations, GraphView};
use crate::messages::{Frame, FrameRequest, Section, Source, StatementRow, View};
use draw::layout::Rect;
use draw::scene::graph::Detail;
use draw::scene::timeline::Timeline;
use draw::scene::{Camera, ColourBy, Lens, Scene, Selection, charts, contains, minimap};
use draw::view::ViewState;
use model::Cluster;
use model::prelude::*;
use sim::simulate::{Journey, MomentScope};

#[derive(Default)]
pub(crate) struct Viewer {
    revision: u32,
    view: View,
    graph: GraphView,
    summary: GraphSummary,
    /// The selected barrier's, with the run and the position that it was found for.
    journey: Option<((u32, u32), Journey)>,
    minimap: Option<Scene>,
    statements: Option<Vec<StatementRow>>,
    outline: Option<Vec<Section>>,
    inspector: Option<Vec<Section>>,
}

impl Viewer {
    pub(crate) fn frame(
        &mut self,
        open: &mut OpenCase,
        request: &FrameRequest,
        placement: &mut PlacementView,
        diagnosis: &mut DiagnosisView,
    ) -> Frame {
        if request.view == View::Placement {
            placement.follow(open);
        }
        let revision = open.revision();
        let choose = |cluster: &Arc<Cluster>| {
            self.follow(revision, cluster, &request.lens, request.clock_ms);
            self.in_sight(request)
        };
        let Some(mut moment) = open.part_of_moment(request.at, choose) else { return Frame::default() };
        let (marks, caption) = (diagnosis.marks(open), diagnosis.show_capture(open, &mut moment));
        self.trace_barrier(open, request.selection);
        let Some(run) = open.run() else { return Frame::default() };
        let history = run.history();
        self.view = request.view;
        let ensemble = match request.selection {
            Some(Selection::Fragment(id) | Selection::Ensemble(id)) => self.summary.ensemble_of(id).cloned(),
            _ => None,
        };
        let has_input = open.source() == Source::Inputs;
        let (input, at_capture) = (open.case.merged(), moment.at == 0 && has_input);
        let journey = self.journey.as_ref().map(|(_, journey)| journey);
        let whole = ensemble.as_ref().filter(|_| matches!(request.selection, Some(Selection::Ensemble(_))));
        let annotations = Annotations {
            has_input,
            marks,
            colouring: colours::colouring(
                request.colour,
                &moment,
                &self.summary.ensembles,
                input,
                at_capture,
            ),
            ensemble: whole.map(|ensemble| ensemble.fragments.clone()).unwrap_or_default(),
            critical_path: journey.iter().flat_map(|own| &own.critical_path).map(|&(id, _)| id).collect(),
            caption,
            commentary: None,
        };
        let fit = |bounds| Camera::fit(bounds, request.size);
        let (picture, moving) = match request.view {
            View::Graph | View::Compare => self.graph.draw(&moment, request, &annotations, fit),
            View::Placement => placement.draw(&moment, request),
        };
        let timeline =
            |timeline: &Timeline| if request.charts { charts::draw(timeline) } else { timeline.draw() };
        let mut inspector = panels::state(open, &moment, history, request);
        inspector.extend(panels::details(
            &moment,
            history,
            &self.summary,
            request.selection,
            ensemble.as_ref(),
            journey,
        ));
        inspector.extend(placement.describe(&moment, request));
        let outline = panels::outline(open, &moment, &self.summary, request.selection);
        Frame {
            picture,
            selected_job: request.selection.and_then(|selection| selection.job(&moment.cluster)),
            bounds: self.graph.bounds(),
            minimap: self.minimap.take(),
            statements: if_changed(&mut self.statements, panels::statements(open, history, moment.at)),
            outline: if_changed(&mut self.outline, outline),
            inspector: if_changed(&mut self.inspector, inspector),
            simulated: if open.is_simulated() { run.duration() } else { run.simulated() },
            unsettled: moving || !open.is_simulated(),
            ..frames::frame(run, open.scenario(), moment.at, request, annotations, timeline)
        }
    }

    /// Whether the inputs have changed since the last frame.
    pub(crate) fn is_behind(&self, open: &OpenCase) -> bool {
        self.revision != open.revision()
    }

    /// Lays the graph out for a first frame of `view`.
    pub(crate) fn prepare(&mut self, open: &mut OpenCase, view: &ViewState) {
        if let Some(moment) =
            open.part_of_moment(view.at, |_| MomentScope { only: Some(BTreeSet::new()), jobs_only: true })
        {
            self.follow(open.revision(), &moment.cluster, &view.lens, None);
        }
    }

    pub(crate) fn locate(&self, selection: Selection, placement: &PlacementView) -> Option<Rect> {
        if self.view == View::Placement {
            placement.locate(selection)
        } else {
            self.graph.diagram()?.locate(selection)
        }
    }

    fn trace_barrier(&mut self, open: &OpenCase, selection: Option<Selection>) {
        let Some(Selection::Barrier(position)) = selection else {
            self.journey = None;
            return;
        };
        let key = (open.runs(), position);
        if self.journey.as_ref().is_none_or(|(known, _)| *known != key) {
            self.journey =
                open.run().and_then(|run| run.journey(position as usize)).map(|journey| (key, journey));
        }
    }

    /// Brings the diagram up to `cluster`.
    fn follow(&mut self, revision: u32, cluster: &Arc<Cluster>, lens: &Lens, clock_ms: Option<f64>) {
        if core::mem::replace(&mut self.revision, revision) != revision {
            self.graph = GraphView::default();
        }
        if let Some(diagram) = self.graph.follow(cluster, lens, clock_ms) {
            self.minimap = Some(minimap::minimap(&diagram.arrangement.layout));
            self.summary = GraphSummary::of(cluster);
        }
    }

    /// How much of a moment a frame shows.
    fn in_sight(&self, request: &FrameRequest) -> MomentScope {
        let ranks_all =
            matches!(request.colour, ColourBy::BackPressure | ColourBy::EpochLag | ColourBy::Backfill);
        let is_plain = request.view == View::Graph && !ranks_all && !self.graph.is_moving();
        let Some(diagram) = self.graph.diagram().filter(|_| is_plain) else { return MomentScope::default() };
        let camera = request.camera.unwrap_or_else(|| Camera::fit(self.graph.bounds(), request.size));
        let (area, selected) = (camera.drawn(request.size), request.selection.and_then(Selection::fragment));
        let only = (!contains(area, self.graph.bounds())).then(|| {
            let mut fragments = diagram.fragments_in(area);
            fragments.extend(selected);
            fragments
        });
        MomentScope { only, jobs_only: Detail::at(camera.zoom) == Detail::Jobs && selected.is_none() }
    }
}

fn if_changed<T: Clone + PartialEq>(last: &mut Option<T>, now: T) -> Option<T> {
    (last.as_ref() != Some(&now)).then(|| last.insert(now).clone())
}
