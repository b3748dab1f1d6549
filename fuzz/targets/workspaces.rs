//! Workspace files and links.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| barrierscope_fuzz::workspaces(bytes));
