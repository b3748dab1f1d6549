//! Joins the facts of all inputs by id. Where two disagree the earlier is kept, and the disagreement is listed.

mod actors;
mod dumps;
mod fragments;
mod identity;
mod live;
mod objects;
mod unnumbered;

use core::fmt::{self, Debug};

pub use self::identity::{mixture, strangeness};
use super::evidence::Evidence;
use super::facts::Facts;
use crate::model::{Cluster, Fact, Live, Origin, Place};
use crate::prelude::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Merged {
    pub cluster: Cluster,
    pub live: Live,
    pub evidence: Evidence,
    pub disagreements: Vec<Disagreement>,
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
    /// No change over time explains it: the two places are of different clusters.
    pub parts_clusters: bool,
}

impl Merged {
    /// A sign that the inputs are of different clusters.
    pub fn mixture(&self) -> Option<&Disagreement> {
        self.disagreements.first().filter(|first| first.parts_clusters)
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
        let Self { subject, what, kept: (kept, _), other: (other, _), parts_clusters } = self;
        if *parts_clusters {
            let lead = "the inputs are of different clusters, so what is shown is no real one";
            return write!(f, "{lead}: {subject} has the {what} {other} here, but {kept}");
        }
        write!(f, "the inputs disagree on the {what} of {subject}: {other} here, but {kept} is kept")
    }
}

pub fn merge(inputs: &[&Facts]) -> Merged {
    let mut judge =
        Judge { disagreements: identity::mixture(inputs).into_iter().collect(), ..Judge::default() };
    let mut cluster = Cluster::default();
    let mut live = live::merge(inputs);
    let mut evidence = Evidence::default();
    inputs.iter().for_each(|facts| evidence.append(&facts.evidence));
    objects::merge(&mut cluster, inputs, &mut judge);
    let mut actors = actors::merge(inputs, &evidence, &mut judge);
    let graph = fragments::merge(&mut cluster, inputs, &actors, &mut judge);
    objects::add_hints(&mut cluster, inputs);
    objects::add_hosts(&mut cluster, &actors, &evidence);
    unnumbered::add(&mut cluster, &mut live, inputs, graph, &mut actors, &evidence);
    live::finish(&mut live, &mut cluster, inputs, &actors);
    Merged { cluster, live, evidence, disagreements: judge.disagreements }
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
            self.disagreements.push(Disagreement { subject, what, kept, other, parts_clusters: false });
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
    Some(crate::text::list(items, 8)).filter(|list| !list.is_empty()).unwrap_or_else(|| "none".to_owned())
}
