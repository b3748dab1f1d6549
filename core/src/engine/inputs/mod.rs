//! What the page shows of its inputs.

pub mod collection;

use serde::{Deserialize, Serialize};

use super::OpenCase;
use import::{Case, Disagreement, Input, Relation};
use model::prelude::*;
use model::text;
use model::{InputId, Place};

/// Past this many, an input's remarks and the disagreements are only counted.
const MOST_SHOWN: usize = 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InputsRequest {
    List,
    Remove(InputId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InputsReply {
    List(InputList),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputList {
    pub inputs: Vec<InputRow>,
    pub disagreements: Vec<Remark>,
    /// Counts the problems and disagreements, if there are any.
    pub warning: Option<String>,
    pub next: Option<NextInput>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputRow {
    pub id: InputId,
    pub name: String,
    /// What was read from it.
    pub read: String,
    pub is_cut: bool,
    pub problems: Vec<Remark>,
    pub skipped: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub place: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextInput {
    pub sentence: String,
    pub request: String,
}

pub(super) fn handle(workspace: &mut OpenCase, request: InputsRequest) -> super::Reply {
    match request {
        InputsRequest::List => super::Reply::Inputs(InputsReply::List(list(&workspace.case))),
        InputsRequest::Remove(id) => {
            if workspace.case.remove(id) {
                workspace.inputs_changed();
            }
            workspace.overview(Vec::new())
        }
    }
}

fn list(case: &Case) -> InputList {
    let merged = case.merged();
    let counts = [(case.problems().count(), "problem"), (merged.disagreements.len(), "disagreement")];
    let found =
        counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| text::count(count, noun));
    let next = merged.suggestion().filter(|_| !case.is_empty());
    InputList {
        inputs: case.inputs().map(|input| row(case, input)).collect(),
        disagreements: first_few(
            merged.disagreements.iter().map(|disagreement| contrast(case, disagreement)),
        ),
        warning: Some(text::list(found, 2))
            .filter(|found| !found.is_empty())
            .map(|found| format!("{found} in the inputs")),
        next: next.map(|next| NextInput {
            sentence: format!("Add {} for {}.", next.name, next.adds),
            request: next.request,
        }),
    }
}

fn row(case: &Case, input: &Input) -> InputRow {
    let mut seen = BTreeSet::new();
    let formats =
        input.outputs.iter().filter(|output| output.skipped.is_none()).map(|output| &*output.format);
    let read = text::list(formats.filter(|format| seen.insert(*format)), 6);
    let remark = |place, text| Remark {
        place: located(case, place)
            .trim_start_matches(&*input.name)
            .trim_start_matches([',', '/', ' '])
            .to_owned(),
        text,
    };
    let skipped = input.outputs.iter().filter_map(|output| {
        Some(remark(output.place, format!("{}: {}", output.format, output.skipped.as_ref()?)))
    });
    InputRow {
        id: input.id,
        name: input.name.clone(),
        read: if read.is_empty() { "nothing was taken from it".to_owned() } else { read },
        is_cut: input.outputs.iter().any(|output| output.cut),
        problems: first_few(
            input.problems.iter().map(|problem| remark(problem.place, problem.message.clone())),
        ),
        skipped: first_few(skipped),
    }
}

fn contrast(case: &Case, Disagreement { subject, what, kept, other, relation }: &Disagreement) -> Remark {
    let side = |(value, place): &(String, Place)| format!("{value} ({})", located(case, *place));
    let lead = match relation {
        Relation::Changed => "",
        Relation::Mixed => "Different clusters: ",
        Relation::SetApart => "Set apart as another cluster's: ",
    };
    Remark {
        place: format!("{lead}{subject}, {what}"),
        text: format!("Shown: {}\nAlso stated: {}", side(kept), side(other)),
    }
}

fn located(case: &Case, place: Place) -> String {
    case.locate(place)
        .map(|location| format!("{}, line {}", location.file, location.line))
        .unwrap_or_default()
}

fn first_few(mut remarks: impl Iterator<Item = Remark>) -> Vec<Remark> {
    let mut shown: Vec<Remark> = remarks.by_ref().take(MOST_SHOWN).collect();
    if let rest @ 1.. = remarks.count() {
        shown.push(Remark { place: String::new(), text: format!("and {} more", text::grouped(rest as u64)) });
    }
    shown
}
