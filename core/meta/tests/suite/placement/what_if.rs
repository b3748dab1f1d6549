//! Rehearsing changes.

use meta::placement::*;
use model::ScanType::*;
use model::*;

use super::build::*;
use super::refusals::refused;

fn set(job: u32, parallelism: &str) -> Change {
    Change::JobParallelism { job: JobId(job), parallelism: parallelism.to_owned() }
}

const FOURTH: Change = Change::AddWorker { id: None, parallelism: 4, group: None };

#[test]
fn a_fourth_worker_takes_little_more_than_a_quarter() {
    let world = World::new("3.2", &[4, 4, 4]).with((1..=20).map(|id| table(id, "adaptive")));
    let impact = what_if(&world.cluster, &[FOURTH], import::plan_job).unwrap().impact;
    assert!((25..=29).contains(&(impact.vnodes_moved * 100 / impact.vnodes)), "{impact:?}");
    assert_eq!(impact.actors, Turnover { before: 480, after: 640, removed: 480, added: 640 });
    assert_eq!((impact.channels.before, impact.channels.after), (20 * 144, 20 * 256));
    assert!(impact.lopsided.is_empty());
    assert!(impact.assumed, "the new worker's id is a guess");
}

#[test]
fn an_old_release_keeps_its_actors() {
    let world = World::new("2.1", &[4, 4, 4]).with([table(1, "adaptive")]);
    let impact = what_if(&world.cluster, &[FOURTH], import::plan_job).unwrap().impact;
    assert_eq!(
        (impact.actors, impact.vnodes_moved),
        (Turnover { before: 24, after: 32, removed: 0, added: 8 }, 128)
    );
}

#[test]
fn a_lopsided_choice_is_named_with_its_sql_and_the_jobs_it_drags() {
    let mut world = World::new("3.2", &[4, 4, 4]).with([
        table(1, "3"),
        view(2, "3", 1, UpstreamOnly),
        view(3, "3", 1, SnapshotBackfill),
    ]);
    world.job_mut(1).name = Some(Fact::computed("order \"x\"".to_owned()));
    let Rehearsal { impact, sql, .. } = what_if(&world.cluster, &[set(1, "4")], import::plan_job).unwrap();
    assert_eq!(sql[2..], ["ALTER TABLE <schema>.\"order \"\"x\"\"\" SET PARALLELISM = 4;"]);
    assert_eq!(impact.dragged, [Dragged { job_id: JobId(2), by: JobId(1) }]);
    assert_eq!(
        impact.lopsided,
        [Lopsided { job_id: JobId(1), fragment_id: None, vnodes: vec![85, 85, 43, 43], even: vec![3, 6] }]
    );
    assert_eq!(impact.fragments.iter().map(|moved| moved.fragment_id.0).collect::<Vec<_>>(), [10, 11, 21]);

    let notes = what_if(&world.cluster, &[set(2, "6")], import::plan_job).unwrap().notes;
    assert!(notes[0].starts_with("F21 does not take the new parallelism: it follows order"), "{notes:?}");
}

#[test]
fn every_lopsided_job_is_counted() {
    let world = World::new("3.2", &[4, 4, 4]).with((1..=25).map(|id| table(id, "3")));
    let changes: Vec<_> = (1..=25).map(|id| set(id, "4")).collect();
    let impact = what_if(&world.cluster, &changes, import::plan_job).unwrap().impact;
    assert_eq!((impact.lopsided.len(), impact.also_lopsided), (20, Vec::from_iter((21..=25).map(JobId))));
}

#[test]
fn groups_and_overrides_move_only_what_they_name() {
    let world = World::today().with([table(1, "4"), view(2, "adaptive", 1, SnapshotBackfill)]);
    let changes = [
        Change::AddWorker { id: Some(WorkerId(9)), parallelism: 3, group: Some("etl".to_owned()) },
        Change::ResourceGroup { job: JobId(2), group: "etl".to_owned() },
        Change::FragmentParallelism { fragment: FragmentId(21), parallelism: "2".to_owned() },
    ];
    let Rehearsal { after, impact, sql, .. } = what_if(&world.cluster, &changes, import::plan_job).unwrap();
    let workers =
        |id| layout(&after.fragments[&FragmentId(id)]).into_iter().map(|placed| placed.0).collect::<Vec<_>>();
    assert_eq!((workers(20), workers(21), impact.vnodes_moved), (vec![9; 3], vec![9; 2], 512));
    assert_eq!(
        sql.iter().filter(|line| !line.starts_with("--")).collect::<Vec<_>>(),
        [
            "ALTER MATERIALIZED VIEW <schema>.j2 SET RESOURCE_GROUP TO etl;",
            "ALTER FRAGMENT 21 SET PARALLELISM = 2;"
        ]
    );
}

#[test]
fn a_backfill_stops_a_statement_and_delays_scaling_but_not_recovery() {
    let mut world = World::today().with([
        table(1, "adaptive"),
        view(2, "adaptive", 1, SnapshotBackfill),
        table(3, "adaptive"),
    ]);
    world.job_mut(2).status = Some(Fact::computed(JobStatus::Creating));
    refused(
        what_if(&world.cluster, &[set(1, "2")], import::plan_job),
        RefusalKind::Blocked,
        Consequence::Reject,
        &["j1", "j2"],
    );
    let moved = |change| what_if(&world.cluster, &[change], import::plan_job).unwrap().impact.fragments.len();
    assert_eq!((moved(FOURTH), moved(Change::RemoveWorker { worker: WorkerId(2) })), (2, 6));
}

