//! The Barrierscope page.
