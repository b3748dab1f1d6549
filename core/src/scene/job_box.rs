//! A job's box and title, and the one tile that stands for its fragments when it is folded or far away.

use super::graph::{Detail, GraphPicture, graph_role};
use super::{Align, Face, Font, Role, Scene, Selection, Shape, Stroke, centre, job_summary};
use crate::layout::{Rect, TITLE_HEIGHT};
use crate::model::{Job, JobId};
use crate::prelude::*;
use crate::simulate::{JobPhase, Passed};
use crate::text;

/// The least size of a name on screen, in pixels.
const READABLE: f32 = 9.5;
const TILE_RADIUS: f32 = 9.0;

/// Square corners are far quicker to paint.
fn tile_radius(zoom: f32) -> f32 {
    if TILE_RADIUS * zoom < 1.0 { 0.0 } else { TILE_RADIUS }
}

impl GraphPicture<'_> {
    fn has_own_graph(&self, job: JobId) -> bool {
        self.moment
            .jobs
            .get(&job)
            .is_some_and(|activity| activity.independent && activity.phase != JobPhase::Idle)
    }

    pub(super) fn job_box(&self, scene: &mut Scene, job: &Job, place: Rect) {
        let own_graph = self.has_own_graph(job.id);
        let fill = if own_graph { Some(Role::JobGraphSoft) } else { (!job.stub).then_some(Role::Job) };
        self.frame(scene, job, place, fill);
    }

    /// Jobs from afar. All that lies under their shading is the scene's backdrop.
    pub(super) fn job_tiles(&self, scene: &mut Scene, jobs: &[(&Job, Rect)]) {
        let border = Stroke::solid(Role::Edge, 0.7 * 1.0_f32.max(1.0 / scene.camera.zoom));
        let mut shades: Vec<_> =
            jobs.iter().filter_map(|&(job, place)| self.tile(scene, job, place, border)).collect();
        scene.backdrop = Some((scene.shapes.len(), self.layout.bounds));
        shades.sort_by_key(|&(_, role)| role);
        self.shade(scene, &shades);
        jobs.iter().for_each(|&(job, place)| self.frame(scene, job, place, None));
    }

    fn frame(&self, scene: &mut Scene, job: &Job, place: Rect, fill: Option<Role>) {
        let hair = 1.0_f32.max(1.0 / scene.camera.zoom);
        let stroke = match () {
            () if self.selection == Some(Selection::Job(job.id)) => {
                Some(Stroke::solid(Role::Accent, 2.0 * hair))
            }
            () if self.has_own_graph(job.id) => Some(Stroke::dashed(Role::JobGraph, hair)),
            () if job.stub => Some(Stroke::dashed(Role::Edge, hair)),
            () => None,
        };
        if fill.is_some() || stroke.is_some() {
            scene.shapes.push(Shape::Box { rect: place, radius: 12.0, fill, stroke });
        }
        scene.target(place, Selection::Job(job.id));
    }

    pub(super) fn folded_box(&self, scene: &mut Scene, job: JobId, place: Rect, detail: Detail) {
        let Some(whole) = self.diagram.cluster.jobs.get(&job) else { return };
        let shade = self.tile(scene, whole, place, Stroke::solid(Role::Border, 1.0));
        self.shade(scene, shade.as_slice());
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

    /// Draws the tile, and gives its shade. That grows from the left as its fragments pass the barrier, or has the
    /// highest of their colours.
    fn tile(&self, scene: &mut Scene, job: &Job, place: Rect, border: Stroke) -> Option<(Rect, Role)> {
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
        let alarm = Stroke::solid(Role::Danger, 2.0_f32.max(2.0 / zoom));
        scene.outline(place, tile_radius(zoom), Some(Role::Card), if troubled { alarm } else { border });
        if self.colouring.legend.is_some() {
            let roles = job.fragments.iter().filter_map(|id| Some(self.colouring.fragments.get(id)?.0));
            return Some((place, roles.max()?));
        }
        let filled = Rect { w: place.w * passed as f32 / job.fragments.len() as f32, ..place };
        Some((filled, graph_role(graph.filter(|_| passed > 0)?)))
    }

    fn shade(&self, scene: &mut Scene, shades: &[(Rect, Role)]) {
        if !shades.is_empty() {
            let (radius, opacity) =
                (tile_radius(scene.camera.zoom), if self.colouring.legend.is_some() { 0.55 } else { 0.2 });
            scene.faded(opacity, |scene| {
                shades.iter().for_each(|&(place, role)| scene.fill(place, radius, role))
            });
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
