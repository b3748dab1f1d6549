//! Which of the machine's actors is which of the trace's.
//!
//! RisingWave numbers the actors of a fragment in an arbitrary order. Two actors are therefore first paired by
//! fragment and worker, and the pairing is then corrected, among those same actors and once for each, by what
//! tells them apart: their vnodes, their partners and their splits.

use serde_json::Value;

use super::files::{Line, items, keyed, number, numbers, split_ids};
use meta::barrier::{Barrier, FragmentLink, Mutation};
use model::prelude::*;
use model::{ActorId, DispatcherType, FragmentId, WorkerId};

#[derive(Clone, Copy, Debug)]
struct Pairing {
    own: ActorId,
    /// The line that built it, its fragment and its worker.
    class: (u32, FragmentId, WorkerId),
    settled: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Renaming {
    by_recorded: BTreeMap<u32, Pairing>,
    recorded: BTreeMap<ActorId, u32>,
}

impl Renaming {
    pub(super) fn own(&self, recorded: u32) -> Option<ActorId> {
        self.by_recorded.get(&recorded).map(|pairing| pairing.own)
    }

    pub(super) fn recorded(&self, own: ActorId) -> Option<u32> {
        self.recorded.get(&own).copied()
    }

    /// Pairs the actors that both sides build on this barrier.
    pub(super) fn learn(&mut self, line: &Line, barrier: &Barrier) {
        let mut classes: BTreeMap<_, BTreeSet<u32>> = BTreeMap::new();
        for (fragment, worker, actor) in line.built() {
            classes.entry((line.number, fragment, worker)).or_default().insert(actor);
        }
        for group in &barrier.build {
            for actor in group.actors.iter() {
                let class = (line.number, group.fragment, actor.worker.unwrap_or_default());
                self.recorded.remove(&actor.id);
                // An id that meta gives out twice is no new actor, and so shows as a difference.
                let fresh = |recorded: &u32| !self.by_recorded.contains_key(recorded);
                if let Some(recorded) = classes.get_mut(&class).and_then(BTreeSet::pop_first).filter(fresh) {
                    self.pair(recorded, Pairing { own: actor.id, class, settled: false });
                }
            }
        }
        self.learn_from_mutation(line.mutation(), barrier);
    }

    fn learn_from_mutation(&mut self, recorded: &Value, barrier: &Barrier) {
        let (links, splits): (Vec<&FragmentLink>, _) = match &barrier.mutation {
            Some(Mutation::Add(add)) => (add.dispatchers.iter().collect(), &add.actor_splits),
            Some(Mutation::Update(update)) => {
                let updated = update.dispatcher_updates.iter().map(|update| &update.link);
                let merged = update.merge_updates.iter().map(|update| &update.link);
                (updated.chain(merged).chain(&update.new_dispatchers).collect(), &update.actor_splits)
            }
            _ => return,
        };
        let new = keyed(&recorded["actorDispatchers"]).chain(keyed(&recorded["actorNewDispatchers"]));
        let new = new
            .flat_map(|(sender, own)| items(&own["dispatchers"]).map(move |dispatcher| (sender, dispatcher)));
        let updated = items(&recorded["dispatcherUpdate"]).map(|update| (number(&update["actorId"]), update));
        for (sender, dispatcher) in new.chain(updated) {
            for link in links.iter().filter(|link| link.downstream.0 == number(&dispatcher["dispatcherId"])) {
                let owners = link.mapping.iter().flat_map(|mapping| mapping.data.iter().copied());
                self.settle(numbers(&dispatcher["hashMapping"]["data"]), owners);
                if let Some(sender) = self.own(sender).filter(|_| link.kind == DispatcherType::NoShuffle) {
                    self.settle(numbers(&dispatcher["downstreamActorId"]), link.targets(sender));
                }
            }
        }
        for update in items(&recorded["mergeUpdate"]) {
            let Some(receiver) = self.own(number(&update["actorId"])) else { continue };
            for link in links.iter().filter(|link| link.kind == DispatcherType::NoShuffle) {
                let senders = items(&update["addedUpstreamActors"]).map(|actor| number(&actor["actorId"]));
                self.settle(senders, link.inputs(receiver));
            }
        }
        for (actor, held) in keyed(&recorded["actorSplits"]) {
            let held = split_ids(held);
            let holders = splits.iter().flat_map(|group| group.actors.iter());
            for holder in
                holders.filter(|holder| !held.is_empty() && held == holder.splits.iter().cloned().collect())
            {
                self.settle([actor], [holder.id]);
            }
        }
    }

    /// Makes each of `recorded` the same actor as its fellow in `own`, where they are interchangeable.
    fn settle(&mut self, recorded: impl IntoIterator<Item = u32>, own: impl IntoIterator<Item = ActorId>) {
        for (recorded, own) in recorded.into_iter().zip(own) {
            let Some(other) = self.recorded(own) else { continue };
            let Some((&mine, &theirs)) = self.by_recorded.get(&recorded).zip(self.by_recorded.get(&other))
            else {
                continue;
            };
            if mine.class == theirs.class && !mine.settled && !theirs.settled {
                self.pair(other, mine);
                self.pair(recorded, Pairing { settled: true, ..theirs });
            }
        }
    }

    fn pair(&mut self, recorded: u32, pairing: Pairing) {
        self.recorded.insert(pairing.own, recorded);
        self.by_recorded.insert(recorded, pairing);
    }
}
