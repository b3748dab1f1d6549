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
pub mod barrier;
#[doc(hidden)]
pub mod diagnose;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod invariants;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod placement;
#[doc(hidden)]
pub mod replay;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod saved;
#[doc(hidden)]
pub mod scenario;
#[doc(hidden)]
pub mod scene;
#[doc(hidden)]
pub mod simulate;
#[doc(hidden)]
pub mod text;

/// The `alloc` items that `std`'s prelude would supply.
#[doc(hidden)]
pub mod prelude {
    pub use alloc::borrow::ToOwned;
    pub use alloc::boxed::Box;
    pub use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
    pub use alloc::string::{String, ToString};
    pub use alloc::sync::Arc;
    pub use alloc::vec::Vec;
    pub use alloc::{format, vec};
}
