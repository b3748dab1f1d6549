//! Several inputs make one cluster.

use import::{Case, EXPORT_STATEMENT};
use model::{ActorId, FragmentId, InputId, JobId, Label, Origin, Place};
use proptest::prelude::*;

use super::{open, sample, small, small_cluster, stated};
use support::seeded;

fn parts() -> Vec<String> {
    let of_small = [
        "api/fragments_job_10.json",
        "api/streaming_jobs.json",
        "sql/csv/rw_worker_nodes.csv",
        "explain/big_customers.txt",
    ];
    let others = ["small/actors-aligned.txt", "small/fragments-unaligned.txt", "small/cluster-info.txt"];
    of_small.map(small).into_iter().chain(others.map(sample)).collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn order_does_not_matter_and_an_input_can_be_removed(shuffled in Just(parts()).prop_shuffle()) {
        let open_all = |texts: &[String]| open(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        let mut case = open_all(&shuffled);
        prop_assert_eq!(stated(&case), stated(&open_all(&parts())));
        prop_assert_eq!(&case.merged().disagreements, &[]);
        prop_assert!(case.remove(InputId(0)) && !case.remove(InputId(0)));
        prop_assert_eq!(stated(&case), stated(&open_all(&shuffled[1..])));
    }
}

#[test]
fn an_upstream_that_the_input_lacks_is_a_stub_with_its_real_ids() {
    let case = open(&[&small("api/fragments_job_10.json")]);
    let (stub, job) = (&case.cluster().fragments[&FragmentId(3)], &case.cluster().jobs[&JobId(7)]);
    assert!(stub.stub && job.stub);
    assert_eq!((stub.label, stub.job, job.title().as_str()), (Label::Own, job.id, "customer_totals"));
}

#[test]
fn a_disagreement_keeps_the_later_value_and_names_both_places() {
    let case = open(&["id,name,status\n6,orders,CREATED\n", "Later:\nid,name,status\n6,sales,CREATED\n"]);
    let [disagreement] = &case.merged().disagreements[..] else {
        panic!("{:?}", case.merged().disagreements)
    };
    assert_eq!(case.cluster().job_title(JobId(6)), "sales");
    assert_eq!(disagreement.kept, ("\"sales\"".to_owned(), Place { input: InputId(1), line: 3 }));
    assert_eq!(case.line(disagreement.other.1).unwrap(), "6,orders,CREATED");
}

#[test]
fn two_captures_of_a_fragment_are_not_blended() {
    let before = small("sql/csv/rw_actors.csv");
    let after = sample("small/actors-after-alter.csv");
    let case = open(&[&before, &after]);
    assert_eq!(stated(&case), stated(&open(&[&after])));
    assert!(!case.merged().disagreements.is_empty());
    assert!(case.merged().disagreements.iter().all(|disagreement| disagreement.what == "actors"));
}

#[test]
fn a_failure_changes_nothing() {
    let mut case = small_cluster();
    let before = case.merged().clone();
    let broken_job =
        small("api/fragments_job_10.json").replace("\"tableId\":10,\"state\"", "\"tableId\":\"x\",\"state\"");
    for bytes in [&b""[..], b"hello", b"\x1f\x8b\x08\x00 damaged data", b"\x89PNG\0\0", broken_job.as_bytes()]
    {
        assert!(case.add("bad", bytes).is_err());
        assert_eq!(case.merged(), &before);
    }
}

#[test]
fn a_dump_alone_gives_jobs_workers_and_guessed_fragments() {
    let report = sample("small/diagnose.txt");
    let case = open(&[&report[report.find("--- Actor Traces").unwrap()..]]);
    let (cluster, truth) = (case.cluster(), small_cluster());
    assert_eq!((cluster.jobs.len(), cluster.workers.len()), (5, 3));
    assert!(cluster.fragments.values().all(|fragment| fragment.origin == Origin::Assumed));
    let groups = |case: &Case| {
        let fragments = case.cluster().fragments.values();
        let mut groups: Vec<Vec<(ActorId, _)>> = fragments
            .map(|fragment| fragment.actor_list().iter().map(|actor| (actor.id, actor.worker)).collect())
            .collect();
        groups.sort();
        groups
    };
    assert_eq!(groups(&case), groups(&truth));
}

#[test]
fn the_suggestion_is_the_input_that_adds_the_most() {
    let next = |texts: &[&str]| open(texts).merged().suggestion().unwrap();
    let (export, report) = (sample("small/export.json"), sample("small/diagnose.txt"));
    assert_eq!(next(&[&small("sql/csv/rw_actors.csv")]).request, EXPORT_STATEMENT);
    assert_eq!(next(&[&export]).name, "the diagnose report");
    assert!(next(&[&export, &report]).request.ends_with("/streaming_stats"));
}

#[test]
fn plans_without_names_are_numbered_once_there_are_two() {
    let plan = "StreamMaterialize { columns: [a], pk_columns: [] }\n└── StreamValues { rows: [[1:Int32]] }\n";
    let titles =
        |case: &import::Case| case.cluster().jobs.values().map(|job| job.title()).collect::<Vec<_>>();
    assert_eq!(titles(&open(&[plan])), ["planned job"]);
    assert_eq!(titles(&open(&[plan, plan])), ["planned job 1", "planned job 2"]);
}

#[test]
fn a_log_with_a_run_of_nuls_is_still_text() {
    let case = open(&["\0\0\0\0\0\0\0\0ERROR: unconnected worker node 2\n"]);
    assert_eq!(case.merged().evidence.messages[0].causes, ["unconnected worker node 2"]);
}
