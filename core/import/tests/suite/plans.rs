//! Every form of `EXPLAIN` and `DESCRIBE`.

use import::{Case, plan_job};
use model::{
    Cluster, DispatcherType, FragmentId, JobId, JobKind, Known, Label, OperatorDetail, Origin, ScanType,
};

use super::{open, open_files, problems, refusal, sample, small, small_cluster, stated};
use support::{fixture, read_text, shared};

/// The plan's own fragments, then its inner edges of each type.
fn counts(case: &Case) -> [usize; 5] {
    let cluster = case.cluster();
    let inner = |kind| {
        cluster
            .edges()
            .filter(|(edge, _)| {
                !cluster.fragments[&edge.upstream].stub && edge.dispatcher.get() == Some(kind)
            })
            .count()
    };
    let own = cluster.fragments.values().filter(|fragment| !fragment.stub).count();
    [
        own,
        inner(DispatcherType::Hash),
        inner(DispatcherType::Broadcast),
        inner(DispatcherType::Simple),
        inner(DispatcherType::NoShuffle),
    ]
}

#[test]
fn published_plans_have_the_expected_fragments_and_edges() {
    let Some(folder) = shared("corpus/public/explain-distsql") else { return };
    let expected = read_text(&folder.join("expected.tsv"));
    for row in expected.lines().skip(1) {
        let (file, numbers) = row.split_once('\t').unwrap();
        let numbers: Vec<usize> = numbers.split('\t').map(|number| number.parse().unwrap()).collect();
        assert_eq!(counts(&open_files([folder.join(file)]))[..], numbers, "{file}");
    }
    assert_eq!(expected.lines().count(), 480);
}

#[test]
fn every_frame_of_a_published_sample_gives_the_same() {
    let Some(folder) = shared("corpus/public/psql-frames") else { return };
    let frames = [
        ["catalog--csv", "catalog--expanded", "catalog--unaligned"],
        ["describe--aligned", "describe--csv", "describe--expanded"],
        ["distsql--aligned", "distsql--unicode_border", "distsql--wrapped"],
    ];
    for names in frames {
        let [first, second, third] =
            names.map(|name| stated(&open_files([folder.join(format!("{name}.txt"))])));
        assert!(first.len() >= 8);
        assert_eq!((&second, &third), (&first, &first), "{names:?}");
    }
}

#[test]
fn all_forms_of_one_plan_give_one_graph() {
    let expected = stated(&open(&[&sample("plans/distsql.txt")]));
    assert_eq!(expected["fragment 2 operators"], "0Filter 1StreamScan 2Merge 2BatchPlan ");
    assert_eq!(expected["edge 3 to 1 type"], "Hash");
    for form in
        ["distsql-verbose", "distsql-wrapped", "distsql-dot", "plain", "verbose", "json", "dot", "trace"]
    {
        let case = open(&[&sample(&format!("plans/{form}.txt"))]);
        assert_eq!(stated(&case), expected, "{form}");
        assert_eq!(problems(&case), [""; 0], "{form}");
        let stubs: Vec<String> =
            case.cluster().jobs.values().filter(|job| job.stub).map(|job| job.title()).collect();
        assert_eq!(stubs, ["purchases", "users"], "{form}");
    }
}

