//! Backfill orders, snapshot jobs, merges and change logs.

use meta::barrier::{MetaEvent, *};
use model::*;
use serde_json::json;

use super::jobs::*;
use super::rig::*;

/// Job 2 has read its snapshot by 2400, and its scans report the log done on the barrier `2400→3400`.
fn catching_up(config: Config) -> Rig {
    let mut rig = Rig::on(cluster(&[1], [table(1)]), config);
    rig.done_on("j2", "f2", &[20])
        .done_on("j2", "2400", &[20])
        .issue(1_400, create(background(view(2, SNAPSHOT, 1))));
    rig.run_to(2_400).log();
    rig
}

#[test]
fn a_fragment_that_was_done_early_is_not_started_and_releases_its_successors() {
    let mut chain = ordered(join(3, ARRANGEMENT, [1, 2]));
    chain.graph.fragments[0].inputs.push(Edge { upstream: FragmentId(33), ..Edge::default() });
    chain.graph.fragments.push(fragment(33, ARRANGEMENT, &[10]));
    chain.backfill_order.push((FragmentId(32), FragmentId(33)));
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.done_on("d1", "1400", &[32]).done_on("d1", "2400", &[31]).issue(1_400, create(chain));
    assert_eq!(
        rig.run_to(4_400).barriers("d1")[1..],
        ["1400→2400 C start[31]", "2400→3400 C", "3400→4400 C start[33]"]
    );
}

#[test]
fn a_locality_provider_starts_after_every_scan() {
    let mut creation = join(3, ARRANGEMENT, [1, 2]);
    creation.graph.fragments[0].flags = Some(Fact::computed(Flags::MVIEW | Flags::LOCALITY_PROVIDER));
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.done_on("d1", "1400", &[31]).done_on("d1", "2400", &[32]).issue(1_400, create(creation));
    assert_eq!(json(&rig.last("d1"))["mutation"]["add"]["backfillNodesToPause"], json!([30]));
    assert_eq!(
        rig.run_to(4_400).barriers("d1")[1..],
        ["1400→2400 C start[31, 32]", "2400→3400 C", "3400→4400 C start[30]"]
    );
}

#[test]
fn a_second_done_from_one_actor_panics_meta() {
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.done_on("d1", "1400", &[31])
        .done_on("d1", "2400", &[31])
        .issue(1_400, create(join(3, ARRANGEMENT, [1, 2])));
    assert!(rig.run_to(3_400).events.contains(&MetaEvent::MetaDown(Some(Panic::DoneTwice(ActorId(3))))));
    assert_eq!(rig.meta.next_wake(), None);
}

#[test]
fn a_rescheduled_job_is_tracked_again_with_its_new_actors() {
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.done_on("d1", "1400", &[31]).issue(1_400, create(background(join(3, ARRANGEMENT, [1, 2]))));
    rig.ask(
        2_500,
        Command::Resize {
            job: JobId(3),
            change: Resize::Parallelism(Parallelism::Fixed(2), None),
            deferred: false,
        },
    );
    assert_eq!(rig.done_on("d1", "2500", &[32]).run_to(3_500).status(3), Some(JobStatus::Creating));
    assert_eq!(rig.done_on("d1", "3500", &[31]).run_to(4_500).status(3), Some(JobStatus::Created));
}

#[test]
fn actors_that_a_reschedule_leaves_in_place_stay_done() {
    let mut creation = join(3, ARRANGEMENT, [1, 2]);
    creation.graph.fragments[1].inputs[0].dispatcher = Some(Fact::computed(DispatcherType::NoShuffle));
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.done_on("d1", "1000", &[31]).issue(1_400, create(background(creation)));
    let change = Resize::Parallelism(Parallelism::Fixed(2), None);
    rig.ask(1_500, Command::Resize { job: JobId(3), change, deferred: false });
    assert_eq!((rig.actors(31).len(), rig.actors(32).len()), (1, 2));
    assert_eq!(rig.done_on("d1", "1500", &[32]).run_to(2_500).status(3), Some(JobStatus::Created));
}

