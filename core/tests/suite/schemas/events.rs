//! The events of `simulate`. The core writes them key by key, so they are declared here, and held to real runs.

use std::collections::{BTreeMap, BTreeSet};

use model::{ActorId, ChangefeedState, Cluster, DatabaseId, Epoch, JobId, TableId, WorkerId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sim::scenario::{LESSONS, Scenario};
use sim::simulate::Run;

/// In decimal: the database's id times 2^32, plus an independent job's id or else 4294967295.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Graph(#[schemars(pattern(r"^\d+$"))] String);

/// A message of RisingWave's, as protobuf spells it in JSON.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Protobuf(BTreeMap<String, Value>);

#[derive(Serialize, Deserialize, JsonSchema)]
pub enum BarrierKind {
    Barrier,
    Checkpoint,
    Initial,
}

type ByWorker = BTreeMap<String, Vec<ActorId>>;

macro_rules! events {
    ($($name:ident { $($(#[$meta:meta])* $key:ident: $type:ty),* $(,)? })*) => {
        /// One line of `simulate`. `ms` is the time since the run began.
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(tag = "ev", rename_all = "snake_case")]
        pub enum Event {
            $($name { ms: u64, $($(#[$meta])* $key: $type),* },)*
        }
    };
}

events! {
    Start { unix_ms: u64 }
    Statement { id: u32, text: String }
    Notice { id: u32, text: String }
    Done { id: u32 }
    NoEffect { id: u32, reason: String }
    Refused { id: u32, reason: String }
    Changefeed { name: String, state: ChangefeedState, gc_safepoint: bool }
    Slot { database: DatabaseId, checkpoint: bool, command: Option<String> }
    ForceCheckpoint { database: DatabaseId }
    Inject {
        graph: Graph,
        prev: Epoch,
        curr: Epoch,
        kind: BarrierKind,
        checkpoint_epochs: Option<Vec<Epoch>>,
        mutation: Option<Protobuf>,
        /// By worker.
        actors_to_collect: ByWorker,
        table_ids_to_sync: Vec<TableId>,
        sync_workers: Vec<WorkerId>,
        /// By fragment, and then by worker.
        actors_to_build: BTreeMap<String, ByWorker>,
    }
    Enqueue {
        graph: Graph,
        prev: Epoch,
        table_ids_to_commit: Vec<TableId>,
        post_collect_command: String,
        has_waiter: bool,
        pending: u32,
    }
    WorkerCollected {
        graph: Graph,
        prev: Epoch,
        worker: WorkerId,
        create_mview_progress: Vec<Protobuf>,
        list_finished_sources: Vec<Protobuf>,
        load_finished_sources: Vec<Protobuf>,
        refresh_finished_tables: Vec<JobId>,
    }
    Collected { graph: Graph, prev: Epoch, curr: Epoch, pending: u32 }
    Initialized { graph: Graph }
    Retired { graph: Graph, prev: Epoch }
    Completing { graph: Graph, prev: Epoch }
    CommitStarted { graphs: BTreeMap<String, Epoch> }
    Committed {
        graphs: BTreeMap<String, Epoch>,
        /// By epoch.
        tables: BTreeMap<String, Vec<TableId>>,
        new_tables: Vec<TableId>,
        /// By table.
        change_log_truncate: BTreeMap<String, Epoch>,
        finished_jobs: Vec<JobId>,
    }
    Acked { graph: Graph, prev: Epoch }
    GraphRemoved { graph: Graph }
    GraphResetStart { graph: Graph }
    GraphResetDone { graph: Graph }
    GraphError { graph: Graph, worker: WorkerId }
    RecoveryStart {
        /// A global recovery has none.
        #[serde(skip_serializing_if = "Option::is_none")]
        database: Option<DatabaseId>,
        reason: String,
        paused: bool,
    }
    RecoveryAttemptFailed {
        #[serde(skip_serializing_if = "Option::is_none")]
        database: Option<DatabaseId>,
        error: String,
    }
    RecoveryEnd {
        #[serde(skip_serializing_if = "Option::is_none")]
        database: Option<DatabaseId>,
        reason: String,
    }
    WorkerError { worker: WorkerId }
    WorkerConnected { worker: WorkerId }
    JobPhase { job: JobId, graph: Graph, phase: Option<String> }
    MetaDown { panic: Option<String> }
}

/// What neither the lessons nor the manual shows.
const RARE: &str =
    "WORKERS 1; CREATE TABLE t; AT 1s RESUME; AT 2s KILL WORKER 1; AT 3s RESTART META; RUN 20s;";

#[test]
fn real_runs_give_these_events_and_no_others() {
    let manual = include_str!("../../../../docs/scenarios.md").split("```sql\n").skip(1);
    let examples = manual.filter_map(|rest| rest.split("```").next());
    let mut seen = BTreeSet::new();
    for text in LESSONS.iter().map(|lesson| lesson.text).chain(examples).chain([RARE]) {
        let mut run =
            Run::new(&Cluster::default(), &Scenario::parse(text).unwrap(), 0, import::plan_job).unwrap();
        run.advance(run.duration());
        for line in run.events().iter().flat_map(|event| event.json()).map(|event| json!(event)) {
            let declared = Event::deserialize(&line).unwrap_or_else(|error| panic!("{line}: {error}"));
            assert_eq!(json!(declared), line);
            seen.insert(line["ev"].to_string());
        }
    }
    let schema = super::output::<Event>();
    let declared =
        schema["oneOf"].as_array().unwrap().iter().map(|kind| kind["properties"]["ev"]["const"].to_string());
    assert_eq!(declared.filter(|name| !seen.contains(name)).collect::<Vec<_>>(), [""; 0]);
}
