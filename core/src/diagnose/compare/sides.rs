//! Tells which of the open inputs are two captures of the same thing.

use serde::{Deserialize, Serialize};

use crate::diagnose::trees::moments;
use crate::import::Case;
use crate::model::{Clock, InputId, Known, Origin};
use crate::prelude::*;

/// The part that an input takes in a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Earlier,
    Later,
    /// It has no counterpart, and serves both sides.
    Both,
}

/// Each input's side, or nothing if no two inputs capture the same thing.
pub fn sides(case: &Case) -> BTreeMap<InputId, Side> {
    let merged = case.merged();
    // The firmest signs come first, and an input keeps the first side that it is given.
    let mut pairs: Vec<(InputId, InputId)> = Vec::new();
    for clock in [Clock::Wall, Clock::Committed] {
        let captures = merged.live.captures.iter().filter(|capture| capture.clock == clock);
        let times: BTreeSet<_> = captures.map(|capture| (capture.unix_ms, capture.place.input)).collect();
        pairs.extend(
            times.last().into_iter().flat_map(|last| {
                times.iter().filter(|first| first.0 < last.0).map(|first| (first.1, last.1))
            }),
        );
    }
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
    pairs.extend(merged.disagreements.iter().map(|disagreement| {
        let (one, other) = (disagreement.kept.1.input, disagreement.other.1.input);
        (one.min(other), one.max(other))
    }));
    let mut sides = BTreeMap::new();
    for (earlier, later) in pairs.into_iter().filter(|(earlier, later)| earlier != later) {
        sides.entry(earlier).or_insert(Side::Earlier);
        sides.entry(later).or_insert(Side::Later);
    }
    if sides.is_empty() {
        return sides;
    }
    case.inputs().map(|input| (input.id, sides.get(&input.id).copied().unwrap_or(Side::Both))).collect()
}
