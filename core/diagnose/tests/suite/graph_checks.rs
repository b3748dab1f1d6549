//! The checks on plans, edges and vnodes.

use diagnose::Diagnosis;
use diagnose::Severity::{Error, Note, Warning};
use import::{Case, Merged};
use model::{Actor, ActorId, Fact, FragmentId, Origin, Worker, WorkerId};

use super::inputs::*;
use super::placement_checks::{fragments, tie};
use support::{fixture, read_text};

fn small() -> Case {
    load(&[fixture("clusters/small/api")])
}

pub fn edit_actors(fragment: u32, edit: impl FnOnce(&mut Vec<Actor>)) -> impl FnOnce(&mut Merged) {
    move |merged| {
        let actors =
            merged.cluster.fragments.get_mut(&FragmentId(fragment)).unwrap().actors.as_mut().unwrap();
        let mut list = actors.list.to_vec();
        edit(&mut list);
        actors.list = list.into();
    }
}

#[test]
fn mixed_snapshot_backfill() {
    const ID: &str = "mixed-snapshot-backfill";
    let scan = |kind: &str| {
        format!("StreamTableScan {{ table: t, columns: [a]{kind} }}\n├── Upstream\n└── BatchPlanNode\n")
    };
    let typed = |kind: &str| scan(&format!(", stream_scan_type: {kind}"));
    let plan = |one: &str, other: &str| {
        let join = "StreamHashJoin { type: Inner }\n├── StreamExchange Hash([0]) from 1\n└── StreamExchange Hash([0]) from 2\n";
        format!("Fragment 0\n{join}\nFragment 1\n{one}\nFragment 2\n{other}")
    };
    let (snapshot, arrangement) = (typed("SnapshotBackfill"), typed("ArrangementBackfill"));
    of(&[&plan(&snapshot, &arrangement)]).fires(ID, Error, &[1, 2]);
    of(&[&plan(&snapshot, "StreamSourceScan { columns: [a] }\n")]).fires(ID, Error, &[1, 2]);
    of(&[&plan(&snapshot, &typed("CrossDbSnapshotBackfill"))]).passes(ID);
    of(&[&plan(&arrangement, &typed("UpstreamOnly"))]).passes(ID);
    of(&[&plan(&snapshot, &snapshot), &plan(&arrangement, &arrangement)]).passes(ID);
    of(&[&plan(&scan(""), &scan(""))]).skips(ID);
}

#[test]
fn no_shuffle_misaligned() {
    const ID: &str = "no-shuffle-misaligned";
    let uneven = pasted(&[&fragments(&["1;7;HASH;{};{};4;256", "2;7;HASH;{1};{};3;256"])]);
    edited(&uneven, tie(2)).fires(ID, Error, &[1, 2]);
    let guessed = edited(&uneven, |merged| {
        tie(2)(merged);
        merged.cluster.fragments.get_mut(&FragmentId(2)).unwrap().inputs[0]
            .dispatcher
            .as_mut()
            .unwrap()
            .origin = Origin::Assumed;
    });
    guessed.skips(ID);
    let tied = |edit: fn(&mut Vec<Actor>)| {
        edited(&small(), |merged| {
            tie(3)(merged);
            edit_actors(3, edit)(merged);
        })
    };
    tied(|_| {}).passes(ID);
    tied(|actors| actors[0].worker = Some(WorkerId(9))).fires(ID, Error, &[3, 4]);
    tied(|actors| actors[0].vnodes = Some([255].into_iter().collect())).fires(ID, Error, &[3, 4]);
}

#[test]
fn ensemble_vnode_count_mismatch() {
    const ID: &str = "ensemble-vnode-count-mismatch";
    let hashed = pasted(&[&fragments(&["1;6;HASH;{};{};1;256", "2;7;HASH;{1};{};1;64"])]);
    assert!(
        statements(edited(&hashed, tie(2)).fires(ID, Error, &[1, 2]))
            .contains("streaming_max_parallelism = 256")
    );
    edited(&pasted(&[&fragments(&["1;6;SINGLE;{};{};1;256", "2;7;SINGLE;{1};{};1;1"])]), tie(2)).passes(ID);
    let shuffled = edited(&small(), |merged| {
        merged.cluster.fragments.get_mut(&FragmentId(3)).unwrap().vnode_count = Some(Fact::computed(64))
    });
    shuffled.passes(ID);
}

