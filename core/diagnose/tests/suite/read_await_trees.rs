//! Await-tree dumps in each wrapping, whole and damaged.

use import::Meter;
use import::evidence::{Reading, await_tree};
use model::await_tree::{Dump, SpanKind};
use model::{ActorId, DatabaseId, Epoch, GraphId, JobId, JobKind, Place};

use support::{fixture, read_text};

fn read(text: &str) -> Reading<Dump> {
    assert!(await_tree::recognises(text));
    await_tree::read(text, Place { line: 1, ..Place::default() }, &Meter::default())
}

fn trees_of_report(incident: &str) -> String {
    let report = read_text(&fixture(&format!("incidents/{incident}/input/diagnose.txt")));
    report[report.find("\n--- ").unwrap() + 1..].to_owned()
}

#[test]
fn every_wrapping_gives_the_same_actors() {
    let jobs = |file: &str| {
        let reading = read(&read_text(&fixture(&format!("await-trees/{file}"))));
        assert_eq!(
            (reading.cut, &reading.problems[..], reading.value.workers.len()),
            (false, &[][..], 3),
            "{file}"
        );
        reading
            .value
            .actors
            .iter()
            .map(|tree| (tree.actor, tree.job_name.clone(), tree.job_kind))
            .collect::<Vec<_>>()
    };
    let text = jobs("await_tree_text.json");
    assert_eq!(text[0], (ActorId(0), Some("orders".into()), Some(JobKind::Table)));
    assert_eq!(jobs("await_tree_json.json"), text);
    assert_eq!(jobs("await-tree-dump.txt"), text);
}

#[test]
fn spans_keep_their_kind_age_depth_and_line() {
    let text = "Actor 17: `mv` [22.609s]\n  Epoch 8318328637423616 [!!! 22.602s]\n    HashAgg 1100002718 [980.020ms]  <== \
        current\n      store_get [12.500µs]\n[Detached 4]\n  RemoteInput (actor 9) [1.5s]\n";
    let dump = read(text).value;
    let tree = &dump.actors[0];
    assert_eq!((tree.epoch, tree.age_ms, tree.damaged), (Some(Epoch(8_318_328_637_423_616)), 22_609, false));
    let spans =
        dump.spans(tree).iter().map(|s| (dump.name(s), s.kind, s.age_ms, s.depth, s.line, s.detached));
    assert_eq!(
        spans.collect::<Vec<_>>(),
        [
            ("Epoch", SpanKind::Epoch, 22_602, 1, 2, false),
            ("HashAgg", SpanKind::Operator(0x2718), 980, 2, 3, false),
            ("store_get", SpanKind::Other, 0, 3, 4, false),
            ("RemoteInput", SpanKind::Input(ActorId(9)), 1_500, 1, 6, true),
        ]
    );
}

#[test]
fn worker_states_name_each_graph_and_who_owes_its_barriers() {
    let dump = read(&trees_of_report("lending")).value;
    let [database, job] = &dump.workers[0].graphs[..] else { panic!("two graphs") };
    assert_eq!(
        (database.graph, &database.running[..]),
        (Some(GraphId::of_database(DatabaseId(1))), &[ActorId(1), ActorId(3)][..])
    );
    assert_eq!(job.graph, Some(GraphId::of_job(DatabaseId(1), JobId(7))));
    assert_eq!(
        (job.barriers[0].prev, &job.barriers[0].first_owed_by[..]),
        (Epoch(131_072), &[ActorId(5)][..])
    );
    assert_eq!(job.barriers[1].first_owed_by, []);
}

#[test]
fn a_dump_ends_where_another_output_begins() {
    let text = read_text(&fixture("cases/sink-holds-barrier.txt"));
    let reading = read(&text);
    assert!(text[reading.consumed..].starts_with("dev=> SELECT"));
    let [graph] = &reading.value.workers[0].graphs[..] else { panic!("one graph") };
    assert_eq!((graph.running.len(), &graph.barriers[0].first_owed_by[..]), (8, &[ActorId(211)][..]));
    let once = trees_of_report("farming");
    assert_eq!(read(&once.repeat(2)).consumed, once.len());
}

#[test]
fn sql_in_a_root_gives_a_name_and_nothing_else() {
    let text = "Actor 1: `CREATE SINK IF NOT EXISTS s.\"My \"\"Sink\" FROM t WITH (password = 'hun\nter2')` [5s]\n  Epoch 9 [1s]\n";
    let dump = read(text).value;
    assert_eq!(
        (dump.actors[0].job_name.as_deref(), dump.actors[0].epoch),
        (Some("My \"Sink"), Some(Epoch(9)))
    );
    assert!(!format!("{dump:?}").contains("ter2"));
}

#[test]
fn a_cut_never_leaves_a_shortened_tree_unmarked() {
    let json = read_text(&fixture("incidents/gaming/input/await-tree-worker-1.json"));
    for text in [trees_of_report("lending"), json] {
        let whole = read(&text).value;
        for end in (0..2_500).filter(|&end| text.is_char_boundary(end)) {
            let part =
                await_tree::read(&text[..end], Place { line: 1, ..Place::default() }, &Meter::default())
                    .value;
            for tree in part.actors.iter().filter(|tree| !tree.damaged) {
                let original = whole.actors.iter().find(|other| other.actor == tree.actor).unwrap();
                assert_eq!(tree.spans.len(), original.spans.len(), "cut at {end}");
            }
        }
    }
}

#[test]
fn lost_indentation_is_reported() {
    let reading = read("Actor 1: `mv` [5s]\nEpoch 9 [1s]\nMerge 100000001 [1s]\n");
    assert!(reading.value.actors[0].damaged && reading.problems[0].1.contains("indentation"));
}
