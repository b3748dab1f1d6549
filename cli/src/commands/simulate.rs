//! `barrierscope simulate`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use barrierscope_core::scenario::{MAX_TEXT_BYTES, Scenario, ScenarioError};
use barrierscope_core::simulate::{Millis, Run};

use crate::input;
use crate::output::{self, Failure, Outcome};

/// Events are printed this much simulated time at a go, so that `| head` ends a long run early.
const SLICE_MS: Millis = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// Dumps or plans of the cluster to start from, a workspace file, or - for standard input
    #[arg(value_name = "FILE", required_unless_present = "scenario")]
    files: Vec<PathBuf>,
    /// A scenario: a file, - for standard input, or the text itself. The default is the workspace's, or else ten
    /// seconds with no statement
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    scenario: Option<String>,
    /// Decides what the model leaves to chance, such as the order in which workers answer
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print every event, as one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    if args.scenario.as_deref() == Some("-") && args.files.iter().any(|file| file.as_os_str() == "-") {
        return Err(Failure::new("standard input can hold the cluster or the scenario, not both"));
    }
    let given = args.scenario.as_deref().map(scenario_text).transpose()?;
    let loaded = input::load(&args.files)?;
    loaded.warn();
    let text = given.or(loaded.setup.and_then(|setup| setup.scenario)).unwrap_or_default();
    let in_scenario = |error: ScenarioError| Failure::new(error.render(&text));
    let scenario = Scenario::parse(&text).map_err(in_scenario)?;
    let mut run = Run::new(loaded.case.cluster(), &scenario, args.seed).map_err(in_scenario)?;
    let mut printed = 0;
    loop {
        run.advance(run.simulated() + SLICE_MS);
        for event in &run.events()[printed..] {
            if args.json {
                event.json().iter().try_for_each(output::json)?;
            } else {
                run.history().describe(event).iter().try_for_each(output::line)?;
            }
        }
        printed = run.events().len();
        if run.simulated() >= run.duration() {
            return run.stopped().map_or(Ok(ExitCode::SUCCESS), |limit| Err(Failure::new(limit)));
        }
    }
}

pub fn scenario_text(argument: &str) -> Result<String, Failure> {
    let source: io::Result<Box<dyn Read>> = match argument {
        "-" => Ok(Box::new(io::stdin())),
        text if !Path::new(text).exists() && text.contains([' ', ';', '\n']) => return Ok(text.to_owned()),
        path => std::fs::File::open(path).map(|file| Box::new(file) as _),
    };
    let mut bytes = Vec::new();
    // One byte more than a scenario may hold, for the parser to refuse.
    let read = source.and_then(|source| source.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Failure::new(format_args!("cannot read the scenario {argument}: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
