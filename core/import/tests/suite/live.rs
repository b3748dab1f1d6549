//! Observations of a running cluster, and the shapes of older releases.

use model::{
    Clock, Epoch, EventKind, FragmentId, JobId, Known, Listing, OperatorDetail, Parallelism, StatsForm,
    TableId, WorkerId,
};

use super::{open, problems, sample, stated};

#[test]
fn events_keep_exact_epochs_and_times() {
    let table = r#"timestamp|event_type|info
2024-02-29 23:59:59.5-01:30|BARRIER_COMPLETE|{"barrierComplete": {"prevEpoch": "11858421863022593", "curEpoch": 11858421865775105, "durationSec": 0.25}}
2024-03-01T02:00:00Z|DATABASE_RECOVERY_FAILURE|{"recovery": {"databaseFailure": {"databaseId": 52, "error": "a | b"}}}
"#;
    let case = open(&[table, table]);
    let [done, failed] = &case.merged().live.events[..] else { panic!("{:?}", case.merged().live.events) };
    assert_eq!(
        (done.prev_epoch, done.curr_epoch),
        (Some(Epoch(11_858_421_863_022_593)), Some(Epoch(11_858_421_865_775_105)))
    );
    assert_eq!((done.unix_ms, failed.unix_ms), (Some(1_709_256_599_500), Some(1_709_258_400_000)));
    assert_eq!(
        (failed.kind, failed.error.as_deref(), failed.place.line),
        (EventKind::RecoveryFailure, Some("a | b"), 3)
    );
}

#[test]
fn the_report_and_the_export_say_when_they_were_taken_and_what_they_list() {
    let case = open(&[&sample("small/export.json"), &sample("small/diagnose.txt")]);
    let live = &case.merged().live;
    assert_eq!(
        live.captures.iter().map(|capture| capture.clock).collect::<Vec<_>>(),
        [Clock::Committed, Clock::Wall]
    );
    let listings = [
        Listing::Workers,
        Listing::Actors,
        Listing::Fragments,
        Listing::Splits,
        Listing::Events,
        Listing::WriteStalls,
    ];
    assert!(listings.into_iter().all(|listing| live.is_complete(listing)));
    assert_eq!(live.coverage(Listing::RateLimits), None);
    assert!(live.tables[&TableId(6)].key_count > Some(0));
    assert_eq!(case.cluster().parameters.checkpoint_frequency.get(), Some(1));
    assert_eq!(open(&[&sample("small/diagnose.txt")]).merged().live.guessed_dependencies, live.dependencies);
}

