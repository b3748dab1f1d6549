//! The machine against traces of a real RisingWave, and the replay against broken traces.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::collections::{BTreeMap, BTreeSet};

use meta::barrier::MetaEvent;
use replay::{Borrowed, Files, Replay, TraceError, replay};
use serde_json::{Value, json};

use support::{entries, fixture, read_text};

#[derive(Clone)]
struct Trace {
    lines: Vec<String>,
    actions: String,
    catalog: String,
}

impl Trace {
    fn named(name: &str) -> Self {
        let read = |file: &str| read_text(&fixture("traces").join(name).join(file));
        let lines = read(Files::TRACE).lines().map(String::from).collect();
        Self { lines, actions: read(Files::ACTIONS), catalog: read(Files::CATALOG) }
    }

    fn replay(&self) -> Result<Replay, TraceError> {
        replay(&Files { trace: &self.lines.join("\n"), actions: &self.actions, catalog: &self.catalog })
    }

    fn event(&self, at: usize) -> Value {
        serde_json::from_str(&self.lines[at]).unwrap()
    }

    fn position(&self, text: &str) -> usize {
        self.lines.iter().position(|line| line.contains(text)).unwrap()
    }
}

fn all_traces() -> impl Iterator<Item = (String, Trace)> {
    let names = entries(&fixture("traces"))
        .into_iter()
        .map(|path| path.file_name().unwrap().to_str().unwrap().to_owned());
    names.map(|name| (name.clone(), Trace::named(&name)))
}

#[test]
fn the_machine_decides_as_risingwave_did_in_every_trace() {
    let (mut traces, mut barriers, mut commits, mut borrowed) = (0, 0, 0, BTreeMap::new());
    for (name, trace) in all_traces() {
        let replay = trace.replay().unwrap();
        assert_eq!(replay.differences.first(), None, "{name}");
        assert_eq!(
            replay.barriers as usize,
            trace.lines.iter().filter(|line| line.contains("\"inject\"")).count()
        );
        (traces, barriers, commits) = (traces + 1, barriers + replay.barriers, commits + replay.commits);
        replay.not_checked.into_iter().for_each(|(what, times)| *borrowed.entry(what).or_insert(0) += times);
    }
    assert_eq!((traces, barriers, commits), (33, 1_025, 830));
    let of_database = |line: &&String| {
        line.contains("\"inject\"")
            && serde_json::from_str::<Value>(line).unwrap()["graph"].as_str().unwrap().parse::<u64>().unwrap()
                as u32
                == u32::MAX
    };
    let clock_readings: usize =
        all_traces().map(|(_, trace)| trace.lines.iter().filter(of_database).count()).sum();
    assert_eq!(borrowed.remove(&Borrowed::CurrEpoch), Some(clock_readings as u32));
    assert_eq!(
        borrowed,
        [(Borrowed::JobGraph, 2), (Borrowed::SplitIds, 3), (Borrowed::WorkerMembership, 2)].into()
    );
}

/// The place of each leaf of an event, and its path with ids and positions left out.
fn leaves(event: &Value) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut open = vec![(String::new(), String::new(), event)];
    while let Some((pointer, path, value)) = open.pop() {
        match value {
            Value::Object(fields) if !fields.is_empty() => open.extend(fields.iter().map(|(key, field)| {
                let step = if key.parse::<u64>().is_ok() { "*" } else { key };
                (format!("{pointer}/{key}"), format!("{path}.{step}"), field)
            })),
            Value::Array(items) if !items.is_empty() => open.push((format!("{pointer}/0"), path, &items[0])),
            _ => found.push((pointer, path)),
        }
    }
    found
}

fn changed(value: &Value) -> Value {
    match value {
        Value::Null | Value::Object(_) => json!({"splits": [{"encodedSplit": "other"}]}),
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_u64().unwrap() + 1_000),
        Value::String(text) => {
            json!(text.parse::<u64>().map_or("Other".to_owned(), |epoch| (epoch ^ (1 << 30)).to_string()))
        }
        Value::Array(_) => json!([1_000]),
    }
}

