//! Real input means the same after it is saved, and has the same findings after it is redacted.

use std::path::{Path, PathBuf};

use barrierscope_core::saved::Redaction;

use super::*;
use crate::support::shared;

const RUN: &str = "AT 0.5s RECOVER; RUN 2s;";

fn survives(path: &Path) {
    let (case, context) = (load(path), path.display().to_string());
    let file = saved::write(&case, &Setup::default());
    let (copy, _) = saved::read(file.as_bytes()).unwrap_or_else(|error| panic!("{context}: {error}"));
    let (before, after) = (case.merged(), copy.merged());
    assert!(before.cluster == after.cluster && before.live == after.live, "{context}");
    assert!(saved::write(&copy, &Setup::default()) == file, "{context}");

    let Redaction { case: redacted, setup, .. } = saved::redact(&case, &Setup::default()).unwrap();
    let (redacted, _) = reopened(&redacted, &setup);
    for output in [inspection, diagnosis, |case: &Case| events(case, RUN)] {
        let original = output(&case);
        assert_same(&original, &output(&copy), &context);
        assert_same(
            &without_names(original),
            &without_names(output(&redacted)),
            &format!("redacted {context}"),
        );
    }
}

fn folders(path: &Path) -> Vec<PathBuf> {
    entries(path).into_iter().filter(|entry| entry.is_dir()).collect()
}

#[test]
fn incidents_and_cases_survive() {
    let cases = files(&fixture("cases")).into_iter().filter(|path| path.extension().unwrap() == "txt");
    let errors = files(&fixture("incidents/errors"));
    folders(&fixture("incidents")).into_iter().chain(cases).chain(errors).for_each(|path| survives(&path));
}

#[test]
fn each_format_survives_alone() {
    ["formats", "await-trees"]
        .iter()
        .flat_map(|folder| files(&fixture(folder)))
        .for_each(|path| survives(&path));
}

#[test]
fn captured_clusters_survive() {
    shared("corpus/clusters").iter().flat_map(|path| folders(path)).for_each(|path| survives(&path));
}

#[test]
fn published_output_survives() {
    shared("corpus/public").iter().flat_map(|path| files(path)).for_each(|path| survives(&path));
}
