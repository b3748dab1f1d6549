//! The jobs that a backfill keeps from being rescheduled.

use super::operators::{operators, stated_scan_type};
use super::render::is_created;
use super::{Ensemble, PlacementRefusal, RefusalKind};
use model::prelude::*;
use model::{Cluster, Flags, Fragment, FragmentId, JobId, ScanType};

/// Automatic scaling offers this many jobs with one command, which is refused as a whole.
pub const JOBS_PER_SCALING_COMMAND: usize = 10;

/// The jobs that cannot be rescheduled now, each with a backfilling scan that holds it.
pub(super) fn blocked_jobs<'a>(
    cluster: &'a Cluster,
    ensembles: &[Ensemble],
) -> BTreeMap<JobId, &'a Fragment> {
    let legacy = |operator| {
        matches!(stated_scan_type(operator), Some(ScanType::Backfill | ScanType::Chain | ScanType::Rearrange))
    };
    let mut pinned = BTreeMap::new();
    for scan in
        cluster.jobs.values().filter(|job| !is_created(job)).flat_map(|job| cluster.fragments_of(job.id))
    {
        if scan.has(Flags::SNAPSHOT_BACKFILL_STREAM_SCAN) || operators(scan).iter().any(legacy) {
            pinned.extend(scan.inputs.iter().map(|edge| edge.upstream).chain([scan.id]).map(|id| (id, scan)));
        }
    }
    let held = ensembles
        .iter()
        .filter_map(|ensemble| Some((ensemble, *ensemble.fragments.iter().find_map(|id| pinned.get(id))?)));
    held.flat_map(|(ensemble, scan)| ensemble.members(cluster).map(move |member| (member.job, scan)))
        .collect()
}

pub(super) fn blocked_refusal(cluster: &Cluster, job: JobId, scan: &Fragment) -> PlacementRefusal {
    let (name, creating) = (cluster.job_title(job), cluster.job_title(scan.job));
    let message = format!("{name} cannot be rescheduled while {} of {creating} backfills", scan.title());
    PlacementRefusal::about(RefusalKind::Blocked, &[scan], message)
}

/// The jobs that are not `blocked`, but whose new actors would have to be wired to a job that feeds a snapshot scan.
/// Each comes with that job and the scan.
pub(super) fn bordering_jobs<'a>(
    cluster: &Cluster,
    ensembles: &[Ensemble],
    blocked: &BTreeMap<JobId, &'a Fragment>,
) -> BTreeMap<JobId, (JobId, &'a Fragment)> {
    let feeding = |id: FragmentId| {
        let job = cluster.fragments.get(&id)?.job;
        let &scan = blocked.get(&job)?;
        (scan.job != job && scan.has(Flags::SNAPSHOT_BACKFILL_STREAM_SCAN)).then_some((job, scan))
    };
    let ends = cluster.edges().flat_map(|(edge, into)| [(edge.upstream, into.id), (into.id, edge.upstream)]);
    let beside: BTreeMap<_, _> = ends.filter_map(|(own, other)| Some((own, feeding(other)?))).collect();
    let of_ensemble = |ensemble: &Ensemble| {
        let job = cluster.fragments.get(ensemble.entries.first()?)?.job;
        Some((job, *ensemble.fragments.iter().find_map(|id| beside.get(id))?))
    };
    ensembles.iter().filter_map(of_ensemble).filter(|(job, _)| !blocked.contains_key(job)).collect()
}

pub(super) fn bordering_refusal(
    cluster: &Cluster,
    job: JobId,
    (beside, scan): (JobId, &Fragment),
) -> PlacementRefusal {
    let [name, beside, creating] = [job, beside, scan.job].map(|id| cluster.job_title(id));
    let message = format!(
        "{name} cannot be rescheduled, since it borders on {beside}, which the backfill of {creating} is reading"
    );
    PlacementRefusal::about(RefusalKind::BordersOnBackfill, &[scan], message)
}
