//! Each kind of backfill, and what decides when it ends.

use sim::simulate::CommandOutcome;
use sim::simulate::JobPhase::*;

use super::{Outcomes, run};

const VIEW: &str = "AT 1s CREATE MATERIALIZED VIEW v FROM t";

#[test]
fn a_million_rows_take_about_ten_seconds_on_any_workers() {
    for workers in ["1", "2, 2", "4, 2, 2", "16, 16"] {
        for snapshot in [true, false] {
            let settings = format!("WORKERS {workers}; SET streaming_use_snapshot_backfill = {snapshot};");
            let run = run(&format!("{settings} CREATE TABLE t ROWS 1000000; {VIEW}; RUN 30s;"));
            let took = run.done_at("CREATE") - 1_000;
            assert!((10_000..17_000).contains(&took), "{settings} took {took} ms");
        }
    }
}

#[test]
fn a_snapshot_job_goes_through_its_phases_without_holding_the_database_back() {
    let mut run = run(&format!("CREATE TABLE t ROWS 500000; {VIEW}; RUN 20s;"));
    assert_eq!(run.phases("v"), [ConsumingSnapshot, ConsumingLogStore, Finishing]);
    assert!(run.worst_latency(0..6_000) < 300);
    let job = run.job("v");
    let activity = run.moment(4_100).jobs[&job].clone();
    assert_eq!((activity.held_barriers, activity.independent), (4, true));
    assert!((450..600).contains(&activity.progress.unwrap()), "{activity:?}");
    assert_eq!(run.barriers().iter().filter(|barrier| barrier.merges == [job]).count(), 1);
}

#[test]
fn an_empty_snapshot_is_reported_on_the_third_fake_barrier() {
    let run = run(&format!("CREATE TABLE t ROWS 0 RATE 0; {VIEW}; RUN 10s;"));
    let history = run.history();
    let own = history.barriers.iter().filter(|barrier| barrier.graph.job.is_some());
    let labels: Vec<_> = own.map(|barrier| barrier.curr.label(history.origin)).collect();
    assert_eq!(labels[..7], ["f1", "f2", "f3", "0.000", "1.000", "2.000", "3.000"]);
}

#[test]
fn a_job_too_slow_for_its_upstream_catches_up_by_holding_the_database_back() {
    let run = run(&format!(
        "WORKERS 2; CREATE TABLE t ROWS 100000; {VIEW}; AT 1100ms SLOW v TO 3000 ROWS/s; RUN 5min;"
    ));
    let replay = run.history().phases.iter().find(|record| record.phase == ConsumingLogStore).unwrap();
    assert!(run.worst_latency(2_000..replay.start) < 300);
    assert!(run.worst_latency(replay.start..replay.end.unwrap()) > 2_000);
    run.done_at("CREATE");
}

#[test]
fn a_source_backfill_catches_up_only_if_it_reads_faster_than_the_source() {
    let with = |limit: u32| {
        let source = "WORKERS 2; CREATE SOURCE t ROWS 50000 RATE 10000 SPLITS 2;";
        run(&format!("{source} {VIEW} WITH (backfill_rate_limit = {limit}); RUN 60s;"))
    };
    assert!((6_000..9_000).contains(&with(10_000).done_at("CREATE")));
    assert_eq!(with(4_000).command("CREATE").outcome, CommandOutcome::Waiting);
}

#[test]
fn a_limit_of_zero_stops_a_backfill_until_it_is_lifted() {
    for snapshot in [true, false] {
        let table = format!("SET streaming_use_snapshot_backfill = {snapshot}; CREATE TABLE t;");
        let lift = "AT 20s ALTER MATERIALIZED VIEW v SET backfill_rate_limit = DEFAULT;";
        let run = run(&format!("{table} {VIEW} WITH (backfill_rate_limit = 0); {lift} RUN 40s;"));
        assert!((21_000..30_000).contains(&run.done_at("CREATE")));
    }
}

#[test]
fn a_limit_on_one_fragment_leaves_the_other_scans_alone() {
    let tables = "CREATE TABLE t ROWS 500000; CREATE TABLE u ROWS 500000;";
    let mut run = run(&format!("{tables} {VIEW} JOIN u; AT 2s ALTER FRAGMENT 7 SET RATE_LIMIT = 0; RUN 9s;"));
    let finished = run
        .moment(9_000)
        .fragments
        .into_values()
        .filter_map(|own| own.backfill)
        .map(|(read, total)| read == total);
    assert!(finished.eq([false, true]));
}

