//! The barrier that a dump shows held, as a moment to draw.

use diagnose::JobTrees;
use model::ActorId;
use model::prelude::*;
use model::text::{count, duration};
use sim::simulate::{Moment, Passed};

pub(crate) struct HeldBarrier {
    /// The actors whose trees show that they have passed it. One without a tree is not known to have.
    passed: BTreeSet<ActorId>,
    caption: String,
}

impl HeldBarrier {
    /// `None` if no barrier is held.
    pub(crate) fn of(trees: &[JobTrees]) -> Option<Self> {
        let groups = trees.iter().flat_map(|job| &job.fragments).flat_map(|fragment| &fragment.groups);
        let (owing, passed): (Vec<_>, Vec<_>) = groups.partition(|group| group.owes_barrier);
        let age = duration(owing.iter().map(|group| group.age_ms).max()?);
        let actors = count(owing.iter().map(|group| group.actors.len()).sum::<usize>(), "actor");
        Some(Self {
            passed: passed.iter().flat_map(|group| &group.actors).map(|&(actor, ..)| actor).collect(),
            caption: format!("As captured: the oldest barrier is owed by {actors}, for up to {age}."),
        })
    }

    /// Changes `moment` to show the capture, and returns the caption.
    pub(crate) fn show(&self, moment: &mut Moment) -> String {
        moment.edges.clear();
        for (id, activity) in &mut moment.fragments {
            let actors = moment.cluster.fragments.get(id).map_or(&[][..], |fragment| fragment.actor_list());
            let passed: Vec<_> = actors.iter().map(|actor| self.passed.contains(&actor.id)).collect();
            activity.passed = if passed.contains(&false) { Passed::Some(passed) } else { Passed::All };
        }
        self.caption.clone()
    }
}
