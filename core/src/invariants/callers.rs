//! What meta owes to those outside it: answers, finished jobs, and peace for a database that did not fail.

use super::ledger::{JobFacts, Ledger};
use super::{Findings, require};
use crate::barrier::{Caller, Event, Input, Phase};
use crate::model::{DatabaseId, GraphId, JobId};
use crate::prelude::*;
use crate::simulate::{CommandOutcome, Happening};

#[derive(Debug, Default)]
pub struct Callers {
    waiting: BTreeSet<Caller>,
    statements: BTreeMap<u32, String>,
    unfinished_jobs: BTreeMap<JobId, (DatabaseId, Phase)>,
    /// While meta answers the failure of an actor under isolation: its database.
    failing: Option<DatabaseId>,
    /// The databases in recovery; `None` for all.
    recovering: BTreeSet<Option<DatabaseId>>,
    /// The latest recovery is a paused start-up.
    starting_paused: bool,
}

impl Callers {
    pub fn observe(&mut self, happening: &Happening, ledger: &Ledger, findings: &mut Findings) {
        match happening {
            Happening::Input(input) => {
                self.failing = None;
                match **input {
                    Input::Command(caller, _) | Input::Recover(caller) => self.waiting.extend([caller]),
                    Input::ActorFailed { graph, .. }
                        if ledger.isolation && ledger.config.isolation_licensed =>
                    {
                        self.failing = Some(graph.database);
                    }
                    _ => {}
                }
            }
            Happening::Statement { command, text, .. } => self.statements.extend([(*command, text.clone())]),
            Happening::Outcome { command, outcome } if *outcome != CommandOutcome::Waiting => {
                self.statements.remove(command);
            }
            Happening::Meta(event) => self.meta(event, findings),
            _ => {}
        }
    }

    fn meta(&mut self, event: &Event, findings: &mut Findings) {
        match *event {
            Event::RecoveryStart { database, paused, .. } => {
                self.recovering.insert(database);
                self.starting_paused = paused;
            }
            Event::RecoveryEnd { database, .. } => drop(self.recovering.remove(&database)),
            _ => {}
        }
        let reset = match *event {
            Event::Answered { caller, .. } => {
                require!(
                    findings,
                    Liveness,
                    self.waiting.remove(&caller),
                    "{caller:?} is answered without waiting"
                );
                return;
            }
            Event::JobPhase { job, graph, phase } => {
                match phase {
                    None | Some(Phase::Running | Phase::Idle | Phase::Refreshing) => {
                        self.unfinished_jobs.remove(&job)
                    }
                    Some(phase) => self.unfinished_jobs.insert(job, (graph.database, phase)),
                };
                return;
            }
            // Meta has moved on to something else.
            Event::Slot { .. } | Event::WorkerCollected(_) | Event::Inject(_) | Event::RecoveryEnd { .. } => {
                self.failing = None;
                return;
            }
            // Another database's own recovery goes on, and resets it again.
            Event::RecoveryAttemptFailed { database: Some(database), .. } => {
                self.failing.take_if(|failing| *failing != database);
                return;
            }
            Event::RecoveryStart { database, .. } => database,
            Event::GraphResetStart(graph) => Some(graph.database),
            _ => return,
        };
        if let Some(failing) = self.failing {
            require!(
                findings,
                Isolation,
                reset == Some(failing),
                "a failure in database {failing} resets others"
            );
        }
    }

    pub fn is_beyond_recovery(&self, ledger: &Ledger) -> bool {
        self.unfinished_jobs.iter().any(|(&job, &(database, _))| {
            let Some(&JobFacts { batch_refresh, snapshot_epoch: Some(snapshot), .. }) = ledger.jobs.get(&job)
            else {
                return false;
            };
            let own = ledger.committed.get(&GraphId::of_job(database, job));
            let pin = own.map(|&own| if batch_refresh { snapshot } else { own.max(snapshot) });
            let ahead = pin > ledger.committed.get(&GraphId::of_database(database)).copied();
            self.recovering.iter().any(|scope| scope.is_none_or(|scope| scope == database))
                && (ahead || (!batch_refresh && self.starting_paused && !ledger.isolation))
        })
    }

    pub fn unfinished(&self) -> Option<String> {
        let statement = self.statements.values().next().map(|text| format!("`{text}` has no outcome"));
        let caller = || self.waiting.first().map(|caller| format!("{caller:?} has no answer"));
        let job = || {
            self.unfinished_jobs
                .first_key_value()
                .map(|(job, (_, phase))| format!("job {job} stays in {phase:?}"))
        };
        statement.or_else(caller).or_else(job)
    }
}
