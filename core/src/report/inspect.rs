//! The output of `inspect`.
