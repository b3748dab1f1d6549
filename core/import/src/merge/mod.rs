//! Joins the facts of all inputs by id. Inputs of another cluster are set apart. Where two inputs disagree the one
//! that was taken later is kept, and the disagreement is listed.

mod actors;
mod disagreement;
mod dumps;
mod foreign;
mod fragments;
mod identity;
mod live;
mod moments;
mod objects;
mod unnumbered;

use self::disagreement::Reconciler;
pub use self::disagreement::{Disagreement, Relation};
pub use self::identity::cluster_mismatch;
use self::moments::TakenTogether;
use super::evidence::Evidence;
use super::facts::{Facts, Stated};
use model::prelude::*;
use model::{Cluster, Coverage, InputId, Listing, Live};

/// The cluster as the latest inputs show it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Merged {
    pub cluster: Cluster,
    pub live: Live,
    pub evidence: Evidence,
    /// A sign of mixed clusters comes first, and then why each input was set apart.
    pub disagreements: Vec<Disagreement>,
    /// The inputs of another cluster, of which nothing is used.
    pub set_apart: BTreeSet<InputId>,
    /// What the inputs of each earlier moment show by themselves, the earliest first.
    pub earlier: Vec<Earlier>,
}

/// The cluster at a moment that later inputs have overtaken.
#[derive(Clone, Debug, PartialEq)]
pub struct Earlier {
    pub inputs: Vec<InputId>,
    pub unix_ms: Option<u64>,
    pub merged: Merged,
}

impl Merged {
    /// A sign that the inputs describe several clusters.
    pub fn mixture(&self) -> Option<&Disagreement> {
        self.disagreements.first().filter(|first| first.relation == Relation::Mixed)
    }
}

/// A sign that `added` is of another cluster than `inputs`.
pub(crate) fn other_cluster(inputs: &[Stated], added: &[Stated]) -> Option<Disagreement> {
    let known = sort_out(inputs).1;
    let signs = sort_out(&[inputs, added].concat()).1;
    signs.into_iter().find(|sign| !known.iter().any(|old| old.other.1.input == sign.other.1.input))
}

/// The inputs that are used, and the signs that there are several clusters.
fn sort_out<'a>(inputs: &[Stated<'a>]) -> (Vec<Stated<'a>>, Vec<Disagreement>) {
    let (apart, reasons): (BTreeSet<_>, Vec<_>) = foreign::find(inputs).into_iter().unzip();
    let used: Vec<Stated> = inputs.iter().copied().filter(|(id, _)| !apart.contains(id)).collect();
    let mixture = identity::mixture(&used.iter().map(|&(_, facts)| facts).collect::<Vec<_>>());
    (used, mixture.into_iter().chain(reasons).collect())
}

/// Merges `inputs`, whose ids ascend.
pub(crate) fn merge(inputs: &[Stated]) -> Merged {
    let (used, signs) = sort_out(inputs);
    let is_mixed = signs.first().is_some_and(|sign| sign.relation == Relation::Mixed);
    let mut moments = if is_mixed {
        vec![TakenTogether { inputs: used.clone(), unix_ms: None }]
    } else {
        moments::of(&used)
    };
    let mut merged = merge_moments(&moments);
    let last = moments.pop().and_then(|moment| moment.unix_ms);
    let is_changed = !merged.disagreements.is_empty();
    // One capture in several formats repeats itself, but has no past.
    moments.retain(|moment| is_changed || moment.unix_ms.is_some_and(|unix_ms| Some(unix_ms) < last));
    let earlier = |moment: TakenTogether| Earlier {
        inputs: moment.inputs.iter().map(|&(id, _)| id).collect(),
        unix_ms: moment.unix_ms,
        merged: merge_moments(&[moment]),
    };
    merged.earlier = moments.into_iter().map(earlier).collect();
    let ids = inputs.iter().map(|&(id, _)| id);
    merged.set_apart = ids.filter(|id| used.binary_search_by_key(id, |&(id, _)| id).is_err()).collect();
    merged.disagreements.splice(..0, signs);
    merged
}

fn merge_moments(moments: &[TakenTogether]) -> Merged {
    let mut as_added: Vec<Stated> = moments.iter().flat_map(|moment| moment.inputs.iter().copied()).collect();
    as_added.sort_by_key(|&(id, _)| id);
    let as_added: Vec<&Facts> = as_added.into_iter().map(|(_, facts)| facts).collect();
    let latest_first: Vec<&Facts> =
        moments.iter().rev().flat_map(|moment| &moment.inputs).map(|&(_, facts)| facts).collect();
    let (mut reconciler, mut cluster) = (Reconciler::default(), Cluster::default());
    let mut live = live::merge(&as_added, moments, &mut reconciler);
    let mut evidence = Evidence::default();
    as_added.iter().for_each(|facts| evidence.append(&facts.evidence));
    // The actors of an earlier dump may since have been replaced.
    let outdated = moments::outdated_by(moments, Listing::Actors, Coverage::Complete);
    let dumps = evidence.dumps.iter().filter(|dump| !outdated.contains(&dump.place.input)).cloned().collect();
    let trees = Evidence { dumps, ..Evidence::default() };
    objects::merge(&mut cluster, &latest_first, &mut reconciler);
    let mut actors = actors::merge(&latest_first, &trees, &mut reconciler);
    let graph = fragments::merge(&mut cluster, &latest_first, &actors, &mut reconciler);
    moments::remove_departed(&mut cluster, &mut live, moments);
    actors.retain(|_, actor| !outdated.contains(&actor.place.input));
    objects::add_hints(&mut cluster, &latest_first);
    objects::add_hosts(&mut cluster, &actors, &trees);
    unnumbered::add(&mut cluster, &mut live, &as_added, graph, &mut actors, &trees);
    live::finish(&mut live, &mut cluster, &as_added, &actors);
    Merged { cluster, live, evidence, disagreements: reconciler.disagreements, ..Merged::default() }
}
