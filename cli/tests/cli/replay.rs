//! `barrierscope replay`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::barrierscope;

/// A copy of a small trace, with its events edited.
fn edited(name: &str, edit: impl Fn(String) -> String) -> PathBuf {
    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/traces/idle-frequency-5");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    for file in ["actions.jsonl", "catalog.jsonl", "trace.jsonl"] {
        let text = fs::read_to_string(original.join(file)).unwrap();
        fs::write(folder.join(file), if file == "trace.jsonl" { edit(text) } else { text }).unwrap();
    }
    folder
}

#[test]
fn a_gzipped_trace_with_no_difference_exits_with_0() {
    let ran = barrierscope(&["replay", "tests/fixtures/traces/throttle", "--json"], "");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert_eq!(
        ran.json(),
        json!({"barriers": 50, "commits": 47, "differences": [], "not_checked": {"curr_epoch": 25, "split_ids": 1}})
    );
}

#[test]
fn a_difference_exits_with_1() {
    let folder = edited("replay-difference", |text| {
        text.replacen("\"kind\":\"Barrier\"", "\"kind\":\"Checkpoint\"", 1)
    });
    let ran = barrierscope(&["replay", folder.to_str().unwrap()], "");
    assert_eq!(ran.status, 1);
    assert!(
        ran.stdout.contains(": 1 difference.")
            && ran.stdout.contains("kind\n  recorded: \"Checkpoint\"\n  decided:  \"Barrier\""),
        "{}",
        ran.stdout
    );
}

#[test]
fn an_unreadable_trace_exits_with_2() {
    let folder = edited("replay-broken", |text| text.replacen('\n', "\n{\n", 1));
    for (folder, message) in
        [(folder.to_str().unwrap(), "trace.jsonl, line 2"), ("docs", "not a folder with trace.jsonl")]
    {
        let ran = barrierscope(&["replay", folder], "");
        assert_eq!(ran.status, 2);
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
}
