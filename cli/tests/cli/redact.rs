//! `redact`, and workspace files as input.

use super::barrierscope;

const INCIDENT: &str = "tests/fixtures/incidents/tickets/input";

#[test]
fn every_command_reads_what_redact_writes() {
    let out = format!("{}/redacted.json", env!("CARGO_TARGET_TMPDIR"));
    let scenario = "AT 1s ALTER MATERIALIZED VIEW sales_by_show SET PARALLELISM = 1; RUN 2s;";
    let ran = barrierscope(&["redact", INCIDENT, "--scenario", scenario, "-o", &out, "--json"], "");
    let aliases = ran.json()["replaced"].take();
    let view = aliases.as_array().unwrap().iter().find(|pair| pair["original"] == "sales_by_show").unwrap();
    assert!(!std::fs::read_to_string(&out).unwrap().contains("sales_by_show"));

    let finding = |file| barrierscope(&["diagnose", file, "--json"], "").json()["findings"][0].take();
    assert_eq!(
        (&finding(&out)["id"], &finding(&out)["fragments"]),
        (&"rate-limit-zero".into(), &finding(INCIDENT)["fragments"])
    );
    for command in ["inspect", "place", "render"] {
        assert!(barrierscope(&[command, &out, "--json"], "").json().is_object());
    }
    let statement = format!("VIEW {} SET PARALLELISM", view["alias"].as_str().unwrap());
    assert!(barrierscope(&["simulate", &out, "--json"], "").stdout.contains(&statement));
    assert!(
        !barrierscope(&["simulate", &out, "--scenario", "RUN 2s;", "--json"], "").stdout.contains(&statement)
    );

    let again = barrierscope(&["redact", &out, "-o", &out], "");
    assert!(again.status == 2 && again.stderr.contains("is an input"), "{}", again.stderr);
}

#[test]
fn a_workspace_may_be_piped_or_hold_only_a_scenario() {
    let piped = barrierscope(
        &["redact", "-", "-o", "-"],
        r#"{"barrierscope":1,"scenario":"AT 1s CREATE TABLE orders;"}"#,
    );
    assert_eq!(
        piped.stdout,
        "{\"barrierscope\":1,\"redacted\":true,\"scenario\":\"AT 1s CREATE TABLE job_a;\\n\"}\n"
    );
    assert!(barrierscope(&["simulate", "-"], &piped.stdout).stdout.contains("CREATE TABLE job_a"));
    let newer = barrierscope(&["inspect", "-"], r#"{"barrierscope":9}"#);
    assert!(newer.status == 2 && newer.stderr.contains("newer release"), "{}", newer.stderr);
}
