//! Dispatchers and merges. One value describes a whole edge, so its size follows the actors and not the channels.

use super::assign::{amount_of, tally};
use super::distribution::{is_single, vnode_count};
use super::ensemble::is_no_shuffle;
use super::refusal::refuse;
use super::{NewJob, PlacementRefusal, Rendering, partners};
use model::prelude::*;
use model::{Actor, ActorId, Cluster, DispatcherType, Edge, Fragment, FragmentId, Known};

/// The owner of each vnode of a fragment, in runs. Copies share their storage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HashMapping {
    /// The last vnode of each run.
    pub original_indices: Arc<[u32]>,
    /// The actor of each run.
    pub data: Arc<[ActorId]>,
}

impl HashMapping {
    pub fn of(fragment: &Fragment) -> Result<Self, PlacementRefusal> {
        let name = || fragment.title();
        let mut owners = vec![None; vnode_count(fragment) as usize];
        for actor in fragment.actor_list() {
            for vnode in actor.vnodes.iter().flat_map(|vnodes| vnodes.iter()) {
                match owners.get_mut(vnode as usize).map(|owner| owner.replace(actor.id)) {
                    Some(None) => {}
                    Some(Some(other)) => refuse!(
                        VnodeOwnership,
                        [fragment],
                        "Actors {other} and {} of {} both own vnode {vnode}",
                        actor.id,
                        name()
                    ),
                    None => refuse!(
                        VnodeOwnership,
                        [fragment],
                        "Actor {} owns vnode {vnode}, but {} has only {}",
                        actor.id,
                        name(),
                        owners.len()
                    ),
                }
            }
        }
        let (mut ends, mut actors) = (Vec::new(), Vec::new());
        for (vnode, owner) in (0..).zip(owners) {
            let Some(owner) = owner else {
                refuse!(VnodeOwnership, [fragment], "No actor of {} owns vnode {vnode}", name())
            };
            if actors.last() == Some(&owner) {
                ends.pop();
            } else {
                actors.push(owner);
            }
            ends.push(vnode);
        }
        Ok(Self { original_indices: ends.into(), data: actors.into() })
    }

    pub fn owner(&self, vnode: u32) -> Option<ActorId> {
        self.data.get(self.original_indices.partition_point(|&last| last < vnode)).copied()
    }
}

/// The dispatchers of one edge: each sender has one, whose id is that of the downstream fragment.
#[derive(Clone, Debug, PartialEq)]
pub struct FragmentLink {
    pub upstream: FragmentId,
    pub downstream: FragmentId,
    pub kind: DispatcherType,
    pub key_columns: Vec<u32>,
    pub senders: Arc<[Actor]>,
    pub receivers: Arc<[Actor]>,
    /// For a hash edge.
    pub mapping: Option<HashMapping>,
    /// For a no-shuffle edge: sender and receiver, by sender.
    pub partners: Vec<(ActorId, ActorId)>,
}

impl FragmentLink {
    pub fn new(edge: &Edge, upstream: &Fragment, downstream: &Fragment) -> Result<Self, PlacementRefusal> {
        let (from, to) = (upstream.title(), downstream.title());
        let (Some(senders), Some(receivers)) = (&upstream.actors, &downstream.actors) else {
            refuse!(
                NotRunning,
                [upstream, downstream],
                "An end of the edge from {from} to {to} has no actors"
            )
        };
        let Some(kind) = edge.dispatcher.get() else {
            refuse!(
                WrongDispatcher,
                [upstream, downstream],
                "The edge from {from} to {to} has no dispatcher type"
            )
        };
        let (hash, single) = (kind == DispatcherType::Hash, is_single(downstream));
        if (hash && single) || (kind == DispatcherType::Simple && receivers.list.len() != 1) {
            let what = if single { "a singleton" } else { "not a singleton" };
            refuse!(
                WrongDispatcher,
                [upstream, downstream],
                "A {} edge leads from {from} to {to}, which is {what}",
                kind.name()
            );
        }
        if !hash && !edge.key_columns.is_empty() && kind != DispatcherType::Simple {
            refuse!(
                WrongDispatcher,
                [upstream, downstream],
                "The {} edge from {from} to {to} has key columns",
                kind.name()
            );
        }
        Ok(Self {
            upstream: upstream.id,
            downstream: downstream.id,
            kind,
            key_columns: if hash { edge.key_columns.clone() } else { Vec::new() },
            senders: senders.list.clone(),
            receivers: receivers.list.clone(),
            mapping: hash.then(|| HashMapping::of(downstream)).transpose()?,
            partners: if is_no_shuffle(edge) { partners(upstream, downstream)? } else { Vec::new() },
        })
    }

    /// The actors that the dispatcher of `sender` lists.
    pub fn targets(&self, sender: ActorId) -> Vec<ActorId> {
        if self.kind != DispatcherType::NoShuffle {
            return self.receivers.iter().map(|actor| actor.id).collect();
        }
        let found = self.partners.binary_search_by_key(&sender, |&(sender, _)| sender);
        found.iter().map(|&index| self.partners[index].1).collect()
    }

    /// The inputs of the merge of `receiver`.
    pub fn inputs(&self, receiver: ActorId) -> Vec<ActorId> {
        if self.kind != DispatcherType::NoShuffle {
            return self.senders.iter().map(|actor| actor.id).collect();
        }
        self.partners.iter().filter(|&&(_, partner)| partner == receiver).map(|&(sender, _)| sender).collect()
    }

