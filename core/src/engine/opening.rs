//! Sorts what a user opens into workspaces, scenarios, recorded traces and input about a cluster.

use super::recording::Recording;
use super::{Engine, Notice, Progress, Reply};
use crate::import::{Case, MAX_BYTES, Meter};
use crate::prelude::*;
use crate::saved::{self, Setup, ViewState};
use crate::scenario::{MAX_TEXT_BYTES, Scenario};
use crate::text;

/// Past this many, the files that could not be read are only counted.
const MOST_NOTICES: usize = 3;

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
/// A workspace among them takes the place of what was open before.
pub fn open(engine: &mut Engine, names: &[String], files: &[impl InputFile]) -> Reply {
    let workspace = &mut engine.workspace;
    let (mut notices, mut scenario, mut added, mut setup) = (Vec::new(), None, false, None);
    let earlier: Vec<_> = workspace.case.inputs().map(|input| input.id).collect();
    let mut recording = Recording::default();
    let watcher = engine.watcher;
    let meter =
        watcher.map_or_else(Meter::default, |tell| Meter::new(move |share| tell(Progress::Reading(share))));
    for ((name, file), meter) in names.iter().zip(files).zip(meter.divide(files.iter().map(InputFile::size)))
    {
        let outcome = read(file).and_then(|bytes| match as_scenario(&bytes) {
            Some(text) => {
                scenario = Some(text.to_owned());
                Ok(())
            }
            None if recording.take(name, &bytes) => Ok(()),
            None => {
                let own =
                    workspace.case.open(name, bytes.into(), &meter).map_err(|error| error.to_string())?;
                (added, setup) = (true, setup.take().or(own));
                Ok(())
            }
        });
        notices.extend(outcome.err().map(|cause| Notice::error(format!("{name} could not be read"), cause)));
    }
    watcher.inspect(|tell| tell(Progress::Placing));
    if let Some(setup) = &setup {
        earlier.into_iter().for_each(|id| _ = workspace.case.remove(id));
        workspace.restore(setup.scenario.as_deref());
    } else if added {
        workspace.inputs_changed();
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
    notices.extend(recording.open(workspace));
    overview(engine, notices, setup)
}

pub fn restore(engine: &mut Engine, text: &str) -> Reply {
    take_up(engine, saved::read(text.as_bytes()))
}

pub fn resume(engine: &mut Engine, setup: &str, inputs: Option<&impl InputFile>) -> Reply {
    let bytes = inputs.map(|file| file.read().map_err(saved::Error::Damaged));
    let case = bytes.map(|bytes| Ok(saved::read(&bytes?)?.0)).transpose();
    take_up(
        engine,
        case.and_then(|case| Ok((case.unwrap_or_default(), saved::read_setup(setup.as_bytes())?.0))),
    )
}

fn take_up(engine: &mut Engine, read: Result<(Case, Setup), saved::Error>) -> Reply {
    let workspace = &mut engine.workspace;
    match read {
        Ok((case, setup)) => {
            engine.watcher.inspect(|tell| tell(Progress::Placing));
            workspace.case = case;
            workspace.restore(setup.scenario.as_deref());
            overview(engine, Vec::new(), Some(setup))
        }
        Err(error) => workspace.overview(vec![Notice::error("This could not be opened", error)]),
    }
}

fn overview(engine: &mut Engine, mut notices: Vec<Notice>, mut setup: Option<Setup>) -> Reply {
    let Engine { workspace, placement, diagnosis, viewer, watcher, .. } = engine;
    if let Some(tell) = watcher.filter(|_| viewer.is_behind(workspace)) {
        tell(Progress::Checking);
        diagnosis.prepare(workspace);
        tell(Progress::Arranging);
        viewer.prepare(workspace, setup.as_ref().map_or(&ViewState::default(), |setup| &setup.view));
    }
    if let Some(Err(cause)) =
        setup.as_mut().and_then(|setup| Some(placement.restore(workspace, setup.what_if.take()?)))
    {
        notices.push(Notice::error("The workspace's changes of placement could not be made", cause));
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
