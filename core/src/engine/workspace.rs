//! What is open: the inputs, the scenario, and the run that the two make.

use super::script::Script;
use super::{Edit, Notice, Offer, Overview, Reply, ScenarioProblem, Source};
use crate::import::Case;
use crate::model::{Cluster, JobId, JobKind, Known};
use crate::prelude::*;
use crate::saved::ViewState;
use crate::scenario::{self, LESSONS, Lesson, Scenario, ScenarioError, Target, edit};
use crate::scene::Selection;
use crate::simulate::{Millis, Moment, Run, Sight};
use crate::text;

const EXAMPLE: &str = include_str!("example.sql");
/// The scenario of a cluster that has just been opened.
const BLANK: &str = "RUN 60s;\n";
const SEED: u64 = 0;
/// Each frame simulates ahead by this much divided by the number of fragments, which takes a few milliseconds.
const FRAGMENT_MS_PER_FRAME: Millis = 2_000_000;

#[derive(Default)]
pub struct Workspace {
    /// Call [`Self::inputs_changed`] after changing it.
    pub case: Case,
    revision: u32,
    /// How many runs have been started, which tells one from the next.
    runs: u32,
    source: Source,
    lesson: Option<&'static Lesson>,
    script: Script,
    /// The latest scenario that ran. The script's text differs from it while `problem` is set.
    scenario: Scenario,
    problem: Option<ScenarioError>,
    run: Option<Run>,
}

impl Workspace {
    pub fn revision(&self) -> u32 {
        self.revision
    }

    pub fn runs(&self) -> u32 {
        self.runs
    }

