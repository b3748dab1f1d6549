//! The actors that hold a barrier, fragment by fragment, as the checks on await trees share them.

use super::{Outcome, unless_lacking};
use crate::needs::Need;
use crate::throttle::Feed;
use crate::trees::{ActorState, Basis, Snapshot, Stall, TracedActor, TracedFragment};
use crate::wording::{agree, share};
use crate::{Confidence, Context, Finding, Severity};
use model::prelude::*;
use model::text::{count, duration};
use model::{ActorId, Target, WorkerId};

/// Following a holder upstream costs a walk through the graph, so only this many get one.
const MOST_TRACED: usize = 100;
const MOST_WAITING_JOBS: usize = 8;

/// The latest trees, if any of them is a running actor's.
pub(crate) fn trees<'c>(context: &'c Context) -> Result<&'c Snapshot<'c>, Need> {
    let runs = |snapshot: &&Snapshot| snapshot.nodes.iter().any(|node| node.tree.epoch.is_some());
    context.snapshot.as_ref().filter(runs).ok_or(Need::Trees)
}

/// `findings`, unless there are none only because the dump lacks actors.
pub(crate) fn of_all_actors(context: &Context, findings: impl IntoIterator<Item = Finding>) -> Outcome {
    let is_whole = context.snapshot.as_ref().is_some_and(|snapshot| !snapshot.gaps.is_partial);
    unless_lacking(findings.into_iter().collect(), is_whole, Need::WorkerStates)
}

/// The roots of one stall in one fragment.
pub(crate) struct Holder<'c> {
    pub context: &'c Context<'c>,
    pub snapshot: &'c Snapshot<'c>,
    pub stall: &'c Stall,
    pub site: &'c TracedFragment<'c>,
    pub position: usize,
    pub roots: Vec<usize>,
    /// Set if the stall's roots are of several fragments and all on this worker, though there are others.
    pub shared_worker: Option<WorkerId>,
    is_traced: bool,
}

pub(crate) fn holders_of<'c>(
    context: &'c Context,
    snapshot: &'c Snapshot,
    stall: &'c Stall,
) -> Vec<Holder<'c>> {
    let sites = snapshot.by_site(&stall.roots);
    let workers: BTreeSet<_> = snapshot.at(&stall.roots).map(|node| node.worker).collect();
    let has_others = || {
        !snapshot.gaps.is_partial
            && snapshot.nodes.iter().any(|node| node.worker.is_some() && !workers.contains(&node.worker))
    };
    let shared_worker =
        workers.first().copied().flatten().filter(|_| workers.len() == 1 && sites.len() > 1 && has_others());
    let holder = |(rank, (position, roots)): (usize, (usize, Vec<usize>))| {
        let (site, is_traced) = (&snapshot.sites[position], rank < MOST_TRACED);
        Holder { context, snapshot, stall, site, position, roots, shared_worker, is_traced }
    };
    sites.into_iter().enumerate().map(holder).collect()
}

/// Makes `finding` blame the actors of all these holders too.
pub(crate) fn blame_all<'h, 'c: 'h>(
    finding: Finding,
    holders: impl Iterator<Item = &'h Holder<'c>> + Clone,
) -> Finding {
    let nodes = holders.clone().flat_map(Holder::nodes);
    finding
        .blame(holders.clone().filter_map(|holder| holder.site.fragment_id()))
        .blame_jobs(holders.clone().filter_map(|holder| holder.site.job))
        .blame_actors(nodes.clone().map(TracedActor::id))
        .blame_workers(nodes.filter_map(|node| node.worker))
        .quote(holders.filter_map(Holder::worst).map(TracedActor::excerpt).take(3))
}

pub(crate) fn holders<'c>(context: &'c Context) -> Result<Vec<Holder<'c>>, Need> {
    let snapshot = trees(context)?;
    Ok(context.stalls.iter().flat_map(|stall| holders_of(context, snapshot, stall)).collect())
}

