//! Tells when inputs cannot be of one cluster. Every cluster counts its ids up from the same start, so a merge of two
//! would otherwise look like one that is broken.

use super::disagreement::{Disagreement, differ, listed};
use crate::facts::Facts;
use model::await_tree::Dump;
use model::prelude::*;
use model::{Cluster, FragmentId, Job, JobId, Known, Label, Listing, Live, Origin, Place, Worker, WorkerId};

/// What an input shows of the cluster that it came from.
#[derive(Clone, Default)]
pub(crate) struct Identity<'a> {
    place: Place,
    names: BTreeSet<&'a str>,
    /// The names are meant to be those of all jobs.
    is_whole: bool,
    jobs: BTreeMap<JobId, &'a str>,
    /// Ids that it gives to two jobs, as a paste or an archive of two clusters does.
    reused: BTreeMap<JobId, (&'a str, Place)>,
    hosts: BTreeMap<WorkerId, &'a str>,
    owners: BTreeMap<FragmentId, JobId>,
}

impl<'a> Identity<'a> {
    fn of_lists(
        jobs: impl Iterator<Item = &'a Job>,
        workers: impl Iterator<Item = &'a Worker>,
        live: &Live,
    ) -> Self {
        let mut own = Self { is_whole: live.is_complete(Listing::Jobs), ..Self::default() };
        let mut first_place = None;
        for job in jobs.filter(|job| job.label == Label::Own) {
            let Some((name, Origin::Observed(place))) =
                job.name.as_ref().map(|name| (&name.value, name.origin))
            else {
                continue;
            };
            first_place.get_or_insert(place);
            if *own.jobs.entry(job.id).or_insert(name) == name {
                own.names.insert(name);
            } else {
                own.reused.insert(job.id, (name, place));
            }
        }
        for worker in workers.filter(|worker| worker.streams()) {
            if let Some((host, Origin::Observed(place))) = worker.host.value().zip(Some(worker.origin)) {
                first_place.get_or_insert(place);
                own.hosts.insert(worker.id, host);
            }
        }
        Self { place: first_place.unwrap_or_default(), ..own }
    }

