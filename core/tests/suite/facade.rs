//! The public API: `Cluster` and its `Reports`.

use barrierscope_core::Cluster;
use barrierscope_core::engine::Engine;
use barrierscope_core::messages::{Reply, Request};
use barrierscope_core::player::{ViewOptions, draw};

const DUMP: &[u8] = include_bytes!("../../../assets/examples/stuck/diagnose.txt.gz");

#[test]
fn the_typed_results_are_those_of_the_json() {
    let mut cluster = Cluster::default();
    cluster.add("diagnose.txt.gz", DUMP).unwrap();
    let reports = cluster.reports().unwrap();
    let (inspection, diagnosis) = (reports.inspect(), reports.diagnose(None));
    assert!(!inspection.fragments.is_empty() && !diagnosis.findings.is_empty());
    assert_eq!(serde_json::to_string(&inspection).unwrap(), cluster.inspect().unwrap());
    assert_eq!(
        serde_json::to_string(&reports.diagnosis_report(&diagnosis)).unwrap(),
        cluster.diagnose().unwrap()
    );
}

#[test]
fn only_verbatim_clusters_quote_a_credential() {
    let scenario = b"CREATE TABLE t; AT 0s CAPTION 'see postgres://ann:Tr0ub4dor3xyz@db/x'; RUN 2s;";
    let quotes = |mut cluster: Cluster, other: Cluster| {
        cluster.add_input_or_scenario("scenario", scenario).unwrap();
        let [reports, _] = Cluster::reports_of([&cluster, &other]).unwrap();
        let mut player = reports.player(None, ViewOptions::default()).unwrap();
        draw(&mut player, Default::default()).svg.contains("Tr0ub4dor3xyz")
    };
    assert!(quotes(Cluster::verbatim(), Cluster::verbatim()));
    assert!(!quotes(Cluster::verbatim(), Cluster::default()));
    assert!(!quotes(Cluster::default(), Cluster::default()));
}

#[test]
fn a_second_scenario_is_refused_and_the_first_stays() {
    let files: [&[u8]; 2] = [b"CREATE TABLE t; RUN 2s;", b"CREATE TABLE u; RUN 3s;"];
    let mut cluster = Cluster::default();
    cluster.add_input_or_scenario("a", files[0]).unwrap();
    let refusal = cluster.add_input_or_scenario("b", files[1]).unwrap_err().to_string();
    assert_eq!(refusal, "b: this is a second scenario, and only one can run");
    assert_eq!(cluster.reports().unwrap().simulate(None, 0).unwrap().duration(), 2_000);

    let request = Request::Open(vec!["a".into(), "b".into()]);
    let Reply::Overview(overview) = Engine::default().handle(request, &files) else { panic!("no overview") };
    assert_eq!(overview.duration, 2_000);
    assert!(overview.notices[0].detail.contains("a second scenario"));
}
