//! Plays a cluster that comes from inputs, with what they observed and what the checks found.

use super::{Dressing, Look, NOTHING_TO_DIAGNOSE, Overlay, Player, Staging, ViewName};
use crate::diagnose::{Severity, diagnose, fold_trees};
use crate::engine::colours::colouring;
use crate::engine::diagnosis::{Held, marks};
use crate::import::{Case, Merged};
use crate::placement::ensembles;
use crate::prelude::*;
use crate::scenario::Scenario;
use crate::scene::ColourBy;
use crate::scene::graph::Marks;
use crate::simulate::{Moment, Run};

/// Runs a scenario on the case's cluster. Either may be missing.
pub fn open(case: &Case, scenario: Option<&str>, staging: &Staging) -> Result<Player, String> {
    open_with(
        case,
        scenario.unwrap_or_default(),
        staging.over(Look::default()),
        staging.view == Some(ViewName::Diagnosis),
    )
}

/// `with_verdict` also marks what the first finding blames.
pub fn open_with(case: &Case, text: &str, look: Look, with_verdict: bool) -> Result<Player, String> {
    let scenario = Scenario::parse(text).map_err(|error| error.render(text))?;
    let run = Run::new(case.cluster(), &scenario, 0).map_err(|error| error.render(text))?;
    if case.is_empty() && with_verdict {
        return Err(NOTHING_TO_DIAGNOSE.to_owned());
    }
    // Once a scenario acts on the cluster, the picture is no longer of the capture.
    let untouched = !case.is_empty() && scenario.statements.iter().all(|statement| statement.at.is_none());
    let mut observed = Observed {
        has_input: !case.is_empty(),
        untouched,
        held: untouched.then(|| Held::of(&fold_trees(case.merged().into()))).flatten(),
        colours: (look.colour != ColourBy::Barrier).then(|| (look.colour, case.merged().clone())),
        ..Observed::default()
    };
    if with_verdict {
        let diagnosis = diagnose(case.merged().into());
        let first =
            diagnosis.findings.first().filter(|finding| untouched && finding.severity > Severity::Note);
        observed.marks = first.map(|finding| marks(case.cluster(), finding)).unwrap_or_default();
        observed.verdict = Some(diagnosis.verdict);
    }
    let adds = observed.has_input || observed.colours.is_some();
    Player::new(run, scenario, look, adds.then(|| Box::new(observed) as _))
}

#[derive(Default)]
struct Observed {
    has_input: bool,
    untouched: bool,
    held: Option<Held>,
    colours: Option<(ColourBy, Merged)>,
    marks: Marks,
    verdict: Option<String>,
}

impl Overlay for Observed {
    fn has_input(&self) -> bool {
        self.has_input
    }

    fn has_verdict(&self) -> bool {
        self.verdict.is_some()
    }

    fn dress(&self, moment: &mut Moment) -> Dressing {
        let at_capture = self.has_input && moment.at == 0;
        let caption = (at_capture && self.untouched).then(|| match &self.held {
            Some(held) => held.show(moment),
            None => "As the input gives it. Round actors are placed on an assumption.".to_owned(),
        });
        let colour = |(by, input): &(ColourBy, Merged)| {
            colouring(*by, moment, &ensembles(&moment.cluster), input, at_capture)
        };
        Dressing {
            marks: if at_capture { self.marks.clone() } else { Marks::default() },
            colouring: self.colours.as_ref().map(colour).unwrap_or_default(),
            caption,
            commentary: self.verdict.clone(),
        }
    }
}
