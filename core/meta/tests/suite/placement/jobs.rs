//! Creating, replacing and rescheduling jobs.

use meta::placement::*;
use model::ScanType::*;
use model::*;

use super::build::*;

fn merges(fragment: &Fragment) -> Vec<&OperatorDetail> {
    let tree = fragment.operators.value().unwrap();
    tree.iter().filter(|operator| operator.kind == "Merge").map(|operator| &operator.detail).collect()
}

fn input(upstream: u32, dispatcher: DispatcherType) -> OperatorDetail {
    OperatorDetail::Input { upstream: Some(FragmentId(upstream)), dispatcher: Some(dispatcher) }
}

#[test]
fn a_view_adds_dispatchers_to_its_upstream_and_scans_with_its_vnode_count() {
    let mut world = World::today().with([table(1, "3").vnodes(20)]);
    let wiring = world.create(view(2, "adaptive", 1, SnapshotBackfill)).unwrap();
    assert_eq!([20, 21].map(|id| world.fragment(id).vnode_count.get()), [Some(256), Some(20)]);
    assert_eq!(
        world.fragment(21).flags.get(),
        Some(Flags::STREAM_SCAN | Flags::SNAPSHOT_BACKFILL_STREAM_SCAN)
    );
    assert_eq!(merges(world.fragment(20)), [&input(21, Hash)]);
    let [link] = &wiring.new_dispatchers[..] else { panic!("{wiring:?}") };
    assert_eq!((link.upstream.0, link.downstream.0, link.kind, link.channels()), (10, 21, Hash, 24));
    assert_eq!(world.ids, ActorIds(3 + 3 + 8 + 8));
}

#[test]
fn a_scan_of_a_singleton_is_one_too_and_its_merge_still_says_hash() {
    let single = job(1, "4", [fragment(10, [op("Materialize"), op("Values")])]);
    let world = World::today().with([single, view(2, "4", 1, ArrangementBackfill)]);
    let scan = world.fragment(21);
    assert_eq!(
        (scan.distribution.get(), scan.inputs[0].dispatcher.get()),
        (Some(Distribution::Single), Some(Simple))
    );
    assert_eq!(merges(scan), [&input(10, Hash)]);
    assert_eq!(layout(scan), [(1, String::new())]);
}

#[test]
fn a_hash_mapping_is_stored_as_runs() {
    let mut world = World::today().with([table(1, "2").vnodes(4)]);
    world.actors_mut(10)[0].vnodes = Some([0, 1, 3].into_iter().collect());
    world.actors_mut(10)[1].vnodes = Some([2].into_iter().collect());
    let mapping = HashMapping::of(world.fragment(10)).unwrap();
    assert_eq!(
        (&mapping.original_indices[..], &mapping.data[..]),
        (&[1, 2, 3][..], &[0, 1, 0].map(ActorId)[..])
    );
}

#[test]
fn a_no_shuffle_scan_copies_its_upstream_and_moves_with_it() {
    let mut world = World::today().with([table(1, "3"), view(2, "8", 1, UpstreamOnly)]);
    assert_eq!(layout(world.fragment(21)), layout(world.fragment(10)));
    assert_eq!(
        world.fragment(21).actors.as_ref().unwrap().template,
        Some(TemplateSource::Copied(FragmentId(10)))
    );
    assert_eq!(world.reschedule(&[1, 2]).unwrap(), None);

    Choice::Fixed(5).store(&mut world.job_mut(1).settings);
    let rendering = world.reschedule(&[1]).unwrap().unwrap();
    assert_eq!(rendering.keys().map(|id| id.0).collect::<Vec<_>>(), [10, 11, 21]);
    let wiring = reschedule_wiring(&world.cluster, &rendering).unwrap();
    let ([inner], [outer]) = (&wiring.dispatcher_updates[..], &wiring.merge_updates[..]) else {
        panic!("{wiring:?}")
    };
    assert!(inner.senders_leave && inner.link.upstream.0 == 11 && inner.removed.len() == 3);
    assert_eq!((outer.link.downstream.0, outer.link.senders.len(), outer.removed.len()), (20, 5, 3));
}

#[test]
fn a_replacement_takes_over_consumers_and_sinks_and_is_placed_under_its_temporary_id() {
    let feed = job(3, "2", [fragment(30, [sink_into(1), op("Values")])]);
    let mut world = World::today().with([table(1, "4"), view(2, "4", 1, ArrangementBackfill)]);
    assert_eq!(world.create(feed).unwrap().new_upstream_sinks[0].downstream, FragmentId(10));

    let wiring = world.replace(1, table(9, "4")).unwrap();
    let [update] = &wiring.merge_updates[..] else { panic!("{wiring:?}") };
    assert_eq!((update.old_upstream.0, update.link.upstream.0, update.removed.len()), (10, 90, 0));
    assert_eq!(wiring.new_dispatchers[0].upstream, FragmentId(30));
    assert_eq!(merges(world.fragment(21)), [&input(90, Hash)]);
    assert_eq!(world.cluster.jobs[&JobId(1)].fragments, [FragmentId(90), FragmentId(91)]);
    assert_eq!(layout(world.fragment(90)), layout(World::today().with([table(9, "4")]).fragment(90)));
    assert!(world.reschedule(&[1]).unwrap().is_some());
}

