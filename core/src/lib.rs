//! Barrierscope's engine: everything that can be decided without a browser, a clock or I/O.
//!
//! [`Cluster`] is the public API, and stays compatible from release to release. The modules hidden from this
//! documentation serve Barrierscope's own page and command, and may change at any time.
//!
//! ```
//! let cluster = barrierscope_core::Cluster::default();
//! let events = cluster.simulate("CREATE TABLE t; AT 1.5s FLUSH; RUN 2s;", 0)?;
//! assert!(events.iter().any(|event| event.contains(r#""ev":"committed""#)));
//! # Ok::<(), barrierscope_core::Error>(())
//! ```

#![no_std]

extern crate alloc;

mod facade;

pub use facade::{Cluster, Error};

#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod report;

#[doc(hidden)]
pub use {
    ::diagnose, ::import, ::model, ::replay, draw::layout, draw::scene, meta::barrier, meta::placement,
    model::text, sim::offers, sim::scenario, sim::simulate, workspace as saved,
};
