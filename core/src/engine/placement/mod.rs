//! The Placement view, and what the inspector says of ensembles, edges and actors.

mod describe;
mod forms;
mod lapsing;
mod picture;
mod summary;
mod table;

use serde::{Deserialize, Serialize};

pub use forms::{Field, Form, FormKind};
pub use summary::{Summary, Warning};

use self::lapsing::NamedChange;
use super::panel::Section;
use super::{FrameRequest, OpenCase, View};
use draw::layout::Rect;
use draw::scene::{Camera, Scene, Selection, Size};
use meta::placement::{Change, Impact, what_if};
use model::prelude::*;
use model::{Cluster, Fact, FragmentId, WorkerId};
pub(super) use picture::Picture;
use sim::simulate::{Millis, Moment};
pub(super) use table::PlacementTable;
use workspace::WhatIf;

/// How long vnodes take to change worker, on the page's clock.
const MOVE_MS: f64 = 1400.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlacementRequest {
    /// The first change is made to the cluster as it is at this time.
    pub at: Millis,
    pub selection: Option<Selection>,
    pub action: PlacementAction,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PlacementAction {
    Look,
    /// A form, and what its fields hold.
    Submit(FormKind, Vec<String>),
    Make(Change),
    /// By position among the changes.
    Withdraw(usize),
    Clear,
    /// Shows the cluster after the changes, or before them.
    Show {
        after: bool,
    },
}

/// Everything that the view's controls show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlacementReply {
    pub forms: Vec<Form>,
    /// `None` until there is a change.
    pub summary: Option<Summary>,
    pub after: bool,
    /// Why each of the changes that can no longer be made cannot. They are numbered on from the summary's.
    pub lapsed: Vec<String>,
    /// All the changes, to be stored.
    pub what_if: Option<WhatIf>,
    /// Why the action was not taken. Everything else is as it was.
    pub refusal: Option<String>,
}

/// Changes, and what they do to the cluster of one moment.
struct Trial {
    base: Arc<Cluster>,
    changes: Vec<Change>,
    before: Arc<Cluster>,
    after: Arc<Cluster>,
    impact: Impact,
    summary: Summary,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Motion {
    #[default]
    Still,
    /// It begins with the next frame.
    Due,
    Since(f64),
}

/// What a still picture of one table depends on.
type Look = (Camera, Size, Option<Selection>, bool);

#[derive(Default)]
pub(super) struct PlacementView {
    /// The case that the changes belong to, and the run that they were last made to.
    case: u32,
    run: u32,
    /// The time of the run at which they are made.
    at: Millis,
    trial: Option<Trial>,
    /// Changes that the cluster no longer allows, each with the reason. They count again once it does.
    lapsed: Vec<(NamedChange, String)>,
    shows_before: bool,
    motion: Motion,
    table: Option<PlacementTable>,
    still: Option<(Look, Scene)>,
    /// The edge whose actor is now selected, or the edge itself.
    edge: Option<(FragmentId, FragmentId)>,
    described: Option<(Arc<Cluster>, Selection, Vec<Section>)>,
    /// A moment's cluster and dead workers, and what [`living`] makes of them.
    living: Option<(Arc<Cluster>, Vec<WorkerId>, Arc<Cluster>)>,
}

impl PlacementView {
    pub fn handle(&mut self, workspace: &mut OpenCase, request: PlacementRequest) -> super::Reply {
        self.follow(workspace);
        let (base, at) = match &self.trial {
            Some(trial) => (trial.base.clone(), self.at),
            None => (living(&workspace.moment(request.at).unwrap_or_default()), request.at),
        };
        let refusal = self.act(request.action, &base, at).err();
        let latest = self.trial.as_ref().map_or(&base, |trial| &trial.after);
        super::Reply::Placement(PlacementReply {
            forms: forms::forms(latest, request.selection),
            summary: self.trial.as_ref().map(|trial| trial.summary.clone()),
            after: !self.shows_before,
            lapsed: self.lapsed.iter().map(|(_, reason)| reason.clone()).collect(),
            what_if: self.what_if(workspace),
            refusal,
        })
    }

