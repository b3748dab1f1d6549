//! What meta owes to those outside it: answers, finished jobs, and peace for a database that did not fail.

use super::ledger::{JobFacts, Ledger};
use super::{Findings, require};
use meta::barrier::{Caller, MetaEvent, MetaInput, Phase};
use model::prelude::*;
use model::{DatabaseId, GraphId, JobId};
use sim::simulate::{CommandOutcome, RunEventKind};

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
    pub fn observe(&mut self, happening: &RunEventKind, ledger: &Ledger, findings: &mut Findings) {
        match happening {
            RunEventKind::Input(input) => {
                self.failing = None;
                match **input {
                    MetaInput::Command(caller, _) | MetaInput::Recover(caller) => {
                        self.waiting.extend([caller])
                    }
                    MetaInput::ActorFailed { graph, .. }
                        if ledger.isolation && ledger.config.isolation_licensed =>
                    {
                        self.failing = Some(graph.database);
                    }
                    _ => {}
                }
            }
            RunEventKind::Statement { command, text, .. } => {
                self.statements.extend([(*command, text.clone())])
            }
            RunEventKind::Outcome { command, outcome } if *outcome != CommandOutcome::Waiting => {
                self.statements.remove(command);
            }
            RunEventKind::Meta(event) => self.meta(event, findings),
            _ => {}
        }
    }

    fn meta(&mut self, event: &MetaEvent, findings: &mut Findings) {
        match *event {
            MetaEvent::RecoveryStart { database, paused, .. } => {
                self.recovering.insert(database);
                self.starting_paused = paused;
            }
            MetaEvent::RecoveryEnd { database, .. } => drop(self.recovering.remove(&database)),
            _ => {}
        }
        let reset = match *event {
            MetaEvent::Answered { caller, .. } => {
                require!(
                    findings,
                    Liveness,
                    self.waiting.remove(&caller),
                    "{caller:?} is answered without waiting"
                );
                return;
            }
            MetaEvent::JobPhase { job, graph, phase } => {
                match phase {
                    None | Some(Phase::Running | Phase::Idle | Phase::Refreshing) => {
                        self.unfinished_jobs.remove(&job)
                    }
                    Some(phase) => self.unfinished_jobs.insert(job, (graph.database, phase)),
                };
                return;
            }
            // Meta has moved on to something else.
            MetaEvent::Slot { .. }
            | MetaEvent::WorkerCollected(_)
            | MetaEvent::Inject(_)
            | MetaEvent::RecoveryEnd { .. } => {
                self.failing = None;
                return;
            }
            // Another database's own recovery goes on, and resets it again.
            MetaEvent::RecoveryAttemptFailed { database: Some(database), .. } => {
                self.failing.take_if(|failing| *failing != database);
                return;
            }
            MetaEvent::RecoveryStart { database, .. } => database,
            MetaEvent::GraphResetStart(graph) => Some(graph.database),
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
