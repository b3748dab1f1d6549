//! The checks that read await trees.

use diagnose::Severity::{Error, Note, Warning};
use diagnose::{Confidence, Diagnosis, Health};
use model::{ActorId, Epoch, WorkerId};

use super::inputs::*;

/// Actor 1 is F1, actors 10 to 13 are F2, and actor 20 is F3.
pub fn actors() -> String {
    actors_among(&[1, 10, 11, 12, 13, 20])
}

pub fn actors_among(ids: &[u32]) -> String {
    let rows = ids.iter().map(|id| format!("{id};{};{}", 1 + id / 10, 1 + u32::from(*id > 11)));
    table("actor_id;fragment_id;worker_id", rows)
}

/// Table `t` feeds view `v`, which feeds `w`. The first `holding` actors of `v` have had `spans` for `age` seconds.
pub fn chain(holding: u32, age: f64, spans: &str) -> String {
    let mut trees =
        vec![tree(1, "t", epoch(2), age - 2.0, "dispatch_chunk; >Output (actor 10); Dml; >Source")];
    trees.extend((10..14).map(|actor| match actor - 10 < holding {
        true => tree(actor, "v", epoch(0), age, spans),
        false => tree(actor, "v", epoch(1), age - 1.0, "Materialize; >Merge; >>LocalInput (actor 1)"),
    }));
    trees.push(tree(20, "w", epoch(0), age, "Materialize; >Merge; >>LocalInput (actor 10)"));
    let issued = || (0..age as u64).map(epoch);
    dump(&trees, &[graph_state(None, &[1, 10, 11], issued()), graph_state(None, &[12, 13, 20], issued())])
}

fn held(holding: u32, age: f64, spans: &str) -> Diagnosis {
    of(&[&actors(), &chain(holding, age, spans)])
}

/// Every actor is on one epoch, waits for input, and has `more` beside that.
fn idle(age: f64, more: &str, issued: u64) -> String {
    let trees = [tree(1, "t", epoch(0), age, "Source; >receive_barrier"), tree(10, "v", epoch(0), age, more)];
    dump(&trees, &[graph_state(None, &[1, 10], (0..issued).map(epoch))])
}

const WAITING: &str = "Materialize; >Merge; >>LocalInput (actor 1)";

#[test]
fn stuck_barrier_blames_the_busy_and_never_those_that_wait() {
    let diagnosis = held(4, 20.0, "Materialize; >Filter");
    let finding = diagnosis.fires("stuck-barrier", Warning, &[2]);
    assert_eq!((finding.confidence, finding.actors.len()), (Confidence::Likely, 4));
    assert_eq!(
        finding.chain.iter().map(|link| link.title.as_str()).collect::<Vec<_>>(),
        ["F1 of t", "F2 of v"]
    );
    assert!(
        finding.detail.contains("(2026-08-21 00:00:00 UTC), with 20 barriers queued"),
        "{}",
        finding.detail
    );
    assert!(
        statements(finding)
            .starts_with("ALTER TABLE <schema>.t SET dml_rate_limit = <rows a second>;\nRECOVER;\nDROP ")
    );
    held(4, 60.0, "Materialize; >Filter").fires("stuck-barrier", Error, &[2]);
}

#[test]
fn stuck_barrier_needs_an_old_epoch_and_a_barrier_that_is_owed() {
    held(4, 9.0, "Materialize; >Filter").passes("stuck-barrier");
    let all_idle = of(&[&idle(300.0, WAITING, 0)]);
    all_idle.passes("stuck-barrier");
    assert_eq!(all_idle.health, Health::NotEnoughToTell);
    of(&[&idle(0.5, "Materialize; >Merge@500", 0)]).passes("stuck-barrier");
    let slow_interval = table("Name;Value;Description;Mutable", ["barrier_interval_ms;5000;x;t"]);
    of(&[&slow_interval, &chain(4, 20.0, "Filter")]).passes("stuck-barrier");
    let just_issued =
        [tree(1, "t", epoch(60), 0.1, "Source; >receive_barrier"), tree(10, "v", epoch(0), 60.1, WAITING)];
    of(&[&dump(&just_issued, &[graph_state(None, &[1, 10], [epoch(0)])])]).passes("stuck-barrier");
}

