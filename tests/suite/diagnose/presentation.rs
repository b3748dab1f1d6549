//! Folded trees, the report, the manual's page, and the trials.

use std::path::Path;

use barrierscope_core::diagnose::{Health, checks_page, diagnose, fold_trees, markdown_report};
use barrierscope_core::import::{Case, Merged};
use barrierscope_core::scenario::Scenario;
use barrierscope_core::simulate::{CommandOutcome, Run};

use super::inputs::*;
use crate::support::{fixture, read_text};

#[test]
fn like_actors_are_folded_and_the_holder_comes_first() {
    let jobs = fold_trees(incident("adtech/input").merged().into());
    let groups = jobs[0].fragments[0]
        .groups
        .iter()
        .map(|group| (group.actors.len(), group.state.as_str(), group.holds_barrier));
    assert_eq!(
        (jobs[0].title.as_str(), groups.collect::<Vec<_>>()),
        ("campaign_stats", vec![(1, "busy", true), (7, "waiting for input", false)])
    );
    let groups = jobs.iter().flat_map(|job| &job.fragments).flat_map(|fragment| &fragment.groups);
    assert_eq!((groups.clone().count(), groups.map(|group| group.actors.len()).sum::<usize>()), (7, 33));
}

#[test]
fn evidence_points_at_the_lines_that_prove_it() {
    let report = read_text(&fixture("incidents/adtech/input/diagnose.txt"));
    let diagnosis = of(&[&report]);
    let line = diagnosis.findings[0].evidence[0].place.line as usize;
    assert!(report.lines().nth(line - 1).unwrap().starts_with("Actor 8: "));
}

#[test]
fn a_diagnosis_does_not_depend_on_the_sql_in_the_trees() {
    let report = read_text(&fixture("incidents/logistics/input/diagnose.txt"));
    assert_eq!(of(&[&report.replace("pg_sleep", "whatever")]), of(&[&report]));
}

#[test]
fn nothing_gets_no_verdict_and_a_request() {
    let diagnosis = diagnose((&Merged::default()).into());
    assert_eq!((diagnosis.health, diagnosis.not_run.len()), (Health::NotEnoughToTell, 35));
    assert!(diagnosis.request.unwrap().contains("/api/monitor/diagnose/"));
}

#[test]
fn names_stay_text_in_the_report() {
    let case = pasted(&[&dump(
        &[tree(1, "<b>[x](y)|```\"; DROP", epoch(0), 20.0, "Sink; >in_mem_recv_truncated_epoch")],
        &[],
    )]);
    let report = markdown_report(&case, &of_case(&case));
    assert!(report.contains("**Sink \\<b\\>\\[x\\](y)\\|\\`\\`\\`\"; DROP has held"), "{report}");
    assert!(report.contains("   ````\n   DROP SINK \"<b>[x](y)|```\"\"; DROP\";\n   ````\n"), "{report}");
    assert!(report.contains("From paste 0, lines 3-6:"), "{report}");
}

#[test]
fn the_manual_lists_the_checks_as_they_are() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/checks.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, checks_page()).unwrap();
    }
    assert!(read_text(&path) == checks_page(), "docs/checks.md is stale: run this test with UPDATE_DOCS=1");
}

/// The barriers that are pending at the end of a scenario, every statement of which must have been accepted.
fn final_backlog(case: &Case, text: &str) -> u32 {
    let mut run = Run::new(case.cluster(), &Scenario::parse(text).unwrap(), 1).unwrap();
    let backlog = run.moment(run.duration()).databases[0].pending_count;
    for command in &run.history().commands {
        // A statement that hangs under a stuck barrier is answered with an error by the recovery that applies it.
        assert!(
            !matches!(&command.outcome, CommandOutcome::Refused(why) if !why.contains("by a recovery")),
            "{command:?} in\n{text}"
        );
    }
    backlog
}

#[test]
fn each_trial_runs_on_its_cluster_and_its_remedy_helps() {
    for name in [
        "adtech",
        "billing",
        "farming",
        "logistics",
        "podcasts",
        "recipes",
        "retail",
        "trading",
        "sensors",
        "tickets",
    ] {
        let case = incident(&format!("{name}/input"));
        let trial =
            of_case(&case).findings.swap_remove(0).trial.unwrap_or_else(|| panic!("{name} has no trial"));
        let (without, with) =
            (final_backlog(&case, &trial.without_remedy), final_backlog(&case, &trial.with_remedy));
        let spares_barriers = matches!(name, "sensors" | "tickets");
        assert!(
            with < without || (spares_barriers && with == without),
            "{name}: {with} against {without}\n{}",
            trial.with_remedy
        );
        assert_eq!(trial.calibrated, name == "podcasts");
    }
}
