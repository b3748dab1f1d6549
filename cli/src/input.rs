//! Reads the files named on the command line.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use barrierscope_core::import::{Case, Cause, MAX_BYTES, Meter};
use barrierscope_core::report::inspect::{self, ProblemReport};
use barrierscope_core::saved::Setup;

use crate::output::{self, Failure};

pub struct Loaded {
    pub case: Case,
    /// The scenario and view of the first workspace among the files.
    pub setup: Option<Setup>,
    /// The files of which nothing could be read.
    pub failures: Vec<ProblemReport>,
}

/// Reads files, the files in folders, and standard input for `-`. Fails only if none of them could be read.
pub fn load(paths: &[PathBuf]) -> Result<Loaded, Failure> {
    let mut loaded = Loaded { case: Case::default(), setup: None, failures: Vec::new() };
    let mut pending: Vec<PathBuf> = paths.iter().rev().cloned().collect();
    while let Some(path) = pending.pop() {
        let file =
            if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() };
        let unreadable = |error: io::Error| (None, error.to_string());
        let read = if path.is_dir() {
            entries(&path).map(|entries| pending.extend(entries.into_iter().rev())).map_err(unreadable)
        } else {
            let add = |bytes: Vec<u8>| {
                let setup = loaded
                    .case
                    .open(&file, bytes.into(), &Meter::default())
                    .map_err(|error| (error.line, error.cause.to_string()))?;
                loaded.setup = loaded.setup.take().or(setup);
                Ok(())
            };
            bytes(&path).map_err(unreadable).and_then(add)
        };
        loaded.failures.extend(read.err().map(|(line, message)| ProblemReport { file, line, message }));
    }
    if loaded.case.is_empty() && loaded.setup.is_none() && !paths.is_empty() {
        let last = loaded
            .failures
            .pop()
            .map_or("there is no file to read".to_owned(), |failure| failure.to_string());
        loaded.failures.iter().for_each(|failure| output::warn(format_args!("error: {failure}")));
        return Err(Failure::new(last));
    }
    Ok(loaded)
}

impl Loaded {
    /// Everything that could not be read, and every disagreement.
    pub fn problems(&self) -> Vec<ProblemReport> {
        self.failures.iter().cloned().chain(inspect::problems(&self.case)).collect()
    }

    /// Prints the problems on standard error.
    pub fn warn(&self) {
        self.problems().iter().for_each(|problem| output::warn(format_args!("warning: {problem}")));
    }
}

/// Sorted, without hidden files, and without links to folders, which could lead in a circle.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && (entry.file_type()?.is_dir() || entry.path().is_file()) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// A file's content, or that of standard input for `-`.
pub fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let limit = MAX_BYTES as u64;
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)?;
        return Ok(bytes);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(io::Error::other(Cause::TooLarge));
    }
    bytes.reserve(size as usize);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
