//! Earlier releases.

use meta::placement::Consequence::Reject;
use meta::placement::RefusalKind::*;
use meta::placement::*;
use model::ScanType::*;
use model::*;

use super::build::*;
use super::refusals::{refused, tied_join};

fn created(release: &str, weights: &[u32], parallelism: &str, vnodes: u32) -> Vec<(u32, String)> {
    layout(World::new(release, weights).with([table(7, parallelism).vnodes(vnodes)]).fragment(70))
}

fn placements(list: &[(u32, &str)]) -> Vec<(u32, String)> {
    list.iter().map(|&(worker, vnodes)| (worker, vnodes.to_owned())).collect()
}

#[test]
fn each_release_has_its_own_layout() {
    let small = |release| created(release, &[4, 2, 2], "3", 16);
    assert_eq!(small("2.4"), placements(&[(1, "0-5"), (1, "6-10"), (3, "11-15")]));
    assert_eq!(small("2.5"), placements(&[(1, "0-5"), (2, "6-10"), (3, "11-15")]));
    assert_eq!(small("3.0"), placements(&[(2, "0,8,11-12"), (1, "2,4-5,7,10,13-15"), (3, "1,3,6,9")]));

    let wide = |release| created(release, &[4, 4, 4], "10", 256);
    for release in ["2.6.0", "2.6.2", "2.7", "2.8"] {
        assert_ne!(wide(release), wide("3.0"));
        assert_eq!(sorted(wide(release)), sorted(wide("3.0")));
    }
    let world = World::new("2.6.3", &[4, 4, 4]).with([table(7, "4")]);
    assert!(world.fragment(70).actor_list().iter().all(|actor| actor.vnodes.as_ref().unwrap().len() == 64));
    refused(World::new("1.10", &[4]).create(table(7, "2")), NotInRelease, Reject, &["v1.10"]);
}

#[test]
fn the_old_builder_numbers_downstream_fragments_first() {
    let graph =
        job(1, "2", [fragment(10, [op("Source")]), fragment(11, [op("Materialize"), exchange(10, Hash)])]);
    let world = World::new("2.1", &[4]).with([graph]);
    assert_eq!([11, 10].map(|id| world.fragment(id).actor_list()[0].id.0), [0, 2]);
}

#[test]
fn the_old_builder_rejects_what_would_crash_today() {
    let mut world = World::new("2.1", &[4, 2, 2]).with([table(1, "4"), table(2, "3")]);
    refused(world.create(tied_join(UpstreamOnly)), FailedToSchedule, Reject, &["F10", "F20"]);
    refused(world.create(table(3, "9")), NotEnoughSlots, Reject, &["j3", "9", "8"]);
    world.replace(2, table(9, "8")).unwrap();
    assert_eq!(world.fragment(90).actor_list().len(), 3);
    refused(World::new("2.1", &[]).create(table(1, "1")), NoSlots, Reject, &["j1"]);
}

#[test]
fn an_upstream_on_a_cordoned_worker_stops_a_new_job_until_v3() {
    for release in ["2.1", "2.8", "3.0"] {
        let mut world = World::new(release, &[2, 2]).with([table(1, "4")]);
        world.worker_mut(2).is_unschedulable = Some(Fact::computed(true));
        let result = world.create(view(2, "2", 1, ArrangementBackfill));
        if release == "3.0" {
            assert!(
                layout(world.fragment(20)).iter().any(|&(worker, _)| worker == 2),
                "cordons ended with v2.8"
            );
        } else {
            refused(result, UnschedulableWorker, Reject, &["F10 of j1", "worker 2"]);
        }
    }
}

/// The expected layouts were worked out by hand.
#[test]
fn a_rebalance_keeps_actors_and_hands_over_their_highest_vnodes() {
    let mut world =
        World::new("2.1", &[4, 2, 2]).with([table(7, "3").vnodes(16), view(8, "2", 7, UpstreamOnly)]);
    let resize = |count: &str| Change::JobParallelism { job: JobId(7), parallelism: count.to_owned() };
    world.cluster = what_if(&world.cluster, &[resize("4")], refuse_plans).unwrap().after;
    assert_eq!(
        layout(world.fragment(70)),
        placements(&[(1, "0-3"), (1, "6-9"), (3, "11-14"), (2, "4-5,10,15")])
    );
    assert_eq!(world.fragment(70).actor_list()[2].id, ActorId(2));
    let shrink = Change::ResizeWorker { worker: WorkerId(1), parallelism: 2 };
    world.cluster = what_if(&world.cluster, &[shrink, resize("3")], refuse_plans).unwrap().after;
    assert_eq!(layout(world.fragment(70)), placements(&[(1, "0-3,6-7"), (3, "8,11-14"), (2, "4-5,9-10,15")]));
    assert_eq!(layout(world.fragment(81)), layout(world.fragment(70)));

    world.job_mut(7).status = Some(Fact::computed(JobStatus::Creating));
    refused(what_if(&world.cluster, &[resize("4")], refuse_plans), NotCreated, Reject, &["j7"]);
}
