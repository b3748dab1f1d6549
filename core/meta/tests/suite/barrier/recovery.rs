//! Failures: how far each reaches, what is lost, and how each kind of job resumes.

use meta::barrier::{MetaEvent, *};
use model::*;
use serde_json::json;

use super::jobs::*;
use super::rig::*;

const OTHER: GraphId = GraphId { database: DatabaseId(7), job: None };

fn two_databases(isolated: bool) -> Rig {
    let mut rig = Rig::new(&[1, 1], [table(1), in_database(7, table(2))]);
    rig.give(MetaInput::Set(Parameter::PerDatabaseIsolation(isolated)));
    rig
}

fn restart(rig: &mut Rig) -> &mut Rig {
    let now = rig.now;
    rig.give(MetaInput::MetaStopped).give(MetaInput::MetaStarted).run_to(now)
}

fn failed_attempts(rig: &Rig) -> usize {
    rig.events.iter().filter(|event| matches!(event, MetaEvent::RecoveryAttemptFailed { .. })).count()
}

#[test]
fn an_actor_failure_recovers_its_database_alone_only_with_isolation() {
    let failure = MetaInput::ActorFailed { graph: OTHER, worker: WorkerId(1) };
    assert_eq!(two_databases(false).give(failure.clone()).recoveries(), [None]);

    let mut rig = two_databases(true);
    assert_eq!(rig.frequency(3).give(failure).run_to(2_500).log(), ["d1 1000→2000 B"]);
    assert_eq!(rig.ask(2_500, Command::Flush(OTHER.database)), Answer::Refused(CommandRefusal::Recovering));
    // Its timer and counter have run on.
    let resumed = rig.give(MetaInput::ResetConfirmed(OTHER)).run_to(4_000).barriers("d7");
    assert_eq!(resumed, ["0→2500 I add", "2500→3000 B", "3000→4000 C[2500 3000]"]);
    assert_eq!(rig.recoveries(), [Some(7)]);
}

#[test]
fn a_lost_worker_fails_the_databases_that_need_it() {
    assert_eq!(two_databases(true).give(MetaInput::WorkerLost(WorkerId(2))).recoveries(), [Some(1), Some(7)]);
    assert_eq!(two_databases(false).give(MetaInput::WorkerLost(WorkerId(2))).recoveries(), [None]);

    let mut rig = Rig::new(&[1], [table(1)]);
    assert_eq!(
        rig.give(MetaInput::WorkerJoined(worker(2, 1))).give(MetaInput::WorkerLost(WorkerId(2))).recoveries(),
        []
    );
    let creator = rig.issue(1_100, create(table(2)));
    rig.give(MetaInput::ResetConfirmed(GraphId::of_database(DEV))).run_to(1_100);
    assert!(refused(rig.answer(creator).unwrap()).contains("worker 2 cannot be reached"));
}

#[test]
fn attempts_fail_and_use_fresh_ids_until_the_dead_worker_expires() {
    let mut rig = two_databases(false);
    rig.give(MetaInput::WorkerLost(WorkerId(2))).run_to(12_000);
    assert_eq!(rig.barriers("d1"), [1_000, 1_020, 1_420, 6_420, 11_420].map(|at| format!("0→{at} I add")));
    assert_eq!((failed_attempts(&rig), rig.database().recovering), (5, true));
    rig.give(MetaInput::WorkerExpired(WorkerId(2))).run_to(16_420);
    assert_eq!((rig.database().recovering, rig.actors(10)), (false, vec![24]));
}