#[test]
fn other_forms_are_answered_with_the_one_to_send() {
    assert!(refusal(&sample("plans/xml.txt")).starts_with("line 3: this is a plan as XML; send "));
    assert!(refusal(&sample("plans/yaml.txt")).starts_with("line 3: this is a plan as YAML; send "));
    assert!(refusal(&sample("plans/batch-query.txt")).contains("not of a streaming job"));
    assert!(refusal(r#"{"root_stage_id": 0, "stages": {}}"#).contains("not of a streaming job"));
}

#[test]
fn a_shared_subtree_is_built_once_and_its_second_edge_takes_a_detour() {
    let plan = "StreamMaterialize { columns: [a] }
└─StreamUnion { all: true }
  ├─StreamShare { id: 2 }
  │ └─StreamSource { source: s }
  └─StreamShare { id: 2 }
    └─StreamSource { source: s }";
    let case = open(&[plan]);
    assert_eq!(counts(&case), [3, 0, 0, 0, 3]);
    assert_eq!(stated(&case)["fragment 2 operators"], "0NoOp 1Merge ");
}

#[test]
fn a_plan_attaches_to_the_open_cluster_by_name_and_takes_free_keys() {
    let mut case = small_cluster();
    let text = format!(
        "dev=> EXPLAIN (DISTSQL) CREATE MATERIALIZED VIEW \"Totals\" AS SELECT 1;\n{}",
        small("explain/customer_totals.txt")
    );
    case.add("plan", text.as_bytes()).unwrap();
    let cluster = case.cluster();
    let job = cluster.jobs.values().find(|job| job.planned).unwrap();
    assert_eq!((job.title().as_str(), job.kind.get()), ("Totals", Some(JobKind::MaterializedView)));
    assert_eq!(job.fragments, [FragmentId(9), FragmentId(10)]);
    let scan = &cluster.fragments[&FragmentId(10)];
    assert_eq!((scan.label, scan.inputs[0].upstream), (Label::Local(1), FragmentId(1)));
    assert!(cluster.jobs.values().all(|job| !job.stub));
}

#[test]
fn a_plan_becomes_a_job_of_a_given_cluster() {
    let text = small("explain/customer_totals.txt");
    let planned = plan_job(&text, small_cluster().cluster()).unwrap();
    assert_eq!((planned.graph.fragments.len(), planned.stubs.len()), (2, 0));
    let scan = planned.graph.fragments[1].operators.value().unwrap().0[0].detail.clone();
    assert_eq!(
        scan,
        OperatorDetail::Scan { job: Some(JobId(6)), table_name: Some("orders".to_owned()), scan_type: None }
    );
    assert_eq!(plan_job(&text, &Cluster::default()).unwrap().stubs[0].job.title(), "orders");
    let cut = &text[..text.find("Fragment 1").unwrap()];
    assert!(plan_job(cut, &Cluster::default()).unwrap_err().to_string().contains("lacks fragment 1"));
}

#[test]
fn scans_whose_type_is_not_printed_are_told_by_their_place() {
    let scan_types = |name: &str| {
        let case = open_files([fixture(&format!("clusters/mixed/explain/{name}.txt"))]);
        let trees = case.cluster().fragments.values().filter_map(|fragment| fragment.operators.value());
        let scans = trees.flat_map(|tree| tree.iter()).filter_map(|operator| match operator.detail {
            OperatorDetail::Scan { scan_type, .. } => Some(scan_type),
            _ => None,
        });
        scans.collect::<Vec<_>>()
    };
    assert_eq!(scan_types("enriched"), [None, Some(ScanType::UpstreamOnly)]);
    assert_eq!(scan_types("analytics.users_copy"), [Some(ScanType::CrossDbSnapshotBackfill)]);
}

#[test]
fn a_descriptions_guessed_edges_give_way_to_listed_ones() {
    let origins = |case: &Case| {
        case.cluster().fragments[&FragmentId(7)]
            .inputs
            .iter()
            .map(|edge| (edge.upstream.0, edge.origin == Origin::Assumed))
            .collect::<Vec<_>>()
    };
    let description = sample("plans/describe.txt");
    assert_eq!(origins(&open(&[&description])), [(8, true), (9, true)]);
    assert_eq!(origins(&open(&[&description, &sample("plans/rw_fragments.csv")])), [(8, false), (9, false)]);
}

#[test]
fn an_analysis_has_inputs_in_plan_order_and_joins_the_cluster_by_its_actors() {
    let alone = open(&[&sample("plans/analyze.txt")]);
    assert_eq!(stated(&alone)["fragment 2 operators"], "0Filter 1StreamScan 2Merge 2BatchPlan ");
    assert_eq!(stated(&alone)["actor 52 fragment"], "2");
    let joined = open(&[&sample("plans/analyze-csv.txt"), &sample("plans/rw_actors.csv")]);
    assert!(joined.cluster().fragments.values().all(|fragment| fragment.label == Label::Own));
    let root = &joined.merged().live.operator_rates[0];
    assert_eq!(
        (root.fragment, root.kind.as_str(), root.rows_per_second),
        (FragmentId(6), "Materialize", Some(10.0))
    );
}

#[test]
fn a_backfill_order_is_kept_by_name() {
    let case = open(&["digraph G {\n  \"public.a\" -> \"public.b\";\n}\n"]);
    assert_eq!(case.merged().live.backfill_order, [("public.a".to_owned(), "public.b".to_owned())]);
}

#[test]
fn a_delta_join_is_one_plan_though_its_operators_have_bare_names() {
    let plain = sample("plans-with-bare-names/delta-join.txt");
    let verbose = plain.replace("Lookup\n", "Lookup { output: [ isbn ], stream key: [ isbn ] }\n");
    for text in [plain.clone(), verbose, plain.replace('\n', "\r\n\r\n")] {
        let case = open(&[&text]);
        assert_eq!((counts(&case), problems(&case)), ([6, 5, 0, 0, 2], vec![]));
        assert_eq!(case.cluster().jobs.values().filter(|job| job.planned).count(), 1);
    }
    let cut = &plain[..plain.rfind("├──").unwrap()];
    assert!(problems(&open(&[cut])).concat().contains("the plan is cut"));
}

#[test]
fn a_plan_reads_the_only_shared_source_that_has_its_columns() {
    let source = |id: u32, columns: &str| {
        let node =
            format!(r#"{{"identity":"StreamSource {{ source: s, columns: [{columns}] }}","source":{{}}}}"#);
        format!(
            "{{\"tableId\":{id},\"fragments\":{{\"{id}\":{{\"fragmentId\":{id},\"nodes\":{node}}}}},\"actorStatus\":{{}}}}\n\
             id,name,relation_type\n{id},s{id},source\n"
        )
    };
    let sources = [source(6, "a, b"), source(7, "a, c"), source(8, "payload, _rw_offset, _rw_table_name")];
    let read_by = |reader: &str| {
        let plan = format!(
            "Fragment 0\nStreamMaterialize {{ columns: [a] }}\n└── {reader}\n    └── Upstream\n\nTable 0 {{ distribution key: [] }}\n"
        );
        let case = open(&[&plan, &sources[0], &sources[1], &sources[2]]);
        let cluster = case.cluster();
        let [(edge, _)] = cluster.edges().collect::<Vec<_>>()[..] else { panic!("{reader}") };
        assert_eq!(edge.dispatcher.get(), Some(DispatcherType::NoShuffle));
        let upstream = &cluster.fragments[&edge.upstream];
        (!upstream.stub).then_some((upstream.job.0, edge.origin))
    };
    assert_eq!(read_by("StreamSourceScan { columns: [a, c] }"), Some((7, Origin::Assumed)));
    assert_eq!(read_by("StreamSourceScan { columns: [b] }"), Some((6, Origin::Assumed)));
    assert_eq!(read_by("StreamCdcFilter"), Some((8, Origin::Assumed)));
    assert_eq!(read_by("StreamSourceScan { columns: [a] }"), None);
    assert_eq!(read_by("StreamSourceScan { columns: [z] }"), None);
}
