//! The edges that await trees show.

use std::ops::RangeInclusive;

use model::ActorId;
use model::await_tree::{Span, SpanKind};
use model::prelude::*;

/// The edges between groups of actors, such as fragments, each as upstream and downstream. `groups` gives each
/// actor's group, by ascending id, and `trees` the group and the spans of each tree.
///
/// A tree names only the channels that its actor is waiting on, so some edges may be missing.
pub fn edges<'a, G: Copy + Ord>(
    groups: impl Iterator<Item = (ActorId, G)>,
    trees: impl Iterator<Item = (G, &'a [Span])>,
) -> BTreeSet<(G, G)> {
    // Millions of spans may name an actor, and most name one in the same run of ids as the span before.
    let mut runs: Vec<(RangeInclusive<u32>, G)> = Vec::new();
    for (ActorId(actor), group) in groups {
        match runs.last_mut() {
            Some((ids, same)) if *same == group && actor.checked_sub(1) == Some(*ids.end()) => {
                *ids = *ids.start()..=actor
            }
            _ => runs.push((actor..=actor, group)),
        }
    }
    let mut edges = BTreeSet::new();
    for (own, spans) in trees {
        let mut last: Option<(bool, &RangeInclusive<u32>)> = None;
        for span in spans {
            let (SpanKind::Input(actor) | SpanKind::Output(actor)) = span.kind else { continue };
            let is_input = span.kind == SpanKind::Input(actor);
            if last.is_none_or(|(was_input, ids)| was_input != is_input || !ids.contains(&actor.0))
                && let Some((ids, other)) = runs.get(runs.partition_point(|(ids, _)| *ids.end() < actor.0))
                && ids.contains(&actor.0)
            {
                edges.extend((own != *other).then_some(if is_input { (*other, own) } else { (own, *other) }));
                last = Some((is_input, ids));
            }
        }
    }
    edges
}
