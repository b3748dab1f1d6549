//! Plans, query results, dashboard JSON, dumps, messages and archives.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| barrierscope_fuzz::inputs(bytes));
