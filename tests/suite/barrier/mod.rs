//! Tests of `barrier`.
