//! Four runs worked out by hand, barrier by barrier.

use meta::barrier::*;
use model::*;
use serde_json::json;

use super::jobs::*;
use super::rig::*;

#[test]
fn the_counter_through_pause_resume_and_recovery() {
    let mut cluster = cluster(&[1], [table(1)]);
    cluster.parameters.checkpoint_frequency = Some(Fact::computed(3));
    let mut rig = Rig::of(Meta::running(cluster, &[], Config::default(), unix_ms(10_000)));
    let ask = |command| Some(MetaInput::Command(Caller(1), command));
    let rows = [
        (11_000, None, "10000→11000 B", 1, None),
        (12_000, None, "11000→12000 B", 2, None),
        (13_000, None, "12000→13000 C[10000 11000 12000]", 0, Some(12_000)),
        (14_000, None, "13000→14000 B", 1, None),
        (14_300, ask(Command::Pause(DEV)), "14000→14300 C[13000 14000] pause", 0, Some(14_000)),
        (14_600, ask(Command::Pause(DEV)), "14300→14600 C", 0, Some(14_300)),
        (15_600, None, "14600→15600 B", 1, None),
        (15_800, ask(Command::Resume(DEV)), "15600→15800 B resume", 2, None),
        (16_800, None, "15800→16800 C[14600 15600 15800]", 0, Some(15_800)),
        (17_800, None, "16800→17800 B", 1, None),
        (18_500, Some(MetaInput::Recover(Caller(1))), "15800→18500 I add", 0, None),
        (18_510, None, "18500→18510 B", 1, None),
        (19_510, None, "18510→19510 B", 2, None),
        (20_510, None, "19510→20510 C[18500 18510 19510]", 0, Some(19_510)),
    ];
    for (at, input, barrier, counter, commit) in rows {
        rig.now = at;
        match input {
            Some(input) => drop(rig.give(input)),
            None if at == 18_510 => assert_eq!(rig.meta.next_wake(), Some(unix_ms(18_500))),
            None => assert_eq!(rig.meta.next_wake(), Some(unix_ms(at))),
        }
        let expected =
            [format!("d1 {barrier}")].into_iter().chain(commit.map(|epoch| format!("commit d1@{epoch}")));
        assert_eq!(rig.step(at).log(), expected.collect::<Vec<_>>());
        assert_eq!(rig.database().counter, counter, "at {at}");
    }
}

#[test]
fn arrangement_backfill_with_an_order() {
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.frequency(10).done_on("d1", "2400", &[31]).done_on("d1", "4400", &[32]);
    let caller = rig.issue(1_400, create(ordered(join(3, ARRANGEMENT, [1, 2]))));
    assert_eq!(rig.log(), ["d1 1000→1400 C add", "commit d1@1000"]);
    let add = &json(&rig.last("d1"))["mutation"]["add"];
    assert_eq!((&add["addedActors"], &add["backfillNodesToPause"]), (&json!([2, 3, 4]), &json!([32])));
    assert_eq!(add["actorDispatchers"].as_object().unwrap().keys().collect::<Vec<_>>(), ["0", "1"]);
    assert_eq!(rig.status(3), Some(JobStatus::Creating));

    rig.run_to(5_399).step(5_400);
    assert_eq!(
        rig.log(),
        ["d1 1400→2400 B start[31]", "d1 2400→3400 B", "d1 3400→4400 B start[32]", "d1 4400→5400 B"]
    );
    assert_eq!(rig.answer(caller), None);
    assert_eq!(
        rig.step(5_410).log(),
        ["d1 5400→5410 C[1400 2400 3400 4400 5400]", "commit d1@5400 created j3"]
    );
    assert_eq!((rig.status(3), rig.answer(caller)), (Some(JobStatus::Created), Some(Answer::Done)));
    assert!(
        rig.injected().all(|barrier| json(barrier)["actors_to_collect"] == json!({"1": [0, 1, 2, 3, 4]}))
    );
}