#[test]
fn with_isolation_a_database_that_fails_a_global_attempt_goes_on_alone() {
    let mut rig = two_databases(true);
    rig.stall("d7").recover().give(MetaInput::ActorFailed { graph: OTHER, worker: WorkerId(1) });
    assert_eq!(rig.recoveries(), [None, Some(7)]);
    assert_eq!(rig.meta.databases().map(|database| database.recovering).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_running_commit_finishes_first_and_later_barriers_and_commands_are_lost() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.commits_stalled = true;
    let committing = rig.issue(1_100, Command::Pause(DEV));
    let collected = rig.issue(1_200, Command::Flush(DEV));
    let queued = rig.submit(Command::Flush(DEV));
    rig.log();
    assert_eq!(rig.recover().run_to(1_300).log(), [""; 0]);
    assert_eq!(rig.finish_commit().step(1_300).log(), ["commit d1@1000", "d1 1000→1300 I add"]);
    assert_eq!((rig.answer(committing), rig.database().paused), (Some(Answer::Done), false));
    for lost in [collected, queued] {
        assert_eq!(refused(rig.answer(lost).unwrap()), "interrupted by a recovery: adhoc recovery");
    }
    let add = json!({"add": {"actorSplits": {"1": {}}, "actorCdcTableSnapshotSplits": {}}});
    assert_eq!((&json(&rig.last("d1"))["mutation"], rig.answer(Caller(0))), (&add, Some(Answer::Done)));
}

#[test]
fn a_failed_commit_recovers_everything_from_the_commit_before() {
    let mut rig = two_databases(true);
    rig.commits_stalled = true;
    let caller = rig.issue(1_100, Command::Flush(DEV));
    rig.log();
    assert_eq!(rig.give(MetaInput::CommitFailed).step(1_200).log(), ["d1 0→1200 I add", "d7 0→1200 I add"]);
    assert!(refused(rig.answer(caller).unwrap()).contains("the commit failed"));
}

#[test]
fn a_drop_during_recovery_is_held_and_settled_with_no_barrier() {
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    let caller = rig.give(MetaInput::Recover(Caller(0))).submit(drop_job(2));
    assert_eq!(rig.answer(caller), None);
    assert_eq!(rig.step(1_100).log(), ["d1 0→1100 I add"]);
    assert_eq!((rig.answer(caller), &rig.last("d1").collect.tables), (Some(Answer::Done), &vec![TableId(1)]));
}

#[test]
fn uncommitted_replacements_and_subscriptions_are_taken_back() {
    let mut rig =
        Rig::new(&[1], [table(1), view(2, SNAPSHOT, 1), sink(3, ARRANGEMENT, 1), sink(4, ARRANGEMENT, 1)]);
    let mut replacement =
        ReplacePlan::same_shape(rig.meta.cluster(), JobId(1), JobId(8), FragmentId(80)).unwrap();
    replacement.following_sinks.push((JobId(3), FragmentId(90)));
    rig.stall("d1").issue(1_100, Command::Replace(Box::new(replacement.clone())));
    rig.issue(
        1_200,
        Command::CreateSubscription { id: SubscriptionId(9), upstream: JobId(1), retention_secs: 5 },
    );
    rig.issue(1_300, create(Creation { replaces_sink: Some(JobId(4)), ..sink(5, ARRANGEMENT, 8) }));
    assert_eq!(rig.inputs(50), [80]);
    rig.give(MetaInput::Recover(Caller(0))).stalled.clear();
    rig.run_to(1_300);
    assert_eq!(rig.meta.cluster().fragments.keys().map(|id| id.0).collect::<Vec<_>>(), [10, 20, 30, 40]);
    assert_eq!(
        ([20, 30, 40].map(|id| rig.inputs(id)), rig.meta.subscriptions().count()),
        ([10; 3].map(|id| vec![id]), 0)
    );
    assert_eq!(rig.ask(1_400, Command::Replace(Box::new(replacement))), Answer::Done);
}

#[test]
fn a_snapshot_job_resumes_by_its_own_committed_epoch() {
    let mut reading = Rig::new(&[1], [table(1)]);
    reading.frequency(2).issue(1_400, create(background(view(2, SNAPSHOT, 1))));
    reading.run_to(5_500).log();
    let (mut replaying, mut caught_up) = (reading.clone(), reading.clone());

    assert_eq!(
        reading.done_on("j2", "f6", &[20]).recover().barriers("j2"),
        ["f5→f6 I add", "f6→f7 B start[20]"]
    );
    let rebuilt = [
        "f7→1000 C",
        "1000→1400 C",
        "1400→2400 B",
        "2400→3400 C",
        "3400→4400 B",
        "4400→5500 C",
        "5500→5501 B",
        "5501→6500 C",
    ];
    assert_eq!(reading.run_to(6_500).barriers("j2"), rebuilt);

    replaying.done_on("j2", "f6", &[20]).run_to(7_400).stall("j2").run_to(9_500).log();
    replaying.give(MetaInput::Recover(Caller(0))).stalled.clear();
    assert_eq!(
        replaying.run_to(9_500).barriers("j2"),
        ["6400→7400 I add", "7400→8400 B", "8400→9500 C", "9500→9501 B"]
    );
    assert_eq!(replaying.job(2).phase, Phase::ConsumingLogStore);

    caught_up.done_on("j2", "f6", &[20]).run_to(7_500).log();
    assert_eq!(caught_up.done_on("d1", "7500", &[20]).recover().barriers("j2"), [""; 0]);
    assert_eq!(caught_up.status(2), Some(JobStatus::Created));
    assert!(caught_up.injected().all(|barrier| barrier.merges.is_empty()));
}

#[test]
fn a_batch_refresh_job_resumes_its_snapshot_and_otherwise_goes_idle() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.issue(1_400, create(background(batch_view(2, 1, 3))));
    rig.log();
    assert_eq!(
        rig.done_on("j2", "f2", &[20]).recover().barriers("j2"),
        ["f1→f2 I add", "f2→f3 C start[20]", "f3→1000 C", "1000→MAX C stop"]
    );

    // The second run commits its first checkpoint and no more.
    rig.run_to(5_399).step(5_400).commits_stalled = true;
    rig.step(5_400).give(MetaInput::Recover(Caller(0))).finish_commit().log();
    assert_eq!(rig.step(5_400).barriers("j2"), [""; 0]);
    assert_eq!((rig.job(2).phase, rig.job(2).pin.map(label)), (Phase::Idle, Some("1400".into())));
}

