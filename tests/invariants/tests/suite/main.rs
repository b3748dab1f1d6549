//! The invariant checker: that it catches what it should, and that random runs give it nothing to catch.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod doctored;
mod random;
mod regressions;
