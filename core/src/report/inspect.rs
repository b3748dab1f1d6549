//! The output of `inspect`.

use serde::Serialize;

use import::Case;
use meta::placement::{Ensemble, complete_graph, ensembles};
use model::prelude::*;
use model::{
    ActorId, Cluster, DatabaseId, DispatcherType, Distribution, Fact, Flags, Fragment, FragmentId, Job,
    JobId, Known, Label, Origin, Place, WorkerId,
};

/// A value that would only be a guess is `null`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Inspection {
    pub release: Option<String>,
    pub jobs: Vec<JobReport>,
    /// The streaming compute nodes.
    pub workers: Vec<WorkerReport>,
    pub fragments: Vec<FragmentReport>,
    pub edges: Vec<EdgeReport>,
    pub ensembles: Vec<Ensemble>,
    /// Actors whose fragment the input does not give.
    pub loose_actors: Vec<ActorReport>,
    pub outputs: Vec<OutputReport>,
    pub problems: Vec<ProblemReport>,
}

/// A streaming job.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct JobReport {
    pub id: Option<JobId>,
    /// Unique in this report, and equal to `id` where that is known.
    pub key: JobId,
    pub name: Option<String>,
    pub kind: Option<&'static str>,
    pub database_id: Option<DatabaseId>,
    pub stub: bool,
}

/// A compute node.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct WorkerReport {
    pub id: WorkerId,
    pub parallelism: Option<u32>,
}

/// A fragment, with its actors.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct FragmentReport {
    /// A plan's own number while that is free. `null` for a fragment that is only guessed from await trees.
    pub id: Option<FragmentId>,
    /// What edges and ensembles call it: `id`, where that is known.
    pub key: FragmentId,
    pub job_id: Option<JobId>,
    pub job_key: JobId,
    pub stub: bool,
    pub distribution: Option<Distribution>,
    pub vnode_count: Option<u32>,
    pub flags: Option<Vec<&'static str>>,
    /// Their kinds, root first.
    pub operators: Option<Vec<String>>,
    pub actor_count: Option<u32>,
    pub actors: Vec<ActorReport>,
}

/// An actor, and where it runs.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct ActorReport {
    pub id: ActorId,
    pub worker_id: Option<WorkerId>,
    /// As `0,8,11-12`.
    pub vnodes: Option<String>,
    pub splits: Vec<String>,
}

/// An edge between two fragments.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct EdgeReport {
    pub from: FragmentId,
    pub to: FragmentId,
    pub dispatcher: Option<DispatcherType>,
    /// The edge itself is a guess.
    pub assumed: bool,
}

/// The output of one command or request that was found in an input.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct OutputReport {
    pub file: String,
    pub line: u32,
    pub format: String,
    /// Why nothing was taken from it.
    pub skipped: Option<String>,
    pub cut: bool,
}

/// Something that could not be read, or on which inputs disagree.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct ProblemReport {
    pub file: String,
    pub line: Option<u32>,
    pub message: String,
}

impl core::fmt::Display for ProblemReport {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

/// What could not be read in the inputs, and where they disagree.
pub fn problems(case: &Case) -> Vec<ProblemReport> {
    let report = |place: Place, message: String| {
        let location = case.locate(place)?;
        Some(ProblemReport { file: location.file, line: Some(location.line), message })
    };
    // Two clusters disagree on nearly everything, and the first line says so.
    let most = if case.merged().mixture().is_some() { 1 } else { usize::MAX };
    let disagreements = case.merged().disagreements.iter().take(most).filter_map(|disagreement| {
        let kept = case.locate(disagreement.kept.1)?;
        report(disagreement.other.1, format!("{disagreement}, from {}, line {}", kept.file, kept.line))
    });
    case.problems()
        .filter_map(|problem| report(problem.place, problem.message.clone()))
        .chain(disagreements)
        .collect()
}

fn sure<T: Copy>(fact: Option<Fact<T>>) -> Option<T> {
    fact.filter(|fact| fact.origin != Origin::Assumed).get()
}

fn own_id(job: &Job) -> Option<JobId> {
    (job.label == Label::Own).then_some(job.id)
}

impl Inspection {
    /// The report of the cluster as the inputs give it.
    pub fn new(case: &Case) -> Self {
        Self::of(case, case.cluster(), &complete_graph(case.cluster()).cluster)
    }

    /// Lists the workers and actors of `shown`. `completed` has the same fragments, with their gaps filled.
    pub(crate) fn of(case: &Case, shown: &Cluster, completed: &Cluster) -> Self {
        let job = |job: &Job| JobReport {
            id: own_id(job),
            key: job.id,
            name: job.name.value().cloned(),
            kind: sure(job.kind).map(|kind| kind.name()),
            database_id: sure(job.database),
            stub: job.stub,
        };
        let edges = completed.edges().map(|(edge, into)| EdgeReport {
            from: edge.upstream,
            to: into.id,
            dispatcher: sure(edge.dispatcher),
            assumed: edge.origin == Origin::Assumed,
        });
        let outputs = case.inputs().flat_map(|input| &input.outputs).filter_map(|output| {
            let location = case.locate(output.place)?;
            let (format, skipped, cut) = (output.format.to_string(), output.skipped.clone(), output.cut);
            Some(OutputReport { file: location.file, line: location.line, format, skipped, cut })
        });
        let loose = case.merged().live.loose_actors.iter();
        Self {
            release: sure(shown.release).map(|release| release.to_string()),
            jobs: shown.jobs.values().map(job).collect(),
            workers: shown
                .streaming_workers()
                .map(|worker| WorkerReport { id: worker.id, parallelism: worker.parallelism.get() })
                .collect(),
            fragments: shown
                .fragments
                .values()
                .map(|fragment| FragmentReport::new(fragment, shown, completed))
                .collect(),
            edges: edges.collect(),
            ensembles: ensembles(completed),
            loose_actors: loose
                .map(|(&id, actor)| ActorReport {
                    id,
                    worker_id: actor.worker,
                    vnodes: None,
                    splits: actor.splits.clone(),
                })
                .collect(),
            outputs: outputs.collect(),
            problems: problems(case),
        }
    }
}

impl FragmentReport {
    fn new(fragment: &Fragment, shown: &Cluster, completed: &Cluster) -> Self {
        let filled = completed.fragments.get(&fragment.id).unwrap_or(fragment);
        let is_guess = fragment.label == Label::Unnumbered && fragment.origin == Origin::Assumed;
        let names = |flags: Flags| {
            Flags::NAMED.iter().filter(|(_, flag)| flags.has(*flag)).map(|&(name, _)| name).collect()
        };
        let actors = fragment.actor_list().iter().map(|actor| ActorReport {
            id: actor.id,
            worker_id: actor.worker,
            vnodes: actor.vnodes.as_ref().map(ToString::to_string),
            splits: actor.splits.clone(),
        });
        Self {
            id: (!is_guess).then_some(fragment.id),
            key: fragment.id,
            job_id: shown.jobs.get(&fragment.job).and_then(own_id),
            job_key: fragment.job,
            stub: fragment.stub,
            distribution: sure(filled.distribution),
            vnode_count: sure(filled.vnode_count),
            flags: sure(fragment.flags).map(names),
            operators: fragment
                .operators
                .value()
                .map(|tree| tree.iter().map(|operator| operator.kind.clone()).collect()),
            actor_count: fragment.actor_count.get(),
            actors: actors.collect(),
        }
    }
}
