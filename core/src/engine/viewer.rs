//! Puts a frame together, and remembers what the last one showed.

use super::diagnosis::DiagnosisView;
use super::panel::Section;
use super::placement::PlacementView;
use super::survey::Survey;
use super::{Frame, FrameRequest, Source, StatementRow, View, Workspace, colours, panels};
use crate::layout::Rect;
use crate::placement::Ensemble;
use crate::prelude::*;
use crate::scene::graph::{GraphPicture, Marks};
use crate::scene::timeline::{TimeScale, Timeline};
use crate::scene::{Arrangement, Camera, Colouring, Diagram, Lens, Scene, Selection, blend, charts, minimap};
use crate::simulate::{History, Journey, Millis, Moment};

/// How long boxes take to move into place, on the page's clock.
const MOVE_MS: f64 = 450.0;
const MOST_ARRANGEMENTS: usize = 16;

#[derive(Default)]
pub struct Viewer {
    revision: u32,
    view: View,
    diagram: Option<Diagram>,
    survey: Survey,
    /// Whether there is input, so that what is assumed can be told from what is known.
    has_input: bool,
    /// The latest last.
    arrangements: Vec<Arc<Arrangement>>,
    /// The arrangement being left, and the page's clock when the move began.
    moving: Option<(Arc<Arrangement>, f64)>,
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
        workspace: &mut Workspace,
        request: &FrameRequest,
        placement: &mut PlacementView,
        diagnosis: &mut DiagnosisView,
    ) -> Frame {
        let Some(mut moment) = workspace.moment(request.at) else { return Frame::default() };
        let (marks, as_captured) =
            (&diagnosis.marks(workspace), diagnosis.show_capture(workspace, &mut moment));
        self.trace_barrier(workspace, request.selection);
        let Some(run) = workspace.run() else { return Frame::default() };
        let history = run.history();
        self.follow(workspace.revision(), &moment, request);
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
            View::Placement => placement.draw(workspace, &moment, request),
        };
        let size = request.timeline_size;
        let scale = TimeScale::new(size, request.time_window, moment.at, run.duration());
        let timeline = Timeline { history, scale, size, at: moment.at, selection: request.selection };

        let journey = self.journey.as_ref().map(|(_, journey)| journey);
        let mut inspector = panels::state(workspace, &moment, history, request);
        inspector.extend(panels::details(&moment, history, request.selection, ensemble.as_ref(), journey));
        inspector.extend(placement.describe(&moment, request));
        let outline = panels::outline(workspace, &moment, &self.survey, request.selection);
        Frame {
            picture,
            timeline: if request.charts { charts::draw(&timeline) } else { timeline.draw() },
            scale,
            caption: as_captured.unwrap_or_else(|| caption(workspace, history, moment.at)),
            commentary: workspace.scenario().caption(moment.at).map(str::to_owned),
            legend: colouring.legend,
            selected_job: request.selection.and_then(|selection| selection.job(&moment.cluster)),
            bounds: self
                .diagram
                .as_ref()
                .map(|diagram| diagram.arrangement.layout.bounds)
                .unwrap_or_default(),
            minimap: self.minimap.take(),
            statements: if_changed(&mut self.statements, panels::statements(workspace, history, moment.at)),
            outline: if_changed(&mut self.outline, outline),
            inspector: if_changed(&mut self.inspector, inspector),
            quiet_until: quiet_until(history, &moment, run.simulated()),
            simulated: if workspace.is_simulated() { run.duration() } else { run.simulated() },
            unsettled: moving || !workspace.is_simulated(),
        }
    }

    pub fn locate(&self, selection: Selection, placement: &PlacementView) -> Option<Rect> {
        if self.view == View::Placement {
            placement.locate(selection)
        } else {
            self.diagram.as_ref()?.locate(selection)
        }
    }

    fn trace_barrier(&mut self, workspace: &Workspace, selection: Option<Selection>) {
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

    /// Brings the diagram up to the moment's cluster.
    fn follow(&mut self, revision: u32, moment: &Moment, request: &FrameRequest) {
        self.view = request.view;
        if core::mem::replace(&mut self.revision, revision) != revision {
            (self.diagram, self.moving) = (None, None);
            self.arrangements.clear();
        }
        let same_lens = self.diagram.as_ref().filter(|diagram| diagram.lens == request.lens);
        if same_lens.is_some_and(|diagram| Arc::ptr_eq(&diagram.cluster, &moment.cluster)) {
            return;
        }
        // A new focus, or folding everything, is a new picture: holding the rest still would leave it full of holes.
        let scope = |lens: &Lens| (lens.focus, lens.fold_all);
        let afresh =
            self.diagram.as_ref().is_some_and(|diagram| scope(&diagram.lens) != scope(&request.lens));
        let diagram = Diagram::new(
            moment.cluster.clone(),
            &request.lens,
            if afresh { &[] } else { &self.arrangements },
        );
        self.minimap = Some(minimap::minimap(&diagram.arrangement.layout));
        let left = self.arrangements.last().filter(|latest| !Arc::ptr_eq(latest, &diagram.arrangement));
        if let Some(left) = left {
            self.moving = request.clock_ms.map(|now| (left.clone(), now));
        }
        self.arrangements.retain(|known| !Arc::ptr_eq(known, &diagram.arrangement));
        self.arrangements.drain(..self.arrangements.len().saturating_sub(MOST_ARRANGEMENTS));
        self.arrangements.push(diagram.arrangement.clone());
        self.survey = Survey::of(&moment.cluster);
        self.diagram = Some(diagram);
    }

    fn graph(
        &mut self,
        moment: &Moment,
        request: &FrameRequest,
        ensemble: Option<&Ensemble>,
        marks: &Marks,
        colouring: &Colouring,
    ) -> (Scene, bool) {
        let Some(diagram) = self.diagram.as_ref().filter(|diagram| !diagram.summaries.is_empty()) else {
            let note = if self.has_input {
                "The input has no job graph to draw."
            } else {
                "No job exists at this time."
            };
            return (Scene::note(note, request.size), false);
        };
        let share = |began: f64| request.clock_ms.map_or(1.0, |now| ((now - began) / MOVE_MS) as f32);
        self.moving.take_if(|(_, began)| share(*began) >= 1.0);
        let between = self.moving.as_ref().map(|(left, began)| {
            let share = share(*began);
            blend(left, &diagram.arrangement, share * share * (3.0 - 2.0 * share))
        });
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

fn caption(workspace: &Workspace, history: &History, at: Millis) -> String {
    if let Some(reason) = workspace.stop_reason(at) {
        return reason;
    }
    let said = history.captions.partition_point(|caption| caption.at <= at);
    match said.checked_sub(1).and_then(|latest| history.captions.get(latest)) {
        Some(caption) => caption.text.clone(),
        None if history.barriers.is_empty() => "No job is running, so meta sends no barriers.".to_owned(),
        None => "Meta waits for its next tick.".to_owned(),
    }
}

/// When the next barrier sets out, if none is on its way now.
fn quiet_until(history: &History, moment: &Moment, simulated: Millis) -> Millis {
    /// Any barrier that is still travelling is among the latest few; older ones are stuck in a queue.
    const RECENT: usize = 32;
    /// A barrier that takes longer than this is held up, and there is nothing to gain from watching slowly.
    const HELD_UP_MS: Millis = 900;
    let sent = history.barriers.partition_point(|barrier| barrier.injected <= moment.at);
    let (past, future) = history.barriers.split_at(sent);
    let open = |end: Option<Millis>| end.is_none_or(|end| end > moment.at);
    let mut travelling =
        past.iter().rev().take(RECENT).filter(|barrier| open(barrier.collected.or(barrier.lost)));
    match travelling.next_back() {
        Some(oldest) if moment.at - oldest.injected < HELD_UP_MS => moment.at,
        _ => future.first().map_or(simulated, |next| next.injected),
    }
}
