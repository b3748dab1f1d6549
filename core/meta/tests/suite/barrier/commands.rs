//! Each command's mutation, collect set and lasting effect.

use std::collections::BTreeMap;

use meta::barrier::*;
use model::*;
use serde_json::{Value, json};

use super::jobs::*;
use super::rig::*;

const CONNECTOR: Connector = Connector { job: JobId(1), source: SourceId(5) };
const SUBSCRIPTION: SubscriptionId = SubscriptionId(9);

fn mutation(rig: &Rig) -> Value {
    json(&rig.last("d1"))["mutation"].clone()
}

fn bounds(rig: &Rig) -> Vec<(u32, String)> {
    rig.last_commit().change_log_truncate.iter().map(|(table, &epoch)| (table.0, label(epoch))).collect()
}

#[test]
fn commands_that_keep_the_actors_are_checkpoints_over_the_whole_graph() {
    let pairs = BTreeMap::from([("key".to_owned(), "7".to_owned())]);
    let subscriber = json!([{"subscriberId": 9, "upstreamMvTableId": 1}]);
    let limit = |fragment: &str, config: Value| json!({"throttle": {"fragmentThrottle": {fragment: config}}});
    let cases = [
        (Command::Flush(DEV), Value::Null),
        (Command::Pause(DEV), json!({"pause": {}})),
        (
            Command::Throttle { job: JobId(1), kind: ThrottleKind::Source, rate_limit: Some(0) },
            limit("11", json!({"rateLimit": 0, "throttleType": "THROTTLE_TYPE_SOURCE"})),
        ),
        (
            Command::ThrottleFragment {
                fragment: FragmentId(20),
                kind: ThrottleKind::Sink,
                rate_limit: None,
            },
            limit("20", json!({"throttleType": "THROTTLE_TYPE_SINK"})),
        ),
        (
            Command::CreateSubscription { id: SUBSCRIPTION, upstream: JobId(1), retention_secs: 5 },
            json!({"add": {"subscriptionsToAdd": subscriber}}),
        ),
        (Command::AlterSubscriptionRetention { id: SUBSCRIPTION, retention_secs: 9 }, Value::Null),
        (Command::DropSubscription(SUBSCRIPTION), json!({"dropSubscriptions": {"info": subscriber}})),
        (
            Command::ChangeConnectorProperties { job: JobId(2), properties: pairs.clone() },
            json!({"connectorPropsChange": {"connectorPropsInfos": {"2": {"connectorPropsInfo": {"key": "7"}}}}}),
        ),
        (Command::Refresh(CONNECTOR), json!({"refreshStart": {"tableId": 1, "associatedSourceId": 5}})),
        (Command::ListFinish(CONNECTOR), json!({"listFinish": {"associatedSourceId": 5}})),
        (Command::LoadFinish(CONNECTOR), json!({"loadFinish": {"associatedSourceId": 5}})),
        (Command::ResetSource(CONNECTOR), json!({"resetSource": {"sourceId": 5}})),
        (
            Command::InjectSourceOffsets { connector: CONNECTOR, offsets: pairs },
            json!({"injectSourceOffsets": {"sourceId": 5, "splitOffsets": {"key": "7"}}}),
        ),
        (
            Command::ResumeBackfill(BackfillTarget::Job(JobId(2))),
            json!({"startFragmentBackfill": {"fragmentIds": [20]}}),
        ),
    ];
    let mut rig = Rig::new(&[1], [connected_table(1), sink(2, ARRANGEMENT, 1)]);
    rig.frequency(100);
    for (at, (command, expected)) in (1_100..).zip(cases) {
        assert_eq!(rig.ask(at, command), Answer::Done);
        let barrier = json(&rig.last("d1"));
        assert_eq!((&barrier["mutation"], &barrier["kind"]), (&expected, &json!("Checkpoint")));
        assert_eq!(
            (&barrier["actors_to_collect"], &barrier["actors_to_build"]),
            (&json!({"1": [0, 1, 2]}), &json!({}))
        );
    }
    assert_eq!(rig.meta.rate_limits(FragmentId(11)).collect::<Vec<_>>(), [(ThrottleKind::Source, Some(0))]);
}

#[test]
fn a_command_that_changes_nothing_still_gets_its_barrier_and_says_so() {
    let mut rig = Rig::new(&[1], [table(1)]);
    assert_eq!(rig.ask(1_100, Command::Resume(DEV)), Answer::NoEffect(NoEffect::NotPaused));
    rig.ask(1_200, Command::Pause(DEV));
    assert_eq!(rig.ask(1_300, Command::Pause(DEV)), Answer::NoEffect(NoEffect::AlreadyPaused));
    assert_eq!(
        rig.ask(1_400, Command::ResumeBackfill(BackfillTarget::Job(JobId(1)))),
        Answer::NoEffect(NoEffect::NoBackfill("j1".into()))
    );
    assert_eq!(rig.barriers("d1"), ["1000→1100 C", "1100→1200 C pause", "1200→1300 C", "1300→1400 C"]);
}

