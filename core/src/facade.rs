//! The crate's public API. Results are the JSON that the command line prints, so one promise covers both.
//! Like that, they hold no credential and no row's values.

use core::fmt::Display;

use serde::Serialize;

use crate::report::diagnose::DiagnosisReport;
use crate::report::inspect::{Inspection, problems};
use import::Case;
use model::prelude::*;
use sim::scenario::Scenario;
use sim::simulate::Run;

/// Whatever is known about one cluster. It starts empty, which is enough for a scenario that stands alone.
#[derive(Default)]
pub struct Cluster(Case);

/// Why an input or a scenario was refused. The message names the cause and the place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(cause: impl Display) -> Error {
    Error(cause.to_string())
}

fn json(value: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string(value).map_err(error)
}

impl Cluster {
    /// Adds a plan, a dump or any other supported input, recognised by its content. `name` is for messages.
    /// After an error the cluster is as it was.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        workspace::open(&mut self.0, name, bytes.into(), &import::Meter::default())
            .map(drop)
            .map_err(|cause| Error(workspace::cleared_remark(&cause.to_string())))
    }

    fn printable(&self) -> Result<Case, Error> {
        workspace::printable([&self.0]).map(|[case]| case).map_err(error)
    }

    /// The JSON of `barrierscope inspect --json`.
    pub fn inspect(&self) -> Result<String, Error> {
        let case = self.printable()?;
        json(&Inspection { problems: problems(&case), ..Inspection::new(&case) })
    }

    /// The JSON of `barrierscope diagnose --json`.
    pub fn diagnose(&self) -> Result<String, Error> {
        let case = self.printable()?;
        json(&DiagnosisReport::of(&case, &diagnose::diagnose(case.merged().into()), problems(&case)))
    }

    /// The lines of `barrierscope simulate --json`: one event each.
    pub fn simulate(&self, scenario: &str, seed: u64) -> Result<Vec<String>, Error> {
        let scenario = Scenario::parse(&workspace::runnable(scenario).map_err(Error)?).map_err(error)?;
        let mut run =
            Run::new(self.printable()?.cluster(), &scenario, seed, import::plan_job).map_err(error)?;
        run.advance(run.duration());
        match run.stopped() {
            Some(limit) => Err(error(limit)),
            None => run.events().iter().flat_map(|event| event.json()).map(|event| json(&event)).collect(),
        }
    }
}
