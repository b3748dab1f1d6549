//! `barrierscope diagnose`.
