//! Every statement is executed, and is done, refused or without effect.

use sim::scenario::{ASSUMPTIONS, Assumable};
use sim::simulate::{CommandOutcome, Run, RunEventKind};

use super::{Outcomes, run, start};

const JOBS: &str = "
    CREATE TABLE t ROWS 1000;
    CREATE SOURCE src ROWS 1000 SPLITS 2;
    CREATE SOURCE cdc WITH (connector = 'mysql-cdc');
    CREATE TABLE k WITH (connector = 'kafka') ROWS 1000;
    CREATE TABLE target;
    CREATE MATERIALIZED VIEW v FROM t GROUP BY x;
    CREATE SINK s FROM v;
    CREATE SUBSCRIPTION sub FROM t;
    CREATE DATABASE other;";

#[test]
fn each_statement_is_done_and_sends_its_mutation() {
    for (statement, mutation) in [
        ("FLUSH", None),
        ("PAUSE", Some("pause")),
        ("INSERT INTO t ROWS 5", None),
        ("CREATE TABLE u", Some("add")),
        ("CREATE TABLE u FROM cdc TABLE 'u'", Some("add")),
        ("CREATE SOURCE fresh WITH (connector = 'mysql-cdc')", Some("add")),
        ("CREATE INDEX i ON t", Some("add")),
        ("CREATE MATERIALIZED VIEW w FROM src", Some("add")),
        ("CREATE MATERIALIZED VIEW w AS VALUES (1)", Some("add")),
        ("CREATE MATERIALIZED VIEW w FROM t WHERE NOW() GROUP BY ()", Some("add")),
        ("CREATE MATERIALIZED VIEW w FROM k JOIN t FOR SYSTEM_TIME AS OF PROCTIME()", Some("add")),
        ("CREATE MATERIALIZED VIEW other.public.w FROM dev.public.t", Some("add")),
        ("CREATE SINK z INTO target FROM v", Some("add")),
        ("CREATE SINK z FROM t WITH (snapshot = false)", Some("add")),
        ("CREATE SINK z FROM t WITH (snapshot = false, since_timestamp = 1s)", Some("add")),
        ("REPLACE SINK s FROM v", Some("add")),
        ("DROP SINK s", Some("stop")),
        ("DROP MATERIALIZED VIEW v CASCADE", Some("stop")),
        ("ALTER TABLE t SET PARALLELISM = 3", Some("update")),
        ("ALTER FRAGMENT 2 SET PARALLELISM = 3", Some("update")),
        ("ALTER TABLE t ADD COLUMN c int", Some("update")),
        ("ALTER TABLE k DROP CONNECTOR", Some("update")),
        ("ALTER MATERIALIZED VIEW v AS FROM t GROUP BY x", Some("update")),
        ("ADD WORKER 4", Some("update")),
        ("ALTER TABLE t SET dml_rate_limit = 5", Some("throttle")),
        ("ALTER SOURCE src SET source_rate_limit = 5", Some("throttle")),
        ("ALTER SOURCE src SET SPLITS = 5", Some("splits")),
        ("ALTER SOURCE src CONNECTOR WITH (a = 'b')", Some("connector_props_change")),
        ("ALTER SOURCE cdc RESET", Some("reset_source")),
        ("INJECT SOURCE OFFSETS src ('0' = '7')", Some("inject_source_offsets")),
        ("CREATE SUBSCRIPTION second FROM v", Some("add")),
        ("ALTER SUBSCRIPTION sub SET RETENTION = '1h'", None),
        ("DROP SUBSCRIPTION sub", Some("drop_subscriptions")),
        ("ALTER DATABASE dev SET checkpoint_frequency = 2", None),
        ("ASSUME hop_time = 10ms", None),
    ] {
        let run = run(&format!("{JOBS} AT 5s {statement}; AT 24s FLUSH; RUN 25s;"));
        let outcomes: Vec<_> = run.history().commands.iter().map(|command| &command.outcome).collect();
        assert_eq!(outcomes, [&CommandOutcome::Done; 2], "{statement}");
        assert_eq!(run.barriers().iter().find_map(|barrier| barrier.mutation), mutation, "{statement}");
        assert!(run.history().recoveries.is_empty(), "{statement}");
    }
}

