//! Placement against dumps of running clusters.

use std::path::Path;

use import::Case;
use meta::placement::*;
use model::*;

use super::build::{layout, sorted};
use support::{entries, fixture, read, read_text, shared};

fn load(files: impl IntoIterator<Item = std::path::PathBuf>) -> Cluster {
    let mut case = Case::default();
    for file in files {
        case.add(&file.display().to_string(), &read(&file)).unwrap();
    }
    case.cluster().clone()
}

/// Three catalog tables, none of which lists an actor.
fn catalog(folder: &Path) -> Cluster {
    let cluster = load(
        ["rw_fragment_infos", "rw_streaming_jobs", "rw_worker_nodes"]
            .map(|table| folder.join(format!("sql/csv/{table}.csv"))),
    );
    assert!(cluster.fragments.values().all(|fragment| fragment.actor_list().is_empty()));
    cluster
}

/// The dashboard's jobs, with their actors' workers and bitmaps.
fn observed(folder: &Path) -> Cluster {
    let is_job =
        |path: &std::path::PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("fragments_job_");
    load(entries(&folder.join("api")).into_iter().filter(is_job))
}

#[track_caller]
fn assert_same_layouts(placed: &Cluster, folder: &Path) -> usize {
    let observed = observed(folder);
    assert_eq!(placed.fragments.len(), observed.fragments.len());
    for (id, fragment) in &observed.fragments {
        assert_eq!(
            sorted(layout(&placed.fragments[id])),
            sorted(layout(fragment)),
            "F{id} of {}",
            folder.display()
        );
    }
    observed.fragments.len()
}

#[test]
fn the_catalog_alone_gives_every_observed_layout() {
    let Some(clusters) = shared("corpus/clusters") else { return };
    let mut counts = Vec::new();
    for folder in entries(&clusters).into_iter().filter(|folder| folder.join("api").is_dir()) {
        let Rehearsal { after, impact, .. } =
            what_if(&catalog(&folder), &[Change::Afresh], import::plan_job).unwrap();
        assert!(!impact.assumed && impact.fragments.is_empty(), "{}", folder.display());
        counts.push(assert_same_layouts(&after, &folder));
    }
    assert!(counts.len() >= 10);
    println!("{} fragments of {} clusters", counts.iter().sum::<usize>(), counts.len());
}

#[test]
fn a_rehearsal_foretells_a_real_rescale() {
    let Some(later) = shared("corpus/clusters/small-after-alter-parallelism") else { return };
    let before = catalog(&fixture("clusters/small"));
    let set = |(name, count): (&str, &str)| Change::JobParallelism {
        job: find_job(&before, name).unwrap(),
        parallelism: count.to_owned(),
    };
    assert_same_layouts(
        &what_if(&before, &[("customer_totals", "3"), ("orders", "5")].map(set), import::plan_job)
            .unwrap()
            .after,
        &later,
    );
}

#[test]
fn observed_actors_are_kept_wired_and_explained() {
    let folder = fixture("clusters/mixed");
    let is_read = |path: &std::path::PathBuf| !path.to_string_lossy().contains("databases");
    let input = load(
        entries(&folder.join("api"))
            .into_iter()
            .filter(is_read)
            .chain([folder.join("sql/csv/rw_streaming_jobs.csv")]),
    );
    let Completed { cluster, refusals } = complete(&input);
    assert_eq!(refusals, []);
    for (edge, into) in cluster.edges() {
        FragmentLink::new(edge, &cluster.fragments[&edge.upstream], into).unwrap();
    }
    for fragment in cluster.fragments.values() {
        assert_eq!(fragment.actors, input.fragments[&fragment.id].actors);
        assert!(why(&cluster, fragment.id, fragment.actor_list()[0].id).unwrap().matches, "F{}", fragment.id);
    }
}

/// Each plan was printed just before its job was created, so attaching it again must give that job's shape.
#[test]
fn a_plan_attaches_with_the_shape_of_its_real_job() {
    let folder = fixture("clusters/mixed");
    let cluster = complete(&catalog(&folder)).cluster;
    for name in
        ["event_count", "top_users", "recent_events", "enriched", "constants", "clicks_per_url", "events"]
    {
        let plan = read_text(&folder.join(format!("explain/{name}.txt")));
        let after =
            what_if(&cluster, &[Change::AttachPlan { name: "again".to_owned(), plan }], import::plan_job)
                .unwrap()
                .after;
        let shape = |name| {
            let describe = |fragment: &Fragment| {
                let inputs = sorted(fragment.inputs.iter().map(|edge| edge.dispatcher.get()).collect());
                (
                    fragment.vnode_count.get(),
                    fragment.actor_list().len(),
                    fragment.has(Flags::SNAPSHOT_BACKFILL_STREAM_SCAN),
                    inputs,
                )
            };
            sorted(after.fragments_of(find_job(&after, name).unwrap()).map(describe).collect())
        };
        assert_eq!(shape("again"), shape(name), "{name}");
    }
}

#[test]
fn every_published_plan_is_completed_and_wired() {
    let Some(folder) = shared("corpus/public/explain-distsql") else { return };
    let plans: Vec<_> = entries(&folder)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "txt"))
        .collect();
    assert!(plans.len() > 400);
    for plan in plans {
        let Completed { cluster, refusals } = complete(&load([plan.clone()]));
        assert_eq!(refusals, [], "{}", plan.display());
        for (edge, into) in cluster.edges() {
            let link = FragmentLink::new(edge, &cluster.fragments[&edge.upstream], into);
            assert!(link.is_ok(), "{}: {link:?}", plan.display());
        }
    }
}
