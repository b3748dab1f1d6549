//! Two dumps, and two plans.

use diagnose::{Comparison, Side, compare, sides};
use import::Case;

use super::inputs::*;
use super::placement_checks::fragments;
use support::{fixture, read_text, shared};

fn between(before: &Case, after: &Case) -> Comparison {
    compare(before.merged().into(), after.merged().into())
}

fn changes(before: &Case, after: &Case) -> Vec<String> {
    between(before, after).changes.into_iter().map(|change| change.message).collect()
}

#[test]
fn the_same_epoch_twice_is_stuck() {
    let (first, later) = (incident("adtech/input"), incident("adtech/later"));
    let comparison = between(&first, &later);
    assert_eq!(
        (comparison.barriers[0].state.as_str(), comparison.barriers[0].behind_ms_per_second),
        ("stuck", 1_000)
    );
    assert!(
        comparison.changes.is_empty()
            && comparison.findings_came.is_empty()
            && comparison.findings_went.is_empty()
    );
    assert!(between(&later, &first).summary.contains("other way round"));
}

/// One actor on the epoch of second `passed`, when the clock shows second `now`.
fn moment(actor: u32, passed: u64, now: u64, age: f64) -> Case {
    pasted(&[&dump(
        &[tree(actor, "v", epoch(passed), age, "Filter")],
        &[graph_state(None, &[actor], (passed..=now).map(epoch))],
    )])
}

#[test]
fn epochs_give_the_rate_of_falling_behind_whatever_the_actor_ids() {
    let pace = |after: Case| {
        between(&moment(1, 0, 30, 1.0), &after)
            .barriers
            .pop()
            .map(|pace| (pace.state, pace.behind_ms_per_second))
    };
    assert_eq!(pace(moment(77, 10, 70, 1.0)), Some(("slow".to_owned(), 750)));
    assert_eq!(pace(moment(77, 40, 70, 1.0)), Some(("keeping_up".to_owned(), 0)));
    assert_eq!(pace(moment(77, 60, 70, 1.0)), Some(("catching_up".to_owned(), -500)));
}

#[test]
fn a_finding_comes_or_goes_only_if_both_sides_were_checked() {
    let (stuck, well) = (moment(1, 0, 30, 30.0), moment(1, 60, 60, 0.5));
    assert_eq!(between(&stuck, &well).findings_went[0].id, "stuck-barrier");
    assert_eq!(between(&well, &stuck).findings_came[0].id, "stuck-barrier");
    assert!(
        between(&incident("adtech/input"), &incident("adtech/input/export.json")).findings_went.is_empty()
    );
}

#[test]
fn jobs_fragments_and_workers_that_changed_are_listed() {
    let case = |jobs: &[&str], graph: &[&str], workers: &[&str]| {
        let workers = workers.iter().map(|row| format!("{row};WORKER_TYPE_COMPUTE_NODE;h"));
        pasted(&[
            &table("id;name;status;parallelism", jobs),
            &fragments(graph),
            &table("id;parallelism;type;host", workers),
        ])
    };
    let before = case(
        &["6;t;CREATED;FIXED(2)", "7;v;CREATED;ADAPTIVE"],
        &["1;6;HASH;{};{};2;256", "2;7;HASH;{1};{};4;256"],
        &["1;4", "2;4"],
    );
    let after = case(
        &["6;t;CREATED;FIXED(3)", "8;w;CREATED;ADAPTIVE"],
        &["1;6;HASH;{};{};3;256", "3;8;HASH;{1};{};4;256"],
        &["1;8", "3;4"],
    );
    let expected = [
        "Worker 3 joined.",
        "Worker 2 left.",
        "The parallelism of worker 1 went from 4 to 8.",
        "Created: w.",
        "Dropped: v.",
        "The parallelism setting of t went from 2 to 3.",
        "The number of actors of F1 of t went from 2 to 3.",
    ];
    assert_eq!(changes(&before, &after), expected);
    let (whole, one_job) =
        (load(&[fixture("clusters/small/api")]), load(&[fixture("clusters/small/api/fragments_job_7.json")]));
    assert_eq!(changes(&whole, &one_job), [""; 0]);
}

#[test]
fn a_real_resize_shows_in_actors_and_vnodes() {
    let Some(clusters) = shared("corpus/clusters") else { return };
    let changes = changes(
        &load(&[clusters.join("small/api")]),
        &load(&[clusters.join("small-after-alter-parallelism/api")]),
    );
    assert!(
        changes.contains(&"The number of actors of F3 of customer_totals went from 8 to 3.".to_owned()),
        "{changes:?}"
    );
    assert_eq!(changes.iter().filter(|change| change.contains("vnodes")).count(), 4, "{changes:?}");
}

#[test]
fn plans_pair_by_operators_and_not_by_numbers() {
    let plan = read_text(&fixture("clusters/small/explain/customer_totals.txt"));
    let renumbered = plan.replace("Fragment 1", "Fragment 5").replace("from 1", "from 5");
    assert_eq!(changes(&pasted(&[&plan]), &pasted(&[&renumbered])), [""; 0]);
    let changed = changes(&pasted(&[&plan]), &pasted(&[&plan.replace("StreamHashAgg", "StreamGroupTopN")]));
    assert!(
        changed.len() == 1 && changed[0].contains("HashAgg") && changed[0].contains("now runs"),
        "{changed:?}"
    );
}

#[test]
fn two_captures_of_one_thing_are_told_from_parts_of_one_capture() {
    let of_files = |files: &[&str]| -> Vec<Side> {
        sides(&load(&files.iter().map(|file| fixture(file)).collect::<Vec<_>>())).into_values().collect()
    };
    assert_eq!(
        of_files(&["incidents/retail/later", "incidents/retail/input"]),
        [Side::Later, Side::Earlier, Side::Earlier]
    );
    assert_eq!(of_files(&["clusters/small/explain/customer_totals.txt"; 2]), [Side::Earlier, Side::Later]);
    for parts in
        ["incidents/gaming/input", "incidents/podcasts/input", "clusters/small/api", "clusters/small/explain"]
    {
        assert_eq!(of_files(&[parts]), [], "{parts}");
    }
}
