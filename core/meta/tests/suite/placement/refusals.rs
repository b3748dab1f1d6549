//! What RisingWave will not do.

use std::fmt::Debug;

use meta::placement::Consequence::*;
use meta::placement::RefusalKind::*;
use meta::placement::*;
use model::ScanType::*;
use model::*;

use super::build::*;

#[track_caller]
pub fn refused<T: Debug>(
    result: Result<T, PlacementRefusal>,
    kind: RefusalKind,
    consequence: Consequence,
    names: &[&str],
) {
    let refusal = result.unwrap_err();
    assert_eq!((refusal.kind, refusal.consequence), (kind, consequence), "{refusal}");
    for name in names {
        assert!(refusal.to_string().contains(name), "{name} is not in: {refusal}");
    }
}

fn one(operators: impl IntoIterator<Item = Operator>) -> JobGraph {
    job(5, "4", [fragment(50, operators)])
}

/// Joins scans of jobs 1 and 2 without a shuffle.
pub fn tied_join(scan_type: ScanType) -> JobGraph {
    let join = fragment(50, [op("Materialize"), exchange(51, NoShuffle), exchange(52, NoShuffle)]);
    job(5, "4", [join, fragment(51, [scan(1, scan_type)]), fragment(52, [scan(2, UpstreamOnly)])])
}

#[test]
fn a_job_must_attach_to_something_readable() {
    let sink = job(2, "2", [fragment(20, [op("Sink"), scan(1, SnapshotBackfill)])]);
    let mut world = World::today().with([table(1, "4"), sink]);
    refused(world.create(view(5, "4", 7, SnapshotBackfill)), UpstreamNotFound, Reject, &["F51", "job 7"]);
    refused(world.create(view(5, "4", 2, SnapshotBackfill)), UnreadableUpstream, Reject, &["j2"]);
    refused(
        world.create(one([op("Dml"), scan(1, ArrangementBackfill)])),
        UnexpectedUpstream,
        Reject,
        &["j5", "j1"],
    );
    refused(world.create(one([op("Dml"), scan(1, SnapshotBackfill)])), SnapshotScanInTable, Reject, &["j5"]);
    refused(
        world.create(one([op("Union"), scan(1, Chain), scan(1, Chain)])),
        DuplicateEdge,
        Crash,
        &["F50", "j1"],
    );
    refused(world.create(one([sink_into(1), scan(1, ArrangementBackfill)])), Cycle, Reject, &["j5"]);
    let mut unflagged = view(5, "4", 1, SnapshotBackfill);
    unflagged.fragments[1].flags = Some(Fact::computed(Flags::STREAM_SCAN));
    refused(world.create(unflagged), SnapshotFlagMissing, Crash, &["F51"]);
    assert_eq!((world.cluster.jobs.len(), world.ids), (2, ActorIds(10)));
}

#[test]
fn mixed_scans_are_both_named_with_the_remedy() {
    let mut world = World::today().with([table(1, "4"), table(2, "4")]);
    let names = [
        "F51 scans j1 by snapshot backfill",
        "F52 scans j2 by upstream only",
        "streaming_use_snapshot_backfill",
    ];
    refused(world.create(tied_join(SnapshotBackfill)), MixedScans, Reject, &names);
}

#[test]
fn plans_must_be_well_formed() {
    let mut world = World::today();
    let below = || fragment(51, [op("Source")]);
    let pair = |operators: Vec<Operator>| job(5, "4", [fragment(50, operators), below()]);
    refused(world.create(pair(vec![exchange(51, Hash)])), ExchangeAtRoot, Reject, &["F50"]);
    refused(world.create(pair(vec![op("Materialize"), op("Exchange")])), MalformedOperator, Crash, &["F50"]);
    refused(
        world.create(pair(vec![op("Union"), exchange(51, Hash), exchange(51, Hash)])),
        DuplicateEdge,
        Crash,
        &["F51"],
    );
    refused(
        world.create(pair(vec![op("TopN"), exchange(51, Hash)])),
        WrongDispatcher,
        Crash,
        &["F50", "F51"],
    );
    refused(world.create(one([op("Materialize"), exchange(50, Hash)])), Cycle, Reject, &["F50"]);
}

#[test]
fn vnode_counts_must_agree() {
    let mut world = World::today().with([table(1, "4"), table(2, "4").vnodes(20)]);
    refused(
        world.create(tied_join(UpstreamOnly)),
        IncompatibleRequirements,
        Reject,
        &["F10 has 256", "F20 has 20"],
    );
    refused(
        world.create(one([op("TopN"), scan(1, ArrangementBackfill)])),
        IncompatibleRequirements,
        Reject,
        &["TopN of F50"],
    );
    refused(world.replace(1, table(9, "4").vnodes(64)), TableVnodeCount, Reject, &["j1", "256", "64"]);
    let mut stated = job(
        5,
        "4",
        [fragment(50, [op("Materialize"), exchange(51, NoShuffle)]), fragment(51, [op("Source")])],
    );
    for (fragment, count) in stated.fragments.iter_mut().zip([16, 32]) {
        (fragment.distribution, fragment.vnode_count) =
            (Some(Fact::computed(Distribution::Hash)), Some(Fact::computed(count)));
    }
    refused(world.create(stated), DifferentVnodeCounts, Crash, &["F50", "F51", "16 and 32"]);
}

