//! Reads a trace's three files.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::sql::Words;
use meta::barrier::RecordedStatement;
use model::prelude::*;
use model::{Epoch, FragmentId, GraphId, JobId, TableId, WorkerId};

/// The text of a trace's three files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Files<'a> {
    pub trace: &'a str,
    pub actions: &'a str,
    pub catalog: &'a str,
}

impl Files<'_> {
    /// The file of meta's events.
    pub const TRACE: &'static str = "trace.jsonl";
    /// The file of what was done to the cluster.
    pub const ACTIONS: &'static str = "actions.jsonl";
    /// The file of snapshots of `rw_catalog`.
    pub const CATALOG: &'static str = "catalog.jsonl";
}

/// Why a trace cannot be replayed, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}, line {line}: {message}")]
pub struct TraceError {
    pub file: &'static str,
    pub line: u32,
    pub message: String,
}

pub(super) struct Recording {
    pub lines: Vec<Line>,
    pub actions: Vec<Action>,
    pub snapshots: Vec<Snapshot>,
}

/// One event of the trace.
pub(super) struct Line {
    pub number: u32,
    pub ms: u64,
    pub ev: String,
    pub value: Value,
}

#[derive(Default, Deserialize)]
pub(super) struct Action {
    pub start_ms: u64,
    pub end_ms: u64,
    pub connection: Option<String>,
    pub sql: Option<String>,
    pub risectl: Option<String>,
    pub action: Option<String>,
    pub error: Option<String>,
    #[serde(skip)]
    pub words: Words,
}

#[derive(Deserialize)]
pub(super) struct Snapshot {
    pub ms: u64,
    pub workers: Vec<WorkerRow>,
    pub jobs: Vec<JobRow>,
    pub fragments: Vec<FragmentRow>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct WorkerRow {
    pub id: WorkerId,
    pub parallelism: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct JobRow {
    pub id: JobId,
    pub parallelism: String,
    pub max_parallelism: u32,
}

#[derive(Deserialize)]
pub(super) struct FragmentRow {
    pub fragment_id: FragmentId,
    /// Its job.
    pub table_id: JobId,
    pub distribution_type: String,
    pub state_table_ids: Vec<TableId>,
    pub upstream_fragment_ids: Vec<FragmentId>,
    pub flags: Vec<String>,
    /// Its vnode count.
    pub max_parallelism: u32,
    #[serde(default)]
    pub parallelism_policy: String,
}

const EVENTS: &str = "slot force_checkpoint inject enqueue worker_collected collected initialized retired \
    completing committed acked graph_removed graph_reset_start graph_reset_done graph_error recovery_start \
    recovery_attempt_failed recovery_end worker_error worker_connected";

impl Recording {
    pub(super) fn read(files: &Files) -> Result<Self, TraceError> {
        let values = rows::<Value>(Files::TRACE, files.trace)?;
        let lines = values
            .into_iter()
            .map(|(number, value)| Line::new(number, value))
            .collect::<Result<Vec<_>, _>>()?;
        if lines.first().is_none_or(|first| first.ev != "recovery_start") {
            let message = "a trace begins at meta's start, with a `recovery_start`".to_owned();
            return Err(TraceError {
                file: Files::TRACE,
                line: lines.first().map_or(1, |first| first.number),
                message,
            });
        }
        let mut actions: Vec<Action> =
            rows(Files::ACTIONS, files.actions)?.into_iter().map(|(_, row)| row).collect();
        for action in &mut actions {
            action.words =
                Words::of(action.sql.as_ref().or(action.action.as_ref()).map_or("", String::as_str));
        }
        actions.sort_by_key(|action| action.start_ms);
        let snapshots = rows(Files::CATALOG, files.catalog)?.into_iter().map(|(_, row)| row).collect();
        Ok(Self { lines, actions, snapshots })
    }

    pub(super) fn statements(&self) -> Vec<RecordedStatement> {
        let statement = |action: &Action| {
            let risectl = || action.risectl.as_ref().map(|command| format!("risectl {command}"));
            let text = action.sql.clone().or_else(risectl).or_else(|| action.action.clone())?;
            Some(RecordedStatement {
                start_ms: action.start_ms,
                end_ms: action.end_ms,
                text,
                error: action.error.clone(),
            })
        };
        self.actions.iter().filter_map(statement).collect()
    }
}

/// Each line that is not blank, with its number.
fn rows<T: DeserializeOwned>(file: &'static str, text: &str) -> Result<Vec<(u32, T)>, TraceError> {
    let lines =
        (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, text)| !text.trim().is_empty());
    let read = |(line, text): (u32, &str)| {
        serde_json::from_str(text).map(|row| (line, row)).map_err(|error| {
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            let message = if error.is_eof() { "the line is cut short".to_owned() } else { cause };
            TraceError { file, line, message }
        })
    };
    lines.map(read).collect()
}

impl Line {
    fn new(number: u32, value: Value) -> Result<Self, TraceError> {
        let mut line = Self { number, ms: 0, ev: String::new(), value };
        (line.ms, line.ev) = (line.get("ms")?, line.get("ev")?);
        if !EVENTS.split(' ').any(|known| known == line.ev) {
            return Err(line.error(format!("`{}` is not an event of a trace", line.ev)));
        }
        Ok(line)
    }

