//! `barrierscope replay`.