#[test]
fn impossible_changes_say_why() {
    let world = World::new("3.2", &[4]).with([table(1, "4")]);
    let message = |change| what_if(&world.cluster, &[change], import::plan_job).unwrap_err().to_string();
    assert!(message(set(1, "0")).starts_with("Parallelism 0"));
    assert!(message(set(1, "257")).contains("256"));
    assert!(message(set(7, "2")).contains("no job 7"));
    assert!(message(Change::RemoveWorker { worker: WorkerId(1) }).starts_with("No worker is left"));
    assert!(
        message(Change::ResourceGroup { job: JobId(1), group: "etl".to_owned() })
            .contains("No release takes ALTER TABLE")
    );
    assert!(message(Change::Release { release: "soon".to_owned() }).contains("not a release"));
}

#[test]
fn why_retraces_the_draw() {
    let world = World::today().with([table(7, "3").vnodes(16)]);
    let why = why(&world.cluster, FragmentId(70), ActorId(0)).unwrap();
    let text = |title| &why.steps.iter().find(|step| step.title == title).unwrap().text;
    assert!(why.matches && !why.assumed);
    assert!(text("Share").contains("3 × 2 ÷ 8 = 0.75"), "{why:?}");
    assert!(
        text("Draw").contains("0.2852 for worker 2, 0.6289 for worker 1 and 1.0325 for worker 3"),
        "{why:?}"
    );
    assert!(text("Vnodes").contains("4 of the 16"), "{why:?}");
}

#[test]
fn a_backfill_also_holds_the_neighbours_of_its_upstream_and_their_scaling_command() {
    let views = [view(2, "adaptive", 1, SnapshotBackfill), view(3, "adaptive", 1, SnapshotBackfill)];
    let others = (4..=14).map(|id| table(id, "adaptive"));
    let mut world = World::today().with([table(1, "adaptive")]).with(views).with(others);
    world.job_mut(2).status = Some(Fact::computed(JobStatus::Creating));
    let names = ["j3", "j1", "j2", "cannot reschedule jobs"];
    refused(
        what_if(&world.cluster, &[set(3, "2")], import::plan_job),
        RefusalKind::BordersOnBackfill,
        Consequence::Reject,
        &names,
    );
    for changes in [&[FOURTH][..], &[FOURTH, Change::Afresh]] {
        let Rehearsal { after, impact, notes, .. } =
            what_if(&world.cluster, changes, import::plan_job).unwrap();
        let moved = impact.fragments.iter().map(|moved| after.fragments[&moved.fragment_id].job);
        assert_eq!(moved.collect::<std::collections::BTreeSet<_>>(), jobs(&[13, 14]));
        assert!(notes.iter().any(|note| note.starts_with("A backfill holds j1, j2, j3")), "{notes:?}");
    }
}

#[test]
fn a_release_that_is_not_known_is_refused_or_named() {
    for release in ["9.9", "3.3", "2.9"] {
        assert!(parse_release(release).unwrap_err().message.starts_with("Barrierscope knows v2.0 to"));
    }
    assert_eq!(parse_release("3.2.5"), Ok(Release::new(3, 2, 5)));
    let mut world = World::today().with([table(1, "2")]);
    world.cluster.release = Some(Fact::computed(Release::new(4, 0, 0)));
    assert!(
        what_if(&world.cluster, &[], import::plan_job).unwrap().notes[0]
            .starts_with("Barrierscope does not know v4.0.0")
    );
}

#[test]
fn an_attached_plan_needs_a_free_name() {
    let world = World::today().with([table(1, "2")]);
    let plan = "Fragment 0\nStreamMaterialize { columns: [a], stream_key: [], pk_columns: [], pk_conflict: NoCheck }\n└── StreamValues { rows: [[1:Int32]] }\n";
    let attach = |name: &str| Change::AttachPlan { name: name.to_owned(), plan: plan.to_owned() };
    assert_eq!(
        what_if(&world.cluster, &[attach("a"), attach("b")], import::plan_job).unwrap().after.jobs.len(),
        3
    );
    for changes in [&[attach("j1")][..], &[attach("a"), attach("a")]] {
        refused(
            what_if(&world.cluster, changes, import::plan_job),
            RefusalKind::NameTaken,
            Consequence::Reject,
            &["another name"],
        );
    }
}

#[test]
fn a_plan_that_would_be_refused_is_placed_with_a_note() {
    let scan = |table: &str, kind: &str| {
        format!(
            "StreamTableScan {{ table: {table}, columns: [a], stream_scan_type: {kind} }}\n├── Upstream\n└── BatchPlanNode\n"
        )
    };
    let plan = |second: &str| {
        let join = "StreamMaterialize { columns: [a] }\n└── StreamHashJoin { type: Inner }\n    ├── StreamExchange Hash([0]) from 1\n    └── StreamExchange Hash([0]) from 2\n";
        let text = format!(
            "Fragment 0\n{join}\nFragment 1\n{}\nFragment 2\n{}",
            scan("t", "SnapshotBackfill"),
            scan("u", second)
        );
        let mut case = import::Case::default();
        case.add("plan", text.as_bytes()).unwrap();
        what_if(case.cluster(), &[Change::Afresh], import::plan_job).unwrap().notes.concat()
    };
    assert_eq!(plan("SnapshotBackfill"), "");
    assert!(plan("ArrangementBackfill").contains("SET streaming_use_snapshot_backfill = false"));
}