#[test]
fn totals_are_put_in_order_and_told_from_rates() {
    let (first, second) = (sample("small/streaming_stats_1.json"), sample("small/streaming_stats_2.json"));
    let case = open(&[&second, &first]);
    assert_eq!(
        case.merged().live.stats.iter().map(|sample| (sample.place.input.0, sample.form)).collect::<Vec<_>>(),
        [(1, StatsForm::Totals), (0, StatsForm::Totals)]
    );
    let forms = [
        (r#"{"channelStats":{"2_1":{"n":4,"b":0.5,"i":12.5}}}"#, StatsForm::Rates, 0.5),
        (
            r#"{"backPressureInfos":[{"fragmentId":2,"downstreamFragmentId":1,"actorCount":4,"value":7e9}]}"#,
            StatsForm::Totals,
            7e9,
        ),
        (
            r#"{"outputBufferBlockingDuration":[{"metric":{"fragment_id":"2","downstream_fragment_id":"1"},"sample":[{"value":0.1},{"value":0.9}]}]}"#,
            StatsForm::Rates,
            0.9,
        ),
    ];
    for (text, form, blocked) in forms {
        let sample = open(&[text]).merged().live.stats[0].clone();
        assert_eq!((sample.form, sample.channels[&(FragmentId(2), FragmentId(1))].blocked), (form, blocked));
    }
}

#[test]
fn progress_limits_and_stalls_are_read() {
    let case = open(&[
        "Id,Statement,Progress\n10,CREATE MATERIALIZED VIEW IF NOT EXISTS s.peaks AS SELECT 1,Snapshot [7.68% (384/5000)]\n",
        "fragment_id,node_name,table_id,rate_limit\n4,STREAM_SCAN,10,0\n",
        "id|active_write_limit\n2|\n5|{\"reason\": \"too many L0 sub levels\", \"tableIds\": [6, 8]}\n",
    ]);
    let live = &case.merged().live;
    assert_eq!(
        (live.progress[0].percent, case.cluster().job_title(JobId(10)).as_str()),
        (Some(7.68), "peaks")
    );
    assert_eq!((live.rate_limits[0].fragment, live.rate_limits[0].rows_per_second), (Some(FragmentId(4)), 0));
    assert_eq!(
        live.write_stalls.iter().map(|stall| (stall.group, stall.tables.len())).collect::<Vec<_>>(),
        [(Some(5), 2)]
    );
}

#[test]
fn the_dashboard_of_v2_1_is_read() {
    let jobs = r#"[{"tableId":3,"state":"CREATED","parallelism":{"fixed":{"parallelism":2}},"fragments":{
        "1":{"fragmentId":1,"fragmentTypeMask":2,"distributionType":"SINGLE","upstreamFragmentIds":[2],"maybeVnodeCount":256,
             "actors":[{"actorId":1,"mviewDefinition":"CREATE TABLE t (a INT)","nodes":{"operatorId":"4294967298","identity":"StreamMaterialize",
                 "materialize":{},"input":[{"merge":{"upstreamFragmentId":2,"upstreamDispatcherType":"DISPATCHER_TYPE_HASH"}}]}}]},
        "2":{"fragmentId":2,"fragmentTypeMask":1,"distributionType":"HASH",
             "actors":[{"vnodeBitmap":{"body":"BAMC"},"dispatcher":[{"type":"DISPATCHER_TYPE_SIMPLE","dispatcherId":"1"}]}]}},
        "actorStatus":{"0":{"location":{"workerNodeId":7}},"1":{"location":{}}},
        "actorSplits":{"0":{"splits":[{"splitType":"kafka","encodedSplit":"eyJwYXJ0aXRpb24iOiAzfQ=="}]}}}]"#;
    let workers = r#"[{"id":7,"type":"WORKER_TYPE_COMPUTE_NODE","host":{"host":"h","port":1},"parallelism":8,"property":{"isServing":true}}]"#;
    let case = open(&[jobs, workers]);
    let (facts, cluster) = (stated(&case), case.cluster());
    assert_eq!(problems(&case), [""; 0]);
    let expected = [
        ("job 3 name", "\"t\""),
        ("fragment 1 vnode count", "1"),
        ("fragment 2 vnode count", "12"),
        ("edge 2 to 1 type", "Simple"),
        ("actor 0 vnodes", "0-1,9"),
        ("actor 0 splits", "3"),
        ("actor 1 worker", "0"),
        ("worker 7 parallelism", "8"),
    ];
    assert_eq!(expected.map(|(what, _)| (what, facts[what].as_str())), expected);
    assert_eq!(cluster.jobs[&JobId(3)].settings.parallelism.get(), Some(Parallelism::Fixed(2)));
    assert!(!cluster.workers[&WorkerId(7)].streams());
    let tree = cluster.fragments[&FragmentId(1)].operators.value().unwrap();
    assert!(
        tree.0[0].id == Some(2)
            && matches!(tree.0[1].detail, OperatorDetail::Input { upstream: Some(FragmentId(2)), .. })
    );
}

#[test]
fn the_worker_state_of_v2_0_is_read_without_a_warning() {
    let case = open(&["--- Actor Traces ---\n>> Actor 1\nActor 1: `t` [9.000s]\n  Epoch 7 [1.000s]\n\n\
        --- Barrier Worker States ---\n>> Worker 1\nrunning_actors: 1, \nactor_to_send: 1, \ncreating_actors: \n\
        has_control_stream_connected: true\nmanaged_barrier_state:\n--- Partial Group 4294967295\n\
        > Epoch 7: Issued [Barrier]. Remaining actors: [1, ]\n\n"]);
    assert_eq!(super::problems(&case), [] as [String; 0]);
}

#[test]
fn a_list_of_splits_adds_only_the_jobs_that_have_a_source() {
    let case =
        open(&["Table #6\n\tFragment #1 (Source)\n\t\tActor #0   (1 splits): [0]\nTable #12\nTable #15\n"]);
    assert_eq!(case.cluster().jobs.keys().map(|job| job.0).collect::<Vec<_>>(), [6]);
}