#[test]
fn the_longest_retention_bounds_a_change_log() {
    let mut rig = Rig::new(&[1], [table(1)]);
    let subscribe = |id, retention_secs| Command::CreateSubscription {
        id: SubscriptionId(id),
        upstream: JobId(1),
        retention_secs,
    };
    rig.ask(5_700, subscribe(8, 2));
    rig.ask(5_800, subscribe(9, 4));
    assert_eq!(bounds(&rig), [(1, "1000".into())]);
    rig.ask(5_900, Command::AlterSubscriptionRetention { id: SUBSCRIPTION, retention_secs: 1 });
    assert_eq!(bounds(&rig), [(1, "3000".into())]);
    assert!(refused(rig.ask(5_950, drop_job(1))).contains("a subscription"));
    rig.ask(6_000, Command::Drop { jobs: vec![JobId(1)], cascade: true });
    assert_eq!((bounds(&rig), rig.meta.subscriptions().count()), (vec![], 0));
}

#[test]
fn new_splits_go_to_the_actors_with_the_fewest() {
    let mut rig = Rig::new(&[2], []);
    let splits = |ids: &[&str]| ids.iter().map(|&id| id.to_owned()).collect::<Vec<_>>();
    rig.ask(
        1_100,
        create(Creation { splits: [(FragmentId(11), splits(&["a"]))].into(), ..connected_table(1) }),
    );
    assert_eq!(mutation(&rig)["add"]["actorSplits"]["2"], json!({}));
    let change = || Command::ChangeSplits { job: JobId(1), splits: splits(&["a", "b"]) };
    assert_eq!(rig.ask(1_200, change()), Answer::Done);
    let Some(Mutation::Splits(groups)) = &rig.last("d1").mutation else { panic!("{}", mutation(&rig)) };
    assert_eq!(groups[0].actors.iter().map(|actor| actor.splits.concat()).collect::<Vec<_>>(), ["b", "a"]);
    assert_eq!(rig.ask(1_300, change()), Answer::NoEffect(NoEffect::SplitsUnchanged("j1".into())));
    let fewer = Command::ChangeSplits { job: JobId(1), splits: splits(&["a"]) };
    assert_eq!(rig.ask(1_400, fewer), Answer::NoEffect(NoEffect::SplitsKept("j1".into())));
}

#[test]
fn a_refresh_moves_on_when_every_actor_of_a_stage_has_reported() {
    let mut rig = Rig::new(&[2], [connected_table(1)]);
    rig.stall("d1").issue(1_100, Command::Refresh(CONNECTOR));
    assert!(refused(rig.ask(1_150, Command::Refresh(CONNECTOR))).contains("already being refreshed"));
    let mut answer = |reports: &[RefreshProgress], until: u64| {
        rig.report(&rig.last("d1"), reports);
        rig.log();
        (rig.run_to(until).barriers("d1").concat(), rig.meta.is_refreshing(JobId(1)))
    };
    assert_eq!(
        answer(&[RefreshProgress::Listed(CONNECTOR, ActorId(2))], 2_100),
        ("1100→2100 C".into(), true)
    );
    assert_eq!(answer(&[RefreshProgress::Listed(CONNECTOR, ActorId(3))], 2_100).0, "2100→2101 C list_finish");
    assert_eq!(
        answer(&[2, 3].map(|actor| RefreshProgress::Loaded(CONNECTOR, ActorId(actor))), 2_100).0,
        "2101→2102 C load_finish"
    );
    assert_eq!(answer(&[RefreshProgress::Finished(JobId(1))], 2_100), (String::new(), false));
}

#[test]
fn dropped_actors_collect_their_last_barrier_and_their_tables_commit_with_it() {
    let mut index = view(2, ARRANGEMENT, 1);
    index.graph.job.kind = Some(Fact::computed(JobKind::Index));
    let mut rig = Rig::new(&[1], [table(1), index, table(3)]);
    assert_eq!(rig.ask(1_100, drop_job(1)), Answer::Done);
    let stop = json(&rig.last("d1"));
    assert_eq!(
        (&stop["mutation"], &stop["actors_to_collect"]),
        (&json!({"stop": {"actors": [0, 1]}}), &json!({"1": [0, 1, 2]}))
    );
    assert_eq!((&stop["table_ids_to_sync"], rig.last("d1").collect.tables.len()), (&json!([3]), 3));
    assert_eq!(json(&rig.run_to(2_100).last("d1"))["actors_to_collect"], json!({"1": [2]}));
}