#[test]
fn a_refused_statement_gives_its_reason_and_the_run_goes_on() {
    for (statement, reason) in [
        ("CREATE TABLE t", "already exists"),
        ("AT 1s DROP TABLE t", "is used by"),
        ("AT 1s DROP TABLE tt", "not found"),
        ("AT 1s DROP TABLE IF EXISTS v", "not a table"),
        ("AT 1s KILL WORKER 9", "no streaming worker 9"),
        ("AT 1s STALL ACTOR 9999", "no running actor"),
        ("AT 1s ALTER SYSTEM SET checkpoint_frequency = 0", "at least 1"),
        ("AT 1s CONFIG in_flight_barrier_nums = 3", "without AT"),
        ("AT 1s CREATE SUBSCRIPTION sub FROM v", "already exists"),
        ("AT 1s DROP SUBSCRIPTION none", "not found"),
        ("AT 1s CREATE DATABASE other", "already exists"),
        ("CREATE MATERIALIZED VIEW other.public.w FROM dev.public.v", "not subscribed"),
        ("PAUSE; AT 1s CREATE MATERIALIZED VIEW w FROM t", "when paused"),
        ("AT 1s CREATE CHANGEFEED cf INTO t", "no connector"),
    ] {
        let run = run(&format!("{JOBS} {statement}; AT 3s FLUSH; RUN 4s;"));
        let outcome = &run.history().commands.iter().nth_back(1).unwrap().outcome;
        assert!(
            matches!(outcome, CommandOutcome::Refused(text) if text.contains(reason)),
            "{statement}: {outcome:?}"
        );
        run.done_at("FLUSH");
    }
}

#[test]
fn a_statement_that_changes_nothing_says_so() {
    for statement in [
        "RESUME",
        "HEAL ALL",
        "DROP TABLE IF EXISTS none",
        "ALTER SYSTEM SET checkpoint_frequency = 1",
        "ALTER TABLE t SET RATE = 10000",
        "ALTER MATERIALIZED VIEW v SET PARALLELISM = 8",
        "ALTER SOURCE src SET SPLITS = 2",
        "ASSUME hop_time = 50ms",
    ] {
        let run = run(&format!("{JOBS} AT 1s {statement}; RUN 12s;"));
        let outcome = &run.history().commands[0].outcome;
        assert!(matches!(outcome, CommandOutcome::NoEffect(_)), "{statement}: {outcome:?}");
    }
}

#[test]
fn a_statement_waits_for_what_an_earlier_one_of_the_same_instant_creates() {
    let run = run(
        "AT 1s CREATE TABLE a; AT 1s CREATE MATERIALIZED VIEW b FROM a; AT 1s CREATE SINK c FROM b; RUN 30s;",
    );
    assert!(run.done_at("CREATE TABLE") < run.done_at("CREATE MATERIALIZED"));
    assert!(run.done_at("CREATE MATERIALIZED") < run.done_at("CREATE SINK"));
}

#[test]
fn each_assumption_comes_with_a_statement_that_sets_it() {
    let defaults = start("", 0).assumptions().to_vec();
    assert!(defaults.iter().map(|figure| figure.value).eq(ASSUMPTIONS.iter().map(|figure| figure.default)));
    let raise = |figure: &Assumable| {
        let unit = if figure.unit == "ms" { "ms" } else { "" };
        format!("ASSUME {} = {}{unit};", figure.name, figure.default + 1)
    };
    let raised = start(&ASSUMPTIONS.iter().map(raise).collect::<String>(), 0).assumptions().to_vec();
    assert!(raised.iter().map(|figure| figure.value).eq(defaults.iter().map(|figure| figure.value + 1)));
    let text: String = raised.iter().map(|figure| figure.statement.as_str()).collect();
    assert_eq!(start(&text, 0).assumptions(), raised);
}

