//! Joins the facts of all inputs by id. Inputs of another cluster are set apart. Where two inputs disagree the one
//! that was taken later is kept, and the disagreement is listed.

mod actors;
mod dumps;
mod foreign;
mod fragments;
mod identity;
mod live;
mod moments;
mod objects;
mod unnumbered;

use core::fmt::{self, Debug};

pub use self::identity::cluster_mismatch;
use self::moments::TakenTogether;
use super::evidence::Evidence;
use super::facts::Facts;
use model::prelude::*;
use model::{Cluster, Coverage, Fact, InputId, Listing, Live, Origin, Place};

/// An input, and what it states.
pub type Stated<'a> = (InputId, &'a Facts);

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

/// Two places that state different values for one thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disagreement {
    /// Such as `fragment 3`.
    pub subject: String,
    /// Such as `vnode count`.
    pub what: &'static str,
    /// The value in the cluster.
    pub kept: (String, Place),
    pub other: (String, Place),
    pub relation: Relation,
}

/// What a disagreement says of its two places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// They can be of one cluster at two times.
    Changed,
    /// Each describes a cluster of its own, and nothing tells which is meant.
    Mixed,
    /// The other place is in an input of another cluster, which is not used.
    SetApart,
}

impl Merged {
    /// A sign that the inputs describe several clusters.
    pub fn mixture(&self) -> Option<&Disagreement> {
        self.disagreements.first().filter(|first| first.relation == Relation::Mixed)
    }
}

impl Disagreement {
    /// Both values, as a clause.
    pub fn contrast(&self) -> String {
        let Self { subject, what, kept: (kept, _), other: (other, _), .. } = self;
        format!("{subject} has the {what} {kept} in one, and {other} in another")
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, what, kept: (kept, _), other: (other, _), relation } = self;
        let lead = match relation {
            Relation::Changed => {
                return write!(
                    f,
                    "the inputs disagree on the {what} of {subject}: {other} here, but {kept} is kept"
                );
            }
            Relation::Mixed => "the inputs are of different clusters, so what is shown is no real one",
            Relation::SetApart => {
                "this input is set apart as another cluster's, or of a time when its jobs were others"
            }
        };
        write!(f, "{lead}: {subject} has the {what} {other} here, but {kept}")
    }
}

/// A sign that `added` is of another cluster than `inputs`.
pub fn other_cluster(inputs: &[Stated], added: &[Stated]) -> Option<Disagreement> {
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
pub fn merge(inputs: &[Stated]) -> Merged {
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
    let (mut judge, mut cluster) = (Judge::default(), Cluster::default());
    let mut live = live::merge(&as_added, moments, &mut judge);
    let mut evidence = Evidence::default();
    as_added.iter().for_each(|facts| evidence.append(&facts.evidence));
    // The actors of an earlier dump may since have been replaced.
    let outdated = moments::outdated_by(moments, Listing::Actors, Coverage::Complete);
    let dumps = evidence.dumps.iter().filter(|dump| !outdated.contains(&dump.place.input)).cloned().collect();
    let trees = Evidence { dumps, ..Evidence::default() };
    objects::merge(&mut cluster, &latest_first, &mut judge);
    let mut actors = actors::merge(&latest_first, &trees, &mut judge);
    let graph = fragments::merge(&mut cluster, &latest_first, &actors, &mut judge);
    moments::remove_departed(&mut cluster, &mut live, moments);
    actors.retain(|_, actor| !outdated.contains(&actor.place.input));
    objects::add_hints(&mut cluster, &latest_first);
    objects::add_hosts(&mut cluster, &actors, &trees);
    unnumbered::add(&mut cluster, &mut live, &as_added, graph, &mut actors, &trees);
    live::finish(&mut live, &mut cluster, &as_added, &actors);
    Merged { cluster, live, evidence, disagreements: judge.disagreements, ..Merged::default() }
}

/// A kind of thing and its id.
type Subject = (&'static str, Option<u32>);

#[derive(Default)]
struct Judge {
    disagreements: Vec<Disagreement>,
    /// One of each is enough, however many rows repeat it.
    listed: BTreeSet<(Subject, &'static str)>,
}

impl Judge {
    fn disagree(
        &mut self,
        subject: Subject,
        what: &'static str,
        kept: (String, Place),
        other: (String, Place),
    ) {
        if self.listed.insert((subject, what)) {
            let subject = subject.1.map_or_else(|| subject.0.to_owned(), |id| format!("{} {id}", subject.0));
            self.disagreements.push(Disagreement { subject, what, kept, other, relation: Relation::Changed });
        }
    }

    /// An observed value replaces one that is not.
    fn settle_as<T: Clone + PartialEq>(
        &mut self,
        subject: Subject,
        what: &'static str,
        kept: &mut Option<Fact<T>>,
        new: &Option<Fact<T>>,
        show: fn(&T) -> String,
    ) {
        let Some(new) = new else { return };
        match (kept.as_ref().map(|kept| (kept, kept.origin)), new.origin) {
            (Some((kept, Origin::Observed(first))), Origin::Observed(second)) if kept.value != new.value => {
                self.disagree(subject, what, (show(&kept.value), first), (show(&new.value), second));
            }
            (Some((_, Origin::Observed(_))), _) => {}
            (None, _) | (_, Origin::Observed(_)) => *kept = Some(new.clone()),
            _ => {}
        }
    }

    fn settle<T: Clone + Debug + PartialEq>(
        &mut self,
        subject: Subject,
        what: &'static str,
        kept: &mut Option<Fact<T>>,
        new: &Option<Fact<T>>,
    ) {
        self.settle_as(subject, what, kept, new, |value| format!("{value:?}"));
    }
}

fn fill<T: Clone>(gap: &mut Option<T>, value: &Option<T>) {
    if gap.is_none() {
        gap.clone_from(value);
    }
}

fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Some(model::text::list(items, 8)).filter(|list| !list.is_empty()).unwrap_or_else(|| "none".to_owned())
}
