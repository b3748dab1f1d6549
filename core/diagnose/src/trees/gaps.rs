//! What a snapshot is known to lack. Blame goes by elimination, which is sound only among all the actors.

use super::Gaps;
use super::{ActorState, Snapshot, TracedActor};
use crate::graph::reach;
use model::prelude::*;
use model::text::count;
use model::{ActorId, Cluster, FragmentId, WorkerId};

impl Gaps {
    /// The harm that the text came to on its way, as the end of "the dump".
    pub(crate) fn harm(&self) -> Option<String> {
        // A cut damages the tree that it goes through.
        if self.damaged > usize::from(self.is_cut) {
            Some(format!("has lost lines or indentation in {}", count(self.damaged, "tree")))
        } else if self.is_cut {
            Some("is cut off".to_owned())
        } else {
            (self.lost > 0).then(|| format!("lacks the trees of {}", count(self.lost, "running actor")))
        }
    }

    /// Whether asking for the same text again would tell more.
    pub(crate) fn is_mangled(&self) -> bool {
        self.is_cut || self.damaged > 0 || self.lost > 0
    }

    pub(super) fn may_feed(&self, fragment: Option<FragmentId>) -> bool {
        fragment.is_some_and(|id| self.fed_unseen.contains(&id))
    }
}

impl Snapshot<'_> {
    pub(super) fn find_gaps(&mut self, cluster: &Cluster) {
        let states = || self.dumps.iter().flat_map(|dump| &dump.workers);
        let graphs = || states().flat_map(|state| &state.graphs);
        let stated: BTreeSet<WorkerId> = states().map(|state| state.worker).collect();
        let running: BTreeSet<ActorId> =
            graphs().filter(|graph| graph.is_running).flat_map(|graph| &graph.running).copied().collect();
        // A few actors may start between the taking of the trees and of the states. Many mean that states are gone.
        let unstated = self.nodes.iter().filter(|node| !running.contains(&node.id())).count();
        let is_only_begun = stated.len() == 1
            && states().all(|state| state.connected != Some(false))
            && graphs().all(|graph| graph.barriers.is_empty());
        let lacks_states = (is_only_begun || !running.is_empty())
            && graphs().all(|graph| graph.is_running)
            && unstated * 4 >= self.nodes.len().max(8);
        let (has_list, unseen) = self.unseen_fragments(cluster, &stated);
        let names_absent = |node: &TracedActor| {
            let mut named = node.dump.inputs(node.tree).chain(node.dump.outputs(node.tree));
            node.class == ActorState::Unknown || named.any(|actor| self.find(actor).is_none())
        };
        let lacks_some = !unseen.is_empty() || self.nodes.iter().any(names_absent);
        let is_closed = !lacks_some && (has_list || self.sites.iter().any(|site| !site.upstream.is_empty()));
        let mut gaps = Gaps {
            is_cut: lacks_states
                || self.dumps.iter().any(|dump| dump.cut || (dump.ends_with_actors && !is_closed)),
            damaged: self.nodes.iter().filter(|node| node.tree.damaged).count(),
            lost: running.iter().filter(|&&actor| self.find(actor).is_none()).count(),
            is_partial: lacks_some || (stated.is_empty() && !has_list),
            fed_unseen: below(cluster, &unseen),
        };
        gaps.is_partial |= gaps.is_mangled();
        self.gaps = gaps;
    }

    /// Whether the cluster lists these actors, and the fragments in which it lists more on workers that gave no state.
    fn unseen_fragments(
        &self,
        cluster: &Cluster,
        stated: &BTreeSet<WorkerId>,
    ) -> (bool, BTreeSet<FragmentId>) {
        // A batch-refresh job has actors in the catalog even while none runs.
        let jobs = cluster.jobs.values().filter(|job| job.settings.refresh_interval_secs.is_none());
        let fragments = jobs.flat_map(|job| cluster.fragments_of(job.id)).filter(|fragment| {
            fragment.origin.is_observed() && fragment.actors.as_ref().is_some_and(|own| own.ids.is_observed())
        });
        let (mut has_list, mut unseen) = (false, BTreeSet::new());
        for fragment in fragments {
            for actor in fragment.actor_list() {
                if self.find(actor.id).is_some() {
                    has_list = true;
                } else if actor.worker.map_or(stated.is_empty(), |id| !stated.contains(&id)) {
                    unseen.insert(fragment.id);
                }
            }
        }
        // Ids change with every recovery, so a list that has none of these actors is of another moment.
        (has_list, if has_list { unseen } else { BTreeSet::new() })
    }
}

/// The fragments that `starts` feed, directly or not.
fn below(cluster: &Cluster, starts: &BTreeSet<FragmentId>) -> BTreeSet<FragmentId> {
    let mut readers: BTreeMap<FragmentId, Vec<FragmentId>> = BTreeMap::new();
    for (edge, into) in cluster.edges().take_while(|_| !starts.is_empty()) {
        readers.entry(edge.upstream).or_default().push(into.id);
    }
    let next = |id: FragmentId| readers.get(&id).into_iter().flatten().copied();
    reach(starts.iter().copied().flat_map(next), next)
}
