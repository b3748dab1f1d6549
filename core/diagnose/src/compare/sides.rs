//! Tells which of the open inputs are two captures of the same thing.

use crate::trees::moments;
use import::{Case, Relation};
use model::diagnosis::Side;
use model::prelude::*;
use model::{InputId, Known, Origin};

/// Each input's side, or nothing if no two inputs capture the same thing.
pub fn sides(case: &Case) -> BTreeMap<InputId, Side> {
    let merged = case.merged();
    // The firmest signs come first, and an input keeps the first side that it is given.
    let mut pairs: Vec<(InputId, InputId)> = Vec::new();
    let earlier: BTreeSet<InputId> =
        merged.earlier.iter().flat_map(|moment| moment.inputs.iter().copied()).collect();
    // An input with no clock and nothing that another contradicts can serve both sides.
    let is_dated = |id: &InputId| {
        let disputed =
            merged.disagreements.iter().flat_map(|disagreement| [disagreement.kept.1, disagreement.other.1]);
        let timed = merged
            .live
            .captures
            .iter()
            .map(|capture| capture.place)
            .chain(merged.evidence.dumps.iter().map(|dump| dump.place));
        let sampled = merged.live.stats.iter().map(|sample| sample.place).filter(|_| earlier.contains(id));
        timed.chain(sampled).chain(disputed).any(|place| place.input == *id)
    };
    let used = || case.inputs().map(|input| input.id).filter(|id| !merged.set_apart.contains(id));
    let (old, new): (Vec<_>, Vec<_>) = used().filter(is_dated).partition(|id| earlier.contains(id));
    pairs.extend(old.first().into_iter().flat_map(|&first| new.iter().map(move |&later| (first, later))));
    pairs.extend(new.first().into_iter().flat_map(|&last| old.iter().map(move |&earlier| (earlier, last))));
    if let [(_, later), (_, earlier), ..] = &moments(&merged.evidence)[..] {
        pairs.extend(
            earlier.iter().flat_map(|old| later.iter().map(|new| (old.place.input, new.place.input))),
        );
    }
    let mut plans = BTreeMap::new();
    let planned = merged.cluster.jobs.values().filter(|job| job.planned);
    // A plan seldom names its job. Two without names may be of one query; more are a set of jobs.
    let is_pair = planned.clone().count() == 2;
    for job in planned.filter(|job| is_pair || job.name.is_some()) {
        if let Origin::Observed(place) = job.origin {
            let first = *plans.entry(job.name.value()).or_insert(place.input);
            pairs.push((first.min(place.input), first.max(place.input)));
        }
    }
    pairs.extend(
        merged.disagreements.iter().filter(|disagreement| disagreement.relation != Relation::SetApart).map(
            |disagreement| {
                let (one, other) = (disagreement.kept.1.input, disagreement.other.1.input);
                (one.min(other), one.max(other))
            },
        ),
    );
    let mut sides = BTreeMap::new();
    for (earlier, later) in pairs.into_iter().filter(|(earlier, later)| earlier != later) {
        sides.entry(earlier).or_insert(Side::Earlier);
        sides.entry(later).or_insert(Side::Later);
    }
    if sides.is_empty() {
        return sides;
    }
    used().map(|id| (id, sides.get(&id).copied().unwrap_or(Side::Both))).collect()
}