#[test]
fn no_figure_overflows_at_either_of_its_bounds() {
    for bound in [|figure: &Assumable| figure.min, |figure: &Assumable| figure.max] {
        let set = |figure: &Assumable| {
            format!(
                "ASSUME {} = {}{};",
                figure.name,
                bound(figure),
                if figure.unit == "ms" { "ms" } else { "" }
            )
        };
        for settings in ASSUMPTIONS.iter().map(set).chain([ASSUMPTIONS.iter().map(set).collect()]) {
            let mut run = run(&format!(
                "{settings} CREATE TABLE t; AT 1s CREATE SINK s FROM t; AT 5s RECOVER; RUN 7s;"
            ));
            assert_eq!(run.moment(3_000).cluster.jobs.len(), 2, "{settings}");
        }
    }
}

#[test]
fn the_manual_gives_each_default() {
    let manual = include_str!("../../../../../docs/timing.md");
    for Assumable { name, default, unit, .. } in ASSUMPTIONS {
        let row = format!("| `{name}` | {} {unit} |", model::text::grouped(*default));
        assert!(manual.contains(&row), "{row}");
    }
}

fn refusal(run: &Run, beginning: &str) -> String {
    match &run.command(beginning).outcome {
        CommandOutcome::Refused(reason) => reason.clone(),
        other => panic!("{beginning}: {other:?}"),
    }
}

#[test]
fn an_insert_hangs_for_as_long_as_its_table_takes_no_rows() {
    let limit = |value| format!("ALTER TABLE t SET dml_rate_limit = {value}");
    for (shut, open) in [("PAUSE".to_owned(), "RESUME".to_owned()), (limit("0"), limit("DEFAULT"))] {
        for flush in [true, false] {
            let start = format!(
                "SET implicit_flush = {flush}; CREATE TABLE t; AT 1s {shut}; AT 3s INSERT INTO t ROWS 5;"
            );
            assert!((6_000..7_000).contains(&run(&format!("{start} AT 6s {open};")).done_at("INSERT")));
            assert!(refusal(&run(&format!("{start} AT 6s RECOVER;")), "INSERT").contains("recover"));
        }
    }
}

#[test]
fn a_name_of_two_parts_is_in_a_schema() {
    let mut run = run(&format!(
        "{JOBS} CREATE TABLE sales.t; AT 1s DROP TABLE sales.t; AT 2s DROP TABLE sales.v; AT 3s CREATE TABLE other.u;"
    ));
    run.done_at("DROP TABLE sales.t");
    assert_eq!(run.moment(5_000).cluster.jobs.values().filter(|job| job.title() == "t").count(), 1);
    assert!(refusal(&run, "DROP TABLE sales.v").ends_with("there is one in schema public"));
    assert!(refusal(&run, "CREATE TABLE other.u").ends_with("write other.public.u"));
}

#[test]
fn a_dropped_database_takes_its_jobs_along_and_frees_its_name() {
    let mut run = run(&format!(
        "{JOBS} CREATE MATERIALIZED VIEW other.public.w FROM dev.public.t;
        AT 1s DROP DATABASE dev; AT 2s USE other; AT 2s DROP DATABASE IF EXISTS dev; AT 3s USE dev;
        AT 4s DROP DATABASE other; AT 6s CREATE TABLE other.public.late; AT 8s CREATE DATABASE other;"
    ));
    assert!(refusal(&run, "DROP DATABASE dev").contains("in use"));
    assert!(refusal(&run, "DROP DATABASE IF EXISTS dev").contains(" w"), "another database reads it");
    assert!(refusal(&run, "CREATE TABLE other").starts_with("database not found"));
    assert!(run.done_at("DROP DATABASE other") > 4_000 && run.done_at("CREATE DATABASE") == 8_000);
    let moment = run.moment(7_000);
    assert_eq!(
        (moment.databases.len(), moment.cluster.databases.len(), moment.cluster.jobs.len()),
        (1, 1, 7)
    );
}

#[test]
fn a_change_of_columns_says_what_was_not_checked() {
    let run = run(&format!("{JOBS} AT 1s ALTER TABLE t DROP COLUMN x; AT 3s ALTER TABLE k DROP CONNECTOR;"));
    let notices: Vec<_> = run
        .events()
        .iter()
        .filter_map(
            |event| if let RunEventKind::Notice { text, .. } = &event.what { Some(text) } else { None },
        )
        .collect();
    assert!(notices.len() == 1 && notices[0].ends_with("or is read by any of v"), "{notices:?}");
}
