//! Scenarios that random runs have found.

use invariants::{Case, Tally};

/// `statements` end by 10 s.
fn check(statements: &str) -> Tally {
    let statements = statements.split(';').map(|statement| statement.trim().to_owned()).collect();
    let (case, mut tally) = (Case { statements, calm_at: 10_000 }, Tally::new());
    case.check(0, &mut tally).unwrap_or_else(|fault| panic!("{fault:?}\n{}", case.text()));
    tally
}

const UNRECOVERABLE: &str = "runs that RisingWave could not recover";

#[test]
fn the_lookup_side_of_a_temporal_join_reports_done_after_a_recovery() {
    let tally = check(
        "SET background_ddl = true; CREATE TABLE t ROWS 400000;
        AT 0.4s CREATE MATERIALIZED VIEW v FROM t JOIN t FOR SYSTEM_TIME AS OF PROCTIME(); AT 2s RECOVER",
    );
    assert_eq!((tally["global recoveries"], tally.get("refusals")), (1, None));
}

#[test]
fn a_scan_that_keeps_its_actors_through_a_reschedule_stays_done() {
    let tally = check(
        "WORKERS 2; CREATE TABLE t;
        AT 0s CREATE MATERIALIZED VIEW v FROM t JOIN t FOR SYSTEM_TIME AS OF PROCTIME();
        AT 0.6s ALTER JOB v SET PARALLELISM = 1",
    );
    assert_eq!((tally["update"], tally.get("refusals")), (1, None));
}

#[test]
fn a_batch_refresh_that_commits_ahead_of_a_lost_snapshot_is_beyond_recovery() {
    let tally = check(
        "SET background_ddl = true; CREATE TABLE t ROWS 1000; AT 1.7s SLOW COMMIT TO 2s;
        AT 4.7s CREATE MATERIALIZED VIEW v FROM t WITH (refresh.interval.sec = 1); AT 8s RECOVER",
    );
    assert!(tally.contains_key(UNRECOVERABLE), "{tally:?}");
}

#[test]
fn a_paused_start_with_a_snapshot_job_is_beyond_recovery_only_without_isolation() {
    for isolation in [true, false] {
        let tally = check(&format!(
            "ALTER SYSTEM SET per_database_isolation = {isolation}; ALTER SYSTEM SET pause_on_next_bootstrap = true;
            SET background_ddl = true; CREATE TABLE t ROWS 900000;
            AT 1s CREATE MATERIALIZED VIEW v FROM t; AT 4s RESTART META"
        ));
        assert_eq!(tally.contains_key(UNRECOVERABLE), !isolation, "{tally:?}");
    }
}

#[test]
fn scaling_that_a_snapshot_job_blocks_does_not_starve_it_of_checkpoints() {
    let tally = check(
        "WORKERS 1; ALTER SYSTEM SET checkpoint_frequency = 10; ALTER SYSTEM SET barrier_interval_ms = 1500;
        CREATE TABLE t ROWS 1500000; AT 1s CREATE MATERIALIZED VIEW v FROM t; AT 2s ADD WORKER 2",
    );
    assert_eq!(tally["merges"], 1);
}

#[test]
fn a_pause_does_not_outlive_a_restart_that_finds_the_database_empty() {
    let tally = check(
        "ASSUME reset_time = 1000ms; CREATE TABLE t; AT 0.6s PAUSE; AT 2s RESTART META; AT 3.2s DROP TABLE t;
        AT 5s CREATE TABLE u; AT 7s CREATE INDEX i ON u",
    );
    assert_eq!(tally.get("refusals"), None);
}

#[test]
fn since_timestamp_cannot_start_from_a_log_that_the_running_commit_drops() {
    let tally = check(
        "CREATE TABLE t; CREATE SUBSCRIPTION sub FROM t; CREATE SINK a FROM t; AT 6.34s DROP SUBSCRIPTION sub;
        AT 6.64s CREATE SINK b FROM t WITH (snapshot = false, since_timestamp = 500ms)",
    );
    assert_eq!(tally["refusals"], 1);
}

#[test]
fn healing_ends_a_fault_that_still_waits_for_its_job() {
    let tally = check(
        "CREATE TABLE t; AT 1s CREATE MATERIALIZED VIEW v FROM t WITH (backfill_rate_limit = 0);
        AT 2s CREATE TABLE u; AT 2s STALL u; AT 4s HEAL ALL; AT 5s ALTER JOB v SET backfill_rate_limit = DEFAULT",
    );
    assert_eq!((tally["merges"], tally.get("refusals")), (1, None));
}

#[test]
fn a_database_that_keeps_failing_to_recover_is_not_reset_by_the_failure_of_another() {
    let tally = check(
        "SET background_ddl = true; CREATE TABLE t ROWS 1000; CREATE DATABASE other;
        CREATE MATERIALIZED VIEW v FROM t JOIN t; CREATE TABLE other.public.u ROWS 1000;
        AT 0.04s CREATE MATERIALIZED VIEW b FROM v GROUP BY k WITH (refresh.interval.sec = 3); AT 0.34s RECOVER;
        AT 3.341s SLOW COMMIT TO 2s; AT 4.811s RESTART META; AT 6.511s FAIL other.public.u",
    );
    assert!(tally.contains_key(UNRECOVERABLE) && tally["database recoveries"] >= 2, "{tally:?}");
}
