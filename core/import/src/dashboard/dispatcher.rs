//! An actor's dispatchers, which give edges their types and the downstream actors their vnodes.

use std::borrow::Cow;

use serde::Deserialize;

use crate::error::{Result, damaged};
use crate::facts::{ActorList, ActorRow, Facts, FragmentFacts};
use crate::json::{self, Number, Raw};
use crate::values;
use model::prelude::*;
use model::{ActorId, Coverage, DispatcherType, Edge, Fact, FragmentId, Origin, Place, VnodeSet};

/// The long lists stay unread until they are needed: every actor of a fragment repeats them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Dispatcher<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    dispatcher_id: Option<Raw<'a>>,
    downstream_actor_id: Option<Raw<'a>>,
    #[serde(alias = "columnIndices")]
    dist_key_indices: Option<Raw<'a>>,
    hash_mapping: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Mapping {
    /// The last vnode of each run.
    original_indices: Vec<Number>,
    data: Vec<Number>,
}

fn numbers(list: Option<Raw>) -> Vec<u32> {
    list.and_then(|list| values::integers(list.get())).unwrap_or_default()
}

impl Dispatcher<'_> {
    /// `homes` gives each actor's fragment, for input whose dispatcher ids are not fragment ids.
    pub(crate) fn downstream(&self, homes: Option<&BTreeMap<u32, u32>>) -> Option<FragmentId> {
        let id = match homes {
            Some(homes) => *homes.get(numbers(self.downstream_actor_id).first()?)?,
            None => self.dispatcher_id.map_or(Some(0), |id| values::integer(&json::plain(id)))?,
        };
        Some(FragmentId(id))
    }

    pub(crate) fn edge(&self, upstream: FragmentId, place: Place) -> Edge {
        let dispatcher = values::dispatcher(&self.kind).map(|kind| Fact::observed(kind, place));
        Edge {
            upstream,
            origin: Origin::Observed(place),
            dispatcher,
            key_columns: numbers(self.dist_key_indices),
        }
    }
}

/// By actor.
type Owners = Vec<(u32, VnodeSet)>;

/// Reads the column `dispatcher` of a table.
#[derive(Default)]
pub(crate) struct Dispatchers {
    edges: BTreeSet<(FragmentId, FragmentId)>,
    /// For each fragment that a hash mapping leads into: the place, its vnode count, and each actor's vnodes.
    mappings: BTreeMap<FragmentId, (Place, u32, Owners)>,
}

impl Dispatchers {
    pub(crate) fn read(&mut self, facts: &mut Facts, actor: &mut ActorRow, list: &str) -> Result<()> {
        for dispatcher in json::parse::<Vec<Dispatcher>>(list, actor.place.line)? {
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

    pub(crate) fn finish(self, facts: &mut Facts) {
        let mut rows = Vec::new();
        for (id, (place, count, owners)) in self.mappings {
            let mut fragment = FragmentFacts::new(id.0, place);
            fragment.fragment.vnode_count = Some(Fact::observed(count, place));
            facts.fragments.push(fragment);
            let row = |(actor, vnodes): (u32, VnodeSet)| ActorRow {
                vnodes: Some(vnodes),
                ..ActorRow::new(actor, Some(id.0), place)
            };
            rows.extend(owners.into_iter().map(row));
        }
        // An actor that owns no vnode is in no mapping.
        facts.actors.push(ActorList { coverage: Coverage::Partial, rows });
    }
}

fn expand(mapping: &Mapping) -> Option<(u32, Owners)> {
    let mut runs = Vec::with_capacity(mapping.data.len());
    let mut next = 0;
    for (&Number(last), owner) in mapping.original_indices.iter().zip(&mapping.data) {
        if !(next..VnodeSet::MAX_COUNT).contains(&last) {
            return None;
        }
        runs.push((owner.0, next, last));
        next = last + 1;
    }
    runs.sort_unstable();
    let owners = runs
        .chunk_by(|a, b| a.0 == b.0)
        .map(|own| (own[0].0, own.iter().flat_map(|&(_, first, last)| first..=last).collect()));
    (next > 0 && mapping.data.len() == mapping.original_indices.len()).then(|| (next, owners.collect()))
}