#[test]
fn a_job_with_its_own_backfill_parallelism_is_rescheduled_when_it_is_created() {
    let mut creation = view(2, ARRANGEMENT, 1);
    creation.graph.job.settings.backfill_parallelism = Some(Fact::computed(Parallelism::Fixed(1)));
    let mut rig = Rig::new(&[3], [table(1)]);
    rig.done_on("d1", "1400", &[20]).issue(1_400, create(creation));
    assert_eq!(rig.actors(20).len(), 1);
    assert_eq!(rig.run_to(2_400).actors(20).len(), 3);
}

#[test]
fn a_job_graph_takes_only_as_many_barriers_as_it_has_room_for() {
    let config = Config {
        in_flight_barrier_nums: 1,
        snapshot_backfill_barrier_amplification_factor: 3,
        ..Config::default()
    };
    let mut rig = Rig::on(cluster(&[1], [table(1)]), config);
    rig.stall("j2").done_on("j2", "f2", &[20]).issue(1_400, create(view(2, SNAPSHOT, 1)));
    assert_eq!(rig.run_to(4_400).barriers("j2"), ["f0→f1 C add", "f1→f2 C start[20]", "f2→f3 C"]);
    rig.stalled.clear();
    assert_eq!(rig.run_to(5_400).barriers("j2"), ["f3→1000 C", "1000→1400 C", "1400→2400 C"]);
    assert_eq!(rig.job(2).held_barriers, 3);
}

#[test]
fn a_job_commits_nothing_until_its_database_has_committed_the_snapshot() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.stall("d1").issue(1_400, create(view(2, SNAPSHOT, 1)));
    assert!(rig.run_to(3_000).log().iter().all(|line| !line.starts_with("commit")));
    assert_eq!((rig.status(2), rig.job(2).pending_count), (Some(JobStatus::Initial), 3));
}

#[test]
fn a_merge_waits_for_the_job_s_backlog_to_shrink() {
    let mut rig =
        catching_up(Config { snapshot_backfill_finish_max_lagged_barriers: 2, ..Config::default() });
    rig.commits_stalled = true;
    assert_eq!(rig.run_to(4_400).job(2).waits_for, Some(WaitsFor::Backlog));
    rig.commits_stalled = false;
    assert_eq!(rig.run_to(5_400).barriers("d1").last().unwrap(), "4400→5400 C update");
}

#[test]
fn a_merge_needs_a_checkpoint_with_no_other_mutation_and_may_ride_on_a_flush() {
    let mut rig =
        catching_up(Config { snapshot_backfill_finish_max_lagged_barriers: 0, ..Config::default() });
    rig.run_to(3_400).frequency(5).log();
    rig.ask(4_500, Command::Pause(DEV));
    rig.ask(4_600, Command::Flush(DEV));
    assert_eq!(rig.barriers("d1"), ["3400→4400 B", "4400→4500 C[3400 4400] pause", "4500→4600 C update"]);
}

#[test]
fn the_merge_barrier_and_those_behind_it_wait_for_the_job_s_stop_barrier() {
    let mut rig = catching_up(Config::default());
    rig.step(3_400).stall("j2").log();
    assert_eq!(rig.run_to(4_400).log(), ["j2 3400→3401 C stop", "d1 3400→3401 C update", "d1 3401→4400 C"]);
    rig.stalled.clear();
    assert_eq!(rig.settle().log(), ["commit d1@3400 created j2", "commit d1@3401"]);
}

#[test]
fn several_jobs_merge_on_one_barrier() {
    let mut rig = catching_up(Config::default());
    rig.done.clear();
    rig.done_on("j3", "f1", &[30]).issue(2_500, create(background(view(3, SNAPSHOT, 1))));
    rig.done_on("j2", "2500", &[20]).done_on("j3", "2500", &[30]).run_to(3_500);
    let update = &json(&rig.last("d1"))["mutation"]["update"];
    assert_eq!(
        update["subscriptionsToDrop"],
        json!([2, 3].map(|id| json!({"subscriberId": id, "upstreamMvTableId": 1})))
    );
    assert_eq!(rig.log().last().unwrap(), "commit d1@3500 created j2 created j3");
}