#[test]
fn recovery_keeps_failing_while_a_job_s_pin_is_above_the_committed_epoch() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.give(MetaInput::Set(Parameter::PerDatabaseIsolation(false)))
        .stall("d1")
        .issue(1_400, create(background(batch_view(2, 1, 3))));
    rig.give(MetaInput::Recover(Caller(0))).stalled.clear();
    assert_eq!(failed_attempts(rig.run_to(2_000)), 3);
    rig.submit(drop_job(2));
    assert!(!rig.run_to(7_000).database().recovering);
}

#[test]
fn the_order_is_replayed_unless_resume_backfill_erased_it() {
    let mut rig = Rig::new(&[1], [table(1), table(2)]);
    rig.issue(1_400, create(background(ordered(join(3, ARRANGEMENT, [1, 2])))));
    let held = |rig: &mut Rig| {
        json(&rig.recover().last_with("d1", "add"))["mutation"]["add"]["backfillNodesToPause"].clone()
    };
    assert_eq!(held(&mut rig), json!([32]));
    rig.ask(1_500, Command::ResumeBackfill(BackfillTarget::Fragment(FragmentId(32))));
    assert_eq!(held(&mut rig), json!(null));
}

#[test]
fn resume_backfill_on_the_wrong_target_causes_a_recovery() {
    for target in [BackfillTarget::Fragment(FragmentId(10)), BackfillTarget::Job(JobId(2))] {
        let mut rig = Rig::new(&[1], [table(1)]);
        rig.issue(1_400, create(background(view(2, SNAPSHOT, 1))));
        assert!(
            refused(rig.ask(1_500, Command::ResumeBackfill(target)))
                .contains("is not a backfill in the database graph")
        );
        assert_eq!(rig.recoveries(), [Some(1)]);
    }
}

