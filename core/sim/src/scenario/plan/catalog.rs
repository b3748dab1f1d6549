//! Finds databases and jobs by name.

use super::ids::operators;
use super::{Planner, refuse};
use crate::scenario::error::nearest;
use crate::scenario::{JobName, JobRef, Name, StatementRefusal};
use model::prelude::*;
use model::text::sql_name;
use model::{Cluster, Database, DatabaseId, Flags, Fragment, Job, JobId, JobKind, Known, OperatorDetail};

const DEFAULT_DATABASE: &str = "dev";
const PUBLIC: &str = "public";

/// The database that a session starts in: `dev`, unless all jobs are elsewhere.
pub fn first_database(cluster: &Cluster) -> DatabaseId {
    let default = named_database(cluster, DEFAULT_DATABASE).unwrap_or(Database::DEFAULT_ID);
    let mut used = cluster.jobs.values().map(Job::database_id);
    if used.clone().any(|id| id == default) { default } else { used.next().unwrap_or(default) }
}

fn named_database(cluster: &Cluster, name: &str) -> Option<DatabaseId> {
    let mut databases = cluster.databases.values();
    databases
        .find(|database| database.name.value().is_some_and(|own| own == name))
        .map(|database| database.id)
}

fn hint<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let close = nearest(name, known.map(String::as_str));
    close.map(|name| format!("; did you mean {}?", sql_name(name))).unwrap_or_default()
}

/// The jobs with this name, in every database.
pub fn named_jobs<'a>(cluster: &'a Cluster, name: &str) -> impl Iterator<Item = &'a Job> {
    cluster.jobs.values().filter(move |job| job.name.value().is_some_and(|own| own == name))
}

/// An input need not say which schema a job is in.
pub fn may_be_in_schema(job: &Job, name: &Name) -> bool {
    let wanted = name.schema.as_deref().unwrap_or(PUBLIC);
    job.schema.value().map_or(wanted == PUBLIC || job.origin.is_observed(), |own| own == wanted)
}

/// `a table`, `an index`.
pub fn a(kind: JobKind) -> String {
    format!("{} {}", if kind == JobKind::Index { "an" } else { "a" }, kind.name())
}

impl Planner {
    /// By name, or else by id.
    pub fn find_database(&self, cluster: &Cluster, name: &str) -> Result<DatabaseId, StatementRefusal> {
        let default = cluster.databases.get(&Database::DEFAULT_ID).and_then(|database| database.name.value());
        let unnamed_default = (name == DEFAULT_DATABASE && default.is_none()).then_some(Database::DEFAULT_ID);
        let numbered = name.parse().ok().map(DatabaseId).filter(|&id| {
            cluster.databases.contains_key(&id) || cluster.jobs.values().any(|job| job.database_id() == id)
        });
        named_database(cluster, name).or(unnamed_default).or(numbered).ok_or_else(|| {
            let names = cluster.databases.values().filter_map(|database| database.name.value());
            StatementRefusal(format!("database not found: {}{}", sql_name(name), hint(name, names)))
        })
    }

    pub fn database_of(&self, cluster: &Cluster, name: &Name) -> Result<DatabaseId, StatementRefusal> {
        // Any schema is taken to exist, unless it looks like a database whose schema was left out.
        let is_used = |schema: &String| cluster.jobs.values().any(|job| job.schema.value() == Some(schema));
        if let (None, Some(schema)) = (&name.database, &name.schema)
            && schema != PUBLIC
            && self.find_database(cluster, schema).is_ok()
            && !is_used(schema)
        {
            let meant = Name { database: Some(schema.clone()), schema: None, name: name.name.clone() };
            refuse!("schema not found: {}; for the database, write {meant}", sql_name(schema));
        }
        name.database.as_ref().map_or(Ok(self.database()), |database| self.find_database(cluster, database))
    }

    pub fn find_job(&self, cluster: &Cluster, wanted: &JobRef) -> Result<JobId, StatementRefusal> {
        self.job(cluster, wanted).map(|job| job.id)
    }

