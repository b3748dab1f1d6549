//! Writes to the terminal. Users' text passes through here, so it can never steer one.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use barrierscope_core::text::printable;
use serde::Serialize;

/// A command's exit status, or why it could not run.
pub type Outcome = Result<ExitCode, Failure>;

pub enum Failure {
    /// Bad usage or unreadable input.
    Message(String),
    /// The reader of our output has gone, as after `| head`.
    OutputClosed,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Message(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        match self {
            Self::OutputClosed => ExitCode::SUCCESS,
            Self::Message(message) => {
                warn(format_args!("error: {message}"));
                ExitCode::from(2)
            }
        }
    }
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
    writeln!(io::stdout(), "{text}").map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::OutputClosed,
        _ => Failure::new(format_args!("cannot write the output: {error}")),
    })
}
