//! The checks on workers, parallelism and splits.

use diagnose::Diagnosis;
use diagnose::Severity::{Error, Note, Warning};
use model::{DispatcherType, Fact, FragmentId, Place, WorkerId};

use super::inputs::*;
use support::{fixture, read_text};

/// Compute nodes from rows of `id;parallelism;is_streaming;is_unschedulable;resource_group`.
pub fn workers(rows: &[&str]) -> String {
    let rows = rows.iter().map(|row| format!("{row};WORKER_TYPE_COMPUTE_NODE;RUNNING;h"));
    table("id;parallelism;is_streaming;is_unschedulable;resource_group;type;state;host", rows)
}

/// Fragments numbered from 1, each with an actor on every one of these workers.
pub fn actors(fragments: u32, placements: &[u32]) -> String {
    let rows = (1..=fragments).flat_map(|fragment| {
        placements.iter().zip(0..).map(move |(worker, placement)| (fragment, worker, placement))
    });
    table(
        "actor_id;fragment_id;worker_id",
        rows.map(|(fragment, worker, placement)| {
            format!("{};{fragment};{worker}", fragment * 1_000 + placement)
        }),
    )
}

/// Rows of `fragment_id;table_id;distribution_type;upstream_fragment_ids;flags;parallelism;max_parallelism`.
pub fn fragments(rows: &[&str]) -> String {
    table(
        "fragment_id;table_id;distribution_type;upstream_fragment_ids;flags;parallelism;max_parallelism",
        rows,
    )
}

pub fn jobs(rows: &[&str]) -> String {
    table("id;name;status;parallelism;resource_group", rows)
}

const ONE: &str = "1;4;t;f;default";
const TWO: &str = "2;4;t;f;default";

#[test]
fn unknown_worker() {
    let placed = actors(2, &[1, 2]);
    assert_eq!(
        of(&[&workers(&[ONE]), &placed]).fires("unknown-worker", Error, &[1, 2]).workers,
        [WorkerId(2)]
    );
    of(&[&workers(&[ONE, TWO]), &placed]).passes("unknown-worker");
    of(&[&placed]).skips("unknown-worker");
    let filtered = format!("dev=> SELECT * FROM rw_worker_nodes WHERE id = 1;\n{}", workers(&[ONE]));
    of(&[&filtered, &placed]).skips("unknown-worker");
}

#[test]
fn no_streaming_worker() {
    let in_group = jobs(&["7;v;CREATED;ADAPTIVE;night"]);
    of(&[&workers(&[ONE]), &in_group]).fires("no-streaming-worker", Error, &[]);
    of(&[&workers(&[ONE, "2;4;f;f;night"]), &in_group]).fires("no-streaming-worker", Error, &[]);
    of(&[&workers(&["1;4;t;f;night", "2;4;f;f;unused"]), &in_group]).passes("no-streaming-worker");
}

#[test]
fn unschedulable_upstream() {
    const ID: &str = "unschedulable-upstream";
    let plan = read_text(&fixture("clusters/small/explain/customer_totals.txt"));
    let (graph, named) =
        (fragments(&["1;6;HASH;{};{MVIEW};2;256"]), jobs(&["6;orders;CREATED;ADAPTIVE;default"]));
    let cordoned = workers(&[ONE, "2;4;t;t;default"]);
    let diagnosis = of(&[&cordoned, &actors(1, &[1, 2]), &graph, &named, &plan]);
    assert_eq!(statements(diagnosis.fires(ID, Error, &[1])), "risectl scale uncordon --workers 2");
    of(&[&cordoned, &actors(1, &[1, 2]), &graph, &named]).fires(ID, Note, &[]);
    of(&[&cordoned, &actors(1, &[1, 1]), &graph, &named, &plan]).passes(ID);
    of(&[&cordoned, &actors(1, &[1, 2]), &graph, &named, &plan, &version("3.0.0")]).passes(ID);
}

#[test]
fn worker_imbalance() {
    const ID: &str = "worker-imbalance";
    let on_first = actors(8, &[1, 1, 1, 1]);
    assert_eq!(of(&[&workers(&[ONE, TWO]), &on_first]).fires(ID, Warning, &[]).workers, [WorkerId(2)]);
    of(&[&workers(&[ONE, TWO]), &actors(7, &[1, 1, 1, 1])]).passes(ID);
    for idle_by_design in ["2;4;f;f;default", "2;4;t;t;default", "2;4;t;f;night"] {
        of(&[&workers(&[ONE, idle_by_design]), &on_first]).passes(ID);
    }
    of(&[&workers(&[ONE, TWO, "3;4;t;f;default"]), &actors(100, &[1, 1, 2, 3])]).passes(ID);
    let just_started = edited(&incident("crm/input"), |merged| {
        let now = merged.live.now_unix_ms().unwrap();
        merged
            .cluster
            .workers
            .values_mut()
            .for_each(|worker| worker.started_at_unix_ms = Some(Fact::computed(now - 59_000)));
    });
    just_started.passes(ID);
    let totals =
        |first: u32| table("worker_id;parallelism;actor_count", [format!("1;4;{first}"), "2;4;0".to_owned()]);
    of(&[&workers(&[ONE, TWO]), &totals(200)]).fires(ID, Warning, &[]);
    of(&[&workers(&[ONE, TWO]), &totals(198)]).skips(ID);
}