/// Every kind of field in the traces is changed once, in the shortest run of lines that has it. An epoch is moved by
/// 16 s, which takes a `curr` out of the time between its slot and its injection.
#[test]
fn a_change_to_any_compared_field_is_caught_at_its_line() {
    let decided = "inject enqueue collected initialized retired completing committed acked graph_removed force_checkpoint";
    let not_compared = [
        "outputMapping",
        "distKeyIndices",
        "sinkOutputSchema",
        "projectExprs",
        "host",
        "partialGraphId",
        "splitType",
    ];
    let traces: Vec<_> = all_traces().collect();
    let mut earliest: BTreeMap<String, (usize, usize, String)> = BTreeMap::new();
    for (index, (_, trace)) in traces.iter().enumerate() {
        for at in 0..trace.lines.len() {
            let event = trace.event(at);
            let ev = event["ev"].as_str().unwrap();
            let compared = |path: &str| match ev {
                "slot" => path == ".checkpoint",
                "recovery_start" => path == ".paused",
                _ => {
                    decided.split(' ').any(|name| name == ev)
                        && path != ".ms"
                        && path != ".ev"
                        && !not_compared.iter().any(|key| path.contains(key))
                }
            };
            for (pointer, path) in leaves(&event).into_iter().filter(|(_, path)| compared(path)) {
                // A source's splits are an input where they first appear.
                if path.ends_with("encodedSplit") && path.contains(".add.") {
                    continue;
                }
                let place = earliest.entry(format!("{ev}{path}")).or_insert((at, index, pointer.clone()));
                *place = (at, index, pointer).min(place.clone());
            }
        }
    }
    for (path, (at, index, pointer)) in &earliest {
        let (name, trace) = &traces[*index];
        let mut event = trace.event(*at);
        let leaf = event.pointer_mut(pointer).unwrap();
        *leaf = changed(leaf);
        let mut broken = trace.clone();
        broken.lines[*at] = event.to_string();
        broken.lines.truncate(at + 12);
        let lines: BTreeSet<_> =
            broken.replay().unwrap().differences.iter().map(|difference| difference.line as usize).collect();
        assert!(lines.contains(&(at + 1)), "{path} on line {} of {name}: differences on {lines:?}", at + 1);
    }
    assert_eq!(earliest.len(), 89);
}

#[test]
fn a_difference_names_its_field_in_the_trace_s_own_actor_ids() {
    let mut trace = Trace::named("alter-table-add-column");
    let at = trace.position("droppedActors");
    trace.lines[at] = trace.lines[at].replace("\"droppedActors\":[2,", "\"droppedActors\":[");
    let expected = json!([{"line": at + 1, "field": "mutation.update.droppedActors", "expected": [0, 1, 3, 4, 5, 6, 7], "actual": [0, 1, 2, 3, 4, 5, 6, 7]}]);
    assert_eq!(json!(trace.replay().unwrap().differences), expected);
}

#[test]
fn an_event_that_only_one_side_has_is_a_difference() {
    let whole = Trace::named("snapshot-backfill");
    let at = whole.position("force_checkpoint");
    let (mut without, mut doubled) = (whole.clone(), whole.clone());
    without.lines.remove(at);
    doubled.lines.insert(at, whole.lines[at].clone());
    let sides = |trace: Trace| {
        trace
            .replay()
            .unwrap()
            .differences
            .into_iter()
            .map(|found| (found.expected, found.actual))
            .collect::<Vec<_>>()
    };
    assert_eq!(sides(without), [(Value::Null, json!("force_checkpoint"))]);
    assert_eq!(sides(doubled), [(json!("force_checkpoint"), Value::Null)]);
}

#[test]
fn other_inputs_give_other_decisions() {
    let mut slower = Trace::named("idle-frequency-5");
    slower.actions = slower.actions.replace("checkpoint_frequency = 5", "checkpoint_frequency = 4");
    assert_eq!(slower.replay().unwrap().differences[0].field, "checkpoint");

    let mut unfinished = Trace::named("arrangement-backfill");
    unfinished.lines.iter_mut().for_each(|line| *line = line.replace("\"done\":true,", ""));
    assert_eq!(unfinished.replay().unwrap().differences[0].field, "finished_jobs");
}