#[test]
fn a_second_dump_confirms_the_root_in_either_order() {
    let (first, second) = (chain(4, 20.0, "Filter"), chain(4, 45.0, "Filter"));
    for diagnosis in [of(&[&actors(), &first, &second]), of(&[&actors(), &second, &first])] {
        let finding = diagnosis.fires("stuck-barrier", Warning, &[2]);
        assert_eq!(finding.confidence, Confidence::Confirmed);
        assert!(finding.detail.contains("25 s earlier shows the same epoch"));
    }
    assert_eq!(of(&[&actors(), &first, &first]).findings[0].confidence, Confidence::Likely);
}

#[test]
fn a_sender_is_the_root_only_if_it_multiplies_rows() {
    let with_sender = |operator: &str| {
        let sender = tree(
            1,
            "t",
            epoch(0),
            20.0,
            &format!("dispatch_chunk@0.2; >Output (actor 10)@0.2; {operator}@0.2; >Merge@0.2"),
        );
        of(&[&actors(), &dump(&[sender, tree(10, "v", epoch(0), 20.0, "HashAgg")], &[])])
    };
    with_sender("StreamScan").fires("stuck-barrier", Warning, &[2]);
    with_sender("HashJoin").fires("stuck-barrier", Warning, &[1]);
}

#[test]
fn an_actor_with_a_backlog_and_a_cycle_of_waits_are_roots() {
    held(4, 20.0, "Materialize; >Merge@0.1").fires("stuck-barrier", Warning, &[2]);
    let blocked = |actor, target| {
        tree(actor, "v", epoch(0), 20.0, &format!("dispatch_chunk; >Output (actor {target})"))
    };
    let diagnosis = of(&[&actors(), &dump(&[blocked(1, 10), blocked(10, 20), blocked(20, 10)], &[])]);
    assert!(diagnosis.fires("stuck-barrier", Warning, &[2, 3]).headline.starts_with("A deadlock"));
}

#[test]
fn a_damaged_tree_is_never_blamed() {
    let text = chain(4, 20.0, WAITING);
    let cut = &text[..text.find("      Merge A").unwrap()];
    assert!(of(&[&actors(), cut]).findings.iter().all(|finding| finding.fragments.is_empty()));
}

#[test]
fn barrier_pileup() {
    of(&[&idle(0.5, WAITING, 200)]).fires("barrier-pileup", Warning, &[]);
    of(&[&idle(0.5, WAITING, 199)]).passes("barrier-pileup");
    held(4, 300.0, "Filter").passes("barrier-pileup");
    let replaying = [graph_state(Some(7), &[10], (0..300).map(epoch))];
    of(&[&dump(&[tree(10, "v", epoch(0), 0.5, "StreamScan")], &replaying)]).passes("barrier-pileup");
}

#[test]
fn barriers_far_behind_name_who_the_rows_wait_for() {
    let behind = |dispatch: &str| {
        let sender = tree(1, "t", epoch(2), 3.0, &format!("{dispatch}; >Output (actor 10)"));
        let sink = tree(10, "s", epoch(0), 3.0, "Sink; >in_mem_recv_truncated_epoch");
        of(&[
            &actors_among(&[1, 10]),
            &dump(&[sender, sink], &[graph_state(None, &[1, 10], (0..90).map(epoch))]),
        ])
    };
    let with_rows = behind("dispatch_chunk");
    with_rows.fires("sink-blocks-barrier", Warning, &[2]);
    with_rows.fires("barrier-pileup", Warning, &[2]);
    with_rows.passes("stuck-barrier");
    assert!(
        behind("dispatch_barrier_batch")
            .verdict
            .starts_with("Not enough to tell: barriers flow but are 89 s behind")
    );
}

