//! `barrierscope place`.