    pub(super) fn error(&self, message: String) -> TraceError {
        TraceError { file: Files::TRACE, line: self.number, message }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T, TraceError> {
        let value = self.value.get(key).ok_or_else(|| self.error(format!("`{key}` is missing")))?;
        T::deserialize(value).map_err(|error| self.error(format!("`{key}`: {error}")))
    }

    pub(super) fn graph(&self) -> Result<GraphId, TraceError> {
        let raw = self.get::<String>("graph")?.parse();
        raw.map(GraphId::from_raw).map_err(|_| self.error("`graph` is not a decimal number".to_owned()))
    }

    pub(super) fn epoch(&self, key: &str) -> Option<Epoch> {
        self.get(key).ok()
    }

    /// The fields of its mutation, whichever kind that is.
    pub(super) fn mutation(&self) -> &Value {
        entries(&self.value["mutation"]).next().map_or(&Value::Null, |(_, body)| body)
    }

    /// Each actor that it builds: fragment, worker, actor.
    pub(super) fn built(&self) -> impl Iterator<Item = (FragmentId, WorkerId, u32)> + '_ {
        keyed(&self.value["actors_to_build"]).flat_map(|(fragment, workers)| {
            keyed(workers).flat_map(move |(worker, actors)| {
                numbers(actors).map(move |actor| (FragmentId(fragment), WorkerId(worker), actor))
            })
        })
    }
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The entries of an object whose keys are ids.
pub(super) fn keyed(value: &Value) -> impl Iterator<Item = (u32, &Value)> {
    entries(value).filter_map(|(key, value)| Some((key.parse().ok()?, value)))
}

/// A protobuf number: left out if it is 0.
pub(super) fn number(value: &Value) -> u32 {
    value.as_u64().and_then(|number| number.try_into().ok()).unwrap_or(0)
}

pub(super) fn numbers(value: &Value) -> impl Iterator<Item = u32> + '_ {
    items(value).map(number)
}

/// The ids of the splits in one entry of `actorSplits`. Each connector has a field of its own for the id, and the
/// rest of a split is its position, which meta does not decide.
pub fn split_ids(held: &Value) -> BTreeSet<String> {
    let id = |split: &Value| {
        let encoded = split["encodedSplit"].as_str().unwrap_or_default();
        let bytes = STANDARD.decode(encoded).unwrap_or_default();
        let state: Value = serde_json::from_slice(bytes.get(1..).unwrap_or_default()).unwrap_or_default();
        match ["split_id", "partition", "split_index", "shard_id"].iter().find_map(|key| state.get(key)) {
            Some(Value::String(id)) => id.clone(),
            Some(id) => id.to_string(),
            None => encoded.to_owned(),
        }
    };
    items(&held["splits"]).map(id).collect()
}
