//! `barrierscope replay`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use barrierscope_core::files::{cleared_message, cleared_remark, text_of};
use barrierscope_core::model::text::count;
use replay::{Difference, Files, Replay, replay};
use serde_json::Value;

use crate::input;
use crate::output::{self, Failure, Outcome};

/// One difference usually brings many more after it, so people are shown only the first few.
const SHOWN: usize = 10;
const VALUE_CHARS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with trace.jsonl, actions.jsonl and catalog.jsonl, each of them gzipped or not
    folder: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let read = |name| read(&args.folder, name);
    let files = Files {
        trace: &read(Files::TRACE)?,
        actions: &read(Files::ACTIONS)?,
        catalog: &read(Files::CATALOG)?,
    };
    let mut replay = replay(&files).map_err(|error| {
        let cause = if input::is_verbatim() { error.to_string() } else { cleared_remark(&error.to_string()) };
        Failure::new(format_args!("{}: {cause}", args.folder.display()))
    })?;
    for difference in replay.differences.iter_mut().filter(|_| !input::is_verbatim()) {
        let key = difference.field.clone();
        clear(&key, &mut difference.expected);
        clear(&key, &mut difference.actual);
    }
    if args.json { output::json(&replay) } else { print(&replay) }?;
    Ok(if replay.differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Leaves of the texts in a recorded value only numbers, bitmaps and what may leave of a message. Properties and the
/// states of splits, which can hold addresses, go whole.
fn clear(key: &str, value: &mut Value) {
    let is_under = |words: &[&str]| words.iter().any(|word| key.to_lowercase().contains(word));
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| clear(key, item)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(own, field)| clear(&format!("{key}.{own}"), field))
        }
        Value::String(text) if is_under(&["props", "properties", "encodedsplit"]) => "…".clone_into(text),
        Value::String(text) if text.parse::<u64>().is_err() && !is_under(&["bitmap"]) => {
            *text = cleared_message(text);
        }
        _ => {}
    }
}

fn read(folder: &Path, name: &str) -> Result<String, Failure> {
    let candidates = [folder.join(name), folder.join(format!("{name}.gz"))];
    let Some(path) = candidates.iter().find(|path| path.is_file()) else {
        return Err(Failure::new(format_args!(
            "{} is not a folder with {name} or {name}.gz",
            folder.display()
        )));
    };
    let unreadable = |cause: &dyn Display| Failure::new(format_args!("{}: {cause}", path.display()));
    text_of(&input::bytes(path).map_err(|error| unreadable(&error))?).map_err(|cause| unreadable(&cause))
}

fn print(replay: &Replay) -> Result<(), Failure> {
    let found = match replay.differences.len() {
        0 => "no difference".to_owned(),
        some => count(some, "difference"),
    };
    output::line(format_args!(
        "Compared {} and {}: {found}.",
        count(replay.barriers, "barrier"),
        count(replay.commits, "commit")
    ))?;
    for Difference { line, field, expected, actual } in replay.differences.iter().take(SHOWN) {
        output::line(format_args!("\n{}, line {line}: {field}", Files::TRACE))?;
        output::line(format_args!("  recorded: {}\n  decided:  {}", shortened(expected), shortened(actual)))?;
    }
    if replay.differences.len() > SHOWN {
        output::line("\nThe rest may follow from these. --json lists them all.")?;
    }
    for (borrowed, &times) in &replay.not_checked {
        output::line(format_args!(
            "Taken from the trace, so not checked: {} ({}).",
            borrowed.description(),
            count(times, "time")
        ))?;
    }
    Ok(())
}

fn shortened(value: &Value) -> String {
    let text = if value.is_null() { "nothing".to_owned() } else { value.to_string() };
    match text.char_indices().nth(VALUE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
