//! Await trees for browsing: by job and fragment, with actors that are doing the same thing folded together.

use crate::trees::{Snapshot, TracedActor, TracedFragment};
use crate::{Context, Subject};
use model::JobId;
use model::await_tree::SpanKind;
use model::diagnosis::{FragmentTrees, JobTrees, LikeActors};
use model::prelude::*;

/// The subject's latest trees. Jobs that hold a barrier come first, and the rest by name.
pub fn fold_trees(subject: Subject) -> Vec<JobTrees> {
    fold(&Context::new(subject))
}

pub(crate) fn fold(context: &Context) -> Vec<JobTrees> {
    let Some(snapshot) = &context.snapshot else { return Vec::new() };
    let roots: BTreeSet<usize> =
        context.stalls.iter().flat_map(|stall| stall.roots.iter().copied()).collect();
    let stalled = context.stalls.iter().filter_map(|stall| snapshot.graphs.get(&stall.graph));
    let owing: BTreeSet<usize> = stalled.flat_map(|graph| graph.frontier.iter().copied()).collect();
    let mut jobs: BTreeMap<(String, Option<JobId>), Vec<FragmentTrees>> = BTreeMap::new();
    for site in &snapshot.sites {
        let groups = like_actors(snapshot, site, &roots, &owing);
        let trees = FragmentTrees { fragment: site.fragment_id(), title: site.title(), groups };
        jobs.entry((site.job_title(), site.job)).or_default().push(trees);
    }
    let mut jobs: Vec<_> =
        jobs.into_iter().map(|((title, job), fragments)| JobTrees { job, title, fragments }).collect();
    let holds = |fragment: &FragmentTrees| fragment.groups.iter().any(|group| group.holds_barrier);
    jobs.sort_by_cached_key(|job| !job.fragments.iter().any(holds));
    jobs
}

fn like_actors(
    snapshot: &Snapshot,
    site: &TracedFragment,
    roots: &BTreeSet<usize>,
    owing: &BTreeSet<usize>,
) -> Vec<LikeActors> {
    let mut groups = BTreeMap::new();
    for (position, node) in site.members.iter().zip(snapshot.at(&site.members)) {
        let holds_barrier = roots.contains(position);
        let key = (!holds_barrier, node.tree.epoch, node.class, shape(node));
        let group = groups.entry(key).or_insert_with(|| LikeActors {
            state: node.class.phrase().to_owned(),
            holds_barrier,
            owes_barrier: holds_barrier || owing.contains(position),
            epoch: node.tree.epoch,
            tree: node.excerpt(),
            ..LikeActors::default()
        });
        group.actors.push((node.id(), node.worker, node.tree.place));
        group.age_ms = group.age_ms.max(node.epoch_age_ms());
    }
    groups.into_values().collect()
}

/// A tree without what differs between like actors: the order of siblings, the channels, and arguments.
fn shape<'a>(node: &TracedActor<'a>) -> BTreeSet<(u16, &'a str)> {
    let spans = node.spans().iter().filter(|span| !span.detached);
    let spans = spans.filter(|span| !matches!(span.kind, SpanKind::Input(_) | SpanKind::Output(_)));
    spans.map(|span| (span.depth, node.dump.name(span).split(' ').next().unwrap_or_default())).collect()
}
