//! What meta owes to those outside it: answers, finished jobs, and peace for a database that did not fail.

use super::ledger::Ledger;
use super::{Findings, require};
use crate::barrier::{Caller, Event, Input, Phase};
use crate::model::{DatabaseId, JobId};
use crate::prelude::*;
use crate::simulate::{CommandOutcome, Happening};

#[derive(Debug, Default)]
pub struct Callers {
    waiting: BTreeSet<Caller>,
    statements: BTreeMap<u32, String>,
    unfinished_jobs: BTreeMap<JobId, Phase>,
    /// While meta answers the failure of an actor under isolation: its database.
    failing: Option<DatabaseId>,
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
            Event::JobPhase { job, phase, .. } => {
                match phase {
                    None | Some(Phase::Running | Phase::Idle | Phase::Refreshing) => {
                        self.unfinished_jobs.remove(&job)
                    }
                    Some(phase) => self.unfinished_jobs.insert(job, phase),
                };
                return;
            }
            // Meta has moved on to something else.
            Event::Slot { .. } | Event::WorkerCollected(_) | Event::Inject(_) | Event::RecoveryEnd { .. } => {
                self.failing = None;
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

    pub fn unfinished(&self) -> Option<String> {
        let statement = self.statements.values().next().map(|text| format!("`{text}` has no outcome"));
        let caller = || self.waiting.first().map(|caller| format!("{caller:?} has no answer"));
        let job = || {
            self.unfinished_jobs.first_key_value().map(|(job, phase)| format!("job {job} stays in {phase:?}"))
        };
        statement.or_else(caller).or_else(job)
    }
}
