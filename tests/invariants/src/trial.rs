//! Runs a random scenario under the checker, and shrinks it if it fails.

use core::fmt;

use super::{Case, Checker, Invariant, Violation};
use meta::barrier::{MetaEvent, Panic};
use model::Cluster;
use model::prelude::*;
use sim::scenario::Scenario;
use sim::simulate::{CommandOutcome, Millis, Run, RunEventKind};

/// How often a run whose faults have ended is asked whether its work is done.
const STRIDE_MS: Millis = 3_000;

/// How often each kind of thing happened, which shows what the trials reached.
pub type Tally = BTreeMap<&'static str, u64>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub seed: u64,
    pub fault: Fault,
    /// The shortest scenario found that fails in the same way.
    pub scenario: String,
}

#[derive(Clone, Debug)]
pub enum Fault {
    Violation(Violation),
    /// The scenario was not read, or its run broke down.
    Breakdown(String),
}

impl Fault {
    pub fn invariant(&self) -> Option<Invariant> {
        match self {
            Self::Violation(violation) => Some(violation.invariant),
            Self::Breakdown(_) => None,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault: &dyn fmt::Display = match &self.fault {
            Fault::Violation(violation) => violation,
            Fault::Breakdown(reason) => reason,
        };
        write!(f, "-- Seed {}: {fault}\n{}", self.seed, self.scenario)
    }
}

/// Generates the scenario of `seed` and checks its run.
pub fn trial(seed: u64, tally: &mut Tally) -> Result<(), Failure> {
    let mut case = Case::generate(seed);
    let Err(mut fault) = case.check(seed, tally) else { return Ok(()) };
    loop {
        let length = case.statements.len();
        for position in (0..length).rev() {
            let mut shorter = case.clone();
            shorter.statements.remove(position);
            match shorter.check(seed, &mut Tally::new()) {
                Err(same) if same.invariant() == fault.invariant() && shorter.is_fair() => {
                    (case, fault) = (shorter, same)
                }
                _ => {}
            }
        }
        if case.statements.len() == length {
            return Err(Failure { seed, fault, scenario: case.text() });
        }
    }
}

impl Case {
    /// Without its workers a job in a resource group could never run.
    fn is_fair(&self) -> bool {
        let has = |words: &str| self.statements.iter().any(|statement| statement.contains(words));
        has("WORKERS") || !has("RESOURCE_GROUP =")
    }

    /// Runs it until its work is done, or to its end.
    pub fn check(&self, seed: u64, tally: &mut Tally) -> Result<(), Fault> {
        let run = Scenario::parse(&self.text())
            .and_then(|scenario| Run::new(&Cluster::default(), &scenario, seed, model::refuse_plans));
        let mut run = run.map_err(|error| Fault::Breakdown(error.to_string()))?;
        let (mut checker, mut seen, mut until) = (Checker::default(), 0, self.calm_at);
        loop {
            until += STRIDE_MS;
            run.advance(until);
            for event in &run.events()[seen..] {
                checker.observe(event);
                count(&event.what, tally)?;
            }
            seen = run.events().len();
            if let Some(violation) = checker.violations().first() {
                return Err(Fault::Violation(violation.clone()));
            }
            if let Some(stopped) = run.stopped() {
                return Err(Fault::Breakdown(stopped.to_string()));
            }
            match checker.unfinished() {
                Some(_) if until < run.duration() => {}
                Some(_) if checker.is_beyond_recovery() => {
                    *tally.entry("runs that RisingWave could not recover").or_default() += 1;
                    return Ok(());
                }
                Some(violation) => return Err(Fault::Violation(violation)),
                None => return Ok(()),
            }
        }
    }
}

fn count(happening: &RunEventKind, tally: &mut Tally) -> Result<(), Fault> {
    let mut add = |what| *tally.entry(what).or_default() += 1;
    match happening {
        RunEventKind::Meta(MetaEvent::Inject(barrier)) => {
            add("barriers");
            barrier.mutation.iter().for_each(|mutation| add(mutation.name()));
            barrier.merges.iter().for_each(|_| add("merges"));
        }
        RunEventKind::Meta(MetaEvent::Committed(_)) => add("commits"),
        RunEventKind::Meta(MetaEvent::RecoveryStart { database: None, .. }) => add("global recoveries"),
        RunEventKind::Meta(MetaEvent::RecoveryStart { .. }) => add("database recoveries"),
        // RisingWave's meta has panics that a user can bring about, but a sound worker never causes this one.
        RunEventKind::Meta(MetaEvent::MetaDown(Some(panic @ Panic::DoneTwice(_)))) => {
            return Err(Fault::Breakdown(panic.to_string()));
        }
        RunEventKind::Meta(MetaEvent::MetaDown(Some(_))) => add("panics of meta"),
        RunEventKind::Statement { .. } => add("statements"),
        RunEventKind::Outcome { outcome: CommandOutcome::Refused(_), .. } => add("refusals"),
        _ => {}
    }
    Ok(())
}
