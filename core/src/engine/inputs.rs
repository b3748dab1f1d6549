//! What the page shows of its inputs.

use super::open_case::OpenCase;
use crate::messages::{InputList, InputRow, InputsReply, InputsRequest, NextInput, Remark, Reply};
use import::{Case, Disagreement, Input, Relation};
use model::Place;
use model::prelude::*;
use model::text;

/// Past this many, an input's remarks and the disagreements are only counted.
const MOST_SHOWN: usize = 30;

pub(super) fn handle(open: &mut OpenCase, request: InputsRequest) -> Reply {
    match request {
        InputsRequest::List => Reply::Inputs(InputsReply::List(list(&open.case))),
        InputsRequest::Remove(id) => {
            if open.case.remove(id) {
                open.inputs_changed();
            }
            open.overview(Vec::new())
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
