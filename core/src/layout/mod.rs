//! Lays a graph out from left to right on two levels: jobs, and the fragments inside them.

mod types;

pub use types::*;
