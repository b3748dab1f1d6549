//! Failures, and the recoveries that follow.

use meta::barrier;
use model::WorkerId;
use sim::simulate::{BarrierStyle, CommandOutcome, RunEventKind};

use super::{Outcomes, run};

const JOBS: &str = "WORKERS 4, 2, 2; CREATE TABLE t; CREATE MATERIALIZED VIEW v FROM t GROUP BY k;";

#[test]
fn recovery_from_a_killed_worker_fails_until_its_heartbeat_expires() {
    let mut run = run(&format!("{JOBS} AT 5100ms KILL WORKER 2; RUN 80s;"));
    let [recovery] = &run.history().recoveries[..] else { panic!("{:?}", run.history().recoveries) };
    assert!(recovery.start == 5_100 && (65_100..72_000).contains(&recovery.end.unwrap()), "{recovery:?}");
    let is_failure = |what: &RunEventKind| {
        matches!(what, RunEventKind::Meta(barrier::MetaEvent::RecoveryAttemptFailed { .. }))
    };
    assert!((12..40).contains(&run.events().iter().filter(|event| is_failure(&event.what)).count()));
    assert_eq!(run.barriers()[5].lost, Some(5_100));
    assert!(run.moment(30_000).fragments.is_empty());
    let moment = run.moment(79_000);
    let mut actors = moment.cluster.fragments.values().flat_map(|fragment| fragment.actor_list());
    assert!(moment.fragments.len() == 4 && actors.all(|actor| actor.worker != Some(WorkerId(2))));
}

#[test]
fn a_worker_that_returns_ends_the_recovery_sooner() {
    let mut run = run(&format!("{JOBS} AT 5s KILL WORKER 2; AT 10s RESTART WORKER 2; RUN 80s;"));
    assert!((10_000..16_000).contains(&run.history().recoveries[0].end.unwrap()));
    let moment = run.moment(80_000);
    assert!(moment.dead_workers.is_empty() && moment.cluster.workers.len() == 3);
}

#[test]
fn each_other_failure_costs_one_recovery_from_the_committed_epoch() {
    for fault in ["FAIL ONE ACTOR OF v", "FAIL COMMIT", "RESTART META", "RECOVER"] {
        let run = run(&format!("{JOBS} AT 3100ms {fault}; AT 8s FLUSH; RUN 10s;"));
        assert_eq!(run.history().recoveries.len(), 1, "{fault}");
        let initial =
            run.barriers().into_iter().find(|barrier| barrier.style == BarrierStyle::Initial).unwrap();
        assert_eq!(initial.prev.label(run.history().origin), "1.000", "{fault}");
        assert!(run.barriers()[3].lost.is_some(), "{fault}");
        run.done_at("FLUSH");
    }
}

#[test]
fn a_failure_in_one_database_leaves_the_other_running() {
    let run =
        run(&format!("{JOBS} CREATE DATABASE other; USE other; CREATE TABLE u; AT 3100ms FAIL u; RUN 6s;"));
    let failed = run.history().recoveries[0].database.unwrap();
    let lost = run.barriers().into_iter().filter(|barrier| barrier.lost.is_some());
    assert!(lost.map(|barrier| barrier.graph.database).eq([failed]));
}

#[test]
fn a_drop_that_hangs_behind_a_stuck_sink_is_applied_by_recover() {
    let stuck = "CREATE SINK s FROM t; AT 2s STALL SINK s;";
    let again = run(&format!("{JOBS} {stuck} AT 10s RECOVER; RUN 20s;"));
    assert!(again.done_at("RECOVER") < 11_000 && again.in_flight(19_900) > 8);
    let mut cured = run(&format!("{JOBS} {stuck} AT 5s DROP SINK s; AT 10s RECOVER; RUN 20s;"));
    assert!(cured.command("DROP").answered.unwrap() >= 10_000 && cured.worst_latency(12_000..19_000) < 400);
    assert_eq!(cured.moment(20_000).cluster.jobs.len(), 2);
}

#[test]
fn cancelling_a_stuck_snapshot_backfill_frees_its_database() {
    let stuck = "AT 1s CREATE MATERIALIZED VIEW w FROM t WITH (backfill_rate_limit = 1); AT 3s STALL w;";
    let run = run(&format!("{JOBS} {stuck} AT 15s CANCEL JOBS w; RUN 25s;"));
    assert!(run.in_flight(14_900) > 5 && run.in_flight(24_900) == 0);
    assert_eq!(run.done_at("CANCEL"), 18_000);
    assert!(matches!(run.command("CREATE").outcome, CommandOutcome::Refused(_)));
}

#[test]
fn meta_can_restart_paused() {
    let pause = "AT 1s ALTER SYSTEM SET pause_on_next_bootstrap = true; AT 2s RESTART META;";
    let mut run = run(&format!("{JOBS} {pause} AT 8s RESUME; RUN 12s;"));
    let mut rows = |at| run.moment(at).fragments.values().map(|fragment| fragment.rows_per_second).max();
    assert_eq!([rows(7_900), rows(11_900)], [Some(0), Some(10_000)]);
}