    pub(super) fn job<'a>(&self, cluster: &'a Cluster, wanted: &JobRef) -> Result<&'a Job, StatementRefusal> {
        let noun = wanted.kind.map_or("job", JobKind::name);
        let job = match &wanted.name {
            JobName::Id(id) => {
                cluster.jobs.get(id).ok_or_else(|| StatementRefusal(format!("there is no job {id}")))?
            }
            JobName::Name(name) => self.named_job(cluster, name, noun)?,
        };
        match (wanted.kind, job.kind.get()) {
            (Some(wanted), Some(kind)) if wanted != kind => {
                refuse!("{} is {}, not {}", job.title(), a(kind), a(wanted))
            }
            _ => Ok(job),
        }
    }

    fn named_job<'a>(
        &self,
        cluster: &'a Cluster,
        name: &Name,
        noun: &str,
    ) -> Result<&'a Job, StatementRefusal> {
        let database = self.database_of(cluster, name)?;
        let fits = |job: &&Job| may_be_in_schema(job, name);
        let (here, elsewhere): (Vec<_>, Vec<_>) =
            named_jobs(cluster, &name.name).filter(fits).partition(|job| job.database_id() == database);
        match (&here[..], elsewhere.first()) {
            ([job], _) => Ok(job),
            ([first, second, ..], _) => {
                refuse!(
                    "several jobs are named {name}; give an id instead, such as {} or {}",
                    first.id,
                    second.id
                )
            }
            ([], Some(job)) => {
                refuse!(
                    "{noun} not found: {name}; there is one in {}",
                    cluster.database_title(job.database_id())
                )
            }
            ([], None) => {
                if let Some(job) = named_jobs(cluster, &name.name).next() {
                    let schema = job.schema.value().map_or(PUBLIC, String::as_str);
                    refuse!("{noun} not found: {name}; there is one in schema {}", sql_name(schema));
                }
                let names = cluster.jobs.values().filter_map(|job| job.name.value());
                refuse!("{noun} not found: {name}{}", hint(&name.name, names))
            }
        }
    }
}

/// The fragment at which other jobs read `job`: the one that materializes, or else the one that feeds no other
/// fragment of the job.
pub fn root_of(cluster: &Cluster, job: JobId) -> Option<&Fragment> {
    let feeding: BTreeSet<_> =
        cluster.fragments_of(job).flat_map(|fragment| &fragment.inputs).map(|edge| edge.upstream).collect();
    let materializes = cluster.fragments_of(job).find(|fragment| fragment.has(Flags::MVIEW));
    materializes.or_else(|| cluster.fragments_of(job).find(|fragment| !feeding.contains(&fragment.id)))
}

/// The other jobs that `fragment` reads, by an edge or across databases.
pub fn upstream_jobs<'a>(cluster: &'a Cluster, fragment: &'a Fragment) -> impl Iterator<Item = JobId> + 'a {
    let by_edge = fragment.inputs.iter().filter_map(|edge| Some(cluster.fragments.get(&edge.upstream)?.job));
    let scanned = operators(fragment).iter().filter_map(|operator| match operator.detail {
        OperatorDetail::Scan { job, .. } => job,
        _ => None,
    });
    by_edge.chain(scanned).filter(|&job| job != fragment.job)
}

/// Every job that rows of `job` flow into, directly or not.
pub fn dependents(cluster: &Cluster, job: JobId) -> Vec<JobId> {
    let mut readers: BTreeMap<JobId, Vec<JobId>> = BTreeMap::new();
    for fragment in cluster.fragments.values() {
        upstream_jobs(cluster, fragment)
            .for_each(|upstream| readers.entry(upstream).or_default().push(fragment.job));
    }
    let mut reached = BTreeSet::new();
    let mut next = vec![job];
    while let Some(job) = next.pop() {
        next.extend(readers.remove(&job).into_iter().flatten().filter(|&reader| reached.insert(reader)));
    }
    reached.into_iter().collect()
}
