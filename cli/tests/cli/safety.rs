//! What holds for every command: its inputs stay, its status ignores the pipe, and it prints no secret.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::barrierscope;

const LOG: &str =
    "2026-12-25T06:20:14Z ERROR x: Actor 22 exited unexpectedly: Sink error: password=welcome\n";

/// A new folder with `a.log` in it.
fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("a.log"), LOG).unwrap();
    folder
}

#[cfg(unix)]
#[test]
fn no_input_is_overwritten() {
    let folder = folder("overwritten");
    let path = |name: &str| folder.join(name).display().to_string();
    fs::write(path(".s.svg"), "CREATE TABLE t;").unwrap();
    fs::hard_link(path("a.log"), path(".hard.svg")).unwrap();
    std::os::unix::fs::symlink(path("a.log"), path(".soft.svg")).unwrap();
    for (command, target) in [
        ("redact", "a.log"),
        ("redact", ".hard.svg"),
        ("redact", ".soft.svg"),
        ("redact", ".s.svg"),
        ("render", ".hard.svg"),
        ("render", ".s.svg"),
    ] {
        let ran = barrierscope(&[command, &path(""), "--scenario", &path(".s.svg"), "-o", &path(target)], "");
        assert!(ran.status == 2 && ran.stderr.contains("is an input"), "{command} {target}: {}", ran.stderr);
    }
    assert_eq!(fs::read_to_string(path("a.log")).unwrap(), LOG);
    assert_eq!(fs::read_to_string(path(".s.svg")).unwrap(), "CREATE TABLE t;");
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_read_once_and_a_broken_link_is_named() {
    let (outer, inner) = (folder("outer"), folder("inner"));
    for (target, name) in [(&inner, "linked"), (&outer, "circle"), (&outer.join("gone"), "broken")] {
        std::os::unix::fs::symlink(target, outer.join(name)).unwrap();
    }
    let ran = barrierscope(&["inspect", outer.to_str().unwrap(), "--json"], "");
    assert_eq!(ran.json()["outputs"].as_array().unwrap().len(), 2);
    assert!(ran.stdout.contains("linked/a.log") && ran.stderr.contains("broken"), "{}", ran.stderr);
}

#[test]
fn the_status_is_the_same_when_nobody_reads() {
    let stuck = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/incidents/billing/input");
    for (command, status) in [("diagnose", 1), ("inspect", 0), ("simulate", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut run = Command::new(env!("CARGO_BIN_EXE_barrierscope"));
        let ran = run.arg(command).arg(&stuck).stdout(writer).stderr(Stdio::null()).status().unwrap();
        assert_eq!(ran.code(), Some(status), "{command}");
    }
}

#[test]
fn a_secret_is_printed_only_on_request() {
    for args in [
        &["diagnose", "-"][..],
        &["diagnose", "-", "--json"],
        &["diagnose", "-", "--markdown"],
        &["simulate", "--scenario", "CREATE SECRET s AS 'welcome';"],
        &["render", "--scenario", "CREATE TABLE t; CAPTION 'password=welcome';"],
    ] {
        let says = |args: &[&str]| {
            let ran = barrierscope(args, LOG);
            (ran.stdout + &ran.stderr).contains("welcome")
        };
        assert!(!says(args) && says(&[args, &["--verbatim"]].concat()), "{args:?}");
    }
}
