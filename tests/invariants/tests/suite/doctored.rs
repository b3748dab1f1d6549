//! Each invariant is broken on purpose, in the events of a sound run.

use std::sync::{Arc, LazyLock};

use invariants::{Checker, Invariant};
use meta::barrier::{self, Barrier, BarrierKind, Commit, Mutation, Phase};
use model::{Cluster, Epoch};
use sim::scenario::Scenario;
use sim::simulate::{Run, RunEvent, RunEventKind};

const SCENARIO: &str = "WORKERS 2; ALTER SYSTEM SET checkpoint_frequency = 3; ASSUME source_rate = 100;
    CREATE TABLE a ROWS 200000; CREATE TABLE b ROWS 200000; CREATE DATABASE other; CREATE TABLE other.public.c;
    AT 4s CREATE MATERIALIZED VIEW v FROM a JOIN b WITH (backfill_order = FIXED(a -> b));
    AT 20s PAUSE;
    AT 21s RESUME;
    AT 22s CREATE MATERIALIZED VIEW batch FROM a WITH (refresh.interval.sec = 3);
    AT 36s FAIL ONE ACTOR OF a;
    RUN 45s;";

static EVENTS: LazyLock<Vec<RunEvent>> = LazyLock::new(|| {
    let mut run =
        Run::new(&Cluster::default(), &Scenario::parse(SCENARIO).unwrap(), 1, import::plan_job).unwrap();
    run.advance(run.duration());
    run.events().to_vec()
});

fn broken(events: &[RunEvent]) -> Vec<Invariant> {
    let mut checker = Checker::default();
    events.iter().for_each(|event| checker.observe(event));
    checker.violations().iter().chain(&checker.unfinished()).map(|violation| violation.invariant).collect()
}

/// Applies `change` to meta's events in turn, until it says that it has changed one.
fn doctor(events: &mut [RunEvent], mut change: impl FnMut(&mut barrier::MetaEvent) -> bool) {
    let changed = events.iter_mut().any(|event| match &mut event.what {
        RunEventKind::Meta(event) => change(event),
        _ => false,
    });
    assert!(changed);
}

fn injection(events: &mut [RunEvent], wanted: fn(&Barrier) -> bool, change: impl Fn(&mut Barrier)) {
    doctor(events, |event| match event {
        barrier::MetaEvent::Inject(barrier) if wanted(barrier) => {
            change(Arc::make_mut(barrier));
            true
        }
        _ => false,
    });
}

fn commit(events: &mut [RunEvent], wanted: fn(&Commit) -> bool, change: impl Fn(&mut Commit)) {
    doctor(events, |event| match event {
        barrier::MetaEvent::Committed(commit) if wanted(commit) => {
            change(Arc::make_mut(commit));
            true
        }
        _ => false,
    });
}

fn position(events: &[RunEvent], wanted: fn(&barrier::MetaEvent) -> bool) -> usize {
    events.iter().position(|event| matches!(&event.what, RunEventKind::Meta(event) if wanted(event))).unwrap()
}

fn repeat(events: &mut Vec<RunEvent>, wanted: fn(&barrier::MetaEvent) -> bool) {
    let at = position(events, wanted);
    events.insert(at, events[at].clone());
}

fn remove_all(events: &mut Vec<RunEvent>, unwanted: fn(&barrier::MetaEvent) -> bool) {
    events.retain(|event| !matches!(&event.what, RunEventKind::Meta(event) if unwanted(event)));
}

fn plain(barrier: &Barrier) -> bool {
    barrier.kind == BarrierKind::Barrier
}

fn checkpoint(barrier: &Barrier) -> bool {
    barrier.kind.is_checkpoint()
}

fn merging(barrier: &Barrier) -> bool {
    !barrier.merges.is_empty()
}

fn pausing(barrier: &Barrier) -> bool {
    barrier.mutation == Some(Mutation::Pause)
}

fn replayed(barrier: &Barrier) -> bool {
    barrier.graph.job.is_some() && !barrier.prev.is_fake()
}

#[test]
fn the_sound_run_breaks_nothing() {
    assert_eq!(broken(&EVENTS), []);
}

macro_rules! doctored {
    ($($test:ident: $invariant:ident, $change:expr;)*) => {
        $(#[test]
        fn $test() {
            let (mut events, change): (_, fn(&mut Vec<RunEvent>)) = (EVENTS.clone(), $change);
            change(&mut events);
            assert!(broken(&events).contains(&Invariant::$invariant), "{:?}", broken(&events));
        })*

        #[test]
        fn every_invariant_is_broken_here_and_listed_in_the_manual() {
            let manual = include_str!("../../../../docs/invariants.md");
            assert_eq!(Invariant::ALL.len(), 24);
            for invariant in Invariant::ALL {
                assert!([$(Invariant::$invariant),*].contains(invariant), "{invariant:?}");
                assert!(manual.contains(&format!("| `{invariant:?}` | {}", invariant.statement())), "{invariant:?}");
            }
        }
    };
}