#[test]
fn a_job_that_no_snapshot_shows_is_taken_from_its_barriers_and_counted() {
    for (name, jobs) in
        [("sink-into-table", 3), ("batch-refresh", 2), ("alter-table-add-column", 3), ("shared-source", 2)]
    {
        let replay = Trace { catalog: String::new(), ..Trace::named(name) }.replay().unwrap();
        assert_eq!(
            (replay.differences.first(), replay.not_checked[&Borrowed::JobGraph]),
            (None, jobs),
            "{name}"
        );
    }
}

#[test]
fn a_job_whose_statement_never_returned_is_taken_from_the_catalog() {
    let mut trace = Trace::named("snapshot-backfill");
    trace.actions = trace.actions.replace("CREATE MATERIALIZED", "MAKE MATERIALIZED");
    assert_eq!(trace.replay().unwrap().differences, []);
}

/// The recorded job was cancelled by its client. In the background it would resume, unless it is dropped.
#[test]
fn a_drop_with_no_slot_is_settled_by_the_recovery() {
    let mut trace = Trace::named("recover-with-foreground-job");
    trace.actions = trace.actions.replace("SET backfill_rate_limit = 1", "SET background_ddl = true");
    assert_ne!(trace.replay().unwrap().differences, []);
    let recover = trace.actions.lines().find(|line| line.contains("\"RECOVER\"")).unwrap();
    trace.actions = format!("{}\n{}", trace.actions, recover.replace("RECOVER", "DROP MATERIALIZED VIEW mv"));
    assert_eq!(trace.replay().unwrap().differences, []);
}

#[test]
fn the_playback_repeats_the_run() {
    let replay = Trace::named("recover-during-snapshot-backfill").replay().unwrap();
    let mut meta = replay.playback.start;
    replay.playback.inputs.into_iter().for_each(|(ms, input)| meta.handle(ms, input));
    let injected =
        std::iter::from_fn(|| meta.poll_event()).filter(|event| matches!(event, MetaEvent::Inject(_)));
    assert_eq!(injected.count() as u32, replay.barriers);
    assert!(replay.playback.statements.iter().any(|statement| statement.text == "RECOVER"));
}

#[test]
fn a_broken_trace_is_an_error_that_names_the_line_and_the_cause() {
    let whole = Trace::named("idle-frequency-1");
    let cases = [
        (r#"{"ms":1,"ev":"sl"#, "the line is cut short"),
        ("hello", "expected value at column 1"),
        (r#"{"ev":"slot"}"#, "`ms` is missing"),
        (r#"{"ms":1,"ev":"lunch"}"#, "`lunch` is not an event of a trace"),
        (r#"{"ms":1,"ev":"slot","command":null}"#, "`database` is missing"),
        (r#"{"ms":1,"ev":"worker_collected","graph":"x"}"#, "`graph` is not a decimal number"),
        (
            r#"{"ms":1,"ev":"slot","database":1,"command":"Dance"}"#,
            "a trace with the command `Dance` cannot be replayed",
        ),
        (
            r#"{"ms":1,"ev":"slot","database":1,"command":"Refresh: t"}"#,
            "cannot find the arguments of `Refresh: t`",
        ),
    ];
    for (line, message) in cases {
        let mut trace = whole.clone();
        trace.lines[2] = line.to_owned();
        assert_eq!(trace.replay().unwrap_err().to_string(), format!("trace.jsonl, line 3: {message}"));
    }
    let error = |trace: Trace| trace.replay().unwrap_err().to_string();
    assert!(error(Trace { lines: Vec::new(), ..whole.clone() }).contains("begins at meta's start"));
    assert!(
        error(Trace { catalog: "{}".into(), ..whole.clone() })
            .starts_with("catalog.jsonl, line 1: missing field")
    );
    assert!(
        error(Trace { actions: whole.actions.replace("CREATE", "MAKE"), catalog: String::new(), ..whole })
            .contains("cannot find the arguments of `CreateStreamingJob: Table: t(6)`")
    );
}
