//! The responses of the dashboard's API.

use base64::Engine;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Job, WORKER_CORES, joined};

impl Cluster {
    /// The workers, the list of jobs, and each job: a file name and its JSON.
    pub fn dashboard(&self) -> impl Iterator<Item = (String, String)> {
        let worker = |id| {
            json!({
                "id": id, "type": "WORKER_TYPE_COMPUTE_NODE", "state": "RUNNING",
                "host": {"host": format!("compute-{id}"), "port": 5688},
                "property": {"isStreaming": true, "parallelism": WORKER_CORES, "resourceGroup": "default"},
                "resource": {"rwVersion": "3.2.0-alpha", "totalCpuCores": WORKER_CORES.to_string()},
            })
        };
        let row = |job: &Job| {
            json!({
                "jobId": job.id, "objType": "Table", "name": job.name, "jobStatus": "Created",
                "parallelism": "Adaptive", "maxParallelism": self.options.vnodes, "resourceGroup": "default",
                "adaptiveParallelismStrategy": format!("BOUNDED({})", self.options.parallelism),
                "databaseId": 1, "schemaId": 2,
            })
        };
        let lists = [
            ("clusters_2.json".to_owned(), Value::from_iter(self.workers().map(worker)).to_string()),
            ("streaming_jobs.json".to_owned(), Value::from_iter(self.jobs.iter().map(row)).to_string()),
        ];
        lists
            .into_iter()
            .chain(self.jobs.iter().map(|job| (format!("job_{}.json", job.id), self.job_json(job))))
    }

    fn job_json(&self, job: &Job) -> String {
        let statuses = job.fragments.clone().flat_map(|fragment| {
            (0..self.options.parallelism).map(move |index| {
                let (actor, worker) = (self.actor(fragment, index), self.worker(fragment, index));
                format!(r#""{actor}":{{"location":{{"workerNodeId":{worker}}}}}"#)
            })
        });
        format!(
            r#"{{"tableId":{},"state":"CREATED","fragments":{{{}}},"actorStatus":{{{}}},"maxParallelism":{}}}"#,
            job.id,
            joined(job.fragments.clone().map(|position| self.fragment_json(position)), ","),
            joined(statuses, ","),
            self.options.vnodes,
        )
    }

    fn fragment_json(&self, position: usize) -> String {
        let (fragment, dispatchers) = (&self.fragments[position], self.dispatchers(position));
        let (id, name) = (fragment.id, json!(self.jobs[fragment.job].name));
        let actors = self.bitmaps(position).into_iter().enumerate().map(|(index, bitmap)| {
            let (actor, dispatchers) = (self.actor(position, index), dispatchers(index));
            let body = base64::engine::general_purpose::STANDARD.encode(bitmap);
            format!(r#"{{"actorId":{actor},"fragmentId":{id},"dispatcher":{dispatchers},"#)
                + &format!(
                    r#""vnodeBitmap":{{"compression":"NONE","body":"{body}"}},"mviewDefinition":{name}}}"#
                )
        });
        let mask: u32 = self.flags(position).iter().map(|flag| flag.1).sum();
        let (tables, upstreams) = (json!(self.state_tables(position)), json!(self.upstreams(position)));
        format!(r#""{id}":{{"fragmentId":{id},"fragmentTypeMask":{mask},"distributionType":"HASH","#)
            + &format!(r#""actors":[{}],"stateTableIds":{tables},"#, joined(actors, ","))
            + &format!(r#""upstreamFragmentIds":{upstreams},"maybeVnodeCount":{},"#, self.options.vnodes)
            + &format!(r#""nodes":{}}}"#, self.operators(position))
    }

    /// Each actor's vnodes. The first byte is their count modulo 8.
    fn bitmaps(&self, position: usize) -> Vec<Vec<u8>> {
        let mut blank = vec![0; 1 + self.options.vnodes.div_ceil(8)];
        blank[0] = (self.options.vnodes % 8) as u8;
        let mut bitmaps = vec![blank; self.options.parallelism];
        for (vnode, owner) in self.owners(position).into_iter().enumerate() {
            bitmaps[owner][1 + vnode / 8] |= 1 << (vnode % 8);
        }
        bitmaps
    }
}
