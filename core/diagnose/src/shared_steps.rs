//! The steps that known errors share with the checks that they belong to.

use crate::advice::{cost_of_recreating, recover};
use crate::{Context, Risk, Step};
use model::prelude::*;
use model::{Feature, SessionVariable, Sql, Target};

/// The remedy for a job whose scans do not go with snapshot backfill.
pub(crate) fn without_snapshot_backfill(job: Target) -> Step {
    Step::of(
        "Turn snapshot backfill off, and create the job again in the same session.",
        &[Sql::Set(job, SessionVariable::NoSnapshotBackfill)],
    )
}

pub(crate) fn lay_out_afresh(context: &Context) -> [Step; 2] {
    let why = match context.since(Feature::FullRender) {
        Some(since) => format!("If it does, a recovery lays all actors out afresh{since}."),
        None => "If it does, try a recovery.".to_owned(),
    };
    [
        recover(&why),
        Step::new(format!(
            "Failing that, recreate the job, and report it to RisingWave. {}",
            cost_of_recreating(None)
        ))
        .risking(Risk::Destroys),
    ]
}

pub(crate) fn add_nodes() -> Step {
    Step::new("Or add compute nodes. SET bypass_cluster_limits TO true only hides the message.")
}

pub(crate) fn read_failures() -> Step {
    Step::run(
        "Read the first failure, and a SINK_FAIL before any other. A job that fails can be dropped during recovery.",
        "SELECT timestamp, event_type, info FROM rw_event_logs WHERE event_type LIKE '%FAIL%' OR event_type LIKE '%PANIC%' ORDER BY 1;",
    )
}

pub(crate) fn start_paused() -> Step {
    let text = "To gain time, run this and restart the meta node: it comes up with sources paused. After the repair, run \
        `risectl meta resume`.";
    Step::of(text, &[Sql::PauseOnBootstrap])
}

pub(crate) fn add_compactors() -> Step {
    Step::new(
        "Check that the compactors run, and restart or add some: about one core for every two of the compute nodes.",
    )
}

pub(crate) fn check_uploads() -> Step {
    Step::new("Check the object store for errors, latency and quota.")
}

pub(crate) fn replace_worker() -> [Step; 3] {
    [
        Step::run(
            "Query both again, in case they were taken at different moments.",
            "SELECT * FROM rw_worker_nodes;\nSELECT * FROM rw_actors;",
        ),
        Step::new(
            "Bring the node back. If it is gone for good, see that disable_automatic_parallelism_control is off.",
        ),
        recover("Then move the actors to the workers that remain."),
    ]
}
