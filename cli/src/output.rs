//! Writes to the terminal and to files. Users' text passes through here, so it can never steer one.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use barrierscope_core::model::text::printable;
use serde::Serialize;

/// A command's exit status, or why it could not run.
pub type Outcome = Result<ExitCode, Failure>;

/// Bad usage or unreadable input.
pub struct Failure(String);

impl From<barrierscope_core::Error> for Failure {
    fn from(error: barrierscope_core::Error) -> Self {
        Self::new(error)
    }
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        warn(format_args!("error: {}", self.0));
        ExitCode::from(2)
    }
}

/// The reader of standard output has gone, as after `| head`.
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether nobody reads the output any more. A command still does its work, so that its status is the same.
pub fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

/// Writes a file, unless that is one of those that were read, under whatever name.
pub fn file(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Failure> {
    if crate::input::has_read(path) {
        return Err(Failure::new(format_args!("{} is an input; write to another file", path.display())));
    }
    fs::write(path, content)
        .map_err(|error| Failure::new(format_args!("cannot write {}: {error}", path.display())))
}

/// Prints a line for people.
pub fn line(text: impl Display) -> Result<(), Failure> {
    write_line(&printable(&text.to_string()))
}

/// Prints a value as one line of JSON.
pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    json_text(&serde_json::to_string(value).map_err(Failure::new)?)
}

/// Prints a line that is JSON already.
pub fn json_text(text: &str) -> Result<(), Failure> {
    // JSON leaves these control characters bare, and some terminals obey them.
    let obeyed = |c: char| matches!(c, '\u{7f}'..='\u{9f}');
    if !text.contains(obeyed) {
        return write_line(text);
    }
    let escape = |c: char| if obeyed(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    write_line(&text.chars().map(escape).collect::<String>())
}

/// Prints a line on standard error.
pub fn warn(text: impl Display) {
    // Nothing is left to tell if standard error is closed.
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

fn write_line(text: &str) -> Result<(), Failure> {
    match (!is_closed()).then(|| writeln!(io::stdout(), "{text}")) {
        Some(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            IS_CLOSED.store(true, Ordering::Relaxed)
        }
        Some(Err(error)) => return Err(Failure::new(format_args!("cannot write the output: {error}"))),
        _ => {}
    }
    Ok(())
}
