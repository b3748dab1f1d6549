//! Small clusters and jobs, written by hand.

use std::collections::BTreeSet;
use std::sync::Arc;

use meta::placement::*;
use model::*;

pub use DispatcherType::{Hash, NoShuffle, Simple};

pub fn op(kind: &str) -> Operator {
    Operator { kind: kind.to_owned(), ..Operator::default() }
}

pub fn with(kind: &str, detail: OperatorDetail) -> Operator {
    Operator { detail, ..op(kind) }
}

pub fn exchange(from: u32, dispatcher: DispatcherType) -> Operator {
    with("Exchange", OperatorDetail::Input { upstream: Some(FragmentId(from)), dispatcher: Some(dispatcher) })
}

pub fn scan(job: u32, scan_type: ScanType) -> Operator {
    with(
        "StreamScan",
        OperatorDetail::Scan { job: Some(JobId(job)), table_name: None, scan_type: Some(scan_type) },
    )
}

pub fn source(kind: &str, id: u32, connector: &str) -> Operator {
    with(
        kind,
        OperatorDetail::Source {
            id: Some(SourceId(id)),
            name: None,
            connector: Some(connector.to_owned()),
            singleton: false,
        },
    )
}

pub fn sink_into(table: u32) -> Operator {
    with("Sink", OperatorDetail::Sink { connector: None, into_table: Some(JobId(table)), decoupled: None })
}

/// A fragment whose first operator takes all the others as inputs. Scans get their placeholders.
pub fn fragment(id: u32, operators: impl IntoIterator<Item = Operator>) -> Fragment {
    let mut fragment = Fragment { id: FragmentId(id), ..Fragment::default() };
    let mut tree = Vec::new();
    for operator in operators {
        let depth = u32::from(!tree.is_empty());
        if let OperatorDetail::Input { upstream: Some(upstream), dispatcher } = operator.detail {
            fragment.inputs.push(Edge {
                upstream,
                dispatcher: dispatcher.map(Fact::computed),
                ..Edge::default()
            });
        }
        let placeholders: &[&str] = match operator.kind.as_str() {
            "StreamScan" => &["Merge", "BatchPlan"],
            "SourceBackfill" | "CdcFilter" => &["Merge"],
            _ => &[],
        };
        tree.push(Operator { depth, ..operator });
        tree.extend(placeholders.iter().map(|kind| Operator { depth: depth + 1, ..op(kind) }));
    }
    Fragment { operators: Some(Fact::computed(Arc::new(OperatorTree(tree)))), ..fragment }
}

/// Job `id` is named `j<id>`. By convention its fragments are numbered from ten times its id.
pub fn job(id: u32, parallelism: &str, fragments: impl IntoIterator<Item = Fragment>) -> JobGraph {
    let mut job = Job { id: JobId(id), name: Some(Fact::computed(format!("j{id}"))), ..Job::default() };
    Choice::parse(parallelism).unwrap().store(&mut job.settings);
    JobGraph { job, fragments: fragments.into_iter().collect() }.vnodes(256)
}

pub trait Vnodes {
    fn vnodes(self, count: u32) -> Self;
}

impl Vnodes for JobGraph {
    fn vnodes(mut self, count: u32) -> Self {
        self.job.settings.max_parallelism = Some(Fact::computed(count));
        self
    }
}

pub fn table(id: u32, parallelism: &str) -> JobGraph {
    let first = id * 10;
    job(
        id,
        parallelism,
        [
            fragment(first, [op("Materialize"), exchange(first + 1, Hash)]),
            fragment(first + 1, [op("Dml"), op("Source")]),
        ],
    )
}

pub fn view(id: u32, parallelism: &str, on: u32, scan_type: ScanType) -> JobGraph {
    let first = id * 10;
    job(
        id,
        parallelism,
        [
            fragment(first, [op("Materialize"), exchange(first + 1, Hash)]),
            fragment(first + 1, [scan(on, scan_type)]),
        ],
    )
}

pub fn jobs(ids: &[u32]) -> BTreeSet<JobId> {
    ids.iter().copied().map(JobId).collect()
}

#[derive(Clone, Debug)]
pub struct World {
    pub cluster: Cluster,
    pub ids: ActorIds,
}

impl World {
    /// Workers are numbered from 1.
    pub fn new(release: &str, weights: &[u32]) -> Self {
        let workers = (1..)
            .map(WorkerId)
            .zip(weights)
            .map(|(id, &weight)| (id, Worker::compute(id, Fact::computed(weight))));
        let cluster = Cluster {
            release: Release::parse(release).map(Fact::computed),
            workers: workers.collect(),
            ..Cluster::default()
        };
        Self { cluster, ids: ActorIds(0) }
    }

    pub fn today() -> Self {
        Self::new("3.2", &[4, 2, 2])
    }

    pub fn with(mut self, graphs: impl IntoIterator<Item = JobGraph>) -> Self {
        for graph in graphs {
            self.create(graph).unwrap();
        }
        self
    }

    pub fn create(&mut self, graph: JobGraph) -> Result<Wiring, PlacementRefusal> {
        self.run(prepare(&self.cluster, graph, None)?)
    }

    pub fn replace(&mut self, old: u32, graph: JobGraph) -> Result<Wiring, PlacementRefusal> {
        self.run(prepare(&self.cluster, graph, Some(JobId(old)))?)
    }

    pub fn run(&mut self, mut job: NewJob) -> Result<Wiring, PlacementRefusal> {
        Placer::new(&self.cluster).place(&self.cluster, &mut job, &mut self.ids)?;
        let wiring = job.wiring(&self.cluster)?;
        job.graph.job.status = Some(Fact::computed(JobStatus::Created));
        job.install(&mut self.cluster);
        Ok(wiring)
    }

    pub fn reschedule(&mut self, ids: &[u32]) -> Result<Option<Rendering>, PlacementRefusal> {
        Placer::new(&self.cluster).reschedule(&self.cluster, &jobs(ids), &mut self.ids)
    }

    pub fn fragment(&self, id: u32) -> &Fragment {
        &self.cluster.fragments[&FragmentId(id)]
    }

    pub fn fragment_mut(&mut self, id: u32) -> &mut Fragment {
        self.cluster.fragments.get_mut(&FragmentId(id)).unwrap()
    }

    pub fn job_mut(&mut self, id: u32) -> &mut Job {
        self.cluster.jobs.get_mut(&JobId(id)).unwrap()
    }

    pub fn worker_mut(&mut self, id: u32) -> &mut Worker {
        self.cluster.workers.get_mut(&WorkerId(id)).unwrap()
    }

    pub fn actors_mut(&mut self, id: u32) -> &mut [Actor] {
        Arc::make_mut(&mut self.fragment_mut(id).actors.as_mut().unwrap().list)
    }
}

/// Each actor's worker and vnodes, in order of id.
pub fn layout(fragment: &Fragment) -> Vec<(u32, String)> {
    let placed = |actor: &Actor| {
        (actor.worker.unwrap().0, actor.vnodes.as_ref().map(VnodeSet::to_string).unwrap_or_default())
    };
    fragment.actor_list().iter().map(placed).collect()
}

pub fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

pub fn splits(fragment: &Fragment) -> Vec<String> {
    fragment.actor_list().iter().map(|actor| actor.splits.join(" ")).collect()
}

pub fn names(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}
