//! Made-up clusters for tests and benchmarks, written out as RisingWave would write them.
//!
//! It shares no code with the engine. The formats follow the captures in `tests/fixtures`; the proportions are guesses.

mod await_trees;
mod awkward;
mod cluster;
mod dashboard;
mod export;
mod graph;
mod plan;
mod random;
mod report;

pub use awkward::AWKWARD;
pub use cluster::{Cluster, Options};
pub use graph::{Graph, Node};
