//! What await-tree dumps add to the cluster: the names of jobs, and a guess at fragments and edges where nothing
//! lists them.

use super::actors::{ActorsById, gather};
use super::disagreement::fill;
use crate::evidence::{Evidence, await_tree};
use crate::plan::Installer;
use model::await_tree::{ActorTree, Dump};
use model::prelude::*;
use model::{ActorId, Cluster, Edge, Fact, Fragment, FragmentId, Job, JobId, Known, Label, Origin};

/// The job of this name that has no fragments yet, if there is just one.
pub(crate) fn empty_job_named(cluster: &Cluster, name: &str) -> Option<JobId> {
    let mut named = cluster.jobs.values().filter(|job| job.name.value().is_some_and(|own| own == name));
    named.next().filter(|job| job.fragments.is_empty() && named.next().is_none()).map(|job| job.id)
}

fn job_of(tree: &ActorTree) -> Job {
    Job {
        origin: Origin::Observed(tree.place),
        name: tree.job_name.as_deref().map(|name| Fact::observed(name.to_owned(), tree.place)),
        kind: tree.job_kind.map(|kind| Fact::observed(kind, tree.place)),
        ..Job::default()
    }
}

/// The cluster's jobs by name. A name that several have is left out.
struct Named(BTreeMap<String, Option<JobId>>);

impl Named {
    fn new(cluster: &Cluster) -> Self {
        let mut named = BTreeMap::new();
        for (job, name) in cluster
            .jobs
            .values()
            .filter(|job| !job.planned)
            .filter_map(|job| Some((job.id, job.name.value()?)))
        {
            named.entry(name.clone()).and_modify(|only| *only = None).or_insert(Some(job));
        }
        Self(named)
    }

    fn job(&mut self, installer: &mut Installer, tree: &ActorTree, name: &str) -> JobId {
        *self.0.entry(name.to_owned()).or_default().get_or_insert_with(|| installer.add_job(job_of(tree)))
    }
}

/// Names the jobs that have no name, and gives fragments without a job to the one that their actors name.
pub(crate) fn assign_jobs(
    installer: &mut Installer,
    jobless: &mut BTreeMap<FragmentId, Fragment>,
    evidence: &Evidence,
) {
    let all = evidence.dumps.iter().rev().flat_map(|dump| &dump.actors);
    let trees: BTreeMap<ActorId, &ActorTree> =
        all.filter(|tree| tree.job_name.is_some()).map(|tree| (tree.actor, tree)).collect();
    let tree_of =
        |fragment: &Fragment| fragment.actor_list().iter().find_map(|actor| trees.get(&actor.id).copied());
    let Cluster { jobs, fragments, .. } = &mut *installer.cluster;
    for fragment in fragments.values() {
        if let Some((job, tree)) =
            jobs.get_mut(&fragment.job).filter(|job| job.name.is_none()).zip(tree_of(fragment))
        {
            let named = job_of(tree);
            job.name = named.name;
            fill(&mut job.kind, &named.kind);
        }
    }
    let mut named = Named::new(installer.cluster);
    for (_, fragment) in jobless.extract_if(.., |_, fragment| tree_of(fragment).is_some()) {
        if let Some((tree, name)) =
            tree_of(&fragment).and_then(|tree| Some((tree, tree.job_name.as_deref()?)))
        {
            let job = named.job(installer, tree, name);
            installer.add_fragment(Fragment { job, ..fragment });
        }
    }
}

/// A dump names no fragments, but the actors of a job that begin with the same operator are taken to share one.
pub(crate) fn add_fragments(installer: &mut Installer, known_actors: &mut ActorsById, evidence: &Evidence) {
    let has_graph =
        |cluster: &Cluster| cluster.fragments.values().any(|fragment| fragment.label == Label::Own);
    if evidence.dumps.is_empty() {
        return;
    }
    if has_graph(installer.cluster) {
        if installer.cluster.edges().next().is_none() {
            add_edges(installer.cluster, known_actors, evidence, |fragment| fragment.label == Label::Own);
        }
        return;
    }
    let mut named = Named::new(installer.cluster);
    let mut groups: BTreeMap<(JobId, Option<u32>), BTreeSet<ActorId>> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    // An actor that one dump catches outside its operators may be inside them in another.
    for shows_operators in [true, false] {
        for (dump, tree) in trees(evidence) {
            let root = dump.operators(tree).next().map(|(_, id)| id);
            let is_loose = known_actors.get(&tree.actor).is_some_and(|actor| actor.fragment.is_none());
            if root.is_some() == shows_operators && is_loose && seen.insert(tree.actor) {
                let job = named.job(installer, tree, tree.job_name.as_deref().unwrap_or_default());
                groups.entry((job, root)).or_default().insert(tree.actor);
            }
        }
    }
    // Without an operator there is nothing to go by, and such actors stay loose.
    for ((job, _), ids) in groups.into_iter().filter(|((_, root), _)| root.is_some()) {
        let id = installer.fragment_key();
        let actors = Some(gather(known_actors, ids.iter().copied()));
        ids.iter().for_each(|&actor| known_actors.entry(actor).or_default().fragment = Some(id));
        installer.add_fragment(Fragment {
            id,
            job,
            label: Label::Unnumbered,
            origin: Origin::Assumed,
            actors,
            ..Fragment::default()
        });
    }
    add_edges(installer.cluster, known_actors, evidence, |fragment| fragment.origin == Origin::Assumed);
}

fn trees(evidence: &Evidence) -> impl Iterator<Item = (&Dump, &ActorTree)> {
    evidence.dumps.iter().flat_map(|dump| dump.actors.iter().map(move |tree| (&**dump, tree)))
}

/// Gives the fragments that are open to guesses the inputs that the trees show.
fn add_edges(
    cluster: &mut Cluster,
    known_actors: &ActorsById,
    evidence: &Evidence,
    is_open: fn(&Fragment) -> bool,
) {
    let fragments = known_actors.iter().filter_map(|(&id, actor)| Some((id, actor.fragment?)));
    let spans = trees(evidence).filter_map(|(dump, tree)| {
        let own = known_actors.get(&tree.actor)?.fragment?;
        // Ids are given out again after a restart, so a tree that names another job is not of this fragment.
        let job = cluster.fragments.get(&own).and_then(|fragment| cluster.jobs.get(&fragment.job));
        let names = job.and_then(|job| job.name.value()).zip(tree.job_name.as_deref());
        names.is_none_or(|(listed, named)| listed == named).then(|| (own, dump.spans(tree)))
    });
    let mut edges = await_tree::edges(fragments, spans);
    edges.retain(|(upstream, _)| cluster.fragments.contains_key(upstream));
    for (upstream, into) in edges {
        if let Some(fragment) = cluster.fragments.get_mut(&into).filter(|fragment| is_open(fragment)) {
            fragment.inputs.push(Edge { upstream, origin: Origin::Assumed, ..Edge::default() });
        }
    }
}
