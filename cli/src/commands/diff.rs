//! `barrierscope diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use barrierscope_core::model::diagnosis::{Comparison, Finding};

use crate::input;
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The earlier dump or the first plan: a file, a folder, or - for standard input
    before: PathBuf,
    /// The later dump or the second plan
    after: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let [before, after] = input::load_each([&args.before, &args.after].map(std::slice::from_ref))?;
    input::warn(&before);
    input::warn(&after);
    let comparison = before.compare(&after);
    if args.json {
        output::json(&before.comparison_report(&after, &comparison))?;
    } else {
        output::line(text(&comparison))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn text(comparison: &Comparison) -> String {
    let headlines = |findings: &[Finding]| -> Vec<String> {
        findings.iter().map(|finding| format!("{}: {}", finding.id, finding.headline)).collect()
    };
    let paces = comparison.barriers.iter().map(|pace| pace.message.clone());
    let sections = [
        ("Barriers", paces.filter(|message| *message != comparison.summary).collect()),
        ("Changes", comparison.changes.iter().map(|change| change.message.clone()).collect()),
        ("Findings that came", headlines(&comparison.findings_came)),
        ("Findings that went", headlines(&comparison.findings_went)),
        ("Other findings of the later input", headlines(&comparison.findings_stayed)),
    ];
    let filled = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    filled.fold(comparison.summary.clone(), |text, (title, lines)| {
        format!("{text}\n\n{title}\n  {}", lines.join("\n  "))
    })
}
