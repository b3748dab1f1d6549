//! The readers of evidence, and the checks.

mod read_await_trees;
mod read_messages;
