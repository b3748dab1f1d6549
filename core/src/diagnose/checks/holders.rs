//! The actors that hold a barrier, fragment by fragment, as the checks on await trees share them.

use crate::diagnose::advice::{Feed, Target};
use crate::diagnose::needs::Need;
use crate::diagnose::trees::{Basis, Class, Node, Site, Snapshot, Stall};
use crate::diagnose::wording::{agree, share};
use crate::diagnose::{Confidence, Context, Finding, Severity};
use crate::model::ActorId;
use crate::prelude::*;
use crate::text::duration;

const MOST_WAITING_JOBS: usize = 8;

/// The latest trees, if any of them is a running actor's.
pub fn trees<'c>(context: &'c Context) -> Result<&'c Snapshot<'c>, Need> {
    let runs = |snapshot: &&Snapshot| snapshot.nodes.iter().any(|node| node.tree.epoch.is_some());
    context.snapshot.as_ref().filter(runs).ok_or(Need::Trees)
}

/// The roots of one stall in one fragment.
pub struct Holder<'c> {
    pub context: &'c Context<'c>,
    pub snapshot: &'c Snapshot<'c>,
    pub stall: &'c Stall,
    pub site: &'c Site<'c>,
    pub position: usize,
    pub roots: Vec<usize>,
}

pub fn holders_of<'c>(context: &'c Context, snapshot: &'c Snapshot, stall: &'c Stall) -> Vec<Holder<'c>> {
    let holder = |(position, roots): (usize, Vec<usize>)| Holder {
        context,
        snapshot,
        stall,
        site: &snapshot.sites[position],
        position,
        roots,
    };
    snapshot.by_site(&stall.roots).into_iter().map(holder).collect()
}

pub fn holders<'c>(context: &'c Context) -> Result<Vec<Holder<'c>>, Need> {
    let snapshot = trees(context)?;
    Ok(context.stalls.iter().flat_map(|stall| holders_of(context, snapshot, stall)).collect())
}

impl<'c> Holder<'c> {
    pub fn nodes(&self) -> impl Iterator<Item = &Node<'c>> + Clone {
        self.snapshot.at(&self.roots)
    }

    pub fn actors(&self) -> Vec<ActorId> {
        self.nodes().map(Node::id).collect()
    }

    pub fn any(&self, class: Class) -> bool {
        self.nodes().any(|node| node.class == class)
    }

    /// Whether at least half of its roots were caught in a wait of this class, however short.
    pub fn mostly_in(&self, class: Class) -> bool {
        2 * self.nodes().filter(|node| node.is_in(class)).count() >= self.roots.len()
    }

    /// The root that has waited longest.
    pub fn worst(&self) -> Option<&Node<'c>> {
        self.nodes().min_by_key(|node| (node.class, core::cmp::Reverse(node.leaf_age_ms())))
    }

    /// `actor 7 of F3 of revenue`, `3 of the 8 actors of F3 of revenue`.
    pub fn who(&self) -> String {
        match self.actors()[..] {
            [actor] => format!("actor {actor} of {}", self.site.title()),
            _ => format!("{} of {}", share(self.roots.len(), self.site.members.len()), self.site.title()),
        }
    }

    /// Picks the form of a verb that agrees with [`Holder::who`].
    pub fn verb<'a>(&self, one: &'a str, several: &'a str) -> &'a str {
        agree(self.roots.len(), one, several)
    }

    /// `every barrier of database dev for 14 min`.
    pub fn what(&self) -> String {
        held(self.context, self.stall)
    }

    /// How grave it is that something outside the cluster holds these actors.
    pub fn gravity(&self) -> Severity {
        if self.stall.is_moving { Severity::Warning } else { Severity::Error }
    }

    pub fn job(&self) -> Target {
        Target::of_site(self.context, self.site)
    }

    pub fn feeds(&self) -> Vec<Feed> {
        self.context.feeds_of_site(self.snapshot, self.position)
    }

    /// A finding that blames these actors, with their trees and the chain of waits.
    pub fn finding(&self, severity: Severity, headline: String) -> Finding {
        let finding = Finding {
            chain: self.snapshot.chain(&self.roots),
            confidence: confidence(self.stall),
            ..Finding::new(severity, headline)
        };
        self.blamed_in(finding)
    }

    /// As [`Holder::finding`], for a cause that the trees suggest but do not state.
    pub fn inference(&self, severity: Severity, headline: String) -> Finding {
        self.finding(severity, headline).likely_if(!self.stall.confirmed)
    }

    pub fn blamed_in(&self, finding: Finding) -> Finding {
        finding
            .blame(self.site.fragment_id())
            .blame_jobs(self.site.job)
            .blame_actors(self.actors())
            .blame_workers(self.nodes().filter_map(|node| node.worker))
            .quote(self.worst().map(Node::excerpt))
    }
}

/// What follows "has held".
pub fn held(context: &Context, stall: &Stall) -> String {
    let (graph, time) = (context.of_graph(stall.graph), duration(stall.age_ms));
    if stall.is_moving {
        format!("the barriers{graph} back by {time}")
    } else {
        format!("every barrier{graph} for {time}")
    }
}

pub fn confidence(stall: &Stall) -> Confidence {
    match stall.basis {
        Basis::Outside | Basis::Commit | Basis::Nobody if !stall.is_moving => Confidence::Observed,
        _ if stall.confirmed => Confidence::Confirmed,
        _ => Confidence::Likely,
    }
}

/// The actors of the stalled graph that only wait, by job, the most first.
pub fn waiting(snapshot: &Snapshot, stall: &Stall) -> Vec<(String, u32)> {
    let members = snapshot.graphs.get(&stall.graph).map_or(&[][..], |graph| &graph.members);
    let waiting: Vec<usize> =
        members.iter().copied().filter(|member| stall.roots.binary_search(member).is_err()).collect();
    let mut jobs: BTreeMap<String, u32> = BTreeMap::new();
    for (site, actors) in snapshot.by_site(&waiting) {
        *jobs.entry(snapshot.sites[site].job_title()).or_default() += actors.len() as u32;
    }
    let mut jobs: Vec<_> = jobs.into_iter().collect();
    jobs.sort_by_key(|&(_, actors)| core::cmp::Reverse(actors));
    jobs.truncate(MOST_WAITING_JOBS);
    jobs
}