#[test]
fn misaligned_partners_crash_meta() {
    let mut world = World::today().with([table(1, "4"), table(2, "3")]);
    refused(
        world.create(tied_join(UpstreamOnly)),
        ActorCountMismatch,
        Crash,
        &["F10 has 4 actors", "F20 has 3"],
    );

    let spoil = |change: fn(&mut [Actor])| {
        let mut world = World::new("3.2", &[1, 1]).with([table(1, "2").vnodes(4)]);
        for id in [10, 11] {
            for (actor, vnodes) in world.actors_mut(id).iter_mut().zip([[0, 2], [1, 3]]) {
                actor.vnodes = Some(vnodes.into_iter().collect());
            }
        }
        change(world.actors_mut(11));
        partners(world.fragment(10), world.fragment(11))
    };
    assert_eq!(spoil(|_| ()).unwrap(), [(ActorId(0), ActorId(2)), (ActorId(1), ActorId(3))]);
    refused(
        spoil(|actors| actors[0].worker = Some(WorkerId(9))),
        WorkerMismatch,
        Crash,
        &["Actor 0 of F10", "actor 2 of F11", "9"],
    );
    refused(
        spoil(|actors| actors[0].vnodes = Some([0].into_iter().collect())),
        BitmapMismatch,
        Crash,
        &["Actor 0"],
    );
    refused(
        spoil(|actors| actors[1].vnodes = Some([3].into_iter().collect())),
        PartnerMissing,
        Crash,
        &["Actor 1"],
    );
    refused(spoil(|actors| actors[1].vnodes = None), PartnerMissing, Crash, &["Actor 3"]);

    world.fragment_mut(11).distribution = Some(Fact::computed(Distribution::Single));
    refused(partners(world.fragment(10), world.fragment(11)), DistributionMismatch, Crash, &["F10", "F11"]);
    refused(Template::copy(world.fragment(11)), BadSingleton, Crash, &["4 actors"]);
    world.actors_mut(10)[0].vnodes = None;
    refused(HashMapping::of(world.fragment(10)), VnodeOwnership, Crash, &["No actor of F10"]);
    world.fragment_mut(20).actors = None;
    refused(world.create(view(5, "4", 2, UpstreamOnly)), NotRunning, Crash, &["F20"]);
}

#[test]
fn a_replacement_must_serve_its_consumers() {
    let listing = |operator: Operator, columns: &str| Operator {
        identity: format!("X {{ columns: [{columns}] }}"),
        ..operator
    };
    let stores =
        |id, columns| job(id, "4", [fragment(id * 10, [listing(op("Materialize"), columns), op("Dml")])]);
    let reader = job(2, "4", [fragment(20, [op("Materialize"), listing(scan(1, ArrangementBackfill), "a")])]);
    let mut world = World::today().with([stores(1, "a, b, c(hidden)"), reader]);
    refused(world.replace(1, stores(9, "b, c(hidden)")), DroppedColumn, Reject, &["column a", "j2"]);
    world.replace(1, stores(8, "a, c(hidden)")).unwrap();
    world.job_mut(1).kind = Some(Fact::computed(JobKind::Index));
    refused(world.replace(1, stores(9, "a")), Irreplaceable, Reject, &["j1", "j2"]);
}

#[test]
fn settings_must_be_possible() {
    let mut world = World::today();
    refused(world.create(table(1, "300")), ExceedsMaxParallelism, Reject, &["300", "256", "j1"]);
    refused(world.create(table(1, "2").vnodes(40_000)), InvalidSetting, Reject, &["40000"]);
    refused(world.create(table(1, "0")), NoActors, Recover, &["j1"]);
    let mut elsewhere = table(1, "2");
    elsewhere.job.settings.resource_group = Some(Fact::computed("etl".to_owned()));
    refused(world.create(elsewhere), NoWorkers, Recover, &["j1", "etl"]);
}

#[test]
fn a_reschedule_can_be_refused() {
    let mut world = World::today().with([
        table(1, "4"),
        view(2, "4", 1, SnapshotBackfill),
        view(3, "4", 1, UpstreamOnly),
    ]);
    refused(
        set_override(&mut world.cluster, FragmentId(31), None),
        NotAnEntry,
        Reject,
        &["F31", "F10 of j1"],
    );
    world.job_mut(2).status = Some(Fact::computed(JobStatus::Creating));
    for job in [1, 2, 3] {
        refused(world.reschedule(&[job]), Blocked, Reject, &["F21 of j2"]);
    }
    world.job_mut(2).status = None;

    world.fragment_mut(31).inputs.push(Edge {
        upstream: FragmentId(11),
        dispatcher: Some(Fact::computed(NoShuffle)),
        ..Edge::default()
    });

    world.fragment_mut(11).parallelism_override = Some(Fact::computed(Parallelism::Fixed(2)));
    refused(world.reschedule(&[1]), InconsistentOverrides, Reject, &["F10", "F11"]);
    set_override(&mut world.cluster, FragmentId(10), None).unwrap();
    world.fragment_mut(31).inputs[1].upstream = FragmentId(20);
    refused(world.reschedule(&[1]), MultipleJobs, Reject, &["j1", "j2"]);
    world.cluster.workers.clear();
    refused(world.reschedule(&[1]), NoStreamingWorkers, Reject, &[]);
}
