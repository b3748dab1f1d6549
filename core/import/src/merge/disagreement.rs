//! Where inputs state different values for one thing, and which is kept.

use std::fmt::{self, Debug};

use model::prelude::*;
use model::{Fact, Origin, Place};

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

/// A kind of thing and its id.
type Subject = (&'static str, Option<u32>);

/// Chooses between the values that inputs state for one thing, and lists where they disagree.
#[derive(Default)]
pub(crate) struct Reconciler {
    pub disagreements: Vec<Disagreement>,
    /// One of each is enough, however many rows repeat it.
    listed: BTreeSet<(Subject, &'static str)>,
}

impl Reconciler {
    pub(crate) fn disagree(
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
    pub(crate) fn settle_as<T: Clone + PartialEq>(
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

    pub(crate) fn settle<T: Clone + Debug + PartialEq>(
        &mut self,
        subject: Subject,
        what: &'static str,
        kept: &mut Option<Fact<T>>,
        new: &Option<Fact<T>>,
    ) {
        self.settle_as(subject, what, kept, new, |value| format!("{value:?}"));
    }
}

pub(crate) fn fill<T: Clone>(gap: &mut Option<T>, value: &Option<T>) {
    if gap.is_none() {
        gap.clone_from(value);
    }
}

pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Some(model::text::list(items, 8)).filter(|list| !list.is_empty()).unwrap_or_else(|| "none".to_owned())
}

/// A sign that two places are of different clusters.
pub(crate) fn differ(
    subject: String,
    what: &'static str,
    kept: (String, Place),
    other: (String, Place),
) -> Disagreement {
    Disagreement { subject, what, kept, other, relation: Relation::Mixed }
}
