//! Sorts what a user opens into workspaces, scenarios, recorded traces and input about a cluster.

use super::open_case::OpenCase;
use super::recording::{Recording, Trace};
use super::{Arrival, Engine, Notice, OpeningProgress, Reply};
use import::{Case, MAX_BYTES, Meter};
use model::prelude::*;
use model::text;
use sim::scenario::{MAX_TEXT_BYTES, Scenario};
use workspace::{Setup, ViewState};

/// Past this many, the files that could not be read are only counted.
const MOST_NOTICES: usize = 3;

/// How the name of a paste begins.
pub const PASTED: &str = "Pasted";

/// The case that input goes into.
#[derive(PartialEq)]
pub enum Destination {
    /// The open one, unless the input is of another cluster.
    Fitting,
    Open,
    /// A new one of this name.
    New(String),
}

/// A file whose size is known before it is read, so that one too large is refused without reading it.
pub trait InputFile {
    fn size(&self) -> u64;

    fn read(&self) -> Result<Vec<u8>, String>;
}

impl InputFile for &[u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self) -> Result<Vec<u8>, String> {
        Ok(self.to_vec())
    }
}

/// Opens every file that can be read, and reports the others. They leave what was open as it was.
pub fn open(engine: &mut Engine, names: &[String], files: &[impl InputFile], to: Destination) -> Reply {
    let workspace = &mut engine.workspace;
    let (mut notices, mut scenario, mut added, mut setup) =
        (Vec::new(), None, workspace.case.continuation(), None);
    let mut taken: BTreeSet<_> = workspace.case.inputs().map(|input| input.name.clone()).collect();
    let mut recording = Recording::default();
    let watcher = engine.watcher;
    let meter = watcher
        .map_or_else(Meter::default, |tell| Meter::new(move |share| tell(OpeningProgress::Reading(share))));
    for ((name, file), meter) in names.iter().zip(files).zip(meter.divide(files.iter().map(InputFile::size)))
    {
        let outcome = read(file).and_then(|bytes| match as_scenario(&bytes) {
            Some(text) => {
                scenario = Some(text.to_owned());
                Ok(())
            }
            None if recording.take(name, &bytes) => Ok(()),
            None => {
                let name = distinct(name, &mut taken);
                let own = workspace::open(&mut added, &name, bytes.into(), &meter)
                    .map_err(|error| error.to_string())?;
                setup = setup.take().or(own);
                Ok(())
            }
        });
        notices.extend(outcome.err().map(|cause| Notice::error(format!("{name} could not be read"), cause)));
    }
    watcher.inspect(|tell| tell(OpeningProgress::Placing));
    let has_others = setup.is_some() || !added.is_empty() || scenario.is_some();
    if let Some(setup) = &setup {
        begin(workspace, added, setup);
    } else if !added.is_empty() {
        add(workspace, added, &to);
    }
    if let Some(text) = scenario {
        workspace.open_scenario(text);
    }
    if notices.len() > MOST_NOTICES + 1 {
        let rest = notices.split_off(MOST_NOTICES);
        let titles = rest.iter().map(|notice| notice.title.trim_end_matches(" could not be read"));
        notices.push(Notice::error(
            format!("{} could not be read", text::count(rest.len(), "other file")),
            text::list(titles, 8),
        ));
    }
    match recording.finish() {
        Ok(None) => {}
        Ok(Some(_)) if has_others => notices.push(Notice::note(
            "The trace was left out",
            "It is a case of its own. Open its three files without the others.",
        )),
        Ok(Some((trace, own))) => {
            let played = trace.open(workspace);
            if played.is_ok() {
                setup = own.inspect(|own| describe(workspace, own));
            }
            notices.push(played.unwrap_or_else(|refusal| refusal));
        }
        Err(refusal) => notices.push(refusal),
    }
    if let (Destination::New(name), Some(_)) = (to, &workspace.arrival) {
        workspace.name = Some(name);
    }
    overview(engine, notices, setup)
}