#[test]
fn a_replacement_copies_a_no_shuffle_consumer() {
    let mut world = World::today().with([table(1, "3"), view(2, "4", 1, UpstreamOnly)]);
    world.replace(1, table(9, "6")).unwrap();
    assert_eq!(layout(world.fragment(90)), layout(world.fragment(21)));
    assert_eq!(world.fragment(91).actor_list().len(), 6);
}

#[test]
fn twins_keep_everything_but_their_ids() {
    let mut world = World::today().with([table(1, "3"), view(2, "4", 1, SnapshotBackfill)]);
    let before = layout(world.fragment(21));
    let twins = twins(world.cluster.fragments_of(JobId(2)), &mut world.ids);
    let wiring = merge_wiring(&world.cluster, &twins).unwrap();
    let ([update], []) = (&wiring.dispatcher_updates[..], &wiring.merge_updates[..]) else {
        panic!("{wiring:?}")
    };
    assert!(!update.senders_leave && update.link.mapping.as_ref().unwrap().data.iter().all(|id| id.0 >= 14));
    apply(&mut world.cluster, twins);
    assert_eq!(layout(world.fragment(21)), before);
}

fn shared_source(id: u32, connector: &str) -> JobGraph {
    job(id, "3", [fragment(id * 10, [source("Source", 1, connector)])])
}

#[test]
fn splits_go_to_the_emptiest_and_highest_actor_and_backfills_follow() {
    let mut world = World::today();
    let mut kafka = prepare(&world.cluster, shared_source(1, "kafka"), None).unwrap();
    kafka.splits.insert(FragmentId(10), names("2 10 1 0"));
    world.run(kafka).unwrap();
    world
        .create(job(2, "8", [fragment(20, [op("Materialize"), source("SourceBackfill", 1, "kafka")])]))
        .unwrap();
    assert_eq!(splits(world.fragment(10)), ["10", "1", "0 2"]);

    discover_splits(&mut world.cluster, JobId(1), &names("0 1 3")).unwrap();
    assert_eq!(splits(world.fragment(20)), ["10", "1 3", "0 2"]);
    world.replace(1, shared_source(9, "kafka")).unwrap();
    assert_eq!(splits(world.fragment(90)), ["10", "1 3", "0 2"]);

    Choice::Fixed(2).store(&mut world.job_mut(1).settings);
    let rendering = world.reschedule(&[1]).unwrap().unwrap();
    apply(&mut world.cluster, rendering);
    assert_eq!([90, 20].map(|id| splits(world.fragment(id))), [["1 2", "0 10 3"]; 2]);
}

#[test]
fn some_connectors_lose_splits_or_make_them_up() {
    assert_eq!(splits(World::today().with([shared_source(1, "nats")]).fragment(10)), ["2", "1", "0"]);
    let mut world = World::today().with([shared_source(1, "kinesis")]);
    discover_splits(&mut world.cluster, JobId(1), &names("a b")).unwrap();
    discover_splits(&mut world.cluster, JobId(1), &names("b c")).unwrap();
    assert_eq!(splits(world.fragment(10)), ["", "b", "c"]);
}

#[test]
fn a_parallel_cdc_scan_takes_its_own_parallelism_only_when_rescheduled() {
    let scan = with("StreamCdcScan", OperatorDetail::CdcScan { parallelism: Some(2) });
    let mut world = World::today().with([job(1, "4", [fragment(10, [op("Materialize"), scan])]).vnodes(16)]);
    assert_eq!(world.fragment(10).vnode_count.get(), Some(256));
    assert_eq!(world.fragment(10).actor_list().len(), 4);
    assert_eq!(world.reschedule(&[1]).unwrap().unwrap()[&FragmentId(10)].list.len(), 2);
}

#[test]
fn a_state_table_without_a_key_has_one_vnode() {
    let tables = [true, false].map(|keyed| StateTable {
        id: TableId(keyed.into()),
        distributed: Some(keyed),
        vnode_count: None,
    });
    let graph = job(1, "2", [fragment(10, [Operator { state_tables: tables.to_vec(), ..op("Source") }])]);
    for (release, expected) in [("3.2", [256, 1]), ("2.1", [256, 256])] {
        let world = World::new(release, &[4]).with([graph.clone()]);
        let tables = &world.fragment(10).operators.value().unwrap().0[0].state_tables;
        assert_eq!(tables.iter().map(|table| table.vnode_count.unwrap()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn session_variables_become_settings() {
    let chosen = |session: SessionDefaults, kind| {
        let settings = session.settings(kind, true).unwrap();
        (settings.parallelism.get().unwrap(), settings.strategy.get())
    };
    let general = SessionDefaults { parallelism: Some(Choice::Fixed(3)), ..SessionDefaults::default() };
    assert_eq!(
        chosen(SessionDefaults::default(), JobKind::Sink),
        (Parallelism::Adaptive, Some(Strategy::Bounded(8)))
    );
    assert_eq!(chosen(general, JobKind::Table), (Parallelism::Fixed(3), None));
    assert_eq!(
        chosen(SessionDefaults { parallelism_for_kind: Some(Choice::Fixed(0)), ..general }, JobKind::Table).1,
        Some(Strategy::Auto)
    );
    assert_eq!(
        chosen(SessionDefaults { meta_default: Some(5), ..SessionDefaults::default() }, JobKind::Index),
        (Parallelism::Fixed(5), None)
    );
    for text in ["bounded(0)", "ratio(1.5)", "ratio(nan)", "ratio(-0.1)", "-1", ""] {
        assert!(Choice::parse(text).is_err(), "{text}");
    }
}
