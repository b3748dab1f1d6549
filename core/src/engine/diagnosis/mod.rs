//! What the page shows of a diagnosis.

mod finding;
mod held;
mod trees;
pub mod trial;

use serde::{Deserialize, Serialize};

pub(super) use self::finding::marks;
pub use self::finding::{FindingView, InputLines};
pub(super) use self::held::Held;
pub use self::trees::TreePage;
pub use self::trial::{Curve, TrialResult};
use super::{Notice, OpenCase, Source};
use crate::report::inspect::problems;
use crate::report::markdown::markdown_report;
use diagnose::{
    Comparison, Diagnosis, JobTrees, Side, compare, diagnose, diagnose_with_trees, fold_trees, sides,
};
use draw::scene::graph::Marks;
use import::Case;
use model::prelude::*;
use model::{InputId, Label, Place};
use sim::simulate::Moment;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum DiagnosisRequest {
    Verdict,
    /// Marks a finding in the graph, by its position, or none.
    Choose(Option<usize>),
    /// The input around these lines.
    Lines(Place, u32),
    /// The await trees of the jobs, fragments and actors that match.
    Trees(String),
    Report,
    /// Runs a finding's trial, with its remedy and without.
    Try(usize),
    Compare(Vec<(InputId, Side)>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum DiagnosisReply {
    Verdict(Option<Box<Verdict>>),
    Chosen(Option<FindingView>),
    Lines(InputLines),
    Trees(TreePage),
    Report(String),
    Tried(Result<TrialResult, String>),
    Compared(Box<Comparison>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub diagnosis: Diagnosis,
    pub has_trees: bool,
    /// The inputs by name, if some of them can be compared.
    pub sides: Vec<(InputId, String, Side)>,
}

/// What has been worked out for one revision of the inputs.
#[derive(Default)]
pub struct DiagnosisView {
    revision: u32,
    diagnosis: Option<Diagnosis>,
    trees: Option<Vec<JobTrees>>,
    marks: Marks,
    /// `Some(None)` once it is known that no barrier is held.
    held: Option<Option<Held>>,
}

impl DiagnosisView {
    pub fn handle(&mut self, workspace: &mut OpenCase, request: DiagnosisRequest) -> super::Reply {
        self.follow(workspace);
        let case = &workspace.case;
        let diagnosis = self.diagnosis.get_or_insert_with(|| diagnose(case.merged().into()));
        super::Reply::Diagnosis(match request {
            DiagnosisRequest::Verdict => DiagnosisReply::Verdict(
                (workspace.source() == Source::Inputs).then(|| verdict(case, diagnosis)),
            ),
            DiagnosisRequest::Choose(position) => {
                let chosen = position.and_then(|position| diagnosis.findings.get(position));
                self.marks =
                    chosen.map(|finding| finding::marks(case.cluster(), finding)).unwrap_or_default();
                DiagnosisReply::Chosen(chosen.map(|finding| FindingView::of(case, finding)))
            }
            DiagnosisRequest::Lines(place, last_line) => {
                DiagnosisReply::Lines(InputLines::around(case, diagnosis, place, last_line))
            }
            DiagnosisRequest::Trees(query) => DiagnosisReply::Trees(TreePage::of(
                self.trees.get_or_insert_with(|| fold_trees(case.merged().into())),
                &query,
            )),
            DiagnosisRequest::Report => {
                DiagnosisReply::Report(markdown_report(case, diagnosis, &problems(case)))
            }
            DiagnosisRequest::Try(position) => {
                let trial = diagnosis.findings.get(position).and_then(|finding| finding.trial.as_ref());
                DiagnosisReply::Tried(
                    trial
                        .ok_or_else(|| "this finding has no trial".to_owned())
                        .and_then(|trial| trial::run(case.cluster(), trial)),
                )
            }
            DiagnosisRequest::Compare(sides) => DiagnosisReply::Compared(Box::new(comparison(case, &sides))),
        })
    }

    /// The diagnosis of the open inputs.
    pub fn of(&mut self, workspace: &OpenCase) -> &Diagnosis {
        self.follow(workspace);
        self.diagnosis.get_or_insert_with(|| diagnose(workspace.case.merged().into()))
    }

    /// Plays a finding's trial in place of the scenario.
    pub fn play_trial(&mut self, workspace: &mut OpenCase, trial: (u32, bool)) -> Result<(), Notice> {
        let text = trial_text(self.of(workspace), trial)
            .ok_or_else(|| Notice::note("The trial is not played", "Its finding no longer has one."))?;
        workspace.play_trial(Some((trial, text)));
        Ok(())
    }

    /// Does the slow part of the verdict and of the first frame.
    pub fn prepare(&mut self, workspace: &OpenCase) {
        self.follow(workspace);
        if self.diagnosis.is_none() {
            (self.diagnosis, self.trees) = Some(diagnose_with_trees(workspace.case.merged().into())).unzip();
        }
        self.held(workspace);
    }

    fn held(&mut self, workspace: &OpenCase) -> Option<&Held> {
        let trees = self.trees.get_or_insert_with(|| fold_trees(workspace.case.merged().into()));
        self.held.get_or_insert_with(|| Held::of(trees)).as_ref()
    }

    /// What the chosen finding points at in the graph. Asked for every frame.
    pub fn marks(&mut self, workspace: &OpenCase) -> Marks {
        self.follow(workspace);
        if shows_capture(workspace) { self.marks.clone() } else { Marks::default() }
    }

    /// A run starts from a healthy cluster. If the dump shows a barrier held, this puts what it shows in place of the
    /// run's first moment, and gives a caption that says so.
    pub fn show_capture(&mut self, workspace: &OpenCase, moment: &mut Moment) -> Option<String> {
        self.follow(workspace);
        if moment.at > 0 || !shows_capture(workspace) {
            return None;
        }
        Some(self.held(workspace)?.show(moment) + " Play simulates this cluster without the fault.")
    }

    fn follow(&mut self, workspace: &OpenCase) {
        if self.revision != workspace.revision() {
            *self = Self { revision: workspace.revision(), ..Self::default() };
        }
    }
}

/// The scenario of a finding's trial, with the remedy or without.
pub(super) fn trial_text(diagnosis: &Diagnosis, (finding, with_remedy): (u32, bool)) -> Option<String> {
    let trial = diagnosis.findings.get(finding as usize)?.trial.as_ref()?;
    Some(if with_remedy { &trial.with_remedy } else { &trial.without_remedy }.clone())
}

/// A finding is about the capture. Once a scenario acts on the cluster, the picture is no longer of that.
fn shows_capture(workspace: &OpenCase) -> bool {
    workspace.source() == Source::Inputs
        && workspace.scenario().statements.iter().all(|statement| statement.at.is_none())
}

fn verdict(case: &Case, diagnosis: &Diagnosis) -> Box<Verdict> {
    let named =
        sides(case).into_iter().filter_map(|(id, side)| Some((id, case.input(id)?.name.clone(), side)));
    let has_trees = case.merged().evidence.dumps.iter().any(|dump| !dump.actors.is_empty());
    Box::new(Verdict { diagnosis: diagnosis.clone(), has_trees, sides: named.collect() })
}

fn comparison(case: &Case, sides: &[(InputId, Side)]) -> Comparison {
    let without = |other: Side| {
        let mut part = case.clone();
        sides.iter().filter(|&&(_, side)| side == other).for_each(|&(id, _)| _ = part.remove(id));
        part
    };
    let (earlier, later) = (without(Side::Later), without(Side::Earlier));
    let mut comparison = compare(earlier.merged().into(), later.merged().into());
    // Only the cluster's own ids mean the same fragment in the picture of all inputs.
    let is_own = |case: &Case, id| {
        case.cluster().fragments.get(&id).is_some_and(|fragment| fragment.label == Label::Own)
    };
    for change in &mut comparison.changes {
        change.fragments.retain(|&id| is_own(&later, id) && is_own(case, id));
    }
    comparison
}