    /// Those of `inputs` that name the most jobs, workers or fragments. The others are compared with these.
    pub(crate) fn fullest(inputs: &[&'a Facts]) -> Vec<Self> {
        let (lists, dumps) = identities(inputs);
        references(&lists, &dumps).cloned().collect()
    }

    pub(crate) fn of_input(facts: &'a Facts) -> Self {
        let workers = facts.workers.iter().map(|(worker, _)| worker);
        let mut own = Self::of_lists(facts.jobs.iter(), workers, &facts.live);
        for (id, name) in facts.job_hints.iter().filter_map(|hint| Some((hint.id, hint.name.value()?))) {
            own.jobs.entry(id).or_insert(name);
        }
        for (id, job) in facts.fragments.iter().filter_map(|facts| Some((facts.fragment.id, facts.job?))) {
            own.owners.insert(id, job.value);
            if let (Origin::Observed(place), 0) = (job.origin, own.place.line) {
                own.place = place;
            }
        }
        own
    }

    fn of_dump(dump: &'a Dump) -> Self {
        let names = dump.actors.iter().filter_map(|tree| tree.job_name.as_deref()).collect();
        Self { place: dump.place, names, is_whole: !dump.workers.is_empty(), ..Self::default() }
    }

    /// A job can be renamed and others created, so it takes a majority to tell.
    pub(crate) fn conflict(&self, other: &Self) -> Option<Disagreement> {
        let differ =
            |subject, what, kept, new| Some(differ(subject, what, (kept, self.place), (new, other.place)));
        let shared = other.jobs.iter().filter_map(|(id, new)| Some((id, *self.jobs.get(id)?, *new)));
        let renamed: Vec<_> =
            shared.clone().filter(|(_, kept, new)| kept != new && !self.names.contains(new)).collect();
        if let [(id, kept, new), _, ..] = renamed[..]
            && 2 * renamed.len() > shared.count()
        {
            return differ(format!("job {id}"), "name", kept.to_owned(), new.to_owned());
        }
        let shared = other.owners.iter().filter_map(|(id, new)| Some((id, self.owners.get(id)?, new)));
        let moved: Vec<_> = shared.clone().filter(|(_, kept, new)| kept != new).collect();
        if let [(id, kept, new), _, ..] = moved[..]
            && 2 * moved.len() > shared.count()
        {
            return differ(format!("fragment {id}"), "job", kept.to_string(), new.to_string());
        }
        let fewer = self.names.len().min(other.names.len());
        // Each database has a list of its own, so two lists say something only if they share ids.
        let is_comparable = self.jobs.is_empty() || other.jobs.is_empty() || !renamed.is_empty();
        if self.is_whole
            && other.is_whole
            && is_comparable
            && fewer > 1
            && 2 * other.names.intersection(&self.names).count() < fewer
        {
            return differ("the cluster".to_owned(), "jobs", listed(&self.names), listed(&other.names));
        }
        // A node that registers from another address gets another id. Some inputs leave out the port.
        let is_moved = |(_, kept, new): &(_, &str, &str)| !kept.starts_with(new) && !new.starts_with(kept);
        let mut hosts = other.hosts.iter().filter_map(|(id, new)| Some((id, *self.hosts.get(id)?, *new)));
        let (id, kept, new) = hosts.clone().next().filter(|_| hosts.all(|host| is_moved(&host)))?;
        differ(format!("worker {id}"), "address", kept.to_owned(), new.to_owned())
    }

    /// For an input that names few jobs: none of those that both have an id for has its name here.
    pub(crate) fn no_job_in_common(&self, other: &Self) -> Option<Disagreement> {
        let mut shared = other.jobs.iter().filter_map(|(id, new)| Some((id, *self.jobs.get(id)?, *new)));
        let is_unknown = |(_, kept, new): (_, &str, &str)| kept != new && !self.names.contains(new);
        let (id, kept, new) = shared.clone().next().filter(|_| shared.all(is_unknown))?;
        Some(differ(
            format!("job {id}"),
            "name",
            (kept.to_owned(), self.place),
            (new.to_owned(), other.place),
        ))
    }

    fn inner_conflict(&self) -> Option<Disagreement> {
        let unknown: Vec<_> = self.reused.iter().filter(|(_, (new, _))| !self.names.contains(new)).collect();
        let [(id, &(new, place)), _, ..] = unknown[..] else { return None };
        let kept = ((*self.jobs.get(id)?).to_owned(), self.place);
        Some(differ(format!("job {id}"), "name", kept, (new.to_owned(), place)))
    }
}

fn identities<'a>(inputs: &[&'a Facts]) -> (Vec<Identity<'a>>, Vec<Identity<'a>>) {
    let lists = inputs.iter().map(|facts| Identity::of_input(facts));
    let dumps = inputs.iter().flat_map(|facts| &facts.evidence.dumps).map(|dump| Identity::of_dump(dump));
    (lists.collect(), dumps.collect())
}

/// The fullest of each kind. Comparing each input with these alone keeps the cost linear.
fn references<'i, 'a>(
    lists: &'i [Identity<'a>],
    dumps: &'i [Identity<'a>],
) -> impl Iterator<Item = &'i Identity<'a>> {
    let fullest =
        |all: &'i [Identity<'a>], size: fn(&Identity) -> usize| all.iter().rev().max_by_key(|one| size(one));
    [
        fullest(lists, |list| list.names.len()),
        fullest(dumps, |dump| dump.names.len()),
        fullest(lists, |list| list.hosts.len()),
        fullest(lists, |list| list.owners.len()),
    ]
    .into_iter()
    .flatten()
}

fn first_conflict(lists: &[Identity], dumps: &[Identity]) -> Option<Disagreement> {
    let against =
        |reference: &Identity| lists.iter().chain(dumps).find_map(|other| reference.conflict(other));
    references(lists, dumps).find_map(against).or_else(|| lists.iter().find_map(Identity::inner_conflict))
}

/// The clearest sign that the inputs are of different clusters, if there is one.
pub(crate) fn mixture(inputs: &[&Facts]) -> Option<Disagreement> {
    let (lists, dumps) = identities(inputs);
    first_conflict(&lists, &dumps)
}

/// The same sign, as [`Disagreement::contrast`] words it, for two captures that are to be compared.
pub fn cluster_mismatch(sides: [(&Cluster, &Live, &[Arc<Dump>]); 2]) -> Option<String> {
    let lists = sides
        .map(|(cluster, live, _)| Identity::of_lists(cluster.jobs.values(), cluster.workers.values(), live));
    let dumps = sides.iter().flat_map(|(.., dumps)| *dumps).map(|dump| Identity::of_dump(dump));
    first_conflict(&lists, &dumps.collect::<Vec<_>>()).map(|sign| sign.contrast())
}
