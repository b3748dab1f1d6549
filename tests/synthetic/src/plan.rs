//! Operator trees and dispatchers in the JSON that the export and the dashboard share.

use serde_json::{Value, json};

use crate::cluster::{Cluster, joined};

const COLUMNS: [(&str, &str); 4] =
    [("id", "INT64"), ("customer_id", "INT32"), ("amount", "DECIMAL"), ("status", "VARCHAR")];

impl Cluster {
    /// The operator that takes the fragment's inputs.
    pub(crate) fn main_operator(&self, position: usize) -> &'static str {
        let fragment = &self.fragments[position];
        match fragment.inputs[..] {
            [] => "Dml",
            _ if self.jobs[fragment.job].is_table && self.is_root(position) => "Union",
            [input] if self.is_scan(input, position) => "Project",
            [_] => "HashAgg",
            _ => "HashJoin",
        }
    }

    /// Each with its bit of the mask.
    pub(crate) fn flags(&self, position: usize) -> Vec<(&'static str, u32)> {
        let inputs = &self.fragments[position].inputs;
        let flags = [
            ("SOURCE", 1, inputs.is_empty()),
            ("MVIEW", 2, self.is_root(position)),
            ("STREAM_SCAN", 16, inputs.iter().any(|&input| self.is_scan(input, position))),
            ("DML", 128, inputs.is_empty()),
        ];
        flags.into_iter().filter(|flag| flag.2).map(|(name, bit, _)| (name, bit)).collect()
    }

    pub(crate) fn state_tables(&self, position: usize) -> Vec<u32> {
        let result = self.is_root(position).then(|| self.jobs[self.fragments[position].job].id);
        let has_state = !matches!(self.main_operator(position), "Dml" | "Union");
        result.into_iter().chain(has_state.then(|| self.state_table(position))).collect()
    }

    pub(crate) fn upstreams(&self, position: usize) -> Vec<u32> {
        self.fragments[position].inputs.iter().map(|&input| self.fragments[input].id).collect()
    }

    pub(crate) fn operators(&self, position: usize) -> Value {
        let fragment = &self.fragments[position];
        let job = &self.jobs[fragment.job];
        let inputs = fragment.inputs.iter().map(|&input| self.reader(input, position)).collect();
        let state = || {
            table(self.state_table(position), &format!("__internal_{}_{}", job.name, fragment.id), "INTERNAL")
        };
        let main = match self.main_operator(position) {
            "Dml" => {
                let source = operator(1, "source", "StreamSource", json!({}), Vec::new());
                let body = json!({"tableId": job.id, "columnDescs": columns()});
                operator(
                    2,
                    "dml",
                    "StreamDml { columns: [id, customer_id, amount, status] }",
                    body,
                    vec![source],
                )
            }
            "Union" => operator(2, "union", "StreamUnion { all: true }", json!({}), inputs),
            "Project" => {
                let exprs: Vec<_> = (0..COLUMNS.len()).map(|column| json!({"inputRef": column})).collect();
                let identity = "StreamProject { exprs: [id, customer_id, amount, status] }";
                operator(2, "project", identity, json!({"selectList": exprs}), inputs)
            }
            "HashAgg" => {
                let identity = "StreamHashAgg { group_key: [customer_id], aggs: [sum(amount), count] }";
                operator(
                    2,
                    "hashAgg",
                    identity,
                    json!({"groupKey": [1], "intermediateStateTable": state()}),
                    inputs,
                )
            }
            _ => {
                let identity = "StreamHashJoin { type: Inner, predicate: customer_id = id }";
                let body =
                    json!({"joinType": "INNER", "leftKey": [1], "rightKey": [0], "leftTable": state()});
                operator(2, "hashJoin", identity, body, inputs)
            }
        };
        if !self.is_root(position) {
            return main;
        }
        let result = table(job.id, &job.name, if job.is_table { "TABLE" } else { "MATERIALIZED_VIEW" });
        let identity = "StreamMaterialize { columns: [id, customer_id, amount, status], stream_key: [id], \
                        pk_columns: [id], pk_conflict: NoCheck }";
        operator(3, "materialize", identity, json!({"tableId": job.id, "table": result}), vec![main])
    }

    /// The operator by which `to` reads `from`.
    fn reader(&self, from: usize, to: usize) -> Value {
        let body = json!({"upstreamFragmentId": self.fragments[from].id, "upstreamDispatcherType": self.edge_type(to)});
        if !self.is_scan(from, to) {
            return operator(1, "merge", "MergeExecutor", body, Vec::new());
        }
        let job = &self.jobs[self.fragments[from].job];
        let description =
            json!({"tableId": job.id, "columns": columns(), "maybeVnodeCount": self.options.vnodes});
        let inputs = vec![
            operator(0, "merge", "Upstream", body, Vec::new()),
            operator(10_000, "batchPlan", "BatchPlanNode", json!({"tableDesc": description}), Vec::new()),
        ];
        let kind = if self.fragments[to].follows { "BACKFILL" } else { "ARRANGEMENT_BACKFILL" };
        let body = json!({
            "tableId": job.id, "streamScanType": format!("STREAM_SCAN_TYPE_{kind}"), "tableDesc": description,
            "stateTable": table(self.state_table(to), "__internal_streamscan", "INTERNAL"),
        });
        let identity =
            format!("StreamTableScan {{ table: {}, columns: [id, customer_id, amount, status] }}", job.name);
        operator(1, "streamScan", &identity, body, inputs)
    }

    fn edge_type(&self, to: usize) -> &'static str {
        if self.fragments[to].follows { "DISPATCHER_TYPE_NO_SHUFFLE" } else { "DISPATCHER_TYPE_HASH" }
    }

    /// Gives the JSON of the dispatchers of the fragment's actor with an index.
    pub(crate) fn dispatchers(&self, position: usize) -> impl Fn(usize) -> String {
        let outputs = &self.fragments[position].outputs;
        let shared: Vec<_> =
            outputs.iter().map(|&to| (!self.fragments[to].follows).then(|| self.hashing(to))).collect();
        move |index| {
            let dispatcher = |(&to, shared): (&usize, &Option<String>)| {
                let partner = format!(r#""downstreamActorId":[{}]"#, self.actor(to, index));
                format!(
                    r#"{{"dispatcherId":{},{},"outputMapping":{{"indices":[0,1,2,3]}},"type":"{}"}}"#,
                    self.fragments[to].id,
                    shared.as_ref().unwrap_or(&partner),
                    self.edge_type(to),
                )
            };
            format!("[{}]", joined(outputs.iter().zip(&shared).map(dispatcher), ","))
        }
    }

    fn hashing(&self, to: usize) -> String {
        let owners = self.owners(to);
        let ends = || (0..owners.len()).filter(|&vnode| owners.get(vnode + 1) != Some(&owners[vnode]));
        format!(
            r#""distKeyIndices":[0],"downstreamActorId":[{}],"hashMapping":{{"data":[{}],"originalIndices":[{}]}}"#,
            joined(self.actors(to), ","),
            joined(ends().map(|vnode| self.actor(to, owners[vnode])), ","),
            joined(ends(), ","),
        )
    }
}

