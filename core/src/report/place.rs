//! The output of `place`.