#[test]
fn checkpoint_stalled() {
    let with = |section: &str, span: &str| {
        of(&[&format!("{}--- {section} ---\n>> Task\nTask [99s]\n  {span}\n", idle(0.5, WAITING, 0))])
    };
    with("Inflight Barrier Traces", "sync_epoch (epoch 9) [60s]").fires("checkpoint-stalled", Error, &[]);
    with("Inflight Barrier Traces", "sync_epoch (epoch 9) [59s]").passes("checkpoint-stalled");
    with("Meta Traces", "commit_epoch [10s]").fires("checkpoint-stalled", Warning, &[]);
    with("Meta Traces", "commit_epoch [9s]").passes("checkpoint-stalled");
    of(&[&format!("{}> Epoch {}: AllCollected\n", idle(0.5, WAITING, 0), epoch(0))])
        .passes("checkpoint-stalled");
}

#[test]
fn storage_write_stall() {
    let diagnosis = held(4, 20.0, "Materialize; >store_flush; >>hummock_require_memory");
    assert!(diagnosis.fires("storage-write-stall", Error, &[2]).detail.contains("write buffer is full"));
    assert_eq!(diagnosis.findings[1].follows_from.as_deref(), Some("storage-write-stall"));
    held(4, 20.0, "Materialize; >store_flush@2").passes("storage-write-stall");
    let farming = of_case(&incident("farming/input"));
    assert_eq!(farming.findings[0].remedy[0].text, "Restart compactor 3.");
}

#[test]
fn storage_read_stall() {
    held(1, 20.0, "Materialize; >store_get").fires("storage-read-stall", Warning, &[2]);
    held(2, 20.0, "Materialize; >store_iter@0.01; >>fetch_block@0.01").fires(
        "storage-read-stall",
        Warning,
        &[2],
    );
    held(1, 20.0, "Materialize; >store_get@2").passes("storage-read-stall");
    held(4, 5.0, "Materialize; >store_get").passes("storage-read-stall");
}

#[test]
fn sink_blocks_barrier() {
    let java = "--- JVM Stack Traces ---\n>> Worker 1\n\"jdbc:x?password=hunter2\"\n  at java.base/java.net.Socket.read(S.java:1)\n  at \
        com.risingwave.connector.JDBCSink.write(J.java:2)\n";
    let diagnosis = of(&[
        &actors(),
        &(chain(4, 20.0, "Sink; >consume_log (sink_id 9); >in_mem_recv_truncated_epoch") + java),
    ]);
    let finding = diagnosis.fires("sink-blocks-barrier", Error, &[2]);
    assert!(finding.detail.contains("sink 9") && finding.evidence[1].text.contains("java.net.Socket.read"));
    assert!(!format!("{diagnosis:?}").contains("hunter2"));
    held(4, 20.0, "Sink; >Consume Log; >>wait_delivery").fires("sink-blocks-barrier", Error, &[2]);
    held(4, 20.0, "Sink; >consume_log (sink_id 9); >>sink_wait_delivery; >Merge")
        .passes("sink-blocks-barrier");
}

#[test]
fn udf_stall() {
    let diagnosis = held(4, 20.0, "Project; >udf_call(geocode)");
    assert!(diagnosis.fires("udf-stall", Error, &[2]).headline.starts_with("Function geocode in F2 of v"));
    held(4, 5.0, "Project; >udf_call(geocode)").passes("udf-stall");
}

#[test]
fn join_amplification() {
    held(4, 20.0, "HashJoin").fires("join-amplification", Warning, &[2]);
    let line = |rows| {
        format!(
            "2026-01-01T00:00:00Z  WARN x: large rows matched for join key matched_rows_len={rows} join_key=K actor_id=3 fragment_id=6"
        )
    };
    assert!(
        of(&[&line(10_000)]).fires("join-amplification", Warning, &[6]).detail.contains("10,000 on key K")
    );
    let few = of(&[&line(9_999)]);
    few.skips("join-amplification");
    few.fires("known-error", Note, &[]);
    of_case(&incident("retail/input/export.json")).skips("join-amplification");
    of_case(&incident("recipes/input")).passes("join-amplification");
}

#[test]
fn temporal_filter_burst() {
    let clock = tree(30, "v", epoch(1), 19.0, "Now");
    let with_clock =
        chain(4, 20.0, "DynamicFilter; >store_iter@2").replace("--- Barrier", &format!("{clock}--- Barrier"));
    of(&[&actors(), &with_clock]).fires("temporal-filter-burst", Warning, &[2]);
    held(4, 20.0, "DynamicFilter").skips("temporal-filter-burst");
    of_case(&incident("coupons/input/export.json")).skips("temporal-filter-burst");
}

