//! Dispatchers and merges. One value describes a whole edge, so its size follows the actors and not the channels.
//! Mirrors `add_edge` in `barrier/edge_builder.rs`, and `diff_fragment` in `stream/scale.rs`.

use super::assign::{amount_of, tally};
use super::distribution::{is_single, vnode_count};
use super::ensemble::is_no_shuffle;
use super::refusal::{Result, refuse};
use super::{NewJob, PlacementRefusal, RefusalKind, Rendering, partners};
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
    /// A fragment's mapping. It is refused unless each vnode has exactly one owner.
    pub fn of(fragment: &Fragment) -> Result<Self> {
        let (name, count) = (fragment.title(), vnode_count(fragment));
        let mut owners = vec![None; count as usize];
        for Actor { id, vnodes, .. } in fragment.actor_list() {
            for vnode in vnodes.iter().flat_map(|vnodes| vnodes.iter()) {
                let fault = match owners.get_mut(vnode as usize).map(|owner| owner.replace(*id)) {
                    Some(None) => continue,
                    Some(Some(other)) => format!("Actors {other} and {id} of {name} both own vnode {vnode}"),
                    None => format!("Actor {id} owns vnode {vnode}, but {name} has only {count}"),
                };
                refuse!(VnodeOwnership, [fragment], "{fault}");
            }
        }
        let (mut ends, mut actors) = (Vec::new(), Vec::new());
        for (vnode, owner) in (0..).zip(owners) {
            let Some(owner) = owner else {
                refuse!(VnodeOwnership, [fragment], "No actor of {name} owns vnode {vnode}")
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
    /// Wires an edge between two placed fragments, unless its dispatcher type does not suit them.
    pub fn new(edge: &Edge, upstream: &Fragment, downstream: &Fragment) -> Result<Self> {
        let (from, to) = (upstream.title(), downstream.title());
        let edge_name = format!("edge from {from} to {to}");
        let (Some(senders), Some(receivers)) = (&upstream.actors, &downstream.actors) else {
            refuse!(NotRunning, [upstream, downstream], "An end of the {edge_name} has no actors")
        };
        let wrong = |message| {
            Err(PlacementRefusal::about(RefusalKind::WrongDispatcher, &[upstream, downstream], message))
        };
        let Some(kind) = edge.dispatcher.get() else {
            return wrong(format!("The {edge_name} has no dispatcher type"));
        };
        let (hash, single) = (kind == DispatcherType::Hash, is_single(downstream));
        if (hash && single) || (kind == DispatcherType::Simple && receivers.list.len() != 1) {
            let what = if single { "a singleton" } else { "not a singleton" };
            return wrong(format!("A {} edge leads from {from} to {to}, which is {what}", kind.name()));
        }
        if !hash && !edge.key_columns.is_empty() && kind != DispatcherType::Simple {
            return wrong(format!("The {} {edge_name} has key columns", kind.name()));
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

    /// How many pairs of actors it connects.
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
    pub fn wiring(&self, cluster: &Cluster) -> Result<Wiring> {
        let mut wiring = Wiring::default();
        for fragment in &self.graph.fragments {
            for edge in &fragment.inputs {
                let Some(upstream) = self.fragment(cluster, edge.upstream) else {
                    let name = fragment.title();
                    refuse!(UpstreamNotFound, [fragment], "{name} reads F{}, which has gone", edge.upstream)
                };
                let link = FragmentLink::new(edge, upstream, fragment)?;
                if self.position(edge.upstream).is_none() && !self.graph.job.is_batch_refresh() {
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
pub fn reschedule_wiring(cluster: &Cluster, rendering: &Rendering) -> Result<Wiring> {
    updates(cluster, rendering, |edge| !is_no_shuffle(edge))
}

/// The updates by which a snapshot-backfill job's twins take over. `cluster` still has the originals.
pub fn merge_wiring(cluster: &Cluster, twins: &Rendering) -> Result<Wiring> {
    let wiring = updates(cluster, twins, |edge| !twins.contains_key(&edge.upstream))?;
    Ok(Wiring { merge_updates: Vec::new(), ..wiring })
}

fn updates(cluster: &Cluster, rendering: &Rendering, wanted: impl Fn(&Edge) -> bool) -> Result<Wiring> {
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