    /// The changes being tried, to be saved.
    pub fn what_if(&self, workspace: &OpenCase) -> Option<WhatIf> {
        let made = self.trial.iter().flat_map(|trial| &trial.changes);
        let changes: Vec<_> = made.chain(self.lapsed.iter().map(|(wish, _)| &wish.change)).cloned().collect();
        (self.case == workspace.cases() && !changes.is_empty()).then_some(WhatIf {
            at: self.at,
            changes,
            shows_before: self.shows_before,
        })
    }

    /// Makes saved changes again.
    pub fn restore(&mut self, workspace: &mut OpenCase, WhatIf { at, changes, shows_before }: WhatIf) {
        (self.at, self.shows_before) = (at, shows_before);
        self.rehearse(workspace, changes.into_iter().map(NamedChange::from).collect());
    }

    /// Makes the changes again when the inputs or the scenario have changed, and forgets those of another case.
    pub fn follow(&mut self, workspace: &mut OpenCase) {
        if self.case != workspace.cases() {
            *self = Self { case: workspace.cases(), run: workspace.runs(), ..Self::default() };
        } else if self.run != workspace.runs() {
            let made = self.trial.iter().flat_map(|trial| {
                trial.changes.iter().map(|change| NamedChange::new(change.clone(), &trial.after))
            });
            let wishes = made.chain(self.lapsed.iter().map(|(wish, _)| wish.clone())).collect();
            self.rehearse(workspace, wishes);
        }
    }

    fn rehearse(&mut self, workspace: &mut OpenCase, wishes: Vec<NamedChange>) {
        let Self { at, shows_before, .. } = *self;
        let (trial, lapsed) = if wishes.is_empty() {
            Default::default()
        } else {
            lapsing::rehearse(&living(&workspace.moment(at).unwrap_or_default()), at, wishes)
        };
        let (case, run) = (workspace.cases(), workspace.runs());
        *self = Self { case, run, at, trial, lapsed, shows_before, ..Self::default() };
    }

    fn act(&mut self, action: PlacementAction, base: &Arc<Cluster>, at: Millis) -> Result<(), String> {
        let mut changes = self.trial.as_ref().map(|trial| trial.changes.clone()).unwrap_or_default();
        match action {
            PlacementAction::Look => return Ok(()),
            PlacementAction::Show { after } => {
                (self.shows_before, self.motion) = (!after, Motion::Due);
                return Ok(());
            }
            PlacementAction::Submit(kind, fields) => {
                let latest = self.trial.as_ref().map_or(base, |trial| &trial.after);
                forms::add(&mut changes, forms::read(latest, kind, &fields)?);
            }
            PlacementAction::Make(change) => forms::add(&mut changes, change),
            PlacementAction::Withdraw(position) if position < changes.len() => drop(changes.remove(position)),
            PlacementAction::Withdraw(position) => {
                if position - changes.len() < self.lapsed.len() {
                    self.lapsed.remove(position - changes.len());
                }
                return Ok(());
            }
            PlacementAction::Clear => {
                changes.clear();
                self.lapsed.clear();
            }
        }
        let trial = if changes.is_empty() { None } else { Some(Trial::new(base.clone(), at, changes)?) };
        let (case, run, lapsed) = (self.case, self.run, core::mem::take(&mut self.lapsed));
        *self = Self { case, run, at, trial, lapsed, motion: Motion::Due, ..Self::default() };
        Ok(())
    }

    /// The view's picture, and whether it is still moving.
    pub fn draw(&mut self, moment: &Moment, request: &FrameRequest) -> (Scene, bool) {
        let progress = self.progress(request.clock_ms);
        let now = self.living(moment);
        let (before, after) = self.trial.as_ref().map_or((&now, &now), |trial| (&trial.before, &trial.after));
        if self.table.take_if(|table| !table.shows(after, request.size)).is_some() {
            self.still = None;
        }
        let impact = self.trial.as_ref().map(|trial| &trial.impact);
        let table = self
            .table
            .get_or_insert_with(|| PlacementTable::new(before.clone(), after.clone(), impact, request.size));
        let camera = request.camera.unwrap_or_else(|| table.camera());
        let look = (camera, request.size, request.selection, self.shows_before);
        if let Some((_, scene)) = self.still.as_ref().filter(|(drawn, _)| progress >= 1.0 && *drawn == look) {
            return (scene.clone(), false);
        }
        let edge = edge_in_view(self.edge, request.selection);
        let share = if self.shows_before { 1.0 - progress } else { progress };
        let scene = Picture::new(table, impact, camera, share, request.selection, edge).draw();
        self.still = (progress >= 1.0).then(|| (look, scene.clone()));
        (scene, progress < 1.0)
    }

