//! The shapes of job graphs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::random::Random;

/// No view is more than this many views away from a table.
const MOST_DEPTH: usize = 4;
const HUB_CONSUMERS: usize = 55;

/// A fragment.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Jobs count from 0. A job's fragments follow one another, and the first holds its result.
    pub job: usize,
    /// The width and height of its box, for layouts that are compared.
    pub size: (usize, usize),
}

/// Fragments, and the edges between them.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// In order of their jobs.
    pub nodes: Vec<Node>,
    /// From and to, as positions in `nodes`.
    pub edges: Vec<(usize, usize)>,
}

impl Graph {
    /// Like a customer's: a few tables that very many views read, and views on recent views. It has no cycle.
    pub fn mixed(fragments: usize, seed: u32) -> Self {
        let mut growth =
            Growth { graph: Self::default(), random: Random(seed), jobs: Vec::new(), hubs: Vec::new() };
        for _ in 0..((fragments as f64).sqrt() / 12.0).ceil() as usize {
            growth.table(3);
            growth.hubs.push(BTreeSet::new());
        }
        while let left @ 1.. = fragments.saturating_sub(growth.graph.nodes.len()) {
            if growth.random.share() < 0.2 {
                let size = growth.random.between(2, 3);
                growth.table(size.min(left));
            } else {
                let size = 1 + (12.0 * growth.random.share().powi(2)) as usize;
                growth.view(size.min(left));
            }
        }
        growth.graph
    }

    /// Jobs of one fragment, each of which reads the one before.
    pub fn chain(jobs: usize) -> Self {
        Self::of(0..jobs, (1..jobs).map(|to| (to - 1, to)))
    }

    /// One job whose fragments stand in a row.
    pub fn pipeline(fragments: usize) -> Self {
        Self::of((0..fragments).map(|_| 0), (1..fragments).map(|from| (from, from - 1)))
    }

    /// One table, and views that read it.
    pub fn fan(consumers: usize) -> Self {
        Self::of(0..=consumers, (1..=consumers).map(|to| (0, to)))
    }

    /// A table, and views on it that also read one another in a circle. RisingWave refuses to build this.
    pub fn ring(views: usize) -> Self {
        Self::of(0..=views, (0..=views).map(|from| (from, from % views + 1)))
    }

    fn of(jobs: impl Iterator<Item = usize>, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        Self { nodes: jobs.map(|job| Node { job, size: (160, 60) }).collect(), edges: edges.collect() }
    }

    /// `{nodes: [{id, job, w, h}], edges: [[from, to]]}`
    pub fn json(&self) -> String {
        let node = |(id, node): (usize, &Node)| json!({"id": id, "job": node.job, "w": node.size.0, "h": node.size.1});
        json!({"nodes": self.nodes.iter().enumerate().map(node).collect::<Vec<_>>(), "edges": self.edges})
            .to_string()
    }
}

struct Growth {
    graph: Graph,
    random: Random,
    /// Each one's first fragment, and its depth.
    jobs: Vec<(usize, usize)>,
    /// The consumers of each of the first jobs.
    hubs: Vec<BTreeSet<usize>>,
}

impl Growth {
    fn fragment(&mut self) -> usize {
        let size = (20 * self.random.between(6, 12), 20 * self.random.between(2, 6));
        self.graph.nodes.push(Node { job: self.jobs.len(), size });
        self.graph.nodes.len() - 1
    }

    fn table(&mut self, fragments: usize) {
        let root = self.fragment();
        for _ in 1..fragments {
            let input = self.fragment();
            self.graph.edges.push((input, root));
        }
        self.jobs.push((root, 0));
    }

    /// Hubs take 60% of scans until each has its share. Four in five of the rest read one of the last 30 jobs.
    fn upstream(&mut self) -> usize {
        let open: Vec<_> = (0..self.hubs.len()).filter(|&hub| self.hubs[hub].len() < HUB_CONSUMERS).collect();
        if !open.is_empty() && self.random.share() < 0.6 {
            let hub = self.random.pick(&open);
            self.hubs[hub].insert(self.jobs.len());
            return hub;
        }
        let pool: Vec<_> = (0..self.jobs.len()).filter(|&job| self.jobs[job].1 < MOST_DEPTH).collect();
        let first = if self.random.share() < 0.8 { pool.len().saturating_sub(30) } else { 0 };
        self.random.pick(&pool[first..])
    }

    /// A tree in which no fragment has more than two inputs, and each leaf scans a job. One in ten shares a subplan.
    fn view(&mut self, fragments: usize) {
        let root = self.fragment();
        let mut inputs = BTreeMap::from([(root, Vec::new())]);
        let with_room = |inputs: &BTreeMap<usize, Vec<usize>>| -> Vec<usize> {
            inputs.iter().filter(|(_, own)| own.len() < 2).map(|(&fragment, _)| fragment).collect()
        };
        let mut last = root;
        for _ in 1..fragments {
            let parent = if self.random.share() < 0.5 { last } else { self.random.pick(&with_room(&inputs)) };
            last = self.fragment();
            inputs.entry(parent).or_default().push(last);
            inputs.insert(last, Vec::new());
        }
        if fragments > 3 && self.random.share() < 0.1 {
            let mut others = with_room(&inputs);
            others.retain(|other| *other != last && !inputs[other].contains(&last));
            if !others.is_empty() {
                inputs.entry(self.random.pick(&others)).or_default().push(last);
            }
        }
        let mut depth = 0;
        for (fragment, own) in inputs {
            self.graph.edges.extend(own.iter().map(|&input| (input, fragment)));
            if own.is_empty() {
                let job = self.upstream();
                self.graph.edges.push((self.jobs[job].0, fragment));
                depth = depth.max(self.jobs[job].1 + 1);
            }
        }
        self.jobs.push((root, depth));
    }
}
