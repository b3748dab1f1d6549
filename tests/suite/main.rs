//! Conformance, corpus and property tests of the engine.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod barrier;
mod basics;
mod diagnose;
mod engine;
mod export;
mod import;
mod invariants;
mod layout;
mod placement;
mod robustness;
mod saved;
mod scenario;
mod schemas;
mod simulate;
pub mod support;
