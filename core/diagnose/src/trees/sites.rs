//! Groups actors by fragment. A tree does not name its fragment, so where no listing does, actors of one job with
//! the same outermost operator are taken to share one.

use super::Snapshot;
use super::TracedFragment;
use model::await_tree::SpanKind;
use model::prelude::*;
use model::{ActorId, Cluster, Flags, Fragment, FragmentId, JobId, Known, Label, Origin, WorkerId};

impl TracedFragment<'_> {
    pub(crate) fn fragment_id(&self) -> Option<FragmentId> {
        self.fragment.map(|fragment| fragment.id)
    }

    pub(crate) fn job_title(&self) -> String {
        match (self.job_name, self.job) {
            (Some(name), _) => name.to_owned(),
            (None, Some(job)) => format!("job {job}"),
            (None, None) => "an unnamed job".to_owned(),
        }
    }

    /// `F7 of revenue`, or as much of that as is known.
    pub(crate) fn title(&self) -> String {
        match self.fragment.filter(|fragment| fragment.label != Label::Unnumbered) {
            Some(fragment) if self.job_name.is_none() && self.job.is_none() => fragment.title(),
            Some(fragment) => format!("{} of {}", fragment.title(), self.job_title()),
            None => format!("a fragment of {}", self.job_title()),
        }
    }

    pub(crate) fn has(&self, kind: &str) -> bool {
        self.operators.contains(kind)
    }

    pub(crate) fn has_flag(&self, flags: Flags) -> bool {
        self.fragment.is_some_and(|fragment| fragment.has(flags))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Fragment(FragmentId),
    /// A job's name and the id of an outermost operator.
    Shape(Option<&'a str>, u32),
    Alone(ActorId),
}

/// The ways to get from a tree to a fragment of the cluster.
struct Directory<'a> {
    actors: BTreeMap<ActorId, (&'a Fragment, Option<WorkerId>)>,
    /// `None` where two fragments have the same shape.
    shapes: BTreeMap<(&'a str, u32), Option<FragmentId>>,
    job_names: BTreeMap<JobId, &'a str>,
    names: BTreeSet<&'a str>,
}

impl<'a> Directory<'a> {
    fn new(cluster: &'a Cluster) -> Self {
        let job_names: BTreeMap<_, _> =
            cluster.jobs.values().filter_map(|job| Some((job.id, job.name.value()?.as_str()))).collect();
        let (mut actors, mut shapes) = (BTreeMap::new(), BTreeMap::new());
        for fragment in cluster.fragments.values() {
            if fragment.actors.as_ref().is_some_and(|actors| actors.template.is_none()) {
                actors.extend(fragment.actor_list().iter().map(|actor| (actor.id, (fragment, actor.worker))));
            }
            let top = fragment.operators.value().and_then(|tree| tree.iter().next()?.id);
            if let (Some(&name), Some(top)) = (job_names.get(&fragment.job), top) {
                shapes.entry((name, top)).and_modify(|twin| *twin = None).or_insert(Some(fragment.id));
            }
        }
        Self { actors, shapes, names: job_names.values().copied().collect(), job_names }
    }

    /// The listing's entry for an actor, unless its tree names another job: ids are given out again after a restart.
    fn listed(&self, actor: ActorId, job_name: Option<&str>) -> Option<(&'a Fragment, Option<WorkerId>)> {
        let &(fragment, worker) = self.actors.get(&actor)?;
        let is_other_job = job_name.zip(self.job_names.get(&fragment.job));
        let is_other_job =
            is_other_job.is_some_and(|(own, &listed)| own != listed && self.names.contains(own));
        (!is_other_job).then_some((fragment, worker))
    }
}

impl<'a> Snapshot<'a> {
    pub(super) fn find_sites(&mut self, cluster: &'a Cluster) {
        let keys = self.site_keys(&Directory::new(cluster));
        let mut positions: BTreeMap<Key, usize> = BTreeMap::new();
        for (position, (node, &(key, guessed))) in self.nodes.iter_mut().zip(&keys).enumerate() {
            node.site = *positions.entry(key).or_insert(self.sites.len());
            if node.site == self.sites.len() {
                self.sites.push(new_site(cluster, key));
            }
            let site = &mut self.sites[node.site];
            site.members.push(position);
            site.guessed |= guessed;
            site.job_name = site.job_name.or(node.tree.job_name.as_deref());
            site.job_kind = node.tree.job_kind.or(site.job_kind);
            site.operators.extend(node.dump.operators(node.tree).map(|(kind, _)| kind));
        }
        let of_fragment = |id: FragmentId| positions.get(&Key::Fragment(id)).copied();
        let mut edges: BTreeSet<(usize, usize)> = cluster
            .edges()
            .filter_map(|(edge, into)| Some((of_fragment(edge.upstream)?, of_fragment(into.id)?)))
            .collect();
        let sites = self.nodes.iter().map(|node| (node.id(), node.site));
        let trees = self.nodes.iter().map(|node| (node.site, node.spans()));
        edges.extend(import::evidence::await_tree::edges(sites, trees));
        for (from, to) in edges.into_iter().filter(|(from, to)| from != to) {
            self.sites[from].downstream.insert(to);
            self.sites[to].upstream.insert(from);
        }
    }

    /// Each node's key, and whether that is a guess. Notes the workers that listings give on the way.
    fn site_keys(&mut self, directory: &Directory<'a>) -> Vec<(Key<'a>, bool)> {
        let mut keys = Vec::new();
        // Where each operator of a job was seen, for actors that show only an inner one.
        let mut homes: BTreeMap<(Option<&str>, u32), Key> = BTreeMap::new();
        for node in &mut self.nodes {
            let name = node.tree.job_name.as_deref();
            let top = node.spans().iter().find_map(|span| match span.kind {
                SpanKind::Operator(id) if !span.detached => Some(id),
                _ => None,
            });
            let listed = directory.listed(node.id(), name);
            node.worker = listed.and_then(|(_, worker)| worker);
            let by_shape = || *directory.shapes.get(&(name?, top?))?;
            // A fragment that was itself guessed from the trees is no help with a tree that shows no operator.
            let listed = listed.filter(|(fragment, _)| fragment.origin != Origin::Assumed || top.is_some());
            let fragment = listed.map(|(fragment, _)| fragment.id).or_else(by_shape);
            let key = fragment.map(Key::Fragment).or(top.map(|top| Key::Shape(name, top)));
            // The placeholder under every scan has id 0.
            let operators = node.dump.operators(node.tree).filter(|&(_, id)| id != 0);
            homes.extend(operators.filter_map(|(_, id)| Some(((name, id), key?))));
            keys.push(key);
        }
        let place = |(position, node): (usize, &super::TracedActor<'a>)| {
            let name = node.tree.job_name.as_deref();
            let by_operator =
                || node.dump.operators(node.tree).find_map(|(_, id)| homes.get(&(name, id)).copied());
            let beside = |other: usize| {
                let neighbour = self.nodes.get(other)?;
                let is_next = neighbour.id().0.abs_diff(node.id().0) == 1;
                keys[other].filter(|_| is_next && neighbour.tree.job_name == node.tree.job_name)
            };
            match keys[position].or_else(by_operator) {
                Some(key) => (key, false),
                None => match (position.checked_sub(1).and_then(beside), beside(position + 1)) {
                    (Some(before), Some(after)) if before == after => (before, true),
                    _ => (Key::Alone(node.id()), false),
                },
            }
        };
        self.nodes.iter().enumerate().map(place).collect()
    }
}

fn new_site<'a>(cluster: &'a Cluster, key: Key) -> TracedFragment<'a> {
    let Key::Fragment(id) = key else { return TracedFragment::default() };
    let fragment = cluster.fragments.get(&id);
    let job = fragment.and_then(|fragment| cluster.jobs.get(&fragment.job));
    let plan = fragment.and_then(|fragment| fragment.operators.value());
    TracedFragment {
        fragment,
        job: job.filter(|job| job.label == Label::Own).map(|job| job.id),
        job_name: job.and_then(|job| job.name.value()).map(String::as_str),
        job_kind: job.and_then(|job| job.kind.get()),
        operators: plan
            .into_iter()
            .flat_map(|tree| tree.iter())
            .map(|operator| operator.kind.as_str())
            .collect(),
        ..TracedFragment::default()
    }
}
