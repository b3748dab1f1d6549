//! Compares one of the machine's events with one line of the trace, field by field.
//!
//! The walks here are recursive, but no deeper than the JSON reader's own limit.

use serde_json::Value;

use super::Difference;
use super::files::{Line, entries, split_ids};
use super::renaming::Renaming;
use model::ActorId;
use model::prelude::*;

/// Times and wording, then what depends on a plan's columns or a worker's address, which the model does not hold.
const IGNORED: &str =
    "ms reason error outputMapping distKeyIndices sinkOutputSchema projectExprs host partialGraphId";
/// Everything below these fields is an actor's id.
const ACTOR_LISTS: &str = "actors_to_collect actors_to_build addedActors actors droppedActors downstreamActorId \
    addedDownstreamActorId removedDownstreamActorId removedUpstreamActorId data actorId";
const KEYED_BY_ACTOR: &str = "actorDispatchers actorNewDispatchers actorSplits";
/// Their items have an `actorId`, which is left out if it is 0.
const ITEMS_OF_ACTORS: &str = "dispatcherUpdate mergeUpdate addedUpstreamActors upstreamActors";
/// All other lists are sets.
const ORDERED: &str = "checkpoint_epochs originalIndices data";

fn among(names: &str, key: &str) -> bool {
    names.split(' ').any(|name| name == key)
}

pub(super) fn compare(
    line: &Line,
    own: &Value,
    renaming: &Renaming,
    skipped: Option<&str>,
) -> Vec<Difference> {
    let rename = |id: u64| match renaming.recorded(ActorId(id as u32)) {
        Some(recorded) => Value::from(recorded),
        None => format!("unmatched actor {id}").into(),
    };
    let mut differences = Vec::new();
    for (key, own) in entries(own).filter(|(key, _)| !among(IGNORED, key) && skipped != Some(key.as_str())) {
        let expected = canonical(key, &line.value[key], false, &Value::from);
        let actual = canonical(key, own, false, &rename);
        differ(line.number, key.clone(), &expected, &actual, &mut differences);
    }
    differences
}

/// The value of the field `key` with its sets sorted, its actors renamed, and what is not compared left out.
fn canonical(key: &str, value: &Value, in_actors: bool, rename: &dyn Fn(u64) -> Value) -> Value {
    let in_actors = in_actors || among(ACTOR_LISTS, key);
    match value {
        Value::Number(id) if in_actors => id.as_u64().map_or_else(|| value.clone(), rename),
        Value::String(command) if key == "command" => command.split(':').next().into(),
        Value::Array(list) => {
            let mut list: Vec<Value> =
                list.iter().map(|item| canonical(key, item, in_actors, rename)).collect();
            if !among(ORDERED, key) {
                list.sort_by_cached_key(|item| {
                    (item.as_u64(), item["actorId"].as_u64(), item["dispatcherId"].as_u64(), item.to_string())
                });
            }
            list.into()
        }
        Value::Object(_) if among(KEYED_BY_ACTOR, key) => {
            let entry = |(actor, held): (&String, &Value)| {
                let held = if key == "actorSplits" {
                    split_ids(held).into_iter().collect()
                } else {
                    canonical("", held, false, rename)
                };
                (actor.parse().map_or_else(|_| actor.clone(), |id| rename(id).to_string()), held)
            };
            entries(value).map(entry).collect()
        }
        Value::Object(fields) => {
            let zero = (among(ITEMS_OF_ACTORS, key) && !fields.contains_key("actorId"))
                .then(|| ("actorId".to_owned(), rename(0)));
            let kept = fields.iter().filter(|(key, _)| !among(IGNORED, key));
            kept.map(|(key, field)| (key.clone(), canonical(key, field, in_actors, rename)))
                .chain(zero)
                .collect()
        }
        _ => value.clone(),
    }
}

/// Reports the innermost fields that differ, and of a list of messages only the first.
fn differ(line: u32, field: String, expected: &Value, actual: &Value, differences: &mut Vec<Difference>) {
    match (expected, actual) {
        _ if expected == actual => {}
        (Value::Object(recorded), Value::Object(own)) if recorded.keys().any(|key| own.contains_key(key)) => {
            for key in recorded.keys().chain(own.keys()).collect::<BTreeSet<_>>() {
                differ(line, format!("{field}.{key}"), &expected[key], &actual[key], differences);
            }
        }
        (Value::Array(recorded), Value::Array(own))
            if recorded.len() == own.len() && recorded.iter().all(Value::is_object) =>
        {
            if let Some((at, (expected, actual))) =
                recorded.iter().zip(own).enumerate().find(|(_, (a, b))| a != b)
            {
                differ(line, format!("{field}.{at}"), expected, actual, differences);
            }
        }
        _ => differences.push(Difference { line, field, expected: expected.clone(), actual: actual.clone() }),
    }
}
