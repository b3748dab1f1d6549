//! A job's box and title, and the one tile that stands for its fragments when it is folded or far away.

use super::graph::{Detail, GraphPicture, graph_role};
use super::{Align, Face, Font, Role, Scene, Selection, Shape, Stroke, centre, job_summary, rect};
use crate::layout::{Rect, TITLE_HEIGHT};
use crate::model::{Job, JobId};
use crate::prelude::*;
use crate::simulate::{JobPhase, Passed};
use crate::text;

/// The least size of a name on screen, in pixels.
const READABLE: f32 = 9.5;
const TILE_RADIUS: f32 = 9.0;

impl GraphPicture<'_> {
    fn has_own_graph(&self, job: JobId) -> bool {
        self.moment
            .jobs
            .get(&job)
            .is_some_and(|activity| activity.independent && activity.phase != JobPhase::Idle)
    }

    pub(super) fn job_box(&self, scene: &mut Scene, job: &Job, place: Rect, detail: Detail) {
        let hair = 1.0_f32.max(1.0 / scene.camera.zoom);
        let own_graph = self.has_own_graph(job.id);
        let fill = if own_graph { Some(Role::JobGraphSoft) } else { (!job.stub).then_some(Role::Job) };
        let stroke = match () {
            () if self.selection == Some(Selection::Job(job.id)) => {
                Some(Stroke::solid(Role::Accent, 2.0 * hair))
            }
            () if own_graph => Some(Stroke::dashed(Role::JobGraph, hair)),
            () if job.stub => Some(Stroke::dashed(Role::Edge, hair)),
            () => None,
        };
        if detail == Detail::Jobs {
            self.tile(scene, job, place, Stroke::solid(Role::Edge, hair * 0.7));
        }
        let fill = fill.filter(|_| detail > Detail::Jobs);
        if fill.is_some() || stroke.is_some() {
            scene.shapes.push(Shape::Box { rect: place, radius: 12.0, fill, stroke });
        }
        scene.target(place, Selection::Job(job.id));
    }

    pub(super) fn folded_box(&self, scene: &mut Scene, job: JobId, place: Rect, detail: Detail) {
        let Some(whole) = self.diagram.cluster.jobs.get(&job) else { return };
        self.tile(scene, whole, place, Stroke::solid(Role::Border, 1.0));
        if detail >= Detail::Words {
            let fragments = || self.diagram.cluster.fragments_of(job);
            let actors: usize = fragments().map(|fragment| fragment.actor_list().len()).sum();
            let size = format!(
                "{} · {}",
                text::count(fragments().count(), "fragment"),
                text::count(actors, "actor")
            );
            let middle = centre(place);
            scene.text(
                (middle.x, middle.y),
                Font::SMALL.fit(&size, place.w - 10.0),
                Font::SMALL,
                Role::Text,
                Align::Centre,
            );
        }
    }

    /// It fills from the left as its fragments pass the barrier, or takes the highest of their colours.
    fn tile(&self, scene: &mut Scene, job: &Job, place: Rect, border: Stroke) {
        let (mut troubled, mut passed, mut graph) = (false, 0, None);
        for id in &job.fragments {
            troubled |= self.marks.fragments.contains_key(id);
            if let Some(activity) = self.moment.fragments.get(id) {
                troubled |= !activity.faulty_actors.is_empty();
                passed += usize::from(activity.passed == Passed::All);
                graph = graph.or(Some(activity.graph));
            }
        }
        let zoom = scene.camera.zoom;
        // Square corners are far quicker to paint.
        let radius = if TILE_RADIUS * zoom < 1.0 { 0.0 } else { TILE_RADIUS };
        let alarm = Stroke::solid(Role::Danger, 2.0_f32.max(2.0 / zoom));
        scene.outline(place, radius, Some(Role::Card), if troubled { alarm } else { border });
        let roles = job.fragments.iter().filter_map(|id| Some(self.colouring.fragments.get(id)?.0));
        match (roles.max(), graph) {
            (Some(role), _) => scene.faded(0.55, |scene| scene.fill(place, radius, role)),
            (None, Some(graph)) if passed > 0 && self.colouring.legend.is_none() => {
                let filled =
                    rect(place.x, place.y, place.w * passed as f32 / job.fragments.len() as f32, place.h);
                scene.faded(0.2, |scene| scene.fill(filled, radius, graph_role(graph)));
            }
            _ => {}
        }
    }

    /// The title slides along its box to stay right of `view_left`.
    pub(super) fn job_title(
        &self,
        scene: &mut Scene,
        job: &Job,
        place: Rect,
        detail: Detail,
        view_left: f32,
    ) {
        let size = Font::TITLE.size.max(READABLE / scene.camera.zoom);
        if detail == Detail::Jobs {
            let (font, middle) = (Font { face: Face::Sans, size }, centre(place));
            if size < place.h * 0.95 {
                scene.text(
                    (middle.x, middle.y),
                    font.fit_name(&job.title(), place.w * 0.94),
                    font,
                    Role::Text,
                    Align::Centre,
                );
            }
            return;
        }
        let font = Font { face: Face::Bold, size };
        // A name that has outgrown its strip rises out of it, clear of the fragments.
        let middle = place.y + (TITLE_HEIGHT / 2.0 + 2.0).min(TITLE_HEIGHT - size * 0.55);
        let name = font.fit_name(&job.title(), place.w - 28.0);
        let slide = (view_left - place.x).min(place.w - 28.0 - font.width(&name)).max(0.0);
        let (left, room) = (place.x + 15.0 + slide, place.w - 28.0 - slide);
        let taken = font.width(&name) + 8.0;
        scene.text((left, middle), name, font, Role::Text, Align::Left);
        if detail >= Detail::Words {
            let role = if self.has_own_graph(job.id) { Role::JobGraph } else { Role::Muted };
            let summary = Font::SMALL.fit(&job_summary(job, self.moment.jobs.get(&job.id)), room - taken);
            scene.text((left + taken, middle + 0.5), summary, Font::SMALL, role, Align::Left);
        }
    }
}
