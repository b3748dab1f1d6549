//! Builds inputs for the checks, and states what is expected of them.

use std::path::{Path, PathBuf};

use diagnose::{Diagnosis, Finding, Severity, diagnose};
use import::{Case, Merged};
use model::Epoch;

use support::{entries, fixture, read};

pub const START_UNIX_MS: u64 = 1_787_270_400_000;

/// Reads files, and the files directly in folders. A folder may also hold what is no output of a program.
pub fn load(paths: &[PathBuf]) -> Case {
    let mut case = Case::default();
    let files = |path: &PathBuf| if path.is_dir() { entries(path) } else { vec![path.clone()] };
    for file in paths.iter().flat_map(files).filter(|file| !file.is_dir()) {
        let name = file.file_name().unwrap().to_string_lossy();
        match case.add(&name, &read(&file)) {
            Err(_) if !paths.contains(&file) => {}
            added => _ = added.unwrap_or_else(|error| panic!("{name}: {error}")),
        }
    }
    assert!(!case.is_empty(), "nothing was read from {paths:?}");
    case
}

pub fn incident(path: &str) -> Case {
    load(&[fixture("incidents").join(Path::new(path))])
}

pub fn pasted(texts: &[&str]) -> Case {
    let mut case = Case::default();
    for (index, text) in texts.iter().enumerate() {
        case.add(&format!("paste {index}"), text.as_bytes())
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
    case
}

pub fn of_case(case: &Case) -> Diagnosis {
    diagnose(case.merged().into())
}

pub fn of(texts: &[&str]) -> Diagnosis {
    of_case(&pasted(texts))
}

/// The diagnosis of a case after `edit` has changed its model.
pub fn edited(case: &Case, edit: impl FnOnce(&mut Merged)) -> Diagnosis {
    let mut merged = case.merged().clone();
    edit(&mut merged);
    diagnose((&merged).into())
}

pub trait Expect {
    /// The check's first finding, which must have this severity and blame exactly these fragments.
    fn fires(&self, id: &str, severity: Severity, fragments: &[u32]) -> &Finding;
    /// The check ran and found nothing.
    fn passes(&self, id: &str);
    fn skips(&self, id: &str);
}

impl Expect for Diagnosis {
    #[track_caller]
    fn fires(&self, id: &str, severity: Severity, fragments: &[u32]) -> &Finding {
        let Some(finding) = self.findings.iter().find(|finding| finding.id == id) else {
            panic!("no {id}: {}", summary(self))
        };
        let blamed: Vec<u32> = finding.fragments.iter().map(|id| id.0).collect();
        assert_eq!((finding.severity, &blamed[..]), (severity, fragments), "{}", finding.message());
        assert!(!finding.remedy.is_empty() || severity == Severity::Note, "{id} has no remedy");
        finding
    }

    #[track_caller]
    fn passes(&self, id: &str) {
        assert!(self.passed.iter().any(|passed| passed == id), "{id} did not pass: {}", summary(self));
    }

    #[track_caller]
    fn skips(&self, id: &str) {
        assert!(self.not_run.iter().any(|check| check.id == id), "{id} ran: {}", summary(self));
    }
}

pub fn summary(diagnosis: &Diagnosis) -> String {
    let findings: Vec<_> =
        diagnosis.findings.iter().map(|finding| format!("{}: {}", finding.id, finding.message())).collect();
    format!("{} {findings:#?}, passed {:?}", diagnosis.verdict, diagnosis.passed)
}

/// Every statement of a finding's remedy, without the comments above them.
pub fn statements(finding: &Finding) -> String {
    let lines = finding.remedy.iter().filter_map(|step| step.statement.as_deref()).flat_map(str::lines);
    lines.filter(|line| !line.starts_with("--")).collect::<Vec<_>>().join("\n")
}

/// A result as psql prints it. Columns and cells are separated by `;`.
pub fn table(header: &str, rows: impl IntoIterator<Item = impl ToString>) -> String {
    let line =
        |row: &str| row.split(';').map(|cell| format!(" {cell:<70} ")).collect::<Vec<_>>().join("|") + "\n";
    let rule = vec!["-".repeat(72); header.split(';').count()].join("+");
    let rows: Vec<String> = rows.into_iter().map(|row| line(&row.to_string())).collect();
    format!("{}{rule}\n{}({} rows)\n\n", line(header), rows.concat(), rows.len())
}

pub fn version(release: &str) -> String {
    format!("PostgreSQL 13.14.0-RisingWave-{release} (abcdef)\n")
}

/// The epoch of the barrier issued this many seconds after the start.
pub fn epoch(second: u64) -> Epoch {
    Epoch::from_unix_ms(START_UNIX_MS + second * 1_000)
}

/// An actor's entry in a dump. In `spans`, `;` ends a line, each leading `>` is a level under the epoch, and `@` comes
/// before the age in seconds. Operators get their numbers here.
pub fn tree(actor: u32, job: &str, epoch: Epoch, age: f64, spans: &str) -> String {
    let mut text =
        format!(">> Actor {actor}\nActor {actor}: `{job}` [900.000s]\n  Epoch {epoch} [{age:.3}s]\n");
    for span in spans.split(';').map(str::trim).filter(|span| !span.is_empty()) {
        let (name, own_age) =
            span.split_once('@').map_or((span, age), |(name, age)| (name, age.parse().unwrap()));
        let (depth, name) = (name.len() - name.trim_start_matches('>').len(), name.trim_start_matches('>'));
        let is_operator = name.starts_with(char::is_uppercase) && !name.contains(' ');
        let id = name.bytes().map(u64::from).sum::<u64>();
        let number = if is_operator { format!(" {:X}", u64::from(actor) << 32 | id) } else { String::new() };
        text += &format!("    {}{name}{number} [{own_age:.3}s]\n", "  ".repeat(depth));
    }
    text + "\n"
}

/// One graph of one worker: its actors, and the epochs of the barriers that it has issued.
pub fn graph_state(job: Option<u32>, actors: &[u32], issued: impl IntoIterator<Item = Epoch>) -> String {
    let id = 1 << 32 | u64::from(job.unwrap_or(u32::MAX));
    let actors: String = actors.iter().map(|actor| format!("{actor}, ")).collect();
    let lines: String = issued
        .into_iter()
        .map(|prev| format!("> Epoch {prev}: Issued [Barrier]. Remaining actors: []\n"))
        .collect();
    format!(
        "partial graph {id} status: running managed_barrier_state:\nrunning_actors: {actors}graph states\n{lines}\n"
    )
}

/// A dump from its actors' entries and each worker's graphs. Workers are numbered from 1.
pub fn dump(trees: &[String], workers: &[String]) -> String {
    let states = workers
        .iter()
        .zip(1..)
        .map(|(graphs, id)| format!(">> Worker {id}\n\nhas_control_stream_connected: true\n{graphs}"));
    format!(
        "--- Actor Traces ---\n{}--- Barrier Worker States ---\n{}",
        trees.concat(),
        states.collect::<String>()
    )
}

/// How many checks there are, by the manual.
pub fn check_count() -> usize {
    diagnose::checks_page().matches("\n## `").count()
}