#[test]
fn vnode_gap() {
    let diagnosis = edited(
        &small(),
        edit_actors(3, |actors| {
            actors[0].vnodes = Some(actors[0].vnodes.as_ref().unwrap().iter().skip(2).collect())
        }),
    );
    diagnosis.fires("vnode-gap", Error, &[3]);
    edited(&small(), edit_actors(3, |actors| drop(actors.pop()))).passes("vnode-gap");
    edited(&small(), edit_actors(3, Vec::clear)).passes("vnode-gap");
    // This cluster has singletons, and a job with 20 vnodes.
    of_case(&load(&[fixture("clusters/mixed/api")])).passes("vnode-gap");
}

#[test]
fn vnode_overlap() {
    let diagnosis = edited(&small(), edit_actors(3, |actors| actors[1].vnodes = actors[0].vnodes.clone()));
    assert_eq!(diagnosis.fires("vnode-overlap", Error, &[3]).actors.len(), 2);
    of_case(&small()).passes("vnode-overlap");
    let job = read_text(&fixture("clusters/small/api/fragments_job_6.json"));
    let renumbered = job.replace("\"actorId\":", "\"actorId\":90");
    of(&[&job, &renumbered]).passes("vnode-overlap");
}

/// Gives F3 actors with these numbers of vnodes, on workers with these weights.
fn shared_out(sizes: &[u32], weights: &[u32]) -> Diagnosis {
    edited(&small(), |merged| {
        let mut vnodes = 0..256;
        let actor = |(&size, id): (&u32, u32)| Actor {
            id: ActorId(900 + id),
            worker: Some(WorkerId(1)),
            vnodes: Some(vnodes.by_ref().take(size as usize).collect()),
            splits: Vec::new(),
        };
        let list: Vec<Actor> = sizes.iter().zip(0..).map(actor).collect();
        edit_actors(3, |actors| *actors = list)(merged);
        merged.cluster.fragments.get_mut(&FragmentId(3)).unwrap().actor_count =
            Some(Fact::computed(sizes.len() as u32));
        for (id, &weight) in (1..).map(WorkerId).zip(weights) {
            merged.cluster.workers.insert(id, Worker::compute(id, Fact::computed(weight)));
        }
    })
}

#[test]
fn vnode_skew() {
    shared_out(&[200, 28, 28], &[4, 4, 4]).fires("vnode-skew", Warning, &[3]);
    shared_out(&[86, 85, 43, 42], &[4, 4, 4]).passes("vnode-skew");
    shared_out(&[204, 26, 26], &[&[8][..], &[1; 20]].concat()).fires("vnode-skew", Note, &[3]);
}

#[test]
fn fragment_cycle() {
    let ring = fragments(&[
        "1;6;HASH;{3,4};{MVIEW};1;1",
        "2;7;HASH;{1};{};1;1",
        "3;8;HASH;{1};{SINK};1;1",
        "4;7;HASH;{2};{};1;1",
    ]);
    assert!(
        statements(of(&[&ring]).fires("fragment-cycle", Error, &[1, 3]))
            .contains("DROP SINK <schema>.<name of job 8>;")
    );
    of(&[&fragments(&["1;6;HASH;{1};{};1;1"])]).fires("fragment-cycle", Error, &[1]);
    let diamond = fragments(&[
        "1;6;HASH;{};{};1;1",
        "2;7;HASH;{1};{};1;1",
        "3;7;HASH;{1};{};1;1",
        "4;7;HASH;{2,3};{};1;1",
    ]);
    of(&[&diamond]).passes("fragment-cycle");
    of_case(&load(&[fixture("clusters/mixed/api")])).passes("fragment-cycle");
    of_case(&load(&[fixture("clusters/small/explain")])).passes("fragment-cycle");
}

#[test]
fn dangling_edge() {
    let listing = fragments(&["2;7;HASH;{1};{};1;1", "3;7;HASH;{2};{};1;1"]);
    of(&[&listing]).fires("dangling-edge", Error, &[2]);
    of(&[listing.split("(2 rows)").next().unwrap()]).fires("dangling-edge", Note, &[2]);
    of_case(&load(&[fixture("clusters/small/api/fragments_job_7.json")])).skips("dangling-edge");
    let by_job = table(
        "id;name;relation_type;fragment_id;distribution_type;upstream_fragment_ids",
        ["7;v;materialized view;2;HASH;{1}"],
    );
    of(&[&by_job]).skips("dangling-edge");
}