impl<'c> Holder<'c> {
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &TracedActor<'c>> + Clone {
        self.snapshot.at(&self.roots)
    }

    pub(crate) fn actors(&self) -> Vec<ActorId> {
        self.nodes().map(TracedActor::id).collect()
    }

    pub(crate) fn any(&self, class: ActorState) -> bool {
        self.nodes().any(|node| node.class == class)
    }

    /// Whether at least half of its roots were caught in a wait of this class, however short.
    pub(crate) fn mostly_in(&self, class: ActorState) -> bool {
        2 * self.nodes().filter(|node| node.is_in(class)).count() >= self.roots.len()
    }

    /// Whether the dump shows every actor of its fragment.
    pub(crate) fn has_all_siblings(&self) -> bool {
        let listed = self.site.fragment.and_then(|fragment| self.context.actor_count(fragment));
        let is_read = |node: &TracedActor| !node.tree.damaged;
        !self.snapshot.gaps.is_partial
            || (listed == Some(self.site.members.len()) && self.snapshot.at(&self.site.members).all(is_read))
    }

    /// The root that has waited longest.
    pub(crate) fn worst(&self) -> Option<&TracedActor<'c>> {
        self.nodes().min_by_key(|node| (node.class, core::cmp::Reverse(node.leaf_age_ms())))
    }

    /// `actor 7 of F3 of revenue`, `3 of the 8 actors of F3 of revenue`.
    pub(crate) fn who(&self) -> String {
        match self.actors()[..] {
            [actor] => format!("actor {actor} of {}", self.site.title()),
            _ if !self.has_all_siblings() => {
                format!("{} of {}", count(self.roots.len(), "actor"), self.site.title())
            }
            _ => format!("{} of {}", share(self.roots.len(), self.site.members.len()), self.site.title()),
        }
    }

    /// Picks the form of a verb that agrees with [`Holder::who`].
    pub(crate) fn verb<'a>(&self, one: &'a str, several: &'a str) -> &'a str {
        agree(self.roots.len(), one, several)
    }

    /// `every barrier of database dev for 14 min`.
    pub(crate) fn what(&self) -> String {
        held(self.context, self.stall)
    }

    /// How grave it is that something outside the cluster holds these actors.
    pub(crate) fn gravity(&self) -> Severity {
        if self.stall.is_moving { Severity::Warning } else { Severity::Error }
    }

    pub(crate) fn job(&self) -> Target {
        self.context.target_of_site(self.site)
    }

    pub(crate) fn feeds(&self) -> Vec<Feed> {
        if self.is_traced { self.context.feeds_of_site(self.snapshot, self.position) } else { Vec::new() }
    }

    /// A finding that blames these actors, with their trees and the chain of waits.
    pub(crate) fn finding(&self, severity: Severity, headline: String) -> Finding {
        let finding = Finding {
            chain: if self.is_traced { self.snapshot.chain(&self.roots) } else { Vec::new() },
            confidence: confidence(self.stall),
            ..Finding::new(severity, headline)
        };
        blame_all(finding, [self].into_iter())
    }

    /// As [`Holder::finding`], for a cause that the trees suggest but do not state.
    pub(crate) fn inference(&self, severity: Severity, headline: String) -> Finding {
        self.finding(severity, headline).likely_if(!self.stall.confirmed)
    }
}

/// What follows "has held".
pub(crate) fn held(context: &Context, stall: &Stall) -> String {
    let (graph, time) = (context.of_graph(stall.graph), duration(stall.age_ms));
    if stall.is_moving {
        format!("the barriers{graph} back by {time}")
    } else {
        format!("every barrier{graph} for {time}")
    }
}

pub(crate) fn confidence(stall: &Stall) -> Confidence {
    match stall.basis {
        Basis::Outside | Basis::Commit | Basis::Nobody | Basis::Unseen if !stall.is_moving => {
            Confidence::Observed
        }
        _ if stall.confirmed => Confidence::Confirmed,
        _ => Confidence::Likely,
    }
}

/// The actors of the stalled graph that only wait, by job, the most first.
pub(crate) fn waiting(snapshot: &Snapshot, stall: &Stall) -> Vec<(String, u32)> {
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
