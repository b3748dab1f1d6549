//! Runs the built `barrierscope` command.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod diagnose;
mod inspect;
mod place;
mod redact;
mod render;
mod replay;
mod safety;
mod simulate;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// What one run of the command gave.
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}{}", self.stdout, self.stderr))
    }
}

/// Runs the command from the repository's root, with `stdin` as its standard input.
fn barrierscope(args: &[&str], stdin: &str) -> Ran {
    let mut child = Command::new(env!("CARGO_BIN_EXE_barrierscope"))
        .args(args)
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that does not read its input may have closed it already.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    Ran {
        status: output.status.code().expect("the command was killed"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let ran = barrierscope(&["frobnicate"], "");
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("frobnicate"));
}
