//! An actor's dispatchers, which give edges their types and the downstream actors their vnodes.

use alloc::borrow::Cow;

use roaring::RoaringBitmap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::import::error::{Result, damaged};
use crate::import::facts::{ActorList, ActorRow, Facts, FragmentFacts};
use crate::import::json::{self, Number};
use crate::import::values;
use crate::model::{ActorId, Coverage, DispatcherType, Edge, Fact, FragmentId, Origin, Place, VnodeSet};
use crate::prelude::*;

/// The long lists stay unread until they are needed: every actor of a fragment repeats them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Dispatcher<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    dispatcher_id: Option<&'a RawValue>,
    downstream_actor_id: Option<&'a RawValue>,
    #[serde(alias = "columnIndices")]
    dist_key_indices: Option<&'a RawValue>,
    hash_mapping: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Mapping {
    /// The last vnode of each run.
    original_indices: Vec<Number>,
    data: Vec<Number>,
}

fn numbers(list: Option<&RawValue>) -> Vec<u32> {
    list.and_then(|list| values::integers(list.get())).unwrap_or_default()
}

impl Dispatcher<'_> {
    /// `homes` gives each actor's fragment, for input whose dispatcher ids are not fragment ids.
    pub fn downstream(&self, homes: Option<&BTreeMap<u32, u32>>) -> Option<FragmentId> {
        let id = match homes {
            Some(homes) => *homes.get(numbers(self.downstream_actor_id).first()?)?,
            None => self.dispatcher_id.map_or(Some(0), |id| values::integer(&json::plain(id)))?,
        };
        Some(FragmentId(id))
    }

    pub fn edge(&self, upstream: FragmentId, place: Place) -> Edge {
        let dispatcher = values::dispatcher(&self.kind).map(|kind| Fact::observed(kind, place));
        Edge {
            upstream,
            origin: Origin::Observed(place),
            dispatcher,
            key_columns: numbers(self.dist_key_indices),
        }
    }
}

/// Reads the column `dispatcher` of a table.
#[derive(Default)]
pub struct Dispatchers {
    edges: BTreeSet<(FragmentId, FragmentId)>,
    /// For each fragment that a hash mapping leads into: the place, its vnode count, and each actor's vnodes.
    mappings: BTreeMap<FragmentId, (Place, u32, BTreeMap<u32, RoaringBitmap>)>,
}

impl Dispatchers {
    pub fn read(&mut self, facts: &mut Facts, actor: &mut ActorRow, text: &str) -> Result<()> {
        for dispatcher in json::parse::<Vec<Dispatcher>>(text, actor.place.line)? {
            if values::dispatcher(&dispatcher.kind) == Some(DispatcherType::NoShuffle) {
                actor.partners.extend(numbers(dispatcher.downstream_actor_id).into_iter().map(ActorId));
            }
            let Some(into) = dispatcher.downstream(None) else { continue };
            if let Some(from) = actor.fragment.filter(|&from| self.edges.insert((from, into))) {
                facts.dispatchers.push((into, dispatcher.edge(from, actor.place)));
            }
            if let Some(mapping) = dispatcher.hash_mapping.filter(|_| !self.mappings.contains_key(&into)) {
                let expanded = expand(&json::parse(mapping.get(), actor.place.line)?);
                let (count, owners) = expanded
                    .ok_or_else(|| damaged(actor.place.line, "a hash mapping's runs are out of order"))?;
                self.mappings.insert(into, (actor.place, count, owners));
            }
        }
        Ok(())
    }

    pub fn finish(self, facts: &mut Facts) {
        let mut rows = Vec::new();
        for (id, (place, count, owners)) in self.mappings {
            let mut fragment = FragmentFacts::new(id.0, place);
            fragment.fragment.vnode_count = Some(Fact::observed(count, place));
            facts.fragments.push(fragment);
            let row = |(actor, vnodes): (u32, RoaringBitmap)| ActorRow {
                vnodes: Some(vnodes.into()),
                ..ActorRow::new(actor, Some(id.0), place)
            };
            rows.extend(owners.into_iter().map(row));
        }
        // An actor that owns no vnode is in no mapping.
        facts.actors.push(ActorList { coverage: Coverage::Partial, rows });
    }
}

fn expand(mapping: &Mapping) -> Option<(u32, BTreeMap<u32, RoaringBitmap>)> {
    let mut owners: BTreeMap<u32, RoaringBitmap> = BTreeMap::new();
    let mut next = 0;
    for (&Number(last), owner) in mapping.original_indices.iter().zip(&mapping.data) {
        if !(next..VnodeSet::MAX_COUNT).contains(&last) {
            return None;
        }
        owners.entry(owner.0).or_default().extend(next..=last);
        next = last + 1;
    }
    (next > 0 && mapping.data.len() == mapping.original_indices.len()).then_some((next, owners))
}
