//! Real output: all of it opens, and the formats of one cluster agree.

use std::path::{Path, PathBuf};

use import::{Case, Cause};
use model::Origin;

use super::{Stated, open_files, problems, stated};
use support::{entries, fixture, read, read_text, shared};

fn outputs_under(folder: &Path) -> Vec<PathBuf> {
    let is_own = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        ["README", "manifest", "expected", ".sql"].iter().any(|part| name.contains(part))
    };
    let below = |path: PathBuf| if path.is_dir() { outputs_under(&path) } else { vec![path] };
    entries(folder).into_iter().filter(|path| !is_own(path)).flat_map(below).collect()
}

/// `None` for a form that is recognised and declined.
fn opened(path: &Path) -> Option<Case> {
    let mut case = Case::default();
    match case.add("file", &read(path)) {
        Ok(_) => Some(case),
        Err(error) if matches!(error.cause, Cause::WrongForm { .. }) => None,
        Err(error) => panic!("{}: {error}", path.display()),
    }
}

#[test]
fn published_output_incidents_and_cases_open() {
    let Some(corpus) = shared("corpus") else { return };
    // Rows without a heading, and a note that a command hung.
    let unreadable = ["catalog--tuples_only.txt", "gaming/upstream-analyser.txt"];
    // Their authors left out the footer, or part of a tree.
    let shortened =
        ["meta-backup--05.txt", "show-parameters--00.txt", "show-jobs--01.txt", "dashboard_page.txt"];
    let mut declined = 0;
    for path in ["public", "incidents", "cases"].iter().flat_map(|folder| outputs_under(&corpus.join(folder)))
    {
        let among = |names: &[&str]| names.iter().any(|name| path.to_string_lossy().ends_with(name));
        if among(&unreadable) {
            assert!(Case::default().add("file", &read(&path)).is_err());
        } else if let Some(case) = opened(&path) {
            assert_eq!(
                problems(&case).is_empty(),
                !among(&shortened),
                "{}: {:?}",
                path.display(),
                problems(&case)
            );
        } else {
            declined += 1;
        }
    }
    assert_eq!(declined, 3, "two plans as XML and one as YAML");
}

#[test]
fn every_format_of_a_real_cluster_agrees_with_the_others() {
    let Some(clusters) = shared("corpus/clusters") else { return };
    for cluster in entries(&clusters).iter().filter(|path| path.join("api").is_dir()) {
        let mut known = Stated::new();
        let mut repeated = 0;
        for path in outputs_under(cluster) {
            let case = opened(&path).unwrap();
            assert_eq!(problems(&case), [""; 0], "{}", path.display());
            assert_eq!(case.merged().disagreements, [], "{}", path.display());
            // A plan's numbers are its own.
            if path.parent().unwrap().ends_with("explain") {
                continue;
            }
            for (what, value) in stated(&case) {
                if let Some(earlier) = known.insert(what.clone(), value.clone()) {
                    assert_eq!(value, earlier, "{what} in {}", path.display());
                    repeated += 1;
                }
            }
        }
        assert!(repeated > 5 * known.len(), "{}: {repeated} of {}", cluster.display(), known.len());
    }
}

fn job_files_give_the_catalogs_actors(cluster: &Path) {
    let is_job = |path: &PathBuf| path.to_string_lossy().contains("fragments_job_");
    let case = open_files(entries(&cluster.join("api")).into_iter().filter(is_job));
    let fragments = case.cluster().fragments.values();
    let mut found: Vec<String> = fragments
        .flat_map(|fragment| {
            fragment
                .actor_list()
                .iter()
                .map(|actor| format!("{},{},{},RUNNING", actor.id, fragment.id, actor.worker.unwrap()))
        })
        .collect();
    let catalog = read_text(&cluster.join("sql/csv/rw_actors.csv"));
    let mut expected: Vec<&str> = catalog.lines().skip(1).collect();
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected, "{}", cluster.display());
    assert!(case.cluster().fragments.values().all(|fragment| !fragment.stub));
    assert!(
        case.cluster().edges().all(|(edge, _)| edge.dispatcher.is_some_and(|kind| kind.origin.is_observed()))
    );
}

#[test]
fn job_files_open_together_with_the_actors_and_workers_of_the_catalog() {
    let mut clusters = entries(&shared("corpus/clusters").unwrap_or_else(|| fixture("clusters")));
    clusters.retain(|path| path.join("api").is_dir());
    assert!(clusters.len() >= 2);
    clusters.iter().for_each(|cluster| job_files_give_the_catalogs_actors(cluster));
}

#[test]
fn edges_guessed_from_descriptions_are_the_real_ones() {
    let Some(clusters) = shared("corpus/clusters") else { return };
    let (mut guessed, mut wrong) = (0, Vec::new());
    for cluster in entries(&clusters).iter().filter(|path| path.join("describe").is_dir()) {
        let truth = stated(&open_files([cluster.join("sql/csv/rw_fragments.csv")]));
        let case = open_files(entries(&cluster.join("describe")));
        for (edge, into) in case.cluster().edges().filter(|(edge, _)| edge.origin == Origin::Assumed) {
            guessed += 1;
            let edge = format!("edge {} to {} exists", edge.upstream, into.id);
            wrong.extend((!truth.contains_key(&edge)).then(|| format!("{}: {edge}", cluster.display())));
        }
    }
    assert!(guessed > 100);
    assert_eq!(wrong, [""; 0], "of {guessed}");
}

#[test]
fn edges_guessed_from_a_reports_trees_are_the_real_ones() {
    let Some(clusters) = shared("corpus/clusters") else { return };
    let (mut guessed, mut real) = (0, 0);
    for cluster in entries(&clusters) {
        let paths = ["diagnose.txt.gz", "sql/csv/rw_fragments.csv"].map(|name| cluster.join(name));
        if !paths.iter().all(|path| path.exists()) {
            continue;
        }
        let [report, truth] = paths.map(|path| open_files([path]));
        let truth: Vec<_> = truth.cluster().edges().map(|(edge, into)| (edge.upstream, into.id)).collect();
        for (edge, into) in report.cluster().edges() {
            assert_eq!(edge.origin, Origin::Assumed);
            assert!(truth.contains(&(edge.upstream, into.id)), "{}: {edge:?}", cluster.display());
            guessed += 1;
        }
        real += truth.len();
    }
    println!("{guessed} of {real} edges are found");
    assert!(real > 100 && guessed * 10 >= real * 9, "{guessed} of {real}");
}
