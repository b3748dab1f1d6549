//! The outputs that no other test reads, each with a value that it states.

use import::Case;
use model::{JobId, Known, TableId, WorkerId};

use super::{open, open_files, problems, sample, small, small_cluster, stated};
use support::fixture;

/// Opens a sample, which must be of `format` and have no problem.
fn output(name: &str, format: &str) -> Case {
    let case = open_files([fixture("outputs").join(name)]);
    let read = &case.inputs().next().unwrap().outputs[0];
    assert_eq!((&*read.format, &read.skipped, problems(&case)), (format, &None, vec![]), "{name}");
    case
}

#[test]
fn outputs_about_the_graph_agree_with_the_job_files() {
    let known = stated(&small_cluster());
    for (name, format, fact) in [
        ("rw_actor_infos.csv", "actors' operators and dispatchers", "edge 3 to 5 type"),
        ("describe-fragment.txt", "DESCRIBE FRAGMENT", "fragment 8 distribution"),
        ("fragment_to_relation_map.json", "jobs by fragment", "fragment 5 job"),
        ("relation_id_infos.json", "actors by job", "actor 81 fragment"),
    ] {
        assert_eq!(stated(&output(name, format))[fact], known[fact], "{name}");
    }
}

#[test]
fn the_export_is_the_same_in_each_of_psqls_frames() {
    let bare = stated(&open(&[&sample("small/export.json")]));
    assert_eq!(bare["job 10 name"], "\"big_customers\"");
    for name in ["export-aligned.txt", "export-csv.csv", "export-expanded.txt"] {
        assert_eq!(stated(&output(name, "export")), bare, "{name}");
    }
}

#[test]
fn tables_of_a_running_cluster_give_their_values() {
    let live = |name, format| output(name, format).merged().live.clone();
    let backfill = &live("rw_backfill_info.csv", "backfills").backfills[0];
    assert_eq!((backfill.job, backfill.upstream), (Some(JobId(10)), JobId(6)));
    assert!(live("rw_depend.csv", "dependencies").dependencies.contains(&(JobId(10), JobId(7))));
    assert_eq!(live("rw_recovery_info.csv", "recovery states").recovery[0].state, "UNKNOWN");
    assert_eq!(live("rw_table_stats.csv", "table sizes").tables[&TableId(12)].bytes, Some(3_800 + 7_292));
    assert_eq!(live("subscriptions.json", "subscriptions").subscriptions[0].retention_secs, Some(86_400));
    let totals = output("rw_worker_actor_count.csv", "actors per worker");
    assert_eq!(totals.cluster().workers[&WorkerId(1)].actor_count.get(), Some(28));
    let splits = output("source-split-info.txt", "risectl meta source-split-info");
    assert_eq!(stated(&splits)["actor 140 splits"], "3-2");
}

#[test]
fn internal_tables_name_their_jobs() {
    let mut case = output("rw_internal_table_info.csv", "internal tables");
    case.add("fragments", small("sql/csv/rw_fragment_infos.csv").as_bytes()).unwrap();
    assert_eq!(case.cluster().job_title(JobId(12)), "orders_by_customer");
}

#[test]
fn a_backfill_order_gives_its_pairs() {
    let case = open(&["digraph G {\n  \"a\" -> \"b\";\n}\n"]);
    assert_eq!(case.merged().live.backfill_order, [("a".to_owned(), "b".to_owned())]);
}