#[test]
fn a_pause_stops_an_ordinary_backfill_but_not_a_snapshot() {
    let progress = |snapshot: bool| {
        let table = format!("SET streaming_use_snapshot_backfill = {snapshot}; CREATE TABLE t ROWS 1000000;");
        let mut run = run(&format!("{table} {VIEW}; AT 3s PAUSE; RUN 9s;"));
        let job = run.job("v");
        [4_000, 8_000].map(|at| run.moment(at).jobs[&job].progress.unwrap())
    };
    let ([before, after], [earlier, later]) = (progress(false), progress(true));
    assert!(before > 0 && before == after && later == earlier + 400);
}

#[test]
fn an_order_makes_scans_take_turns() {
    let took = |options: &str| {
        let tables = "CREATE TABLE t ROWS 500000; CREATE TABLE u ROWS 500000; SET streaming_use_snapshot_backfill = off;";
        run(&format!("{tables} {VIEW} JOIN u {options}; RUN 30s;")).done_at("CREATE")
    };
    assert!(took("WITH (backfill_order = FIXED(t -> u))") > took("") + 5_000);
}

#[test]
fn a_recovery_resumes_a_backfill_from_its_last_commit() {
    for snapshot in [true, false] {
        let settings = format!("SET background_ddl = on; SET streaming_use_snapshot_backfill = {snapshot};");
        let mut run =
            run(&format!("{settings} CREATE TABLE t ROWS 1000000; {VIEW}; AT 6900ms RECOVER; RUN 25s;"));
        let job = run.job("v");
        let [committed, before, after] =
            [6_060, 6_899, 7_120].map(|at| run.moment(at).jobs[&job].progress.unwrap());
        assert!(after < before && after.abs_diff(committed) < 15, "{committed} {before} {after}");
        assert!(run.moment(25_000).jobs.is_empty());
    }
}

#[test]
fn the_lookup_side_of_a_temporal_join_reports_again_after_a_recovery() {
    let join = "JOIN t FOR SYSTEM_TIME AS OF PROCTIME()";
    let mut run = run(&format!(
        "SET background_ddl = on; CREATE TABLE t ROWS 400000; {VIEW} {join}; AT 3s RECOVER; RUN 15s;"
    ));
    assert!(!run.moment(4_000).jobs.is_empty() && run.moment(15_000).jobs.is_empty());
}

#[test]
fn a_new_stateful_actor_holds_the_next_barrier_until_its_first_is_committed() {
    let run =
        run("ASSUME commit_time = 700ms; CREATE TABLE t; AT 3500ms CREATE TABLE u; AT 3600ms FLUSH; RUN 9s;");
    let flush = run.barriers().into_iter().find(|barrier| barrier.injected == 3_600).unwrap().clone();
    assert!(flush.collected.unwrap() > run.done_at("CREATE"));
}

#[test]
fn a_batch_refresh_view_runs_again_and_again() {
    let mut run = run(&format!("CREATE TABLE t; {VIEW} WITH (refresh.interval.sec = 8); RUN 30s;"));
    assert_eq!(run.phases("v")[..6], [ConsumingSnapshot, Finishing, Idle, Refreshing, Idle, Refreshing]);
    let (job, created) = (run.job("v"), run.done_at("CREATE"));
    let moment = run.moment(created);
    assert!(moment.cluster.fragments_of(job).all(|fragment| !moment.fragments.contains_key(&fragment.id)));
}

#[test]
fn a_table_refresh_lists_loads_and_finishes() {
    let mut run =
        run("CREATE TABLE t WITH (refresh_mode = 'FULL_RELOAD') ROWS 300000; AT 1s REFRESH TABLE t;
        AT 2s REFRESH TABLE t; AT 9s REFRESH TABLE t; RUN 10s;");
    let steps: Vec<_> =
        run.barriers().iter().filter_map(|barrier| Some((barrier.mutation?, barrier.injected))).collect();
    assert!(steps.iter().map(|step| step.0).take(4).eq([
        "refresh_start",
        "list_finish",
        "load_finish",
        "refresh_start"
    ]));
    assert!(steps[2].1 - steps[1].1 > 3_000);
    assert!(matches!(run.history().commands[1].outcome, CommandOutcome::Refused(_)));
    assert!(
        run.moment(3_000).fragments.values().any(|fragment| fragment.note.as_deref() == Some("refreshing"))
    );
}
