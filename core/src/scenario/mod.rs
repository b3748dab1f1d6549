//! The scenario language: what happens to a cluster, and when.
