//! Layouts without ids, the ids that turn them into actors, and the test that two layouts agree.
//! Mirrors `from_existing_inflight_fragment` and `assert_aligned_with` in `controller/scale.rs`.

use serde::Serialize;

use super::distribution::is_single;
use super::refusal::{Result, refuse};
use model::prelude::*;
use model::text::count;
use model::{
    Actor, ActorId, Actors, Cluster, Fragment, FragmentId, Origin, TemplateSource, VnodeSet, WorkerId,
};

/// Meta's counter of actor ids: the next one to give out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ActorIds(pub u32);

impl ActorIds {
    /// A counter past every actor of the cluster.
    pub fn after(cluster: &Cluster) -> Self {
        let highest = cluster.fragments.values().filter_map(|fragment| fragment.actor_list().last());
        Self(highest.map(|actor| actor.id.0.wrapping_add(1)).max().unwrap_or(0))
    }

    /// The next `count` ids. A block never straddles the end of the range, so it always ascends.
    pub fn take(&mut self, count: usize) -> impl Iterator<Item = ActorId> + use<> {
        let first = if self.0.checked_add(count as u32).is_some() { self.0 } else { 0 };
        self.0 = first + count as u32;
        (first..self.0).map(ActorId)
    }
}

/// One actor of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TemplateActor {
    pub worker: WorkerId,
    /// `None` in a singleton.
    pub vnodes: Option<VnodeSet>,
}

/// The layout that every fragment of an ensemble gets. Equal indices are partners.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    pub layout: Arc<[TemplateActor]>,
    pub source: TemplateSource,
    pub origin: Origin,
}

impl Template {
    /// The layout of a running fragment.
    pub fn copy(fragment: &Fragment) -> Result<Self> {
        let placed =
            |actor: &Actor| Some(TemplateActor { worker: actor.worker?, vnodes: actor.vnodes.clone() });
        let layout: Option<Arc<[TemplateActor]>> =
            keyed_actors(fragment).map(|_| fragment.actor_list())?.iter().map(placed).collect();
        let (Some(layout), Some(actors)) = (layout, &fragment.actors) else {
            refuse!(NotRunning, [fragment], "{} has an actor on no known worker", fragment.title())
        };
        let assumed = [actors.workers, actors.vnodes].contains(&Some(Origin::Assumed));
        Ok(Self { layout, source: TemplateSource::Copied(fragment.id), origin: super::derived(assumed) })
    }

    /// One fragment's actors, with the next ids and no splits.
    pub fn actors(&self, ids: &mut ActorIds) -> Actors {
        let actor = |(id, placed): (ActorId, &TemplateActor)| Actor {
            id,
            worker: Some(placed.worker),
            vnodes: placed.vnodes.clone(),
            splits: Vec::new(),
        };
        Actors {
            list: ids.take(self.layout.len()).zip(self.layout.iter()).map(actor).collect(),
            // RisingWave numbers fragments' blocks in no fixed order.
            ids: Origin::Assumed,
            workers: Some(self.origin),
            vnodes: Some(self.origin),
            splits: None,
            template: Some(self.source),
        }
    }
}

/// What partners have in common: their lowest vnode, or nothing in a singleton.
pub(super) fn partner_key(actor: &Actor) -> Option<u32> {
    actor.vnodes.as_ref().and_then(VnodeSet::lowest)
}

/// A running fragment's actors by [`partner_key`].
fn keyed_actors(fragment: &Fragment) -> Result<BTreeMap<Option<u32>, &Actor>> {
    let (actors, name) = (fragment.actor_list(), fragment.title());
    match actors {
        [] => refuse!(NotRunning, [fragment], "{name} has no running actors"),
        [only @ Actor { id, vnodes, .. }] if is_single(fragment) => {
            if vnodes.as_ref().is_some_and(|own| own.bitmap().max() != own.len().checked_sub(1)) {
                refuse!(BadSingleton, [fragment], "Actor {id} of singleton {name} owns only some vnodes");
            }
            return Ok(BTreeMap::from([(None, only)]));
        }
        _ if is_single(fragment) => {
            refuse!(BadSingleton, [fragment], "{name} is a singleton but has {} actors", actors.len())
        }
        _ => {}
    }
    let mut keyed = BTreeMap::new();
    for actor @ Actor { id, .. } in actors {
        if partner_key(actor).is_none() {
            refuse!(PartnerMissing, [fragment], "Actor {id} of {name} owns no vnodes");
        }
        if let Some(other) = keyed.insert(partner_key(actor), actor) {
            refuse!(VnodeOwnership, [fragment], "Actors {} and {id} of {name} share a vnode", other.id);
        }
    }
    Ok(keyed)
}

/// Pairs each actor of `first`, in order, with the actor of `second` that has its worker and its vnodes.
pub fn partners(first: &Fragment, second: &Fragment) -> Result<Vec<(ActorId, ActorId)>> {
    let (one, other) = (first.title(), second.title());
    let tied = format!("{one} and {other} must share a layout");
    if is_single(first) != is_single(second) {
        refuse!(DistributionMismatch, [first, second], "{tied}, but only one is a singleton");
    }
    let (ours, theirs) = (keyed_actors(first)?, keyed_actors(second)?);
    if ours.len() != theirs.len() {
        let (ours, theirs) = (count(ours.len(), "actor"), theirs.len());
        refuse!(ActorCountMismatch, [first, second], "{tied}, but {one} has {ours} and {other} has {theirs}");
    }
    let mut pairs = Vec::with_capacity(ours.len());
    for (key, actor) in ours {
        let Some(partner) = theirs.get(&key) else {
            refuse!(
                PartnerMissing,
                [first, second],
                "Actor {} of {one} has no partner in {other}: none there starts at vnode {}",
                actor.id,
                key.unwrap_or(0)
            )
        };
        let both = || format!("Actor {} of {one} and actor {} of {other} are partners", actor.id, partner.id);
        if key.is_some() && actor.vnodes != partner.vnodes {
            refuse!(BitmapMismatch, [first, second], "{}, but own different vnodes", both());
        }
        if let (Some(here), Some(there)) = (actor.worker, partner.worker)
            && here != there
        {
            refuse!(WorkerMismatch, [first, second], "{}, but run on workers {here} and {there}", both());
        }
        pairs.push((actor.id, partner.id));
    }
    pairs.sort_unstable();
    Ok(pairs)
}

/// New actors for some of a cluster's fragments.
pub type Rendering = BTreeMap<FragmentId, Actors>;

/// Puts the new actors in place of the old.
pub fn apply(cluster: &mut Cluster, rendering: Rendering) {
    for (id, actors) in rendering {
        if let Some(fragment) = cluster.fragments.get_mut(&id) {
            fragment.actor_count = None;
            fragment.actors = Some(actors);
        }
    }
}
