//! Makes changes again to a cluster that has itself changed. Those that it no longer allows are set aside.

use super::Trial;
use meta::placement::Change;
use model::Millis;
use model::prelude::*;
use model::{Cluster, Job};

/// A change, and what it is meant for. Further input can give a plan's jobs and fragments other ids.
#[derive(Clone)]
pub struct NamedChange {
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
    pub fn new(change: Change, cluster: &Cluster) -> Self {
        Self { subject: subject(&change, cluster), change }
    }

    /// The change with the ids that its subject has in `cluster`.
    fn aimed(&self, cluster: &Cluster) -> Result<Change, String> {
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
pub fn rehearse(
    base: &Arc<Cluster>,
    at: Millis,
    wishes: Vec<NamedChange>,
) -> (Option<Trial>, Vec<(NamedChange, String)>) {
    let all: Result<Vec<_>, _> = wishes.iter().map(|wish| wish.aimed(base)).collect();
    if let Ok(trial) = all.and_then(|changes| Trial::new(base.clone(), at, changes)) {
        return (Some(trial), Vec::new());
    }
    let (mut trial, mut lapsed) = (None::<Trial>, Vec::new());
    for wish in wishes {
        let longer = wish.aimed(trial.as_ref().map_or(base, |trial| &trial.after)).and_then(|change| {
            let earlier = trial.iter().flat_map(|trial| trial.changes.iter().cloned());
            Trial::new(base.clone(), at, earlier.chain([change]).collect())
        });
        match longer {
            Ok(longer) => trial = Some(longer),
            Err(reason) => lapsed.push((wish, reason)),
        }
    }
    (trial, lapsed)
}
