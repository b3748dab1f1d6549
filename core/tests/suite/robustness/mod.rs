//! Awkward clusters, input past the limits, and damaged input, each taken through all that the page can ask.

mod awkward;
mod limits;
mod mutations;