#[test]
fn a_throttle_reaches_a_job_graph_only_during_the_snapshot() {
    let throttle = || Command::Throttle { job: JobId(2), kind: ThrottleKind::Backfill, rate_limit: Some(5) };
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.done_on("j2", "f3", &[20]).issue(1_400, create(background(view(2, SNAPSHOT, 1))));
    rig.stall("d1").log();
    assert_eq!(rig.ask(1_500, throttle()), Answer::Done);
    assert_eq!(rig.log()[..2], ["j2 f2→f3 C throttle", "d1 1400→1500 C"]);
    assert_eq!(rig.ask(2_600, throttle()), Answer::NoEffect(NoEffect::LimitOnlyStored("j2".into())));
    assert!(rig.log().iter().all(|line| !line.contains("throttle")));
}

#[test]
fn a_cancelled_job_is_reset_without_a_barrier_and_keeps_its_pin_until_the_workers_confirm() {
    let mut rig = catching_up(Config::default());
    let caller = rig.issue(2_500, Command::Cancel(JobId(2)));
    assert_eq!((rig.log(), rig.answer(caller), rig.status(2)), (vec![], None, None));
    assert_eq!(
        rig.run_to(3_500)
            .last_commit()
            .change_log_truncate
            .values()
            .map(|&pin| label(pin))
            .collect::<Vec<_>>(),
        ["1000"]
    );
    assert_eq!(
        rig.give(MetaInput::ResetConfirmed(GraphId::of_job(DEV, JobId(2)))).answer(caller),
        Some(Answer::Done)
    );
    assert!(rig.run_to(4_500).last_commit().change_log_truncate.is_empty());
}

#[test]
fn dropping_a_merging_job_stops_its_twins() {
    let mut rig = catching_up(Config::default());
    rig.step(3_400).stall("j2");
    let caller = rig.issue(3_500, drop_job(2));
    assert_eq!(json(&rig.last("d1"))["mutation"], json!({"stop": {"actors": [2]}}));
    rig.stalled.clear();
    assert_eq!(
        (rig.settle().answer(caller), rig.meta.jobs().count(), rig.status(2)),
        (Some(Answer::Done), 0, None)
    );
}

#[test]
fn since_timestamp_replays_the_log_and_the_uncommitted_barriers_with_no_snapshot() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.frequency(2).ask(
        2_000,
        Command::CreateSubscription { id: SubscriptionId(9), upstream: JobId(1), retention_secs: 60 },
    );
    rig.run_to(6_000).stall("d1").run_to(9_000).log();
    rig.issue(9_500, create(Creation { since_ms: Some(unix_ms(2_500)), ..sink(2, SNAPSHOT, 1) }));
    let rebuilt = [
        "3000→4000 C add",
        "4000→5000 B",
        "5000→6000 C",
        "6000→7000 B",
        "7000→8000 C",
        "8000→9000 B",
        "9000→9500 C",
    ];
    assert_eq!(
        (rig.barriers("j2"), rig.job(2).phase),
        (rebuilt.map(String::from).to_vec(), Phase::ConsumingLogStore)
    );
}

#[test]
fn an_imported_cluster_keeps_its_actors_and_goes_on_with_its_backfills() {
    let creating = |mut creation: Creation| {
        creation.graph.job.status = Some(Fact::computed(JobStatus::Creating));
        creation
    };
    let cluster = cluster(
        &[1],
        [table(1), creating(view(2, SNAPSHOT, 1)), creating(view(3, ARRANGEMENT, 1)), batch_view(4, 1, 60)],
    );
    let mut rig = Rig::on(cluster.clone(), Config::default());
    assert_eq!(**rig.meta.cluster(), cluster);
    assert_eq!(
        [2, 3, 4].map(|id| rig.job(id).phase),
        [Phase::ConsumingSnapshot, Phase::Backfilling, Phase::Idle]
    );
    rig.done_on("j2", "f1", &[20]).done_on("j2", "2000", &[20]).done_on("d1", "1000", &[30]).run_to(3_000);
    assert_eq!(
        rig.barriers("j2"),
        ["f1→f2 C", "f2→0 C", "0→1000 C", "1000→2000 C", "2000→3000 C", "3000→3001 C stop"]
    );
    assert_eq!([2, 3].map(|id| rig.status(id)), [Some(JobStatus::Created); 2]);
}
