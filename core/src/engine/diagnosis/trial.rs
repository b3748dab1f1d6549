//! Runs both halves of a trial to their end, to be drawn side by side.

use serde::{Deserialize, Serialize};

use crate::diagnose::Trial;
use crate::model::Cluster;
use crate::prelude::*;
use crate::scenario::Scenario;
use crate::simulate::{Millis, Run};

const STEP_MS: Millis = 1_000;

/// The most barriers that were pending in any graph, for each second of a run.
pub type Curve = Vec<u32>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialResult {
    pub without_remedy: Curve,
    pub with_remedy: Curve,
    /// When the remedy's first statement is issued.
    pub remedy_at: Millis,
}

pub fn run(cluster: &Cluster, trial: &Trial) -> Result<TrialResult, String> {
    let parse = |text: &str| Scenario::parse(text).map_err(|error| error.to_string());
    let (without, with) = (parse(&trial.without_remedy)?, parse(&trial.with_remedy)?);
    let mut pairs = with.statements.iter().zip(&without.statements);
    let remedy_at =
        pairs.find(|(own, other)| own.text != other.text).and_then(|(own, _)| own.at).unwrap_or(0);
    Ok(TrialResult {
        without_remedy: curve(cluster, &without)?,
        with_remedy: curve(cluster, &with)?,
        remedy_at,
    })
}

fn curve(cluster: &Cluster, scenario: &Scenario) -> Result<Curve, String> {
    let mut run = Run::new(cluster, scenario, 0).map_err(|error| error.to_string())?;
    run.advance(run.duration());
    let mut samples = run.history().samples.iter().peekable();
    let mut pending = BTreeMap::new();
    let of_second = |second: Millis| {
        // A gauge holds its value until the graph's next sample.
        let mut most = pending.values().copied().max().unwrap_or(0);
        while let Some(sample) = samples.next_if(|sample| sample.at <= second * STEP_MS) {
            pending.insert(sample.graph, sample.backlog);
            most = most.max(sample.backlog);
        }
        most
    };
    Ok((0..=run.simulated() / STEP_MS).map(of_second).collect())
}