#[test]
fn hot_actor() {
    assert_eq!(held(1, 20.0, "HashAgg").fires("hot-actor", Warning, &[2]).actors, [ActorId(10)]);
    held(2, 20.0, "HashAgg").passes("hot-actor");
    let beside = |sibling: &str| {
        let spans = |actor| if actor == 10 { "Materialize; >HashAgg" } else { sibling };
        of(&[
            &actors_among(&[10, 11, 12, 13]),
            &dump(&[10, 11, 12, 13].map(|actor| tree(actor, "v", epoch(0), 20.0, spans(actor))), &[]),
        ])
    };
    beside("Materialize; >Merge").fires("hot-actor", Warning, &[2]);
    beside("Materialize; >Merge@0.1").passes("hot-actor");
    let other_job = tree(30, "u", epoch(0), 20.0, "TopN");
    let text = chain(1, 20.0, "HashAgg")
        .replace("--- Barrier", &format!("{other_job}--- Barrier"))
        .replace("1, 10, 11,", "1, 10, 11, 30,");
    let on_one_worker = of(&[&actors(), &text]);
    on_one_worker.passes("hot-actor");
    assert!(on_one_worker.fires("stuck-barrier", Warning, &[2]).detail.contains("run on worker 1"));
}

#[test]
fn incomplete_dump() {
    let gaming = of_case(&incident("gaming/input"));
    assert_eq!(gaming.fires("incomplete-dump", Note, &[]).workers, [WorkerId(3)]);
    assert_eq!(gaming.fires("stuck-barrier", Warning, &[]).actors, []);
    let silent = format!("--- Stack Trace Errors ---\n>> Worker 9\ntimed out\n\n{}", idle(0.5, WAITING, 0));
    of(&[&silent]).fires("incomplete-dump", Note, &[]);
    of_case(&incident("farming/input")).passes("incomplete-dump");
    of(&[&actors(), &chain(4, 20.0, "Filter").replace("Output (actor 10)", "Output (actor 99)")])
        .passes("incomplete-dump");
}

#[test]
fn snapshot_backfill_deadlock() {
    let with = |upstream: &str, scan: &str| {
        let trees = [tree(1, "t", epoch(0), 20.0, upstream), tree(10, "v", Epoch(65_536), 20.0, scan)];
        let graphs =
            graph_state(None, &[1], [epoch(0), epoch(1)]) + &graph_state(Some(7), &[10], [Epoch(65_536)]);
        of(&[&actors_among(&[1, 10]), &dump(&trees, &[graphs])])
    };
    let blocked = "dispatch_barrier_batch; >Output (actor 10)";
    for scan in ["StreamScan", "StreamScan; >store_wait_epoch"] {
        let diagnosis = with(blocked, scan);
        assert!(
            statements(diagnosis.fires("snapshot-backfill-deadlock", Error, &[2]))
                .starts_with("CANCEL JOBS 7;\nRECOVER;")
        );
        assert_eq!(diagnosis.findings.iter().filter(|finding| finding.id == "stuck-barrier").count(), 1);
    }
    with("Source; >receive_barrier", "StreamScan; >store_wait_epoch").passes("snapshot-backfill-deadlock");
}

#[test]
fn thousands_of_holders_give_few_findings_that_blame_them_all() {
    let sinks =
        (1..=2_000).map(|actor| tree(actor, "s", epoch(0), 20.0, "Sink; >in_mem_recv_truncated_epoch"));
    let rows = (1..=2_000).map(|actor| format!("{actor},{actor},1\n")).collect::<String>();
    let diagnosis =
        of(&[&format!("actor_id,fragment_id,worker_id\n{rows}"), &dump(&sinks.collect::<Vec<_>>(), &[])]);
    let of_sinks = diagnosis.findings.iter().filter(|finding| finding.id == "sink-blocks-barrier");
    assert_eq!(
        (of_sinks.clone().count(), of_sinks.map(|finding| finding.fragments.len()).sum::<usize>()),
        (21, 2_000)
    );
}
