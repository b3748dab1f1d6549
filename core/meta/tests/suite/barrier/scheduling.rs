//! Slots, limits, collection and the single commit task.

use std::sync::Arc;

use meta::barrier::{MetaEvent, *};
use model::*;

use super::jobs::*;
use super::rig::*;

#[test]
fn ticks_stop_at_the_in_flight_limit_and_commands_do_not() {
    let mut rig =
        Rig::on(cluster(&[1], [table(1)]), Config { in_flight_barrier_nums: 2, ..Config::default() });
    rig.stall("d1").issue(5_500, Command::Flush(DEV));
    assert_eq!(rig.log(), ["d1 1000→2000 C", "d1 2000→3000 C", "d1 3000→5500 C"]);
    assert_eq!(rig.database().pending_count, 3);
}

#[test]
fn a_skipped_checkpoint_is_not_made_up_for() {
    let mut rig =
        Rig::on(cluster(&[1], [table(1)]), Config { in_flight_barrier_nums: 1, ..Config::default() });
    rig.frequency(2).stall("d1").run_to(3_000).stalled.clear();
    assert_eq!(
        rig.run_to(5_000).barriers("d1"),
        ["1000→2000 B", "2000→4000 B", "4000→5000 C[1000 2000 4000]"]
    );
}

#[test]
fn commands_of_one_millisecond_get_a_barrier_and_an_epoch_each() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.submit(Command::Flush(DEV));
    rig.submit(Command::Flush(DEV));
    assert_eq!(rig.run_to(1_000).barriers("d1"), ["1000→1001 C", "1001→1002 C"]);
}

#[test]
fn a_new_interval_ticks_at_once_and_a_new_frequency_zeroes_the_counter() {
    let mut rig = Rig::new(&[1], [table(1)]);
    assert_eq!(rig.frequency(5).run_to(3_200).database().counter, 2);
    assert_eq!(rig.frequency(5).database().counter, 2);
    assert_eq!(rig.frequency(2).database().counter, 0);
    rig.log();
    rig.give(MetaInput::Set(Parameter::BarrierIntervalMs(100)));
    assert_eq!(rig.run_to(3_300).barriers("d1"), ["3000→3200 B", "3200→3300 C[1000 2000 3000 3200]"]);
}

#[test]
fn a_database_with_overrides_keeps_its_own_pace() {
    let mut rig = Rig::new(&[1], [table(1), in_database(7, table(2))]);
    let own = |value| Some(Fact::computed(value));
    rig.give(MetaInput::Database(Database {
        id: DatabaseId(7),
        barrier_interval_ms: own(400),
        checkpoint_frequency: own(2),
        ..Database::default()
    }));
    rig.run_to(1_100).frequency(9).give(MetaInput::Set(Parameter::BarrierIntervalMs(5_000)));
    assert_eq!(rig.run_to(1_800).barriers("d7"), ["1000→1001 B", "1001→1400 C[1000 1001]", "1400→1800 B"]);
}

#[test]
fn a_barrier_is_collected_only_after_all_workers_and_all_earlier_barriers() {
    let mut rig = Rig::new(&[1, 1], [table(1)]);
    rig.stall("d1").run_to(3_000);
    let (first, second) = (rig.injected().next().unwrap().clone(), rig.last("d1"));
    let collected =
        |rig: &Rig| rig.events.iter().filter(|event| matches!(event, MetaEvent::Collected { .. })).count();
    rig.report(&second, &[]);
    for worker in [1, 1, 9] {
        rig.give(MetaInput::Report(BarrierReport::new(first.graph, first.prev, WorkerId(worker))));
    }
    assert_eq!(collected(&rig), 0);
    assert_eq!(
        collected(rig.give(MetaInput::Report(BarrierReport::new(first.graph, first.prev, WorkerId(2))))),
        2
    );
}

#[test]
fn one_commit_task_serves_all_databases_with_one_checkpoint_of_each() {
    let mut rig = Rig::new(&[1], [table(1), in_database(7, table(2))]);
    rig.commits_stalled = true;
    rig.run_to(3_000).log();
    rig.commits_stalled = false;
    assert_eq!(rig.settle().log(), ["commit d1@1000", "commit d1@2000 d7@1000", "commit d7@2000"]);
}

#[test]
fn a_caller_waits_for_the_commit_and_not_for_collection() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.commits_stalled = true;
    let caller = rig.issue(1_500, Command::Flush(DEV));
    assert_eq!(rig.give(MetaInput::CommitStored).answer(caller), None);
    assert_eq!(rig.database().committed_epoch.map(label).unwrap(), "0");
    assert_eq!(rig.finish_commit().answer(caller), Some(Answer::Done));
    assert_eq!(rig.database().committed_epoch.map(label).unwrap(), "1000");
}

#[test]
fn idle_ticks_share_the_cluster_and_the_collect_set() {
    let mut rig = Rig::new(&[4, 2], [table(1), view(2, SNAPSHOT, 1)]);
    let before = rig.meta.cluster().clone();
    rig.run_to(9_000);
    assert!(Arc::ptr_eq(&before, rig.meta.cluster()));
    assert_eq!(
        rig.injected().filter(|barrier| Arc::ptr_eq(&barrier.collect, &rig.last("d1").collect)).count(),
        8
    );
}

#[test]
fn a_copy_goes_on_as_the_original_does() {
    let mut rig = Rig::new(&[2, 1], [table(1)]);
    rig.done_on("j2", "f3", &[20]).issue(1_400, create(view(2, SNAPSHOT, 1)));
    let mut copy = rig.clone();
    assert_eq!(rig.run_to(6_000).events, copy.run_to(6_000).events);
}

#[test]
fn the_sequence_continues_after_the_last_job_is_dropped() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.ask(1_500, drop_job(1));
    rig.ask(9_000, create(table(2)));
    assert_eq!(rig.barriers("d1"), ["1000→1500 C stop", "1500→9000 C add"]);
}

#[test]
fn a_create_waits_for_the_statement_ahead_of_it_to_return() {
    let mut rig = Rig::new(&[1], [table(1)]);
    rig.done_on("d1", "2400", &[20]).issue(1_400, create(view(2, ARRANGEMENT, 1)));
    let second = rig.issue(1_500, create(table(3)));
    assert_eq!((rig.run_to(3_399).status(3), rig.answer(second)), (None, None));
    assert_eq!(rig.run_to(3_400).answer(second), Some(Answer::Done));
}