    /// How many channels leave a worker.
    pub fn remote_channels(&self) -> u64 {
        if self.kind == DispatcherType::NoShuffle {
            return 0;
        }
        let receivers = tally(self.receivers.iter().filter_map(|actor| actor.worker));
        let local = self
            .senders
            .iter()
            .filter_map(|actor| actor.worker)
            .map(|worker| u64::from(amount_of(&receivers, worker)));
        self.channels() - local.sum::<u64>()
    }

    pub fn channels(&self) -> u64 {
        channels(self.kind == DispatcherType::NoShuffle, self.senders.len(), self.receivers.len())
    }
}

pub(super) fn channels(no_shuffle: bool, senders: usize, receivers: usize) -> u64 {
    senders as u64 * if no_shuffle { 1 } else { receivers as u64 }
}

/// Running dispatchers swap their targets.
#[derive(Clone, Debug, PartialEq)]
pub struct DispatcherUpdate {
    /// The edge afterwards. Its receivers are the targets added, unless `senders_leave`.
    pub link: FragmentLink,
    /// The running actors that are told.
    pub senders: Arc<[Actor]>,
    pub removed: Arc<[Actor]>,
    /// They are themselves being replaced, and so gain no target.
    pub senders_leave: bool,
}

/// Running merges swap their inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct MergeUpdate {
    /// The edge afterwards. Its receivers are told, and its senders are the inputs added.
    pub link: FragmentLink,
    /// It differs from the link's upstream after a replacement.
    pub old_upstream: FragmentId,
    /// Empty after a replacement, where all the old inputs go.
    pub removed: Arc<[Actor]>,
}

/// What a command does to actors that are already running.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wiring {
    /// Edges from running fragments to new ones.
    pub new_dispatchers: Vec<FragmentLink>,
    pub dispatcher_updates: Vec<DispatcherUpdate>,
    pub merge_updates: Vec<MergeUpdate>,
    /// Edges from a new sink into a running table, whose union gains an input.
    pub new_upstream_sinks: Vec<FragmentLink>,
}

impl NewJob {
    /// Checks every edge of a placed job, and gives the changes to running actors. Call it before installing.
    pub fn wiring(&self, cluster: &Cluster) -> Result<Wiring, PlacementRefusal> {
        let mut wiring = Wiring::default();
        for fragment in &self.graph.fragments {
            for edge in &fragment.inputs {
                let Some(upstream) = self.fragment(cluster, edge.upstream) else {
                    refuse!(
                        UpstreamNotFound,
                        [fragment],
                        "{} reads F{}, which has gone",
                        fragment.title(),
                        edge.upstream
                    )
                };
                let link = FragmentLink::new(edge, upstream, fragment)?;
                if self.position(edge.upstream).is_none()
                    && self.graph.job.settings.refresh_interval_secs.is_none()
                {
                    wiring.new_dispatchers.push(link);
                }
            }
        }
        for output in &self.outputs {
            let Some((upstream, into)) =
                self.fragment(cluster, output.edge.upstream).zip(cluster.fragments.get(&output.into))
            else {
                continue;
            };
            let link = FragmentLink::new(&output.edge, upstream, into)?;
            match output.in_place_of {
                Some(old_upstream) => {
                    wiring.merge_updates.push(MergeUpdate { link, old_upstream, removed: Arc::default() })
                }
                None => wiring.new_upstream_sinks.push(link),
            }
        }
        Ok(wiring)
    }
}

/// The updates of a reschedule. `cluster` still has the old actors.
pub fn reschedule_wiring(cluster: &Cluster, rendering: &Rendering) -> Result<Wiring, PlacementRefusal> {
    updates(cluster, rendering, |edge| !is_no_shuffle(edge))
}

/// The updates by which a snapshot-backfill job's twins take over. `cluster` still has the originals.
pub fn merge_wiring(cluster: &Cluster, twins: &Rendering) -> Result<Wiring, PlacementRefusal> {
    let wiring = updates(cluster, twins, |edge| !twins.contains_key(&edge.upstream))?;
    Ok(Wiring { merge_updates: Vec::new(), ..wiring })
}

fn updates(
    cluster: &Cluster,
    rendering: &Rendering,
    wanted: impl Fn(&Edge) -> bool,
) -> Result<Wiring, PlacementRefusal> {
    let renewed = |(id, actors): (&FragmentId, &model::Actors)| {
        Some((*id, Fragment { actors: Some(actors.clone()), ..cluster.fragments.get(id)?.clone() }))
    };
    let renewed: BTreeMap<FragmentId, Fragment> = rendering.iter().filter_map(renewed).collect();
    let running =
        |fragment: &Fragment| fragment.actors.as_ref().map(|actors| actors.list.clone()).unwrap_or_default();
    let mut wiring = Wiring::default();
    for (edge, into) in cluster.edges().filter(|(edge, _)| wanted(edge)) {
        let (new_from, new_into) = (renewed.get(&edge.upstream), renewed.get(&into.id));
        let Some(from) = cluster.fragments.get(&edge.upstream).filter(|_| new_from.or(new_into).is_some())
        else {
            continue;
        };
        let link = FragmentLink::new(edge, new_from.unwrap_or(from), new_into.unwrap_or(into))?;
        if new_into.is_some() {
            let (senders, removed) = (running(from), running(into));
            wiring.dispatcher_updates.push(DispatcherUpdate {
                link,
                senders,
                removed,
                senders_leave: new_from.is_some(),
            });
        } else {
            wiring.merge_updates.push(MergeUpdate { link, old_upstream: from.id, removed: running(from) });
        }
    }
    Ok(wiring)
}
