//! Finds who holds a barrier. Most actors of a stalled graph only wait for another, and are never blamed.

use super::classify::is_dispatch;
use super::{ActorState, Graph, Snapshot, TracedActor};
use crate::ChainLink;
use crate::graph::{cycles, reach};
use model::await_tree::SpanKind;
use model::prelude::*;
use model::text::count;
use model::{ActorId, Epoch, GraphId};

/// This many uncollected barriers on one worker are a pile-up.
pub(crate) const PILEUP: usize = 200;
/// Operators that can emit far more rows than they take.
pub(crate) const AMPLIFIERS: [&str; 7] =
    ["HashJoin", "DynamicFilter", "TemporalJoin", "AsOfJoin", "ProjectSet", "HopWindow", "OverWindow"];

/// Why the roots were picked, from the firmest reason to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// They wait for something outside the graph: a sink, storage, a source's system or a function.
    Outside,
    Busy,
    Commit,
    /// They take input, but more slowly than it comes.
    Fed,
    Deadlock,
    /// Every actor in the dump only waits.
    Nobody,
    /// Some actors work, but may only be taking what one that the dump lacks sends them.
    Unseen,
}

pub(crate) struct Stall {
    pub graph: GraphId,
    pub epoch: Epoch,
    /// How long the barrier has been held; or, if barriers are moving, how far they are behind.
    pub age_ms: u64,
    /// Barriers do get through, but rows back up behind the roots and keep them far behind.
    pub is_moving: bool,
    pub stall_after_ms: u64,
    pub basis: Basis,
    /// Positions in [`Snapshot::nodes`], ascending.
    pub roots: Vec<usize>,
    /// Actors that the frontier waits for and the dump lacks.
    pub absent: BTreeSet<ActorId>,
    /// An earlier dump has the same roots.
    pub confirmed: bool,
    /// The frontier's epoch in an earlier dump, and the time since.
    pub earlier: Option<(Epoch, u64)>,
}

impl TracedActor<'_> {
    /// It is handing a message on, and has not yet waited long.
    fn is_sending(&self) -> bool {
        self.class == ActorState::Busy && is_dispatch(self.leaf_name())
    }

    /// Its leaf is work on one chunk. An aggregation's or a join's span, by contrast, ages while rows flow in.
    pub(crate) fn is_evaluating(&self) -> bool {
        matches!(self.leaf_name(), "MaterializedExprs" | "project_eval_chunk" | "Project" | "Filter")
    }

    /// Its own tree proves that it holds a barrier, whatever the other actors do.
    fn is_held_up(&self, stall_after_ms: u64) -> bool {
        self.leaf_age_ms() >= stall_after_ms
            && (self.class <= ActorState::Unrecognised
                || (self.class == ActorState::Busy && self.is_evaluating()))
    }
}

