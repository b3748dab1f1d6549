//! Clusters at the edge of what RisingWave allows, or past it.

use crate::{Cluster, Graph, Options};

/// The names that [`Cluster::awkward`] knows.
pub const AWKWARD: [&str; 10] = [
    "chain",
    "pipeline",
    "fan",
    "cycle",
    "vnodes",
    "parallelism",
    "in-flight",
    "empty",
    "high-ids",
    "long-names",
];

impl Cluster {
    /// One of [`AWKWARD`]. What is numerous in it is divided by `shrink`, so 1 gives the full size.
    pub fn awkward(name: &str, shrink: usize) -> Option<Self> {
        let narrow = Options { parallelism: 2, vnodes: 16, workers: 2, ..Options::default() };
        let small = Graph::mixed(12, 1);
        let (graph, options) = match name {
            "chain" => (Graph::chain(10_000 / shrink), narrow),
            "pipeline" => (Graph::pipeline(10_000 / shrink), narrow),
            "fan" => (Graph::fan(5_000 / shrink), narrow),
            "cycle" => (Graph::ring(1_000 / shrink), narrow),
            "vnodes" => (small, Options { vnodes: 32_768 / shrink, ..Options::default() }),
            "parallelism" => {
                let parallelism = 1_024 / shrink;
                (Graph::chain(3), Options { parallelism, vnodes: 1_024, workers: 32, ..narrow })
            }
            "in-flight" => (small, Options { in_flight: 10_000 / shrink, ..narrow }),
            "empty" => (Graph::default(), narrow),
            "high-ids" => (small, Options { high_ids: true, ..narrow }),
            "long-names" => (
                small,
                Options {
                    name: "销售_مبيعات_बिक्री_e\u{301}👩‍👩‍👧".repeat(500 / shrink), ..narrow
                },
            ),
            _ => return None,
        };
        Some(Self::new(&graph, options))
    }
}