#[test]
fn snapshot_backfill_to_the_merge() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.done_on("j2", "f2", &[20]).done_on("j2", "2400", &[20]);
    let caller = rig.issue(1_400, create(view(2, SNAPSHOT, 1)));
    let first = ["j2 f0→f1 C add", "j2 f1→f2 C start[20]", "d1 1000→1400 C add"];
    assert_eq!(rig.log(), [first, ["commit d1@1000", "commit j2@f0", "commit j2@f1"]].concat());
    assert_eq!(json(&rig.last("d1"))["actors_to_collect"], json!({"1": [0]}));

    assert_eq!(rig.step(2_400).log(), ["j2 f2→f3 C", "d1 1400→2400 C", "commit j2@f2", "commit d1@1400"]);
    let job = rig.job(2);
    assert_eq!(
        (job.phase, job.held_barriers, job.waits_for),
        (Phase::ConsumingLogStore, 3, Some(WaitsFor::Replay))
    );

    let replayed = ["j2 f3→1000 C", "j2 1000→1400 C", "j2 1400→2400 C", "j2 2400→3400 C", "d1 2400→3400 C"];
    let commits = ["commit j2@f3", "commit j2@1000", "commit j2@1400", "commit j2@2400 d1@2400"];
    assert_eq!(rig.step(3_400).log(), [&replayed[..], &commits].concat());

    assert_eq!(
        rig.step(3_450).log(),
        ["j2 3400→3450 C stop", "d1 3400→3450 C update", "commit d1@3400 created j2"]
    );
    let merge = json(&rig.last("d1"));
    let update = json!({"update": {
        "dispatcherUpdate": [{
            "dispatcherId": 20,
            "hashMapping": {"originalIndices": [255], "data": [2]},
            "addedDownstreamActorId": [2],
            "removedDownstreamActorId": [1],
        }],
        "actorSplits": {"2": {}},
        "subscriptionsToDrop": [{"subscriberId": 2, "upstreamMvTableId": 1}],
    }});
    assert_eq!((&merge["mutation"], &merge["actors_to_collect"]), (&update, &json!({"1": [0, 2]})));
    assert_eq!(json(&rig.last("j2"))["table_ids_to_sync"], json!([]));
    assert_eq!((rig.answer(caller), rig.meta.graphs().count()), (Some(Answer::Done), 1));

    assert_eq!(rig.step(4_450).log(), ["d1 3450→4450 C", "commit d1@3450"]);
    assert_eq!(rig.last("d1").collect.tables, [TableId(1), TableId(2)]);
}

#[test]
fn batch_refresh_and_its_second_run() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.done_on("j2", "f2", &[20]).issue(1_400, create(batch_view(2, 1, 2)));
    assert_eq!(
        json(&rig.last("d1"))["mutation"],
        json!({"add": {"subscriptionsToAdd": [{"subscriberId": 2, "upstreamMvTableId": 1}]}})
    );
    rig.step(2_400).log();

    let first_run = [
        "j2 f3→1000 C",
        "j2 1000→MAX C stop",
        "d1 2400→2420 C",
        "commit j2@f3",
        "commit j2@1000 created j2",
        "commit d1@2400",
    ];
    assert_eq!(rig.step(2_420).log(), first_run);
    assert_eq!(
        (rig.job(2).phase, rig.job(2).pin.map(label), rig.actors(20)),
        (Phase::Idle, Some("1000".into()), vec![])
    );
    assert_eq!(rig.run_to(4_419).log(), ["d1 2420→3420 C", "commit d1@2420"]);

    assert_eq!(rig.step(4_420).log(), ["d1 3420→4420 C", "commit d1@3420"]);
    let run =
        ["j2 1000→1400 I add", "j2 1400→2400 C", "j2 2400→2420 C", "j2 2420→3420 C", "j2 3420→MAX C stop"];
    let commits = ["commit j2@1400", "commit j2@2400", "commit j2@2420", "commit j2@3420"];
    assert_eq!(rig.step(4_420).log(), [&run[..], &commits].concat());
    assert_eq!(json(&rig.last("j2"))["mutation"], json!({"stop": {"actors": [2]}}));

    assert_eq!(rig.run_to(6_419).barriers("j2"), [""; 0]);
    assert_eq!(rig.run_to(6_420).barriers("j2"), ["3420→4420 I add", "4420→5420 C", "5420→MAX C stop"]);
}
