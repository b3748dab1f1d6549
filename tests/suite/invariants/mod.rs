//! The invariant checker: that it catches what it should, and that random runs give it nothing to catch.

mod doctored;
mod random;
mod regressions;
