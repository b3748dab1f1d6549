//! Real input means the same after it is saved, and has the same findings after it is shared or redacted.

use std::path::{Path, PathBuf};

use workspace::Redaction;

use super::*;
use support::shared;

const RUN: &str = "AT 0.5s RECOVER; RUN 2s;";

/// The copy that may leave, which has the same findings and remedies, and is not changed by being cleared again.
fn shared_copy(case: &Case, context: &str) -> Case {
    let file = workspace::write(case, &Setup::default());
    let (shared, _) = workspace::read(file.as_bytes()).unwrap_or_else(|error| panic!("{context}: {error}"));
    let json = |text: &str| serde_json::from_str(text).unwrap();
    assert_same(
        &json(&file),
        &json(&workspace::write(&shared, &Setup::default())),
        &format!("again {context}"),
    );

    let findings = |case: &Case| {
        let findings = diagnose(case.merged().into()).findings.into_iter();
        findings
            .map(|own| (own.id, own.severity, own.confidence, own.jobs, own.actors, own.workers, own.remedy))
            .collect::<Vec<_>>()
    };
    assert_eq!(findings(case), findings(&shared), "{context}");
    shared
}

/// Some of `paths` hold what is to be refused, but most can be read.
fn all_survive(paths: impl IntoIterator<Item = PathBuf>) {
    let read: Vec<bool> = paths.into_iter().map(|path| survives(&path)).collect();
    assert!(2 * read.iter().filter(|&&was_read| was_read).count() >= read.len(), "{read:?}");
}

/// Whether anything was read.
fn survives(path: &Path) -> bool {
    let (case, context) = (load_all(&[path.to_owned()]), path.display().to_string());
    let file = workspace::write_verbatim(&case, &Setup::default());
    let (copy, _) = workspace::read(file.as_bytes()).unwrap_or_else(|error| panic!("{context}: {error}"));
    let (before, after) = (case.merged(), copy.merged());
    assert!(before.cluster == after.cluster && before.live == after.live, "{context}");
    assert!(workspace::write_verbatim(&copy, &Setup::default()) == file, "{context}");

    let shared = shared_copy(&case, &context);
    let Redaction { case: redacted, setup, .. } = workspace::redact(&case, &Setup::default()).unwrap();
    let (redacted, _) = reopened(&redacted, &setup);
    for output in [inspection, diagnosis, |case: &Case| events(case, RUN)] {
        let original = output(&case);
        assert_same(&original, &output(&copy), &context);
        let original = without_names(original);
        assert_same(&original, &without_names(output(&shared)), &format!("shared {context}"));
        assert_same(&original, &without_names(output(&redacted)), &format!("redacted {context}"));
    }
    !case.is_empty()
}

fn folders(path: &Path) -> Vec<PathBuf> {
    entries(path).into_iter().filter(|entry| entry.is_dir()).collect()
}

#[test]
fn incidents_and_cases_survive() {
    let cases = files(&fixture("cases")).into_iter().filter(|path| path.extension().unwrap() == "txt");
    let errors = files(&fixture("incidents/errors"));
    all_survive(folders(&fixture("incidents")).into_iter().chain(cases).chain(errors));
}

#[test]
fn each_format_survives_alone() {
    all_survive(["formats", "await-trees"].iter().flat_map(|folder| files(&fixture(folder))));
}

#[test]
fn captured_clusters_survive() {
    all_survive(shared("corpus/clusters").iter().flat_map(|path| folders(path)));
}

#[test]
fn captures_of_a_release_survive() {
    let kinds = ["corpus/v2.8/incidents", "corpus/v2.8/healthy", "corpus/incidents"];
    let cases = kinds.into_iter().filter_map(shared).flat_map(|path| folders(&path));
    for case in cases {
        // The metrics hold no free text, and take most of the time to read.
        let folders = ["input", "extra"].map(|name| case.join(name)).into_iter().filter(|path| path.is_dir());
        let texts =
            folders.flat_map(|path| files(&path)).filter(|path| !path.ends_with("promdump.ndjson.gz"));
        shared_copy(&load_all(&texts.collect::<Vec<_>>()), &case.display().to_string());
    }
}

#[test]
fn pastes_survive() {
    let pastes = shared("corpus/pastes").into_iter().flat_map(|path| files(&path));
    all_survive(pastes.filter(|path| path.extension().unwrap() == "txt"));
}

#[test]
fn published_output_survives() {
    all_survive(shared("corpus/public").iter().flat_map(|path| files(path)));
}