#[test]
fn which_unfinished_jobs_survive() {
    let plain = || view(2, ARRANGEMENT, 1);
    let with_values =
        || job(2, JobKind::MaterializedView, vec![fragment(20, Flags::MVIEW | Flags::VALUES, &[])]);
    let successor = Creation { replaces_sink: Some(JobId(3)), ..sink(2, ARRANGEMENT, 1) };
    // The job, whether all foreground jobs are cleaned, when the failure comes, and whether the job resumes.
    let cases = [
        (background(plain()), false, None, false),
        (background(with_values()), false, Some(2_000), false),
        (background(plain()), false, Some(2_000), true),
        (plain(), false, Some(31_399), false),
        (plain(), false, Some(31_400), true),
        (plain(), true, Some(31_400), false),
        (background(with_values()), true, Some(2_000), true),
        (successor, true, Some(2_000), true),
    ];
    for (row, (creation, clean_all, failure, resumes)) in cases.into_iter().enumerate() {
        let config = Config { clean_all_foreground_jobs_on_recovery: clean_all, ..Config::default() };
        let mut rig = Rig::on(cluster(&[1], [table(1), sink(3, ARRANGEMENT, 1)]), config);
        let waits = !creation.background || failure.is_none();
        rig.stalled.extend(failure.is_none().then(|| "d1".to_owned()));
        let caller = rig.issue(1_400, create(creation));
        rig.run_to(failure.unwrap_or(1_400)).recover();
        assert_eq!(rig.status(2), resumes.then_some(JobStatus::Creating), "row {row}");
        let failed = Answer::Refused(CommandRefusal::Interrupted("adhoc recovery".into()));
        assert_eq!(
            rig.answer(caller),
            if waits { (!resumes).then_some(failed) } else { Some(Answer::Done) },
            "row {row}"
        );
    }
}

#[test]
fn after_a_restart_a_foreground_job_resumes_with_no_waiter_and_actor_ids_start_again() {
    let mut rig = Rig::new(&[1], [table(1)]);
    let caller = rig.issue(1_400, create(view(2, ARRANGEMENT, 1)));
    rig.give(MetaInput::MetaStopped);
    assert_eq!(
        (rig.answer(caller), rig.ask(1_500, Command::Flush(DEV))),
        (Some(Answer::Refused(CommandRefusal::MetaDown)), Answer::Refused(CommandRefusal::MetaDown))
    );
    assert_eq!(
        (restart(&mut rig).status(2), rig.actors(10), rig.actors(20)),
        (Some(JobStatus::Creating), vec![0], vec![1])
    );
}

#[test]
fn only_the_next_start_up_is_paused() {
    let mut rig = Rig::new(&[1], [table(1)]);
    assert!(!rig.give(MetaInput::Set(Parameter::PauseOnNextBootstrap(true))).recover().database().paused);
    assert!(restart(&mut rig).database().paused);
    assert_eq!(json(&rig.last_with("d1", "add"))["mutation"]["add"]["pause"], true);
    assert!(!restart(&mut rig).database().paused);
}

#[test]
fn a_snapshot_job_keeps_its_database_from_starting_paused() {
    for isolated in [true, false] {
        let mut rig = Rig::new(&[1], [table(1)]);
        rig.issue(1_400, create(background(view(2, SNAPSHOT, 1))));
        rig.give(MetaInput::Set(Parameter::PerDatabaseIsolation(isolated)))
            .give(MetaInput::Set(Parameter::PauseOnNextBootstrap(true)));
        let database = restart(&mut rig)
            .give(MetaInput::ResetConfirmed(GraphId::of_database(DEV)))
            .run_to(20_000)
            .database();
        assert_eq!((database.recovering, database.paused), (!isolated, false));
    }
}

#[test]
fn with_recovery_disabled_a_failure_ends_meta() {
    let mut rig = Rig::on(cluster(&[1], [table(1)]), Config { disable_recovery: true, ..Config::default() });
    assert!(rig.give(MetaInput::WorkerLost(WorkerId(1))).meta.is_down());
}

#[test]
fn meta_starting_on_a_catalog_places_its_jobs_and_skips_an_empty_database() {
    let mut rig = Rig::of(Meta::bootstrap(
        cluster(&[2], [in_database(7, table(1))]),
        Config::default(),
        unix_ms(1_000),
    ));
    assert_eq!(rig.run_to(1_000).log(), ["d7 0→1000 I add", "d7 1000→1001 C", "commit d7@1000"]);
}
