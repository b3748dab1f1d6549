//! `barrierscope simulate`.