    /// As [`living`], but the same allocation for as long as nothing changes, since that is what keeps a picture.
    fn living(&mut self, moment: &Moment) -> Arc<Cluster> {
        let dead = || moment.dead_workers.iter().copied();
        self.living.take_if(|(cluster, known, _)| {
            !Arc::ptr_eq(cluster, &moment.cluster) || !dead().eq(known.iter().copied())
        });
        self.living
            .get_or_insert_with(|| (moment.cluster.clone(), dead().collect(), living(moment)))
            .2
            .clone()
    }

    /// How far the vnodes have moved, from 0 to 1.
    fn progress(&mut self, clock_ms: Option<f64>) -> f32 {
        self.motion = match (self.motion, clock_ms.filter(|_| self.trial.is_some())) {
            (Motion::Due, Some(now)) => Motion::Since(now),
            (Motion::Since(began), Some(now)) if now - began < MOVE_MS => self.motion,
            _ => Motion::Still,
        };
        match (self.motion, clock_ms) {
            (Motion::Since(began), Some(now)) => ((now - began) / MOVE_MS) as f32,
            _ => 1.0,
        }
    }

    pub fn locate(&self, selection: Selection) -> Option<Rect> {
        self.table.as_ref()?.locate(selection)
    }

    /// Sections for the inspector, in any view.
    pub fn describe(&mut self, moment: &Moment, request: &FrameRequest) -> Vec<Section> {
        self.edge = edge_in_view(self.edge, request.selection);
        let Some(selection) = request.selection else { return Vec::new() };
        let now = self.living(moment);
        let trial = self.trial.as_ref().filter(|_| request.view == View::Placement);
        let shown = trial.map_or(&now, |trial| if self.shows_before { &trial.before } else { &trial.after });
        self.described
            .take_if(|(cluster, described, _)| !Arc::ptr_eq(cluster, shown) || *described != selection);
        let (.., sections) = self.described.get_or_insert_with(|| {
            let mut sections = describe::sections(shown, selection, self.edge);
            sections.extend(trial.and_then(|trial| summary::of_selection(trial, selection)));
            (shown.clone(), selection, sections)
        });
        sections.clone()
    }
}

impl Trial {
    fn new(base: Arc<Cluster>, at: Millis, changes: Vec<Change>) -> Result<Self, String> {
        let rehearsal = what_if(&base, &changes, import::plan_job).map_err(|refusal| refusal.to_string())?;
        let summary = Summary::new(&rehearsal, &changes, at);
        let (before, after) = (Arc::new(rehearsal.before), Arc::new(rehearsal.after));
        Ok(Self { base, changes, before, after, impact: rehearsal.impact, summary })
    }
}

/// The moment's cluster, with the workers that have been killed marked as down.
pub(super) fn living(moment: &Moment) -> Arc<Cluster> {
    let mut cluster = moment.cluster.clone();
    for &id in &moment.dead_workers {
        Arc::make_mut(&mut cluster)
            .workers
            .entry(id)
            .and_modify(|worker| worker.is_running = Some(Fact::computed(false)));
    }
    cluster
}

/// An edge stays in view while the user picks among the actors at its ends.
fn edge_in_view(
    last: Option<(FragmentId, FragmentId)>,
    selection: Option<Selection>,
) -> Option<(FragmentId, FragmentId)> {
    match selection? {
        Selection::Edge(from, to) => Some((from, to)),
        Selection::Actor(fragment, _) => last.filter(|&(from, to)| fragment == from || fragment == to),
        _ => None,
    }
}
