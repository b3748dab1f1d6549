//! Input that came to harm, or that is of two clusters, gets the right cause or none.

use diagnose::{Confidence, Diagnosis, Finding, Health, Risk, Severity, compare};
use import::Case;
use model::{FragmentId, Label};

use super::inputs::*;
use support::{entries, fixture, read_text};

/// The checks that can pass only if the dump shows every actor.
const NEED_ALL_ACTORS: [&str; 9] = [
    "stuck-barrier",
    "barrier-pileup",
    "hot-actor",
    "join-amplification",
    "sink-blocks-barrier",
    "udf-stall",
    "storage-read-stall",
    "checkpoint-stalled",
    "snapshot-backfill-deadlock",
];

fn incidents() -> Vec<String> {
    let folders = entries(&fixture("incidents")).into_iter().filter(|path| path.join("input").is_dir());
    folders.map(|path| path.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

fn file(incident: &str, name: &str) -> String {
    read_text(&fixture(&format!("incidents/{incident}/input/{name}")))
}

/// `CUTS=150` tries as many points as the manual reports.
fn cuts() -> usize {
    std::env::var("CUTS").map_or(6, |cuts| cuts.parse().unwrap())
}

fn faults(diagnosis: &Diagnosis) -> impl Iterator<Item = &Finding> {
    diagnosis.findings.iter().filter(|finding| finding.severity > Severity::Note)
}

/// What `part` claims and the diagnosis of the whole input does not bear out.
fn unfounded(case: &Case, part: &Diagnosis, whole: &Diagnosis) -> Option<String> {
    let is_guessed = |id: &FragmentId| {
        case.cluster().fragments.get(id).is_some_and(|fragment| fragment.label != Label::Own)
    };
    let is_borne_out = |own: &&Finding| {
        let like = || whole.findings.iter().filter(|other| other.id == own.id);
        like().count() > 0
            && own
                .fragments
                .iter()
                .all(|id| is_guessed(id) || like().any(|other| other.fragments.contains(id)))
            && own.actors.iter().all(|id| like().any(|other| other.actors.contains(id)))
            && own.workers.iter().all(|id| like().any(|other| other.workers.contains(id)))
    };
    // Rows of the event log that lost their heading are read as messages, which they hold.
    let wrong = faults(part)
        .find(|own| own.id != "known-error" && !is_borne_out(own))
        .map(|own| format!("{}: {}", own.id, own.headline));
    let passed = faults(whole).find(|finding| part.passed.contains(&finding.id));
    let risky = part.findings.iter().flat_map(|finding| &finding.remedy).find(|step| step.risk > Risk::Safe);
    wrong.or(passed.map(|finding| format!("{} passed", finding.id))).or(risky
        .filter(|_| faults(part).count() == 0 && whole.health == Health::Healthy)
        .map(|step| step.text.clone()))
}

/// Harms each file of each incident in turn, and diagnoses it alone and with the others.
fn sweep(harms: impl Fn(&str) -> Vec<(String, String)>) {
    let (mut tried, mut named, mut wrong) = (0, 0, Vec::new());
    for name in incidents() {
        let whole = incident(&format!("{name}/input"));
        let truth = of_case(&whole);
        for input in whole.inputs() {
            let mut others = whole.clone();
            others.remove(input.id);
            let text = file(&name, &input.name);
            let alone = of(&[&text]);
            for (harm, text) in harms(&text) {
                for mut case in [Case::default(), others.clone()] {
                    let is_alone = case.is_empty();
                    if case.add("harmed", text.as_bytes()).is_err() {
                        continue;
                    }
                    let part = of_case(&case);
                    let fault = unfounded(&case, &part, &truth)
                        .filter(|_| !is_alone || unfounded(&case, &part, &alone).is_some());
                    wrong.extend(
                        fault.map(|fault| format!("{name}/{} {harm}, alone {is_alone}: {fault}", input.name)),
                    );
                    (tried, named) = (tried + 1, named + usize::from(part.health == Health::Faulty));
                }
            }
        }
    }
    println!("{tried} diagnoses, {named} of which name a fault, {} wrong", wrong.len());
    assert!(wrong.is_empty() && named > 0, "{}", wrong.join("\n"));
}

/// Evenly spaced offsets in the trees, if `text` has any, and a third as many in all of it.
fn points(text: &str) -> impl Iterator<Item = usize> {
    let spaced = move |from: usize, count: usize| {
        (1..=count).map(move |step| text.floor_char_boundary(from + (text.len() - from) * step / (count + 1)))
    };
    let trees = text.find("--- Actor Traces").or(text.find("actorTraces"));
    trees.into_iter().flat_map(move |from| spaced(from, cuts())).chain(spaced(0, cuts() / 3))
}

#[test]
fn a_file_that_loses_its_end_gets_the_right_cause_or_none() {
    sweep(|text| {
        // In mid-line, after a line, and after a tree.
        let end = |(turn, at): (usize, usize)| {
            let mark = ["", "\n", "\n\n"][turn % 3];
            text[..at].rfind(mark).map_or(at, |found| found + mark.len())
        };
        points(text)
            .enumerate()
            .map(end)
            .map(|at| (format!("up to byte {at}"), text[..at].to_owned()))
            .collect()
    });
}

#[test]
fn a_file_that_loses_its_start_or_its_middle_gets_the_right_cause_or_none() {
    sweep(|text| {
        let harm = |(turn, at): (usize, usize)| {
            let at = text[..at].rfind('\n')? + 1;
            let kept = if turn % 2 == 0 { 0 } else { text[..at - at / 8].rfind('\n')? + 1 };
            Some((format!("without bytes {kept} to {at}"), [&text[..kept], &text[at..]].concat()))
        };
        points(text).enumerate().filter_map(harm).collect()
    });
}

fn flattened(text: &str, indent: &str) -> String {
    let line =
        |line: &str| format!("{}{}\n", if line.starts_with(' ') { indent } else { "" }, line.trim_start());
    text.lines().map(line).collect()
}

#[test]
fn a_file_that_loses_its_indentation_gets_the_right_cause_or_none() {
    sweep(|text| ["", " "].map(|indent| (format!("indented by {indent:?}"), flattened(text, indent))).into());
}

#[test]
fn a_mangled_dump_is_asked_for_again_and_passes_no_check_that_needs_all_actors() {
    for name in ["retail", "adtech", "marketplace"] {
        let report = file(name, "diagnose.txt");
        let (start, end) = (report.find("--- Actor").unwrap(), report.find("--- Barrier").unwrap());
        for text in [report[..(start + end) / 2].to_owned(), flattened(&report, "")] {
            let diagnosis = of(&[&text, &file(name, "export.json")]);
            assert_eq!(diagnosis.health, Health::NotEnoughToTell, "{name}: {}", summary(&diagnosis));
            NEED_ALL_ACTORS.iter().for_each(|id| diagnosis.skips(id));
            let remedy = &diagnosis.fires("incomplete-dump", Severity::Note, &[]).remedy;
            assert!(remedy.len() == 1 && remedy[0].risk == Risk::Safe, "{remedy:?}");
            let (mended, whole) = (of(&[&text, &report]), of(&[&report]));
            assert_eq!(mended.verdict, whole.verdict);
        }
    }
}

#[test]
fn a_wait_that_speaks_for_itself_is_blamed_in_a_cut_dump() {
    let report = file("billing", "diagnose.txt");
    let wait = report.find("in_mem_recv_truncated_epoch").unwrap();
    let diagnosis = of(&[&report[..wait + report[wait..].find("\n\n").unwrap() + 20]]);
    assert_eq!(diagnosis.findings[0].id, "sink-blocks-barrier");
    diagnosis.fires("incomplete-dump", Severity::Note, &[]);
}

#[test]
fn the_trees_of_one_worker_do_not_blame_what_an_unseen_actor_may_feed() {
    let trees = [
        tree(10, "v", epoch(0), 20.0, "HashAgg"),
        tree(11, "v", epoch(0), 20.0, "HashAgg; >Merge; >>RemoteInput (actor 2)"),
    ];
    let actors = table("actor_id;fragment_id;worker_id", ["2;1;2", "10;2;1", "11;2;1"]);
    let diagnosis = of(&[&actors, &dump(&trees, &[graph_state(None, &[10, 11], (0..20).map(epoch))])]);
    let stuck = diagnosis.fires("stuck-barrier", Severity::Warning, &[]);
    assert!(stuck.headline.starts_with("Not enough to tell") && statements(stuck).contains("await_tree/2?"));
}

#[test]
fn inputs_of_two_clusters_get_no_verdict() {
    let names: Vec<String> =
        incidents().into_iter().filter(|name| !matches!(&name[..], "arcade" | "gaming")).collect();
    for (one, other) in names.iter().zip(names.iter().cycle().skip(1)) {
        for (own, foreign) in [
            ("diagnose.txt", "diagnose.txt"),
            ("diagnose.txt", "export.json"),
            ("export.json", "export.json"),
        ] {
            let diagnosis = of(&[&file(one, own), &file(other, foreign)]);
            assert!(
                diagnosis.verdict.starts_with("Not enough to tell: the inputs are of different clusters")
                    && diagnosis.not_run.len() == crate::inputs::check_count(),
                "{one}/{own} and {other}/{foreign}: {}",
                diagnosis.verdict
            );
        }
    }
    let (retail, adtech) = (file("retail", "diagnose.txt"), file("adtech", "diagnose.txt"));
    let bare_trees = &adtech[adtech.find("--- Actor").unwrap()..];
    assert!(pasted(&[&file("retail", "export.json"), bare_trees]).merged().mixture().is_some());
    assert!(pasted(&[&format!("{retail}\n{adtech}")]).merged().mixture().is_some());
    let comparison = compare(pasted(&[&retail]).merged().into(), pasted(&[&adtech]).merged().into());
    assert!(comparison.summary.starts_with("These are different clusters") && comparison.barriers.is_empty());
}

#[test]
fn a_renamed_job_does_not_make_another_cluster() {
    let report = file("adtech", "diagnose.txt");
    let case = pasted(&[&report, &report.replace("campaign_stats", "campaign_sums_")]);
    assert_eq!((case.merged().mixture(), case.merged().disagreements.len()), (None, 1));
}

#[test]
fn a_report_that_lost_the_rows_of_its_workers_does_not_blame_their_absence() {
    let report = file("adtech", "diagnose.txt");
    let kept = report.split_inclusive('\n').filter(|line| !line.contains("WORKER_TYPE_COMPUTE_NODE"));
    let diagnosis = of(&[&kept.collect::<String>()]);
    diagnosis.skips("no-streaming-worker");
    diagnosis.skips("unknown-worker");
    let cut = pasted(&[&report[..report.find("LocalInput").unwrap()]]);
    assert_eq!(cut.problems().next().unwrap().message, "the await-tree dump is cut off");
}

#[test]
fn a_worker_is_missing_for_certain_only_from_a_list_that_is_whole() {
    let actors = table("actor_id;fragment_id;worker_id", ["1;1;1", "2;1;2"]);
    let selection = of(&[&actors, "id,host,type,parallelism\n1,a,WORKER_TYPE_COMPUTE_NODE,4\n"]);
    assert!(selection.verdict.ends_with("(likely)."), "{}", selection.verdict);
    assert_eq!(of_case(&incident("arcade/input")).findings[0].confidence, Confidence::Observed);
}