impl Snapshot<'_> {
    /// The stalled graphs. One that stalls only because it feeds another is reported for both.
    pub(crate) fn stalls(&self, earlier: Option<&Snapshot>) -> Vec<Stall> {
        let mut stalls: Vec<Stall> = Vec::new();
        // A database's graph sorts ahead of its jobs' graphs.
        for (&id, graph) in &self.graphs {
            let Some(mut stall) = self.stall(id, graph) else { continue };
            let is_known = |root: &usize| stalls.iter().any(|other| other.roots.binary_search(root).is_ok());
            if stall.roots.iter().all(is_known) && graph.frontier.iter().chain(&stall.roots).any(is_known) {
                continue;
            }
            let earlier = earlier.filter(|before| !before.gaps.is_mangled() && !self.gaps.is_mangled());
            if let Some((before, graph)) = earlier.and_then(|before| Some((before, before.graphs.get(&id)?)))
            {
                let elapsed_ms = self.elapsed_since(before, id);
                // Dumps that follow each other closely show the same instant twice.
                let is_apart = 2 * elapsed_ms >= stall.stall_after_ms;
                stall.earlier = (is_apart && !graph.members.is_empty()).then_some((graph.epoch, elapsed_ms));
                let same = |old: Stall| before.site_titles(&old.roots) == self.site_titles(&stall.roots);
                stall.confirmed = is_apart && before.stall(id, graph).is_some_and(same);
            }
            stalls.push(stall);
        }
        stalls
    }

    /// The time between two snapshots. An epoch that has not changed is the best clock.
    pub(crate) fn elapsed_since(&self, before: &Snapshot, graph: GraphId) -> u64 {
        match (before.graphs.get(&graph), self.graphs.get(&graph)) {
            (Some(old), Some(new)) if old.epoch == new.epoch => new.age_ms.saturating_sub(old.age_ms),
            _ if before.unix_ms == 0 => 0,
            _ => self.unix_ms.saturating_sub(before.unix_ms),
        }
    }

    fn site_titles(&self, nodes: &[usize]) -> BTreeSet<String> {
        self.by_site(nodes).into_keys().map(|site| self.sites[site].title()).collect()
    }

    pub(crate) fn by_site(&self, nodes: &[usize]) -> BTreeMap<usize, Vec<usize>> {
        let mut sites: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        nodes.iter().for_each(|&node| sites.entry(self.nodes[node].site).or_default().push(node));
        sites
    }

    fn stall(&self, id: GraphId, graph: &Graph) -> Option<Stall> {
        let is_idle = |node: &TracedActor| {
            matches!(node.class, ActorState::Starved | ActorState::Fed | ActorState::Unknown)
        };
        let is_owed = graph.frontier.len() < graph.members.len()
            || graph.queued > 0
            || !self.at(&graph.frontier).all(is_idle);
        // With a long interval that no input states, an old epoch may only mean that the next barrier is new.
        let is_overdue = graph.age_ms >= graph.stall_after_ms.max(2 * graph.interval_ms.unwrap_or(0));
        let is_far_behind = id.job.is_none() && graph.lag_ms >= 6 * graph.stall_after_ms;
        if !is_owed || !(is_overdue || is_far_behind) {
            return None;
        }
        let suspects = self.widen(&graph.frontier);
        let absent = self.absent(&suspects);
        let (basis, roots) = self.roots(&suspects, graph.stall_after_ms, absent.is_empty());
        let (basis, roots) = self.proven(basis, roots, graph.stall_after_ms, absent.is_empty())?;
        // Barriers that queued up long before the frontier reached its epoch have been moving, if slowly.
        let is_held = |node: &TracedActor| node.leaf_age_ms() >= graph.stall_after_ms;
        let is_pileup =
            graph.queued >= PILEUP && graph.lag_ms >= 2 * graph.age_ms && !self.at(&roots).any(is_held);
        let is_moving = !is_overdue || is_pileup;
        if is_moving && !(is_far_behind && self.rows_back_up(&roots)) {
            return None;
        }
        let (epoch, stall_after_ms) = (graph.epoch, graph.stall_after_ms);
        let age_ms = if is_moving { graph.lag_ms } else { graph.age_ms };
        Some(Stall {
            graph: id,
            epoch,
            age_ms,
            is_moving,
            stall_after_ms,
            basis,
            roots,
            absent,
            confirmed: false,
            earlier: None,
        })
    }

    /// What is left of the roots once it is allowed that an actor which the dump lacks may be the cause. `None` if
    /// the dump does not even show that a barrier is held.
    fn proven(
        &self,
        basis: Basis,
        mut roots: Vec<usize>,
        stall_after_ms: u64,
        has_all_awaited: bool,
    ) -> Option<(Basis, Vec<usize>)> {
        let is_mangled = self.gaps.is_mangled();
        if basis == Basis::Nobody {
            return (!is_mangled).then_some((basis, roots));
        }
        roots.retain(|&root| {
            let node = &self.nodes[root];
            let is_fed_unseen =
                basis != Basis::Deadlock && self.gaps.may_feed(self.sites[node.site].fragment_id());
            node.is_held_up(stall_after_ms) || (has_all_awaited && !is_mangled && !is_fed_unseen)
        });
        match roots[..] {
            [] => (!is_mangled && self.has_worker_states()).then_some((Basis::Unseen, roots)),
            _ => Some((basis, roots)),
        }
    }

    /// Whether rows, and not only barriers, wait upstream of `roots`. Where barriers alone are too many, whoever is
    /// last at one instant is so by chance.
    fn rows_back_up(&self, roots: &[usize]) -> bool {
        let above = |site: usize| self.sites[site].upstream.iter().copied();
        let upstream = reach(self.by_site(roots).into_keys().flat_map(above), above);
        let waits_with_rows =
            |node: &TracedActor| node.leaf_name() == "dispatch_chunk" && !node.awaited().is_empty();
        upstream.into_iter().any(|site| self.at(&self.sites[site].members).any(waits_with_rows))
    }

    /// The actors that any of `waiting` waits for and the dump lacks.
    pub(crate) fn absent(&self, waiting: &[usize]) -> BTreeSet<ActorId> {
        let waits = |node: &&TracedActor| {
            matches!(node.class, ActorState::Blocked | ActorState::Starved | ActorState::Fed)
        };
        self.at(waiting)
            .filter(waits)
            .flat_map(TracedActor::awaited)
            .filter(|&actor| self.find(actor).is_none())
            .collect()
    }

    /// The actors that `senders` are trying to send to. Where a tree names none, any actor downstream may be meant.
    fn targets(
        &self,
        senders: impl IntoIterator<Item = usize>,
        expanded: &mut BTreeSet<usize>,
    ) -> Vec<usize> {
        let mut targets = Vec::new();
        for sender in senders.into_iter().map(|position| &self.nodes[position]) {
            let named = sender.awaited();
            if named.is_empty() && expanded.insert(sender.site) {
                let members =
                    self.sites[sender.site].downstream.iter().flat_map(|&site| &self.sites[site].members);
                targets.extend(members.filter(|&&member| self.nodes[member].tree.epoch <= sender.tree.epoch));
            }
            targets.extend(named.into_iter().filter_map(|actor| self.find(actor)));
        }
        targets
    }

    fn is_blocked(&self, position: usize) -> bool {
        self.nodes[position].class == ActorState::Blocked
    }

    /// The frontier and all that its blocked actors wait for, which may be in another graph.
    fn widen(&self, frontier: &[usize]) -> Vec<usize> {
        let mut expanded = BTreeSet::new();
        let next = |node| self.targets(self.is_blocked(node).then_some(node), &mut expanded);
        reach(frontier.iter().copied(), next).into_iter().collect()
    }

    fn roots(&self, suspects: &[usize], stall_after_ms: u64, is_whole: bool) -> (Basis, Vec<usize>) {
        let pick = |test: &dyn Fn(usize, &TracedActor) -> bool| -> Vec<usize> {
            suspects.iter().copied().filter(|&position| test(position, &self.nodes[position])).collect()
        };
        let blocked = suspects.iter().copied().filter(|&position| self.is_blocked(position));
        let targeted: BTreeSet<usize> = self.targets(blocked, &mut BTreeSet::new()).into_iter().collect();
        let in_job_graph: BTreeSet<usize> = (self.graphs.iter().filter(|(id, _)| id.job.is_some()))
            .flat_map(|(_, graph)| graph.members.iter().copied())
            .collect();
        let awaits_commit = |position: usize, node: &TracedActor| {
            let is_stopped_scan = node.leaf_name() == "StreamScan" && node.leaf_age_ms() >= stall_after_ms;
            node.class == ActorState::Commit
                || (is_stopped_scan && targeted.contains(&position) && in_job_graph.contains(&position))
        };
        let owing: BTreeSet<usize> = self.at(suspects).map(|node| node.site).collect();
        let has_only_backlog = |node: &TracedActor| {
            let upstream = &self.sites[node.site].upstream;
            is_whole && !upstream.is_empty() && upstream.is_disjoint(&owing)
        };
        let sets: [(Basis, &dyn Fn() -> Vec<usize>); 6] = [
            (Basis::Outside, &|| {
                pick(&|_, node| {
                    node.class <= ActorState::Udf
                        || (node.class == ActorState::Unrecognised && node.is_held_up(stall_after_ms))
                })
            }),
            (Basis::Busy, &|| {
                self.first_busy(
                    pick(&|_, node| matches!(node.class, ActorState::Unrecognised | ActorState::Busy)),
                    stall_after_ms,
                )
            }),
            (Basis::Commit, &|| pick(&awaits_commit)),
            (Basis::Fed, &|| {
                pick(&|position, node| node.class == ActorState::Fed && targeted.contains(&position))
            }),
            (Basis::Fed, &|| pick(&|_, node| node.class == ActorState::Fed && has_only_backlog(node))),
            (Basis::Deadlock, &|| if is_whole { self.deadlocked(suspects) } else { Vec::new() }),
        ];
        let mut found = sets.into_iter().map(|(basis, set)| (basis, set()));
        found.find(|(_, roots)| !roots.is_empty()).unwrap_or((Basis::Nobody, Vec::new()))
    }

    /// The busy actors whose work is their own, and not made for them by another busy one.
    fn first_busy(&self, busy: Vec<usize>, stall_after_ms: u64) -> Vec<usize> {
        let is_busy = |position: &usize| busy.binary_search(position).is_ok();
        // One that only forwards rows to a busy actor is being held back by it, however short each wait is.
        let is_held_back = |node: &TracedActor| {
            let site = &self.sites[node.site];
            let only_forwards = !site.operators.is_empty() && !AMPLIFIERS.iter().any(|kind| site.has(kind));
            node.is_sending()
                && only_forwards
                && node
                    .awaited()
                    .into_iter()
                    .filter_map(|actor| self.find(actor))
                    .any(|target| is_busy(&target))
        };
        let held_back: BTreeSet<usize> =
            self.at(&busy).filter(|node| is_held_back(node)).map(|node| node.site).collect();
        let is_free = |node: &TracedActor| {
            !(held_back.contains(&node.site) && (node.is_sending() || node.operator().is_none()))
        };
        let working: Vec<usize> =
            busy.iter().copied().filter(|&position| is_free(&self.nodes[position])).collect();
        let below = |site: usize| self.sites[site].downstream.iter().copied();
        let fed_by_busy = reach(self.by_site(&working).into_keys().flat_map(below), below);
        let is_first = |node: &TracedActor| {
            !fed_by_busy.contains(&node.site)
                || (node.is_evaluating() && node.leaf_age_ms() >= stall_after_ms)
        };
        working.into_iter().filter(|&position| is_first(&self.nodes[position])).collect()
    }

    /// The actors on a cycle of waits that runs through one of `suspects`.
    fn deadlocked(&self, suspects: &[usize]) -> Vec<usize> {
        let waits_for = |position: usize| -> Vec<usize> {
            let node = &self.nodes[position];
            let has_attached =
                node.spans().iter().any(|span| matches!(span.kind, SpanKind::Input(_)) && !span.detached);
            let awaited = node.spans().iter().filter_map(|span| match (node.class, span.kind) {
                (ActorState::Blocked, SpanKind::Output(actor)) => self.find(actor),
                // An input that is blocked on this very actor has rows ready, so it is not the one awaited.
                (ActorState::Starved, SpanKind::Input(actor)) if !(span.detached && has_attached) => {
                    self.find(actor).filter(|&input| {
                        !(self.is_blocked(input) && self.nodes[input].awaited().contains(&node.id()))
                    })
                }
                _ => None,
            });
            awaited.collect()
        };
        let involved = reach(suspects.iter().copied(), waits_for);
        let edges = involved
            .iter()
            .flat_map(|&from| waits_for(from).into_iter().map(move |to| (from as u32, to as u32)));
        let mut on_cycle: Vec<usize> =
            cycles(edges).into_iter().flatten().map(|node| node as usize).collect();
        on_cycle.sort_unstable();
        on_cycle
    }

    /// The fragments that are blocked on the way to `roots`, which are of one site, from the furthest upstream.
    pub(crate) fn chain(&self, roots: &[usize]) -> Vec<ChainLink> {
        let link = |site: usize, actors: usize, class: ActorState| ChainLink {
            fragment: self.sites[site].fragment_id(),
            title: self.sites[site].title(),
            state: format!("{} {}", count(actors, "actor"), class.phrase()),
        };
        let Some(root) = self.at(roots).next() else { return Vec::new() };
        let mut chain = vec![link(root.site, roots.len(), root.class)];
        let (mut site, mut seen) = (root.site, BTreeSet::from([root.site]));
        loop {
            let sends_here = |node: &&TracedActor| {
                let named = node.awaited();
                let is_here =
                    |&actor: &ActorId| self.find(actor).is_some_and(|target| self.nodes[target].site == site);
                node.class == ActorState::Blocked && (named.is_empty() || named.iter().any(is_here))
            };
            let upstream = self.sites[site].upstream.iter().filter(|upstream| !seen.contains(upstream));
            let blocked =
                upstream.map(|&from| (self.at(&self.sites[from].members).filter(sends_here).count(), from));
            let Some((actors, from)) = blocked.filter(|&(actors, _)| actors > 0).max() else { break };
            chain.push(link(from, actors, ActorState::Blocked));
            seen.insert(from);
            site = from;
        }
        chain.reverse();
        chain
    }
}