    pub fn source(&self) -> Source {
        self.source
    }

    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The scenario as it is written, whether or not it runs.
    pub fn text(&self) -> &str {
        self.script.text()
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// The cluster as the inputs give it, with nothing filled in.
    pub fn input_cluster(&self) -> &Cluster {
        self.case.cluster()
    }

    pub fn open_example(&mut self, lesson: Option<usize>) {
        self.case = Case::default();
        self.lesson = lesson.and_then(|position| LESSONS.get(position));
        self.script.reset(self.lesson.map_or(EXAMPLE, |lesson| lesson.text));
        self.start(Source::Example);
    }

    /// Runs `text` on whatever inputs are open.
    pub fn open_scenario(&mut self, text: String) {
        self.script.replace(text, false);
        self.start(if self.source == Source::Inputs { Source::Inputs } else { Source::Scenario });
    }

    /// Starts afresh with the inputs that are now in the case, and a workspace's scenario.
    pub fn restore(&mut self, scenario: Option<&str>) {
        self.script.reset(scenario.unwrap_or(BLANK));
        self.lesson = LESSONS.iter().find(|lesson| Some(lesson.text) == scenario);
        let is_ours = self.lesson.is_some() || scenario == Some(EXAMPLE);
        self.start(match (self.case.is_empty(), is_ours) {
            (true, true) => Source::Example,
            (true, false) => Source::Scenario,
            (false, _) => Source::Inputs,
        });
    }

    pub fn open_trace(&mut self, run: Run) {
        *self = Self {
            revision: self.revision + 1,
            runs: self.runs + 1,
            source: Source::Trace,
            run: Some(run),
            ..Self::default()
        };
    }

    /// The first input replaces the example and its scenario, and the example returns when the last is removed.
    pub fn inputs_changed(&mut self) {
        if self.case.is_empty() {
            return self.open_example(None);
        }
        match self.source {
            Source::Inputs => {}
            Source::Scenario => self.script.replace(BLANK.to_owned(), false),
            Source::Example | Source::Trace => self.script.reset(BLANK),
        }
        self.start(Source::Inputs);
    }

    pub fn edit(&mut self, change: Edit) -> Result<(), Notice> {
        if self.source == Source::Trace {
            return Ok(());
        }
        let before = self.script.text().to_owned();
        match change {
            Edit::Type(text) => self.script.replace(text, true),
            Edit::Undo => self.script.undo(),
            Edit::Redo => self.script.redo(),
            _ if self.problem.is_some() => {
                return Err(Notice::error(
                    "The scenario has an error",
                    "Mend its text or undo, then try again.",
                ));
            }
            Edit::Issue { at, statement } => {
                self.accept(edit::insert(&before, at, &statement), &statement)?
            }
            Edit::AddView { at, selection } => {
                let statement = self.new_view(at, selection)?;
                self.accept(edit::insert(&before, at, &statement), &statement)?;
            }
            Edit::Set(statement) => self.accept(edit::set(&before, &statement), &statement)?,
            Edit::Remove(position) => self.accept(edit::remove(&before, position), "")?,
        }
        if self.script.text() != before {
            self.source = if self.source == Source::Example { Source::Scenario } else { self.source };
            self.rerun();
        }
        Ok(())
    }

    pub fn offers(&mut self, at: Millis, selection: Option<Selection>) -> Vec<Offer> {
        let target = match selection {
            Some(Selection::Job(id)) => Target::Job(id),
            Some(Selection::Worker(id)) => Target::Worker(id),
            other => other.and_then(Selection::fragment).map_or(Target::Cluster, Target::Fragment),
        };
        let moment = self.moment(at).filter(|_| self.source != Source::Trace);
        moment.map(|moment| scenario::offers(&moment, &self.scenario, target)).unwrap_or_default()
    }

    /// The run at `at`. Each call also simulates a little further ahead.
    pub fn moment(&mut self, at: Millis) -> Option<Moment> {
        self.part_of_moment(at, |_| Sight::default())
    }

    /// See [`Run::part_of_moment`].
    pub fn part_of_moment(
        &mut self,
        at: Millis,
        choose: impl FnOnce(&Arc<Cluster>) -> Sight,
    ) -> Option<Moment> {
        let run = self.run.as_mut()?;
        let at = at.min(run.duration());
        run.advance(at);
        let moment = run.part_of_moment(at.min(run.simulated()), choose);
        let ahead = FRAGMENT_MS_PER_FRAME / (moment.cluster.fragments.len() as Millis).max(50);
        run.advance((run.simulated() + ahead.max(100)).min(run.duration()));
        Some(moment)
    }

    pub fn is_simulated(&self) -> bool {
        self.run.as_ref().is_none_or(|run| run.simulated() >= run.duration() || run.stopped().is_some())
    }

    pub fn overview(&self, notices: Vec<Notice>) -> Reply {
        self.overview_with(notices, None)
    }

    pub fn overview_with(&self, notices: Vec<Notice>, view: Option<ViewState>) -> Reply {
        let problem = |error: &ScenarioError| ScenarioProblem {
            line: error.line,
            excerpt: error.render(self.script.text()),
        };
        Reply::Overview(Box::new(Overview {
            revision: self.revision,
            source: self.source,
            title: self.title(),
            scenario: self.script.text().to_owned(),
            scenario_error: self.problem.as_ref().map(problem),
            duration: self.run.as_ref().map_or(0, Run::duration),
            can_undo: self.script.can_undo(),
            can_redo: self.script.can_redo(),
            notices,
            view,
        }))
    }

    fn start(&mut self, source: Source) {
        self.revision += 1;
        self.source = source;
        self.run = None;
        self.rerun();
    }

    /// Runs the script. If it cannot run, the last run stays; failing that, the cluster runs with no scenario.
    fn rerun(&mut self) {
        let cluster = self.case.cluster();
        let begin = |scenario: Scenario| Run::new(cluster, &scenario, SEED).map(|run| (scenario, run));
        let started = Scenario::parse(self.script.text()).and_then(begin);
        self.problem = started.as_ref().err().cloned();
        let fallback = || self.run.is_none().then(|| begin(Scenario::default()).ok()).flatten();
        if let Some((scenario, run)) = started.ok().or_else(fallback) {
            (self.scenario, self.run, self.runs) = (scenario, Some(run), self.runs + 1);
        }
    }

    /// Takes the text that a control has made, unless `statement`, which it added, is at fault.
    fn accept(&mut self, edited: Result<String, ScenarioError>, statement: &str) -> Result<(), Notice> {
        let refuse = |error: ScenarioError| {
            let suggestion =
                error.suggestion.map(|word| format!("; did you mean {word}?")).unwrap_or_default();
            Notice::error(
                "Nothing was changed",
                format!("{statement}\n{}{suggestion}", error.message).trim_start(),
            )
        };
        self.script.replace(edited.map_err(refuse)?, false);
        Ok(())
    }

    /// A `CREATE MATERIALIZED VIEW` on the selected job or, if that cannot be read, on the first that can.
    fn new_view(&mut self, at: Millis, selection: Option<Selection>) -> Result<String, Notice> {
        let moment = self.moment(at).unwrap_or_default();
        let cluster = &moment.cluster;
        let selected = selection.and_then(|selection| selection.job(cluster));
        let readable = |kind| matches!(kind, Some(JobKind::Table | JobKind::MaterializedView));
        let (first, rest): (Vec<_>, Vec<_>) =
            cluster.jobs.values().partition(|job| !job.stub && readable(job.kind.get()));
        let on = |id: JobId| {
            let offers = scenario::offers(&moment, &self.scenario, Target::Job(id)).into_iter();
            let mut possible = offers.filter(|offer| offer.caution.is_none());
            possible.find(|offer| offer.statement.starts_with("CREATE MATERIALIZED VIEW"))
        };
        let found =
            selected.into_iter().chain(first.iter().chain(&rest).map(|job| job.id)).take(50).find_map(on);
        let reason =
            "It needs a table, a view or a source that is already created, in a database that is not paused.";
        found.map(|offer| offer.statement).ok_or_else(|| Notice::note("No view can be added now", reason))
    }

    fn title(&self) -> String {
        let name = match self.source {
            Source::Example => {
                let example = "Example: a new view backfills in its own graph, then merges";
                return self.lesson.map_or(example.to_owned(), |lesson| format!("Lesson: {}", lesson.title));
            }
            Source::Scenario => return "Your scenario".to_owned(),
            Source::Trace => return "A trace recorded from a real cluster".to_owned(),
            Source::Inputs => match self.case.inputs().collect::<Vec<_>>()[..] {
                [input] => input.name.clone(),
                ref inputs => text::count(inputs.len(), "input"),
            },
        };
        let cluster = self.input_cluster();
        let fragments = || cluster.fragments.values().filter(|fragment| !fragment.stub);
        let counts = [
            (cluster.streaming_workers().count(), "worker"),
            (cluster.jobs.values().filter(|job| !job.stub).count(), "job"),
            (fragments().count(), "fragment"),
            (fragments().map(|fragment| fragment.actor_list().len()).sum(), "actor"),
        ];
        let known = counts.into_iter().filter(|&(count, _)| count > 0);
        known.fold(name, |title, (count, noun)| format!("{title} · {}", text::count(count, noun)))
    }
}