/// `name`, with a number if another input has it.
fn distinct(name: &str, taken: &mut BTreeSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{name} ({number})"));
    let mut names = core::iter::once(name.to_owned()).chain(numbered);
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

fn add(workspace: &mut OpenCase, added: Case, to: &Destination) {
    let arrival = match to {
        Destination::Open => None,
        Destination::Fitting if workspace.case.is_empty() && workspace.takes_input() => None,
        Destination::Fitting if workspace.takes_input() => {
            workspace.case.other_cluster(&added).map(Arrival::OtherCluster)
        }
        Destination::Fitting | Destination::New(_) => Some(Arrival::Own),
    };
    if let Some(arrival) = arrival {
        workspace.leave(arrival);
    }
    if workspace.case.is_empty() {
        workspace.case = added;
    } else {
        workspace.case.join(added);
    }
    workspace.inputs_changed();
}

/// Leaves the open case for a workspace's.
fn begin(workspace: &mut OpenCase, case: Case, setup: &Setup) {
    workspace.leave(Arrival::Own);
    workspace.case = case;
    describe(workspace, setup);
    workspace.restore(setup.scenario.as_deref());
}

fn describe(workspace: &mut OpenCase, setup: &Setup) {
    (workspace.name, workspace.notes) = (setup.name.clone(), setup.notes.clone().unwrap_or_default());
}

pub fn restore(engine: &mut Engine, text: &str) -> Reply {
    match workspace::read(text.as_bytes()) {
        Ok((case, setup)) => {
            engine.watcher.inspect(|tell| tell(OpeningProgress::Placing));
            begin(&mut engine.workspace, case, &setup);
            overview(engine, Vec::new(), Some(setup))
        }
        Err(error) => engine.workspace.overview(vec![unopened(error)]),
    }
}

pub fn resume(
    engine: &mut Engine,
    setup: &str,
    key: Option<String>,
    inputs: Option<&impl InputFile>,
) -> Reply {
    let workspace = &mut engine.workspace;
    let mut notices = Vec::new();
    let take_up = || {
        let (setup, _) = workspace::read_setup(setup.as_bytes()).map_err(unopened)?;
        let shelved = key.as_ref().and_then(|key| workspace.shelf.take(key));
        let bytes =
            inputs.filter(|_| shelved.is_none()).map(InputFile::read).transpose().map_err(unopened)?;
        if let Some((trace, _)) = bytes.as_deref().and_then(Trace::read) {
            notices.push(trace.open(workspace)?);
            describe(workspace, &setup);
        } else {
            let stored = bytes.map(|bytes| workspace::read(&bytes)).transpose().map_err(unopened)?;
            engine.watcher.inspect(|tell| tell(OpeningProgress::Placing));
            begin(workspace, shelved.or(stored.map(|(case, _)| case)).unwrap_or_default(), &setup);
        }
        workspace.kept_as = key;
        Ok(setup)
    };
    match take_up() {
        Ok(setup) => overview(engine, notices, Some(setup)),
        Err(refusal) => engine.workspace.overview(vec![refusal]),
    }
}

fn unopened(cause: impl ToString) -> Notice {
    Notice::error("This could not be opened", cause)
}

fn overview(engine: &mut Engine, mut notices: Vec<Notice>, mut setup: Option<Setup>) -> Reply {
    let Engine { workspace, placement, diagnosis, viewer, watcher, .. } = engine;
    if let Some(tell) = watcher.filter(|_| viewer.is_behind(workspace)) {
        tell(OpeningProgress::Checking);
        diagnosis.prepare(workspace);
        tell(OpeningProgress::Arranging);
        viewer.prepare(workspace, setup.as_ref().map_or(&ViewState::default(), |setup| &setup.view));
    }
    if let Some(trial) = setup.as_ref().and_then(|setup| setup.view.trial) {
        notices.extend(diagnosis.play_trial(workspace, trial).err());
    }
    if let Some(what_if) = setup.as_mut().and_then(|setup| setup.what_if.take()) {
        placement.restore(workspace, what_if);
    }
    if setup.as_ref().is_some_and(|setup| setup.redacted) {
        notices
            .push(Notice::note("This workspace is redacted", "Its names, hosts and literals are aliases."));
    }
    let end = workspace.run().map_or(0, |run| run.duration());
    workspace
        .overview_with(notices, setup.map(|Setup { view, .. }| ViewState { at: view.at.min(end), ..view }))
}

fn read(file: &impl InputFile) -> Result<Vec<u8>, String> {
    let (size, most) = (file.size().div_ceil(1 << 20), MAX_BYTES as u64 >> 20);
    if size > most {
        return Err(format!("it has {} MiB, and the limit is {most} MiB", text::grouped(size)));
    }
    file.read()
}

/// The text, if it is a scenario. One with a mistake counts if a word that only scenarios use opens one of its lines,
/// since the editor can then point at the mistake.
pub fn as_scenario(bytes: &[u8]) -> Option<&str> {
    let is_json = matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]);
    if is_json || bytes.len() > MAX_TEXT_BYTES {
        return None;
    }
    let text = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}');
    let is_marked = |line: &str| {
        let rest =
            ["AT ", "RUN ", "WORKERS ", "SCENARIO VERSION "].iter().find_map(|word| line.strip_prefix(word));
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains(';'))
    };
    Scenario::parse(text)
        .map_or_else(|_| text.lines().any(is_marked), |parsed| !parsed.statements.is_empty())
        .then_some(text)
}
