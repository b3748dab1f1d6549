//! Back-pressure: what makes barriers pile up, and what drains them.

use sim::simulate::{BarrierStyle, MAX_EVENTS, Passed, Stopped};

use super::{Outcomes, run, start};

const PIPELINE: &str = "
    WORKERS 8, 8;
    SET streaming_parallelism = 2;
    CREATE TABLE t WITH (connector = 'kafka');
    CREATE MATERIALIZED VIEW v FROM t GROUP BY k;";

#[test]
fn an_unhindered_barrier_takes_a_hop_for_each_edge_and_one_back() {
    let run = run(&format!("ALTER SYSTEM SET checkpoint_frequency = 2; {PIPELINE} RUN 5s;"));
    let latency = |position: usize| {
        let barrier = run.barriers()[position];
        (barrier.style, barrier.collected.unwrap() - barrier.injected)
    };
    assert_eq!(latency(2), (BarrierStyle::Barrier, 4 * 50));
    assert_eq!(latency(3), (BarrierStyle::Checkpoint, 4 * 50 + 60));
    assert!(
        run.history().commits.iter().filter_map(|commit| Some(commit.end? - commit.start)).eq([120, 120])
    );
}

#[test]
fn a_slow_actor_piles_barriers_up_only_if_it_cannot_keep_up() {
    let slowed = |rate: u32| run(&format!("{PIPELINE} AT 2s SLOW ONE ACTOR OF v TO {rate} ROWS/s; RUN 60s;"));
    assert!(slowed(6_000).worst_latency(0..60_000) < 400);
    let (slow, slower) = (slowed(1_000), slowed(200));
    // Two upstream actors have 2,048 rows each in their channels to it.
    assert!(slow.worst_latency(20_000..40_000) > 4_096, "{}", slow.worst_latency(20_000..40_000));
    assert!(slower.in_flight(59_000) > 2 * slow.in_flight(59_000));
}

#[test]
fn each_remedy_drains_the_backlog() {
    for remedy in [
        "ALTER MATERIALIZED VIEW v SET PARALLELISM = 16",
        "ALTER TABLE t SET source_rate_limit = 500",
        "HEAL v",
        "PAUSE",
    ] {
        let run = run(&format!("{PIPELINE} AT 2s SLOW v TO 1000 ROWS/s; AT 20s {remedy}; RUN 70s;"));
        assert!(run.in_flight(19_900) >= 4, "{remedy}");
        assert!(run.worst_latency(55_000..69_000) < 400, "{remedy}");
    }
}

#[test]
fn a_command_waits_behind_the_rows_like_any_barrier() {
    let run = run(&format!("{PIPELINE} AT 2s SLOW v TO 1000 ROWS/s; AT 20s FLUSH; RUN 60s;"));
    assert!(run.done_at("FLUSH") > 24_000);
}

#[test]
fn more_actors_do_not_help_a_hot_key() {
    let with = |fault: &str| {
        let scenario =
            format!("ASSUME actor_capacity = 5000; {PIPELINE} ALTER TABLE t SET RATE = 9000; {fault};");
        run(&format!("{scenario} AT 10s ALTER MATERIALIZED VIEW v SET PARALLELISM = 16; RUN 60s;"))
    };
    assert!(with("FLUSH").worst_latency(40_000..59_000) < 500);
    assert!(with("HOT KEY 95% IN v").worst_latency(40_000..55_000) > 2_000);
}

#[test]
fn a_slow_consumer_holds_back_its_siblings() {
    let mut run = run(&format!("{PIPELINE} CREATE SINK s FROM t; AT 1s SLOW v TO 500 ROWS/s; RUN 60s;"));
    let sink = run.job("s");
    let rates = (30..60).map(|second| {
        let moment = run.moment(second * 1_000 + 500);
        moment.fragments[&moment.cluster.jobs[&sink].fragments[0]].rows_per_second
    });
    assert!(rates.sum::<u64>() / 30 < 3_000);
}

#[test]
fn a_log_store_absorbs_a_slow_sink() {
    let with = |decoupled: bool| {
        let sink = format!(
            "SET sink_decouple = {decoupled}; CREATE SINK s FROM t; AT 1s SLOW SINK s TO 100 ROWS/s;"
        );
        run(&format!("{PIPELINE} {sink} RUN 30s;")).in_flight(29_900)
    };
    assert_eq!(with(true), 0);
    assert!(with(false) > 20);
}

#[test]
fn a_stuck_actor_stops_collection_and_its_siblings_pass() {
    let mut run = run(&format!("{PIPELINE} AT 2500ms STALL ONE ACTOR OF v; AT 20500ms HEAL ALL; RUN 30s;"));
    assert_eq!(run.in_flight(20_000), 18);
    assert_eq!(run.in_flight(29_900), 0);
    let moment = run.moment(15_000);
    let stuck = moment.fragments.values().find(|fragment| fragment.note.as_deref() == Some("stuck")).unwrap();
    assert_eq!((&stuck.passed, &stuck.faulty_actors), (&Passed::Some(vec![false, true]), &vec![0]));
    assert!(moment.edges.values().any(|edge| edge.fill == 1_000));
}

#[test]
fn a_slow_commit_leaves_barriers_collected_but_pending() {
    let mut run = run(&format!("{PIPELINE} AT 1s SLOW COMMIT TO 5s; AT 30s HEAL COMMIT; RUN 45s;"));
    assert_eq!(run.in_flight(29_900), 0);
    assert!(run.moment(29_900).databases[0].pending_count > 20);
    assert_eq!(run.moment(44_900).databases[0].pending_count, 0);
}

#[test]
fn ten_thousand_barriers_pile_up_and_drain() {
    let settings = "ALTER SYSTEM SET barrier_interval_ms = 50; ALTER SYSTEM SET checkpoint_frequency = 100;";
    let run = run(&format!("{settings} {PIPELINE} AT 1s STALL v; AT 600s HEAL v; AT 640s FLUSH; RUN 650s;"));
    assert_eq!(run.in_flight(599_000), 10_000);
    assert!(run.done_at("FLUSH") < 641_000);
}

#[test]
fn a_run_that_outgrows_its_limit_stops_and_says_so() {
    let mut run = start("CREATE DATABASE idle barrier_interval_ms = 50; RUN 24h;", 0);
    run.advance(u64::MAX);
    assert_eq!((run.stopped(), run.events().len() as u64), (Some(Stopped::Events), MAX_EVENTS));
    assert!(run.duration() < 24 * 3_600_000 && run.simulated() == run.duration());
}