fn operator(id: u32, kind: &str, identity: &str, body: Value, inputs: Vec<Value>) -> Value {
    let fields =
        COLUMNS.map(|(name, kind)| json!({"dataType": {"isNullable": true, "typeName": kind}, "name": name}));
    let mut node =
        json!({"operatorId": id.to_string(), "identity": identity, "fields": fields, "streamKey": [0]});
    node[kind] = body;
    if !inputs.is_empty() {
        node["input"] = inputs.into();
    }
    node
}

fn columns() -> Vec<Value> {
    let column = |(id, (name, kind)): (u32, (&str, &str))| {
        json!({
            "additionalColumn": {}, "columnId": id, "columnType": {"isNullable": true, "typeName": kind},
            "name": name, "nullable": true, "version": "COLUMN_DESC_VERSION_PR_13707",
        })
    };
    (1..).zip(COLUMNS).map(column).collect()
}

fn table(id: u32, name: &str, kind: &str) -> Value {
    let columns: Vec<_> = columns().into_iter().map(|column| json!({"columnDesc": column})).collect();
    json!({
        "id": id, "name": name, "tableType": kind, "columns": columns, "databaseId": 1, "schemaId": 2, "owner": 1,
        "createType": "CREATE_TYPE_FOREGROUND", "distributionKey": [0], "engine": "HUMMOCK", "streamKey": [0],
        "pk": [{"orderType": {"direction": "DIRECTION_ASCENDING", "nullsAre": "NULLS_ARE_LARGEST"}}],
        "readPrefixLenHint": 1, "streamJobStatus": "STREAM_JOB_STATUS_CREATED", "valueIndices": [0, 1, 2, 3],
    })
}
