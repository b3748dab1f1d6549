//! The output of the export statement.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::cluster::{Cluster, Job, VERSION, WORKER_CORES, joined};

impl Cluster {
    /// One line of JSON, as `psql -At` prints it.
    pub fn export(&self) -> String {
        let positions = || 0..self.fragments.len();
        let actors = positions().flat_map(|fragment| {
            (0..self.options.parallelism).map(move |index| {
                let (actor, worker) = (self.actor(fragment, index), self.worker(fragment, index));
                format!(
                    r#"{{"actor_id":{actor},"fragment_id":{},"worker_id":{worker}}}"#,
                    self.fragments[fragment].id
                )
            })
        });
        let parallelism = format!("bounded({})", self.options.parallelism);
        let job = |job: &Job| json!({"id": job.id, "parallelism": parallelism, "status": "CREATED"});
        let relation = |job: &Job| {
            let kind = if job.is_table { "table" } else { "materialized view" };
            json!({"id": job.id, "name": job.name, "relation_type": kind, "schema_id": 2})
        };
        let worker = |id| {
            json!({
                "id": id, "is_streaming": true, "parallelism": WORKER_CORES, "rw_version": "3.2.0-alpha",
                "state": "RUNNING", "system_total_cpu_cores": WORKER_CORES, "system_total_memory_bytes": 1u64 << 37,
                "type": "WORKER_TYPE_COMPUTE_NODE",
            })
        };
        let size = |id: u32| json!({"bytes": 64_000_000, "id": id, "total_key_count": 1_000_000});
        let entries = [
            ("actor_infos", list(positions().flat_map(|position| self.actor_infos(position)))),
            ("actor_splits", "[]".to_owned()),
            ("actors", list(actors)),
            ("database", json!("dev").to_string()),
            ("ddl_progress", "[]".to_owned()),
            ("depend", list(self.dependencies())),
            ("event_logs", "[]".to_owned()),
            ("fragments", list(positions().map(|position| self.fragment_row(position)))),
            ("jobs", list(self.jobs.iter().map(job))),
            ("parameters", json!({"barrier_interval_ms": "1000", "checkpoint_frequency": "1"}).to_string()),
            ("relations", list(self.jobs.iter().map(relation))),
            ("risingwave_export", "1".to_owned()),
            ("table_stats", list(positions().flat_map(|position| self.state_tables(position)).map(size))),
            ("taken_at", json!("2026-12-25 06:13:10.876+00:00").to_string()),
            ("version", json!(VERSION).to_string()),
            ("workers", list(self.workers().map(worker))),
        ];
        spaced(&format!("{{{}}}\n", joined(entries.map(|(key, value)| format!(r#""{key}":{value}"#)), ",")))
    }

    /// The first actor has the operators. The others appear only if they have a no-shuffle dispatcher.
    fn actor_infos(&self, position: usize) -> impl Iterator<Item = String> {
        let (fragment, dispatchers) = (&self.fragments[position], self.dispatchers(position));
        let is_followed = fragment.outputs.iter().any(|&to| self.fragments[to].follows);
        (0..if is_followed { self.options.parallelism } else { 1 }).map(move |index| {
            format!(
                r#"{{"actor_id":{},"dispatcher":{},"fragment_id":{},"node":{}}}"#,
                self.actor(position, index),
                dispatchers(index),
                fragment.id,
                if index == 0 { self.operators(position) } else { Value::Null },
            )
        })
    }

    fn fragment_row(&self, position: usize) -> Value {
        let (fragment, flags) = (&self.fragments[position], self.flags(position));
        json!({
            "distribution_type": "HASH", "flags": flags.iter().map(|flag| flag.0).collect::<Vec<_>>(),
            "fragment_id": fragment.id, "max_parallelism": self.options.vnodes,
            "parallelism": self.options.parallelism, "state_table_ids": self.state_tables(position),
            "table_id": self.jobs[fragment.job].id, "upstream_fragment_ids": self.upstreams(position),
        })
    }

    fn dependencies(&self) -> impl Iterator<Item = Value> {
        let reads = self
            .fragments
            .iter()
            .flat_map(|to| to.inputs.iter().map(|&from| (to.job, self.fragments[from].job)));
        let reads: BTreeSet<_> = reads.filter(|(reader, read)| reader != read).collect();
        reads
            .into_iter()
            .map(|(reader, read)| json!({"objid": self.jobs[reader].id, "refobjid": self.jobs[read].id}))
    }
}

fn list(items: impl Iterator<Item = impl ToString>) -> String {
    format!("[{}]", joined(items, ","))
}

/// `jsonb` is printed with a space after each colon and comma.
fn spaced(compact: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in compact.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b':' | b',' if !in_string => {
                text.push_str(&compact[copied..=at]);
                text.push(' ');
                copied = at + 1;
            }
            _ => {}
        }
    }
    text + &compact[copied..]
}