#[test]
fn actor_limit() {
    let with = |count: usize| of(&[&workers(&["1;1;t;f;default"]), &actors(1, &vec![1; count])]);
    with(100).passes("actor-limit");
    with(101).fires("actor-limit", Warning, &[]);
    with(400).fires("actor-limit", Warning, &[]);
    with(401).fires("actor-limit", Error, &[]);
}

#[test]
fn excess_parallelism() {
    let wide = |actors: u32| {
        pasted(&[&fragments(&[
            &format!("1;7;HASH;{{}};{{}};{actors};256"),
            &format!("2;7;HASH;{{1}};{{}};{actors};256"),
        ])])
    };
    assert!(of_case(&wide(101)).fires("excess-parallelism", Note, &[2]).headline.contains("10,201 channels"));
    of_case(&wide(64)).passes("excess-parallelism");
    edited(&wide(101), tie(2)).passes("excess-parallelism");
}

/// Makes the first edge into a fragment a no-shuffle one.
pub fn tie(into: u32) -> impl FnOnce(&mut import::Merged) {
    move |merged| {
        let edge = &mut merged.cluster.fragments.get_mut(&FragmentId(into)).unwrap().inputs[0];
        edge.dispatcher = Some(Fact::observed(DispatcherType::NoShuffle, Place::default()));
    }
}

#[test]
fn parallelism_mismatch() {
    const ID: &str = "parallelism-mismatch";
    let with =
        |job: &str, fragment: &str| pasted(&[&jobs(&[job]), &fragments(&["1;6;HASH;{};{};3;256", fragment])]);
    let (fixed, four) = ("7;v;CREATED;FIXED(8);default", "2;7;HASH;{1};{};4;256");
    assert!(
        statements(of_case(&with(fixed, four)).fires(ID, Warning, &[2]))
            .ends_with(" <schema>.v SET PARALLELISM = 8;")
    );
    of_case(&with(fixed, "2;7;HASH;{1};{};4;4")).passes(ID);
    of_case(&with(fixed, "2;7;SINGLE;{1};{};1;1")).passes(ID);
    of_case(&with("7;v;CREATING;FIXED(8);default", four)).passes(ID);
    of_case(&with("7;v;CREATED;ADAPTIVE;default", four)).passes(ID);
    edited(&with(fixed, "2;7;HASH;{1};{};3;256"), tie(2)).passes(ID);
    let policy = table("fragment_id;distribution_type;parallelism_policy", ["2;HASH;override(4)"]);
    of(&[&jobs(&[fixed]), &fragments(&[four]), &policy]).passes(ID);
}

/// One fragment whose actors have these numbers of splits.
fn dealt(flags: &str, kind: &str, counts: &[u32]) -> Diagnosis {
    let rows = counts
        .iter()
        .zip(1_000..)
        .flat_map(|(&count, actor)| (0..count).map(move |split| format!("{actor};{actor}-{split};1;{kind}")));
    let graph = fragments(&[&format!("1;7;HASH;{{}};{flags};{};256", counts.len())]);
    of(&[
        &graph,
        &actors(1, &vec![1; counts.len()]),
        &table("actor_id;split_id;fragment_id;fragment_type", rows),
    ])
}

#[test]
fn idle_source_actors() {
    const ID: &str = "idle-source-actors";
    dealt("{SOURCE}", "SHARED_SOURCE", &[1, 1, 0, 0]).fires(ID, Note, &[1]);
    for counts in [&[1, 1, 1, 0][..], &[1, 0], &[1], &[0, 0, 0, 0]] {
        dealt("{SOURCE}", "SHARED_SOURCE", counts).passes(ID);
    }
    dealt("{SOURCE_SCAN}", "SHARED_SOURCE_BACKFILL", &[1, 1, 0, 0]).passes(ID);
    dealt("{SOURCE,DML}", "NON_SHARED_SOURCE", &[0, 0, 0, 0]).passes(ID);
    dealt("{FS_FETCH}", "NON_SHARED_SOURCE", &[1, 0, 0, 0]).passes(ID);
}

#[test]
fn split_imbalance() {
    dealt("{SOURCE}", "NON_SHARED_SOURCE", &[2, 1, 0]).fires("split-imbalance", Warning, &[1]);
    dealt("{SOURCE}", "NON_SHARED_SOURCE", &[2, 1, 1]).passes("split-imbalance");
}
