//! Reads the files named on the command line.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use barrierscope_core::import::{Case, Cause, MAX_BYTES, Meter};
use barrierscope_core::report::inspect::{self, ProblemReport};
use barrierscope_core::saved::{self, Setup};
use barrierscope_core::scenario::{MAX_TEXT_BYTES, Scenario};
use same_file::Handle;

use crate::output::{self, Failure};

thread_local! {
    /// Every file that has been opened, with `-` for standard input.
    static READ: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
    static IS_VERBATIM: Cell<bool> = const { Cell::new(false) };
}

/// From now on, what is loaded keeps its credentials and rows.
pub fn keep_verbatim() {
    IS_VERBATIM.set(true);
}

/// Whether texts are to be printed as they are in the input.
pub fn is_verbatim() -> bool {
    IS_VERBATIM.get()
}

/// Whether `path` leads to a file that has been read.
pub fn has_read(path: &Path) -> bool {
    // To open a pipe is to wait for its other end.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let own = |read: &PathBuf| if read == Path::new("-") { Handle::stdin().ok() } else { handle(read) };
    handle(path)
        .is_some_and(|target| READ.with_borrow(|read| read.iter().filter_map(own).any(|own| own == target)))
}

pub struct Loaded {
    pub case: Case,
    /// The scenario and view of the first workspace among the files.
    pub setup: Option<Setup>,
    /// The files of which nothing could be read.
    pub failures: Vec<ProblemReport>,
}

/// Reads files, the files in folders, and standard input for `-`. Fails only if none of them could be read.
/// The case has no credential and no row's values.
pub fn load(paths: &[PathBuf]) -> Result<Loaded, Failure> {
    load_each([paths]).map(|[loaded]| loaded)
}

/// As [`load`], for cases that are to be compared.
pub fn load_each<const N: usize>(lists: [&[PathBuf]; N]) -> Result<[Loaded; N], Failure> {
    let all: Vec<Loaded> = lists.into_iter().map(read).collect::<Result<_, _>>()?;
    let mut all: [Loaded; N] = all.try_into().map_err(|_| Failure::new("a list of files was not read"))?;
    if !is_verbatim() {
        let copies = saved::printable(all.each_ref().map(|loaded| &loaded.case)).map_err(Failure::new)?;
        all.iter_mut().zip(copies).for_each(|(loaded, copy)| loaded.case = copy);
    }
    Ok(all)
}

/// A message about the input, which may quote it.
pub fn remark(message: impl ToString) -> String {
    if is_verbatim() { message.to_string() } else { saved::cleared_remark(&message.to_string()) }
}

/// As [`load`], with every text as it is in the files.
fn read(paths: &[PathBuf]) -> Result<Loaded, Failure> {
    let (mut folders, named) = (BTreeSet::new(), BTreeSet::from_iter(paths));
    let mut loaded = Loaded { case: Case::default(), setup: None, failures: Vec::new() };
    let mut pending: Vec<PathBuf> = paths.iter().rev().cloned().collect();
    while let Some(path) = pending.pop() {
        let file =
            if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() };
        let unreadable = |error: io::Error| (None, error.to_string());
        let read = if !named.contains(&path) && path.exists() && !path.is_dir() && !path.is_file() {
            Err((None, "it is neither a file nor a folder".to_owned()))
        } else if path.is_dir() {
            entries(&path, &mut folders)
                .map(|entries| pending.extend(entries.into_iter().rev()))
                .map_err(unreadable)
        } else {
            let add = |bytes: Vec<u8>| {
                let setup = saved::open(&mut loaded.case, &file, bytes.into(), &Meter::default())
                    .map_err(|error| (error.line, remark(error.cause)))?;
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

/// Sorted, and without hidden files. A folder that is in `seen` gives none, since links can lead in a circle.
fn entries(folder: &Path, seen: &mut BTreeSet<PathBuf>) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    if seen.insert(fs::canonicalize(folder)?) {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            paths.extend((!entry.file_name().as_encoded_bytes().starts_with(b".")).then(|| entry.path()));
        }
    }
    paths.sort();
    Ok(paths)
}

/// A file's content, or that of standard input for `-`.
pub fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES as u64) {
        READ.with_borrow_mut(|read| read.push(path.to_owned()));
        return Err(io::Error::other(Cause::TooLarge));
    }
    beginning(path, MAX_BYTES)
}

/// At most one byte more than `limit`, for the reader to refuse.
fn beginning(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    READ.with_borrow_mut(|read| read.push(path.to_owned()));
    let (limit, mut bytes) = (limit as u64 + 1, Vec::new());
    if path == Path::new("-") {
        io::stdin().take(limit).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        bytes.reserve(file.metadata()?.len().min(limit) as usize);
        file.take(limit).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The text of `--scenario`, which is a file, `-` or the text itself.
pub fn scenario_text(argument: &str) -> Result<String, Failure> {
    let path = Path::new(argument);
    if !path.exists() && argument.contains([' ', ';', '\n']) {
        return Ok(argument.to_owned());
    }
    let bytes = beginning(path, MAX_TEXT_BYTES)
        .map_err(|error| Failure::new(format_args!("cannot read the scenario {argument}: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A scenario that parses, without its credentials and rows.
pub fn runnable(text: String) -> Result<String, Failure> {
    if !is_verbatim() {
        return saved::runnable(&text).map_err(Failure::new);
    }
    Scenario::parse(&text).map_err(|error| Failure::new(error.render(&text)))?;
    Ok(text)
}
