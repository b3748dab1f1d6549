//! `barrierscope simulate`.

use barrierscope_core::model::ChangefeedState;
use serde_json::{Value, json};

use crate::barrierscope;

fn events(args: &[&str], stdin: &str) -> Vec<Value> {
    let ran = barrierscope(&[&["simulate", "--json"], args].concat(), stdin);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn of_kind<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["ev"] == kind).collect()
}

#[test]
fn events_have_the_keys_of_a_recorded_trace() {
    let text = "WORKERS 2; CREATE TABLE t; AT 1500ms PAUSE; RUN 2s;";
    let events = events(&["--scenario", "-"], text);
    assert!(events.iter().map(|event| event["ms"].as_u64().unwrap()).is_sorted());
    let pause = of_kind(&events, "inject")[2];
    assert_eq!((&pause["ms"], &pause["mutation"]), (&json!(1_500), &json!({"pause": {}})));
    assert_eq!((&pause["graph"], &pause["kind"]), (&json!("8589934591"), &json!("Checkpoint")));
    assert_eq!(pause["actors_to_collect"]["1"].as_array().unwrap().len(), 4);
    assert_eq!(of_kind(&events, "collected")[2]["prev"], pause["prev"]);
    assert_eq!(of_kind(&events, "committed")[2]["graphs"]["8589934591"], pause["prev"]);
}

#[test]
fn prints_a_readable_line_for_each_event() {
    let ran =
        barrierscope(&["simulate", "--scenario", "-- idle\nCREATE TABLE t; AT 1500ms RESUME; RUN 2s"], "");
    assert!(
        ran.stdout.contains("   1.000  inject      dev 0.000\u{2192}1.000 checkpoint\n"),
        "{}",
        ran.stdout
    );
    assert!(ran.stdout.contains("no effect   RESUME: the database is not paused"), "{}", ran.stdout);
}

#[test]
fn the_resume_guard_holds_in_every_state() {
    for state in ChangefeedState::ALL {
        let text = format!(
            "CREATE SOURCE s; CREATE CHANGEFEED cf INTO s STATE {}; AT 1s RESUME CHANGEFEED cf; RUN 1s;",
            state.name()
        );
        let mut events = events(&["--scenario", &text], "");
        events.retain(|event| event["ms"] == 1_000);
        let (changes, refusals) = (of_kind(&events, "changefeed"), of_kind(&events, "refused"));
        if ["stopped", "failed", "finished"].contains(&state.name()) {
            assert_eq!((&changes[0]["state"], &changes[0]["gc_safepoint"]), (&json!("normal"), &json!(true)));
            assert!(refusals.is_empty() && of_kind(&events, "done").len() == 1);
        } else {
            assert_eq!(refusals[0]["reason"], state.check_resume().unwrap_err().to_string());
            assert!(changes.is_empty() && of_kind(&events, "done").is_empty());
        }
    }
}

#[test]
fn a_bad_scenario_exits_with_2_and_names_the_place() {
    for (args, message) in [
        (&["--scenario", "CREATE TABLE t;\nAT 1s FLUHS;"][..], "line 2"),
        (&["--scenario", "missing.sql"], "cannot read the scenario missing.sql"),
        (&["-", "--scenario", "-"], "not both"),
        (&[], "FILE"),
    ] {
        let ran = barrierscope(&[&["simulate"], args].concat(), "");
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(message), "{}", ran.stderr);
    }
}

#[test]
fn without_a_scenario_the_input_runs_for_ten_seconds() {
    let events = events(&["tests/fixtures/clusters/small/api"], "");
    assert_eq!(events.last().unwrap()["ms"], 10_000);
    assert_eq!(of_kind(&events, "committed").len(), 10);
}