#[test]
fn a_sink_into_a_table_is_attached_and_detached() {
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.ask(1_100, create(background(Creation { into_table: Some(JobId(2)), ..sink(3, ARRANGEMENT, 1) })));
    let attached = json!({"20": {"info": {"upstreamFragmentId": 30}, "upstreamActors": [{"actorId": 2}]}});
    assert_eq!((&mutation(&rig)["add"]["newUpstreamSinks"], rig.inputs(20)), (&attached, vec![30]));
    assert!(refused(rig.ask(1_200, drop_job(2))).contains("j2 is used by j3"));
    rig.ask(1_300, drop_job(3));
    assert_eq!(
        (mutation(&rig), rig.inputs(20)),
        (json!({"stop": {"actors": [2], "droppedSinkFragments": [30]}}), vec![])
    );
}

#[test]
fn a_replacing_sink_stops_the_old_one_on_its_own_barrier() {
    let mut rig = Rig::new(&[1], [table(1), sink(2, ARRANGEMENT, 1)]);
    let successor = Creation { replaces_sink: Some(JobId(2)), ..sink(3, ARRANGEMENT, 1) };
    assert_eq!(rig.done_on("d1", "1000", &[30]).ask(1_100, create(successor)), Answer::Done);
    let barrier = json(&rig.last("d1"));
    let add = &barrier["mutation"]["add"];
    assert_eq!(
        (&add["addedActors"], &add["droppedActors"], &add["sinkLogStoreFlush"]),
        (&json!([2]), &json!([1]), &json!([2]))
    );
    assert_eq!(
        (&barrier["actors_to_collect"], &barrier["table_ids_to_sync"]),
        (&json!({"1": [0, 1, 2]}), &json!([1, 3]))
    );
    assert_eq!((rig.status(2), rig.status(3)), (None, Some(JobStatus::Created)));
}

#[test]
fn a_reschedule_replaces_every_actor_and_rewires_both_sides() {
    let mut rig =
        Rig::new(&[1], [table(1), view(2, SNAPSHOT, 1), view(3, SNAPSHOT, 2), batch_view(4, 2, 500)]);
    let change = Resize::Parallelism(Parallelism::Fixed(2), None);
    assert_eq!(rig.ask(1_100, Command::Resize { job: JobId(2), change, deferred: false }), Answer::Done);
    let barrier = json(&rig.last("d1"));
    let update = &barrier["mutation"]["update"];
    assert_eq!(
        (&update["droppedActors"], &barrier["actors_to_collect"]),
        (&json!([1]), &json!({"1": [0, 1, 2, 4, 5]}))
    );
    assert_eq!(update["dispatcherUpdate"][0]["addedDownstreamActorId"], json!([4, 5]));
    let merge = json!({"actorId": 2, "upstreamFragmentId": 20, "addedUpstreamActors": [{"actorId": 4}, {"actorId": 5}], "removedUpstreamActorId": [1]});
    assert_eq!(update["mergeUpdate"], json!([merge]));
}

#[test]
fn a_deferred_change_waits_for_the_next_placement() {
    let mut rig = Rig::new(&[1], [table(1)]);
    let change = Resize::Fragment(FragmentId(10), Some(Parallelism::Fixed(3)));
    assert_eq!(rig.ask(1_100, Command::Resize { job: JobId(1), change, deferred: true }), Answer::Done);
    assert_eq!((rig.log(), rig.actors(10).len()), (vec![], 1));
    assert_eq!(rig.recover().actors(10).len(), 3);
}

#[test]
fn a_new_worker_is_used_from_the_next_scaling_tick_once_no_backfill_is_in_the_way() {
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.issue(1_400, create(background(view(3, SNAPSHOT, 2))));
    rig.give(MetaInput::WorkerJoined(worker(2, 1)));
    assert_eq!(rig.run_to(10_999).actors(10).len(), 1);
    assert_eq!((rig.run_to(11_000).actors(10).len(), rig.actors(20).len()), (2, 1));
    rig.issue(12_000, Command::Cancel(JobId(3)));
    assert_eq!(rig.run_to(21_000).actors(20).len(), 2);
}

#[test]
fn scaling_that_is_blocked_does_not_starve_the_database_of_checkpoints() {
    let mut rig = Rig::new(&[1], [table(1), view(2, SNAPSHOT, 1)]);
    rig.frequency(15).issue(1_400, create(background(view(3, SNAPSHOT, 1))));
    rig.give(MetaInput::WorkerJoined(worker(2, 1))).run_to(26_000);
    assert_eq!(rig.database().committed_epoch.map(label).unwrap(), "25000");
}

