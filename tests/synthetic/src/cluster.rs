//! A graph with ids, names, actors and workers.

use std::ops::Range;

use crate::graph::Graph;
use crate::random::Random;

pub const VERSION: &str = "PostgreSQL 13.14.0-RisingWave-3.2.0-alpha (unknown)";
pub const WORKER_CORES: u32 = 32;
/// One scan in so many has a no-shuffle edge, as those from before arrangement backfill do.
const SCANS_PER_NO_SHUFFLE: usize = 3;

/// What a cluster has besides its graph. The default suits a graph of 1,000 fragments.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many compute nodes there are.
    pub workers: usize,
    /// Of every fragment.
    pub parallelism: usize,
    /// Of every fragment.
    pub vnodes: usize,
    /// How many barriers wait behind the stuck fragment.
    pub in_flight: usize,
    /// Whether ids count down from the largest that RisingWave can have, rather than up from 1.
    pub high_ids: bool,
    /// Every job's name begins with it.
    pub name: String,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            workers: 10,
            parallelism: 20,
            vnodes: 256,
            in_flight: 42,
            high_ids: false,
            name: "sales".into(),
        }
    }
}

/// A cluster in which one fragment holds the barriers up.
pub struct Cluster {
    pub(crate) options: Options,
    pub(crate) jobs: Vec<Job>,
    pub(crate) fragments: Vec<Fragment>,
}

pub struct Job {
    pub id: u32,
    pub name: String,
    pub is_table: bool,
    pub fragments: Range<usize>,
}

#[derive(Default)]
pub struct Fragment {
    pub id: u32,
    pub job: usize,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// Its only input is a no-shuffle edge.
    pub follows: bool,
    /// Fragments with the same one have the same vnodes on the same workers.
    pub template: usize,
}

impl Cluster {
    /// The same graph and options give the same cluster.
    pub fn new(graph: &Graph, options: Options) -> Self {
        let mut cluster = Self { options, jobs: Vec::new(), fragments: Vec::new() };
        for (position, node) in graph.nodes.iter().enumerate() {
            if node.job == cluster.jobs.len() {
                let (id, name) = (cluster.id(node.job), format!("{}_{}", cluster.options.name, node.job));
                cluster.jobs.push(Job { id, name, is_table: true, fragments: position..position });
            }
            cluster.jobs[node.job].fragments.end += 1;
            let id = cluster.id(position);
            cluster.fragments.push(Fragment { id, job: node.job, template: node.job, ..Fragment::default() });
        }
        for &(from, to) in &graph.edges {
            cluster.fragments[from].outputs.push(to);
            cluster.fragments[to].inputs.push(from);
            cluster.jobs[graph.nodes[to].job].is_table &= graph.nodes[from].job == graph.nodes[to].job;
        }
        for position in (0..cluster.fragments.len()).step_by(SCANS_PER_NO_SHUFFLE) {
            if let [input] = cluster.fragments[position].inputs[..]
                && input < position
                && cluster.is_scan(input, position)
            {
                let template = cluster.fragments[input].template;
                (cluster.fragments[position].follows, cluster.fragments[position].template) =
                    (true, template);
            }
        }
        cluster
    }

    /// The id of the fragment that holds the barriers up, unless the cluster is empty.
    pub fn stuck_fragment(&self) -> Option<u32> {
        Some(self.fragments[self.stuck()?].id)
    }

    /// The first fragment with an input in the later half.
    pub(crate) fn stuck(&self) -> Option<usize> {
        (self.fragments.len() / 2..self.fragments.len())
            .find(|&position| !self.fragments[position].inputs.is_empty())
    }

    pub(crate) fn id(&self, position: usize) -> u32 {
        if self.options.high_ids { u32::MAX - position as u32 } else { position as u32 + 1 }
    }

    pub(crate) fn is_root(&self, fragment: usize) -> bool {
        self.jobs[self.fragments[fragment].job].fragments.start == fragment
    }

    pub(crate) fn is_scan(&self, from: usize, to: usize) -> bool {
        self.fragments[from].job != self.fragments[to].job
    }

    /// The id of the fragment's one state table. Tables and jobs share their ids.
    pub(crate) fn state_table(&self, fragment: usize) -> u32 {
        self.id(self.jobs.len() + fragment)
    }

    pub(crate) fn actor(&self, fragment: usize, index: usize) -> u32 {
        self.id(fragment * self.options.parallelism + index)
    }

    pub(crate) fn actors(&self, fragment: usize) -> impl Iterator<Item = u32> {
        (0..self.options.parallelism).map(move |index| self.actor(fragment, index))
    }

    pub(crate) fn worker(&self, fragment: usize, index: usize) -> u32 {
        self.id((self.fragments[fragment].template * self.options.parallelism + index) % self.options.workers)
    }

    pub(crate) fn workers(&self) -> impl Iterator<Item = u32> {
        (0..self.options.workers).map(|position| self.id(position))
    }

    /// The index of each vnode's actor. Like RisingWave's, the shares are even and scattered.
    pub(crate) fn owners(&self, fragment: usize) -> Vec<usize> {
        let mut owners: Vec<_> =
            (0..self.options.vnodes).map(|vnode| vnode % self.options.parallelism).collect();
        let mut random = Random(self.fragments[fragment].template as u32);
        for last in 1..owners.len() {
            owners.swap(last, random.between(0, last));
        }
        owners
    }
}

/// The items with `separator` between them.
pub fn joined(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
