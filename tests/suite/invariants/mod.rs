//! Tests of `invariants`.
