//! Makes changes to a cluster, and makes them again when it has itself changed. Those that it no longer allows are set aside.

use crate::messages::Summary;
use meta::placement::{Change, Impact, what_if};
use model::Millis;
use model::prelude::*;
use model::{Cluster, Job};

/// Changes, and what they do to the cluster of one moment.
pub(crate) struct AppliedChanges {
    pub base: Arc<Cluster>,
    pub changes: Vec<Change>,
    pub before: Arc<Cluster>,
    pub after: Arc<Cluster>,
    pub impact: Impact,
    pub summary: Summary,
}

impl AppliedChanges {
    pub(crate) fn new(base: Arc<Cluster>, at: Millis, changes: Vec<Change>) -> Result<Self, String> {
        let rehearsal = what_if(&base, &changes, import::plan_job).map_err(|refusal| refusal.to_string())?;
        let summary = Summary::new(&rehearsal, &changes, at);
        let (before, after) = (Arc::new(rehearsal.before), Arc::new(rehearsal.after));
        Ok(Self { base, changes, before, after, impact: rehearsal.impact, summary })
    }
}

/// A change, and what it is meant for. Further input can give a plan's jobs and fragments other ids.
#[derive(Clone)]
pub(crate) struct NamedChange {
    pub change: Change,
    /// The job's name, and the position of the fragment among that job's.
    subject: Option<(String, usize)>,
}

impl From<Change> for NamedChange {
    fn from(change: Change) -> Self {
        Self { change, subject: None }
    }
}

fn subject(change: &Change, cluster: &Cluster) -> Option<(String, usize)> {
    match change {
        Change::JobParallelism { job, .. } | Change::ResourceGroup { job, .. } => {
            Some((cluster.jobs.get(job)?.title(), 0))
        }
        Change::FragmentParallelism { fragment, .. } => {
            let job = cluster.jobs.get(&cluster.fragments.get(fragment)?.job)?;
            Some((job.title(), job.fragments.iter().position(|own| own == fragment)?))
        }
        _ => None,
    }
}

impl NamedChange {
    /// `change` has the ids of `cluster`.
    pub(crate) fn new(change: Change, cluster: &Cluster) -> Self {
        Self { subject: subject(&change, cluster), change }
    }

    /// The change with the ids that its subject has in `cluster`.
    fn resolved(&self, cluster: &Cluster) -> Result<Change, String> {
        let mut change = self.change.clone();
        let Some((name, position)) =
            self.subject.as_ref().filter(|_| self.subject != subject(&change, cluster))
        else {
            return Ok(change);
        };
        let namesakes: Vec<&Job> = cluster.jobs.values().filter(|job| job.title() == *name).collect();
        let found = match namesakes[..] {
            [found] => found,
            [] => return Err(format!("there is no job {name} now")),
            _ => return Err(format!("several jobs are now called {name}")),
        };
        match &mut change {
            Change::JobParallelism { job, .. } | Change::ResourceGroup { job, .. } => *job = found.id,
            Change::FragmentParallelism { fragment, .. } => {
                let same = found.fragments.iter().copied().nth(*position);
                *fragment = same.ok_or_else(|| format!("{name} has fewer fragments now"))?;
            }
            _ => {}
        }
        Ok(change)
    }
}

/// Gives the changes that can be made, and each other one with the reason.
pub(crate) fn rehearse(
    base: &Arc<Cluster>,
    at: Millis,
    wanted: Vec<NamedChange>,
) -> (Option<AppliedChanges>, Vec<(NamedChange, String)>) {
    let all: Result<Vec<_>, _> = wanted.iter().map(|named| named.resolved(base)).collect();
    if let Ok(applied) = all.and_then(|changes| AppliedChanges::new(base.clone(), at, changes)) {
        return (Some(applied), Vec::new());
    }
    let (mut applied, mut lapsed) = (None::<AppliedChanges>, Vec::new());
    for named in wanted {
        let longer =
            named.resolved(applied.as_ref().map_or(base, |applied| &applied.after)).and_then(|change| {
                let earlier = applied.iter().flat_map(|applied| applied.changes.iter().cloned());
                AppliedChanges::new(base.clone(), at, earlier.chain([change]).collect())
            });
        match longer {
            Ok(longer) => applied = Some(longer),
            Err(reason) => lapsed.push((named, reason)),
        }
    }
    (applied, lapsed)
}
