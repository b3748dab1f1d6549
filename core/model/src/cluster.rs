//! The cluster: databases, workers, jobs and fragments by id.

use super::{
    Database, DatabaseId, Edge, Fact, Fragment, FragmentId, Job, JobId, Known, Release, Strategy,
    Subscription, Worker, WorkerId,
};
use crate::prelude::*;

/// The system parameters that bear on barriers and placement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters {
    pub barrier_interval_ms: Option<Fact<u32>>,
    pub checkpoint_frequency: Option<Fact<u32>>,
    pub per_database_isolation: Option<Fact<bool>>,
    pub pause_on_next_bootstrap: Option<Fact<bool>>,
    pub max_concurrent_creating_streaming_jobs: Option<Fact<u32>>,
    /// The system-wide default of v2.3 to v2.8.
    pub adaptive_parallelism_strategy: Option<Fact<Strategy>>,
}

/// What a cluster is made of, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub release: Option<Fact<Release>>,
    pub parameters: Parameters,
    pub databases: BTreeMap<DatabaseId, Database>,
    pub workers: BTreeMap<WorkerId, Worker>,
    pub jobs: BTreeMap<JobId, Job>,
    pub fragments: BTreeMap<FragmentId, Fragment>,
    /// Those of the input, by ascending id. A run hands them to meta.
    pub subscriptions: Vec<Subscription>,
}

impl Cluster {
    /// The compute nodes that may run actors.
    pub fn streaming_workers(&self) -> impl Iterator<Item = &Worker> {
        self.workers.values().filter(|worker| worker.streams())
    }

    /// A job's fragments by ascending id; none if there is no such job.
    pub fn fragments_of(&self, job: JobId) -> impl Iterator<Item = &Fragment> {
        let ids = self.jobs.get(&job).map_or(&[][..], |job| &job.fragments);
        ids.iter().filter_map(|id| self.fragments.get(id))
    }

    /// Every edge, with the fragment that it leads into.
    pub fn edges(&self) -> impl Iterator<Item = (&Edge, &Fragment)> {
        self.fragments.values().flat_map(|fragment| fragment.inputs.iter().map(move |edge| (edge, fragment)))
    }

    /// Its release, if that is not of the series whose barriers Barrierscope models.
    pub fn other_release(&self) -> Option<Release> {
        self.release.get().filter(|own| !own.is_current())
    }

    /// The job's [`Job::title`], or `job 7` if the cluster lacks it.
    pub fn job_title(&self, id: JobId) -> String {
        self.jobs.get(&id).map_or_else(|| format!("job {id}"), Job::title)
    }

    /// The database's name, or else `database 1`.
    pub fn database_title(&self, id: DatabaseId) -> String {
        let name = self.databases.get(&id).and_then(|database| database.name.value());
        name.cloned().unwrap_or_else(|| format!("database {id}"))
    }

    /// Adds a job and its fragments, in place of any job with its id.
    pub fn insert_job(&mut self, JobGraph { mut job, fragments }: JobGraph) {
        self.remove_job(job.id);
        job.fragments = fragments.iter().map(|fragment| fragment.id).collect();
        job.fragments.sort_unstable();
        self.fragments.extend(
            fragments.into_iter().map(|fragment| (fragment.id, Fragment { job: job.id, ..fragment })),
        );
        self.jobs.insert(job.id, job);
    }

    /// Takes a job and its fragments out. Edges from them into other jobs are the caller's to repoint or remove.
    pub fn remove_job(&mut self, id: JobId) -> Option<JobGraph> {
        let job = self.jobs.remove(&id)?;
        let fragments = job.fragments.iter().filter_map(|id| self.fragments.remove(id)).collect();
        Some(JobGraph { job, fragments })
    }
}

/// A job that is not yet part of a cluster. Its ids are free there, and its fragments' inputs may name the
/// cluster's fragments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobGraph {
    pub job: Job,
    pub fragments: Vec<Fragment>,
}

/// A plan, made ready to join a cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlannedJob {
    pub graph: JobGraph,
    /// The jobs that it reads and that the cluster lacks, or has no fragment of.
    pub stubs: Vec<JobGraph>,
}

/// Reads the text of an `EXPLAIN` as a new job of a cluster, or says why it cannot. Placement and simulation are
/// handed one, so that they link no importer.
pub type PlanReader = fn(&str, &Cluster) -> Result<PlannedJob, String>;

/// The [`PlanReader`] of a program that has no importer.
pub fn refuse_plans(_: &str, _: &Cluster) -> Result<PlannedJob, String> {
    Err("this program reads no plans".to_owned())
}
