//! `barrierscope inspect`.
