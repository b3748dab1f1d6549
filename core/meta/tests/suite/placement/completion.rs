//! Filling in what an input leaves out.

use meta::placement::*;
use model::*;

use super::build::*;

const SEEN: Origin = Origin::Observed(Place { input: InputId(0), line: 1 });

/// A table of five actors, as an input that lacks some of what is known about them would give it.
fn observed(forget: fn(&mut Actor)) -> (World, Vec<(u32, String)>) {
    let mut world = World::today().with([table(1, "5")]);
    let truth = layout(world.fragment(10));
    for id in [10, 11] {
        world.actors_mut(id).iter_mut().for_each(forget);
        let actors = world.fragment_mut(id).actors.as_mut().unwrap();
        let workers = actors.list[0].worker.map(|_| SEEN);
        *actors = Actors { list: actors.list.clone(), ids: SEEN, workers, ..Actors::default() };
    }
    (world, truth)
}

fn completed(world: &World) -> World {
    World { cluster: complete(&world.cluster).cluster, ids: world.ids }
}

#[test]
fn vnodes_are_computed_for_actors_whose_workers_fit_the_settings() {
    let (world, truth) = observed(|actor| actor.vnodes = None);
    let done = completed(&world);
    let actors = done.fragment(10).actors.as_ref().unwrap();
    assert_eq!(
        (layout(done.fragment(10)), actors.workers, actors.vnodes),
        (truth, Some(SEEN), Some(Origin::Computed))
    );
    assert_eq!(complete(&done.cluster).cluster, done.cluster);
}

#[test]
fn vnodes_are_only_assumed_for_actors_that_do_not_fit() {
    let (world, _) = observed(|actor| (actor.vnodes, actor.worker) = (None, Some(WorkerId(2))));
    let done = completed(&world);
    assert!(layout(done.fragment(10)).iter().all(|&(worker, _)| worker == 2));
    assert_eq!(done.fragment(10).actors.as_ref().unwrap().vnodes, Some(Origin::Assumed));
    HashMapping::of(done.fragment(10)).unwrap();
    let explained = why(&done.cluster, FragmentId(10), ActorId(0)).unwrap();
    assert!(
        !explained.matches && explained.steps.last().unwrap().text.contains("5 on worker 2"),
        "{explained:?}"
    );
}

#[test]
fn workers_and_settings_are_assumed_to_suit_bare_actors() {
    let (mut world, truth) = observed(|actor| (actor.vnodes, actor.worker) = (None, None));
    world.cluster.workers.clear();
    world.job_mut(1).settings = JobSettings::default();
    let mut done = completed(&world);
    assert_eq!(
        done.cluster.workers.values().map(|worker| worker.parallelism).collect::<Vec<_>>(),
        [4, 2, 2].map(|weight| Some(Fact::assumed(weight)))
    );
    assert_eq!(done.job_mut(1).settings.parallelism, Some(Fact::assumed(Parallelism::Fixed(5))));
    assert_eq!(
        (layout(done.fragment(10)), done.fragment(10).actors.as_ref().unwrap().workers),
        (truth, Some(Origin::Assumed))
    );
}

#[test]
fn a_cluster_that_risingwave_would_refuse_is_completed_all_the_same() {
    let mut world = World::today().with([table(1, "4")]);
    world.job_mut(1).settings.resource_group = Some(Fact::computed("empty".to_owned()));
    world.fragment_mut(10).actors = None;
    let tie = |from| Edge {
        upstream: FragmentId(from),
        dispatcher: Some(Fact::computed(NoShuffle)),
        ..Edge::default()
    };
    let cycle =
        [20, 21].map(|id| Fragment { id: FragmentId(id), inputs: vec![tie(41 - id)], ..Fragment::default() });
    world.cluster.insert_job(job(2, "2", cycle));
    let Completed { cluster, refusals } = complete(&world.cluster);
    assert_eq!(refusals.iter().map(|refusal| refusal.kind).collect::<Vec<_>>(), [RefusalKind::NoWorkers]);
    assert!(cluster.fragments.values().all(|fragment| HashMapping::of(fragment).is_ok()));
}

#[test]
fn a_fragment_that_follows_through_an_untyped_edge_does_not_seem_about_to_change() {
    let mut world = World::today().with([table(1, "3"), view(2, "8", 1, ScanType::UpstreamOnly)]);
    let follower = world.fragment_mut(21);
    (follower.operators, follower.inputs[0].dispatcher) = (None, None);
    assert_eq!(
        what_if(&world.cluster, &[Change::Afresh], import::plan_job).unwrap().impact.actors.after,
        3 + 3 + 8 + 3
    );
}