#[test]
fn a_replacement_repoints_consumers_and_rebuilds_the_sinks_that_follow() {
    let mut rig = Rig::new(&[1], [table(1), view(2, SNAPSHOT, 1), sink(3, ARRANGEMENT, 1)]);
    rig.ask(1_050, Command::Throttle { job: JobId(1), kind: ThrottleKind::Dml, rate_limit: Some(5) });
    let mut replacement =
        ReplacePlan::same_shape(rig.meta.cluster(), JobId(1), JobId(8), FragmentId(80)).unwrap();
    replacement.following_sinks.push((JobId(3), FragmentId(90)));
    assert_eq!(rig.ask(1_100, Command::Replace(Box::new(replacement))), Answer::Done);
    let barrier = json(&rig.last("d1"));
    let merge = json!({"actorId": 1, "upstreamFragmentId": 10, "newUpstreamFragmentId": 80, "addedUpstreamActors": [{"actorId": 3}]});
    assert_eq!(
        barrier["mutation"],
        json!({"update": {"mergeUpdate": [merge], "droppedActors": [0, 2], "sinkSchemaChange": {"3": {}}}})
    );
    assert_eq!(barrier["actors_to_build"], json!({"80": {"1": [3]}, "90": {"1": [4]}}));
    assert_eq!(
        (&barrier["table_ids_to_sync"], rig.inputs(20), rig.inputs(90)),
        (&json!([1, 2, 3]), vec![80], vec![80])
    );
    assert_eq!(rig.meta.rate_limits(FragmentId(80)).collect::<Vec<_>>(), [(ThrottleKind::Dml, Some(5))]);
}

#[test]
fn cancelling_withdraws_a_queued_job_stops_a_running_one_and_leaves_a_finished_one() {
    let mut rig = Rig::new(&[1], [table(1)]);
    let queued = rig.submit(create(view(2, ARRANGEMENT, 1)));
    let canceller = rig.submit(Command::Cancel(JobId(2)));
    assert_eq!((rig.run_to(1_000).log(), rig.answer(canceller)), (vec![], Some(Answer::Done)));
    let running = rig.issue(1_100, create(view(2, ARRANGEMENT, 1)));
    assert_eq!(rig.ask(1_200, Command::Cancel(JobId(2))), Answer::Done);
    assert_eq!(rig.barriers("d1"), ["1000→1100 C add", "1100→1200 C stop"]);
    for creator in [queued, running] {
        assert_eq!(rig.answer(creator), Some(Answer::Refused(CommandRefusal::Cancelled)));
    }
    assert_eq!(
        rig.ask(1_300, Command::Cancel(JobId(1))),
        Answer::NoEffect(NoEffect::NotCreating("j1".into()))
    );
}

#[test]
fn events_are_written_with_the_keys_of_a_trace_in_their_order() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.ask(1_100, Command::Pause(DEV));
    let prev = Epoch::from_unix_ms(unix_ms(1_000)).to_string();
    let curr = Epoch::from_unix_ms(unix_ms(1_100)).to_string();
    let line = |event| {
        serde_json::to_string(&Record { ms: 7, event })
            .unwrap()
            .replace(&prev, "P")
            .replace(&curr, "C")
            .replace('"', "")
    };
    let expected = [
        "{ms:7,ev:slot,database:1,checkpoint:true,command:Pause}",
        "{ms:7,ev:inject,graph:8589934591,prev:P,curr:C,kind:Checkpoint,checkpoint_epochs:[P],mutation:{pause:{}},\
         actors_to_collect:{1:[0]},table_ids_to_sync:[1],sync_workers:[1],actors_to_build:{}}",
        "{ms:7,ev:enqueue,graph:8589934591,prev:P,table_ids_to_commit:[1],post_collect_command:Pause,has_waiter:true,pending:1}",
        "{ms:7,ev:worker_collected,graph:8589934591,prev:P,worker:1,create_mview_progress:[],list_finished_sources:[],\
         load_finished_sources:[],refresh_finished_tables:[]}",
        "{ms:7,ev:collected,graph:8589934591,prev:P,curr:C,pending:1}",
        "{ms:7,ev:completing,graph:8589934591,prev:P}",
        "{ms:7,ev:commit_started,graphs:{8589934591:P}}",
        "{ms:7,ev:committed,graphs:{8589934591:P},tables:{P:[1]},new_tables:[],change_log_truncate:{},finished_jobs:[]}",
        "{ms:7,ev:answered,caller:1,outcome:done,reason:null}",
        "{ms:7,ev:acked,graph:8589934591,prev:P}",
    ];
    assert_eq!(rig.events.iter().map(line).collect::<Vec<_>>(), expected);
}