doctored! {
    an_epoch_between_milliseconds: EpochsRise, |events| injection(events, plain, |barrier| barrier.curr.0 += 1);
    a_barrier_that_stands_still: EpochsRise, |events| injection(events, plain, |barrier| barrier.curr = barrier.prev);
    a_gap_between_barriers: EpochsChain, |events| injection(events, pausing, |barrier| barrier.prev = barrier.prev.plus_ms(1));
    a_checkpoint_that_forgets_an_epoch: CheckpointList, |events| {
        injection(events, checkpoint, |barrier| barrier.kind = BarrierKind::Checkpoint([barrier.prev].into()));
    };
    a_command_on_a_plain_barrier: CommandsCheckpoint, |events| injection(events, pausing, |barrier| barrier.kind = BarrierKind::Barrier);
    a_merge_on_a_plain_barrier: CommandsCheckpoint, |events| injection(events, merging, |barrier| barrier.kind = BarrierKind::Barrier);
    a_missed_checkpoint: Frequency, |events| injection(events, checkpoint, |barrier| barrier.kind = BarrierKind::Barrier);
    a_tick_at_the_limit: InFlightLimit, |events| {
        let RunEventKind::Start { config, .. } = &mut events[0].what else { panic!() };
        config.in_flight_barrier_nums = 2;
        remove_all(events, |event| matches!(event, barrier::MetaEvent::Retired(_)));
    };
    a_table_lost_on_a_plain_barrier: ChangeOnCheckpoint, |events| {
        injection(events, plain, |barrier| Arc::make_mut(&mut barrier.remaining).tables.clear());
    };
    a_fragment_left_out_of_a_collect_set: CollectSet, |events| {
        injection(events, pausing, |barrier| _ = Arc::make_mut(&mut barrier.collect).groups.pop());
    };
    an_actor_built_twice: ActorIds, |events| injection(events, pausing, |barrier| barrier.build = barrier.collect.groups.clone());
    a_barrier_collected_twice: Order, |events| repeat(events, |event| matches!(event, barrier::MetaEvent::Collected { .. }));
    a_barrier_that_overtakes: Order, |events| remove_all(events, |event| matches!(event, barrier::MetaEvent::Retired(_)));
    two_commit_tasks: OneCommit, |events| repeat(events, |event| matches!(event, barrier::MetaEvent::CommitStarted(_)));
    an_epoch_committed_twice: CommitsRise, |events| repeat(events, |event| matches!(event, barrier::MetaEvent::Committed(_)));
    a_table_left_out_of_a_commit: CommitTogether, |events| {
        commit(events, |_| true, |commit| _ = Arc::make_mut(&mut Arc::make_mut(&mut commit.barriers[0]).collect).tables.pop());
    };
    a_resume_while_running: PauseAlternates, |events| injection(events, pausing, |barrier| barrier.mutation = Some(Mutation::Resume));
    a_replayed_barrier_of_another_kind: ReplayMirrors, |events| injection(events, replayed, |barrier| barrier.kind = BarrierKind::Barrier);
    a_bridge_that_misses_the_snapshot: ReplayMirrors, |events| {
        injection(events, |barrier| barrier.prev.is_fake() && !barrier.curr.is_fake(), |barrier| barrier.curr = barrier.curr.plus_ms(1));
    };
    a_job_that_commits_before_its_snapshot: SnapshotFirst, |events| {
        commit(events, |commit| !commit.change_log_truncate.is_empty(), |commit| commit.barriers.clear());
    };
    a_missing_twin: MergeOnce, |events| injection(events, merging, |barrier| _ = barrier.build.pop());
    a_subscription_kept_after_the_merge: MergeOnce, |events| injection(events, merging, |barrier| barrier.mutation = None);
    a_pinned_log_dropped: PinsHold, |events| {
        commit(events, |commit| !commit.change_log_truncate.is_empty(), |commit| commit.change_log_truncate.clear());
    };
    a_scan_started_early: BackfillOrder, |events| {
        injection(events, |barrier| barrier.prev == Epoch(0), |barrier| barrier.mutation = Some(Mutation::Add(Default::default())));
    };
    a_job_created_during_its_backfill: CreatedOnce, |events| {
        commit(events, |commit| commit.barriers[0].prev.is_fake(), |commit| commit.finished_jobs.extend(commit.barriers[0].graph.job));
    };
    a_recovery_past_the_committed_epoch: RecoveryRewinds, |events| {
        let restarts = |barrier: &Barrier| barrier.kind == BarrierKind::Initial && barrier.graph.job.is_none();
        injection(events, restarts, |barrier| barrier.prev = barrier.prev.plus_ms(1));
    };
    an_idle_job_that_keeps_its_graph: IdleIsEmpty, |events| {
        let idle = position(events, |event| matches!(event, barrier::MetaEvent::JobPhase { phase: Some(Phase::Idle), .. }));
        let removal = |event: &RunEvent| matches!(event.what, RunEventKind::Meta(barrier::MetaEvent::GraphRemoved(_)));
        let at = events[..idle].iter().rposition(removal).unwrap();
        events.remove(at);
    };
    a_failure_that_spreads: Isolation, |events| {
        doctor(events, |event| match event {
            barrier::MetaEvent::RecoveryStart { database, .. } => database.take().is_some(),
            _ => false,
        });
    };
    a_caller_left_waiting: Liveness, |events| remove_all(events, |event| matches!(event, barrier::MetaEvent::Answered { .. }));
    a_backfill_that_never_ends: Liveness, |events| {
        remove_all(events, |event| matches!(event, barrier::MetaEvent::JobPhase { phase: Some(Phase::Running), .. }));
    };
}
