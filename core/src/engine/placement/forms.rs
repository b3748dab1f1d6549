//! The forms that ask for a change, and the reading of what is typed into them.

use core::mem::discriminant;

use crate::messages::{Field, Form, FormKind};
use draw::scene::Selection;
use meta::placement::{Change, find_job, release_of};
use model::prelude::*;
use model::{Cluster, Fragment, FragmentId, Job, Known, WorkerId};

const MOST_SUGGESTIONS: usize = 300;
const RELEASES: [&str; 7] = ["2.1", "2.4", "2.5", "2.6.0", "2.6.3", "2.8", "3.2"];

impl Field {
    fn new(
        label: &str,
        initial: Option<impl ToString>,
        suggestions: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        let suggestions: Vec<String> =
            suggestions.into_iter().take(MOST_SUGGESTIONS).map(|value| value.to_string()).collect();
        let initial =
            initial.map(|value| value.to_string()).or(suggestions.first().cloned()).unwrap_or_default();
        Self { label: label.to_owned(), initial, suggestions, ..Self::default() }
    }

    fn blank(label: &str, placeholder: &str, suggestions: &[&str]) -> Self {
        Self { placeholder: placeholder.to_owned(), ..Self::new(label, Some(""), suggestions) }
    }
}

/// Every form, filled in for the selection.
pub(crate) fn forms(cluster: &Cluster, selection: Option<Selection>) -> Vec<Form> {
    let fragment = match selection {
        Some(Selection::Fragment(id) | Selection::Actor(id, _) | Selection::Ensemble(id)) => {
            cluster.fragments.get(&id)
        }
        _ => None,
    };
    let (job, worker) = match selection {
        Some(Selection::Job(id)) => (Some(id), None),
        Some(Selection::Worker(id)) => (None, Some(id)),
        _ => (fragment.map(|fragment| fragment.job), None),
    };
    let last = cluster.streaming_workers().last();
    let worker = Field::new(
        "Worker",
        worker.or(last.map(|last| last.id)),
        cluster.streaming_workers().map(|worker| worker.id),
    );
    let weight = Field::new("Parallelism", last.and_then(|last| last.parallelism.get()), [2, 4, 8, 16]);
    let job = Field::new("Job", job.map(|id| cluster.job_title(id)), cluster.jobs.values().map(Job::title));
    let fragment = Field::new(
        "Fragment",
        fragment.map(Fragment::title),
        cluster.fragments.values().map(Fragment::title),
    );
    let groups: BTreeSet<&str> = cluster.streaming_workers().map(|worker| worker.group()).collect();
    let group = Field::blank("Resource group", "default", &Vec::from_iter(groups));
    let plan =
        Field { multiline: true, ..Field::blank("Plan", "The output of EXPLAIN (DISTSQL) CREATE …", &[]) };
    let form = |kind, label: &str, fields: &[&Field]| Form {
        kind,
        label: label.to_owned(),
        fields: fields.iter().copied().cloned().collect(),
    };
    vec![
        form(FormKind::AddWorker, "Add a worker", &[&weight, &group]),
        form(FormKind::RemoveWorker, "Remove a worker", &[&worker]),
        form(FormKind::ResizeWorker, "Resize a worker", &[&worker, &weight]),
        form(FormKind::Cordon, "Cordon a worker", &[&worker]),
        form(
            FormKind::JobParallelism,
            "Set a job's parallelism",
            &[
                &job,
                &Field::blank("Parallelism", "12 or adaptive", &["adaptive", "bounded(8)", "ratio(0.5)"]),
            ],
        ),
        form(
            FormKind::FragmentParallelism,
            "Set a fragment's parallelism",
            &[&fragment, &Field::blank("Parallelism", "12 or default", &["adaptive", "default"])],
        ),
        form(FormKind::ResourceGroup, "Move a job to a resource group", &[&job, &group]),
        form(
            FormKind::AttachPlan,
            "Attach a plan as a new job",
            &[&Field::new("Name", Some("new_job"), [""; 0]), &plan],
        ),
        form(
            FormKind::Release,
            "Use another release's rules",
            &[&Field::blank("Release", &format!("now {}", release_of(cluster)), &RELEASES)],
        ),
        form(FormKind::Afresh, "Place every job afresh", &[]),
    ]
}

/// The change that a filled-in form asks for.
pub(crate) fn read(cluster: &Cluster, kind: FormKind, fields: &[String]) -> Result<Change, String> {
    let field = |position: usize| fields.get(position).map_or("", |text| text.trim());
    let number = |position, what: &str| {
        field(position)
            .parse::<u32>()
            .map_err(|_| format!("`{}` is not {what}: write a whole number.", field(position)))
    };
    let worker = || number(0, "a worker's id").map(WorkerId);
    let job = || find_job(cluster, field(0)).map_err(|refusal| refusal.to_string());
    let (first, second) = (field(0).to_owned(), field(1).to_owned());
    Ok(match kind {
        FormKind::AddWorker => Change::AddWorker {
            id: None,
            parallelism: number(0, "a parallelism")?,
            group: Some(second).filter(|group| !group.is_empty()),
        },
        FormKind::RemoveWorker => Change::RemoveWorker { worker: worker()? },
        FormKind::ResizeWorker => {
            Change::ResizeWorker { worker: worker()?, parallelism: number(1, "a parallelism")? }
        }
        FormKind::Cordon => Change::Cordon { worker: worker()?, cordoned: true },
        FormKind::JobParallelism => Change::JobParallelism { job: job()?, parallelism: second },
        FormKind::FragmentParallelism => {
            Change::FragmentParallelism { fragment: find_fragment(cluster, &first)?, parallelism: second }
        }
        FormKind::ResourceGroup if second.is_empty() => {
            Change::ResourceGroup { job: job()?, group: "default".to_owned() }
        }
        FormKind::ResourceGroup => Change::ResourceGroup { job: job()?, group: second },
        // A plan's first line may be part of psql's frame, so its blanks stay.
        FormKind::AttachPlan => {
            Change::AttachPlan { name: first, plan: fields.get(1).cloned().unwrap_or_default() }
        }
        FormKind::Release => Change::Release { release: first },
        FormKind::Afresh => Change::Afresh,
    })
}

fn find_fragment(cluster: &Cluster, text: &str) -> Result<FragmentId, String> {
    let title = format!("F{}", text.trim_start_matches(['F', 'f']));
    let mut found = cluster.fragments.values().filter(|fragment| fragment.title() == title);
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(only.id),
        (None, _) => Err(format!("There is no fragment {title}.")),
        _ => Err(format!("Several plans have a fragment {title}. Open one of them alone to change it.")),
    }
}

/// Adds a change, in place of an earlier one that sets the same thing.
pub(crate) fn add(changes: &mut Vec<Change>, change: Change) {
    let subject = |change: &Change| match *change {
        Change::ResizeWorker { worker, .. } | Change::Cordon { worker, .. } => Some(worker.0),
        Change::JobParallelism { job, .. } | Change::ResourceGroup { job, .. } => Some(job.0),
        Change::FragmentParallelism { fragment, .. } => Some(fragment.0),
        Change::Strategy { .. } | Change::Release { .. } | Change::Afresh => Some(0),
        _ => None,
    };
    changes.retain(|old| {
        subject(old).is_none()
            || (discriminant(old), subject(old)) != (discriminant(&change), subject(&change))
    });
    changes.push(change);
}
