//! Events as lines of a log, for people.

use super::{CommandOutcome, History, RunEvent, RunEventKind};
use meta::barrier::{self, Barrier, BarrierKind, Commit, MetaInput, Phase};
use model::prelude::*;
use model::text::{count, duration, list};
use model::{DatabaseId, GraphId, Release};

impl History {
    /// One of this history's events in a line, or `None` for a minor one, such as one worker's answer.
    pub fn describe(&self, event: &RunEvent) -> Option<String> {
        let command = |position: &u32| self.commands.get(*position as usize);
        let (label, text) = match &event.what {
            RunEventKind::Start { cluster, .. } => {
                let actors: usize =
                    cluster.fragments.values().map(|fragment| fragment.actor_list().len()).sum();
                let sizes = [
                    count(cluster.streaming_workers().count(), "worker"),
                    count(cluster.jobs.len(), "job"),
                    count(cluster.fragments.len(), "fragment"),
                    count(actors, "actor"),
                ];
                let origin = if self.is_recorded { "recorded" } else { "modelled" };
                let rules = |own| format!("; barriers follow the rules of {}, not {own}", Release::CURRENT);
                let other = cluster.other_release().map(rules).unwrap_or_default();
                ("start", format!("{}; all times are {origin}{other}", sizes.join(", ")))
            }
            RunEventKind::Input(input) => match **input {
                MetaInput::WorkerExpired(worker) => ("expired", format!("the heartbeat of worker {worker}")),
                MetaInput::CommitFailed => ("failure", "of the commit".to_owned()),
                _ => return None,
            },
            RunEventKind::Meta(event) => self.describe_meta(event)?,
            RunEventKind::Statement { text, .. } => ("statement", text.clone()),
            RunEventKind::Notice { text, .. } => ("notice", text.clone()),
            RunEventKind::Outcome { command: position, outcome } => {
                let command = command(position)?;
                match outcome {
                    CommandOutcome::Waiting => return None,
                    CommandOutcome::Done => {
                        ("done", format!("{} ({})", command.text, duration(event.at - command.issued)))
                    }
                    CommandOutcome::NoEffect(reason) => ("no effect", format!("{}: {reason}", command.text)),
                    CommandOutcome::Refused(reason) => ("refused", format!("{}: {reason}", command.text)),
                }
            }
            RunEventKind::Changefeed { name, state, .. } => {
                ("changefeed", format!("{name} is {}", state.name()))
            }
        };
        let (seconds, ms) = (event.at / 1000, event.at % 1000);
        Some(format!("{seconds:>4}.{ms:03}  {label:<11} {}", text.replace('\n', " ")))
    }

    fn describe_meta(&self, event: &barrier::MetaEvent) -> Option<(&'static str, String)> {
        use barrier::MetaEvent::*;
        let named = |barrier: &Barrier| format!("{} {}", self.graph_name(barrier.graph), self.span(barrier));
        let scope = |database: &Option<DatabaseId>| {
            database
                .map_or("the cluster".to_owned(), |database| self.graph_name(GraphId::of_database(database)))
        };
        Some(match event {
            Inject(barrier) => ("inject", format!("{} {}", named(barrier), self.contents(barrier))),
            Collected { barrier, .. } | Initialized(barrier) => ("collected", named(barrier)),
            Committed(commit) => ("committed", self.committed_epochs(commit)),
            GraphResetStart(graph) => ("reset", self.graph_name(*graph)),
            GraphError { graph, worker } => {
                ("failure", format!("of an actor of {} on worker {worker}", self.graph_name(*graph)))
            }
            RecoveryStart { database, reason, .. } => {
                ("recovery", format!("of {} starts: {reason}", scope(database)))
            }
            RecoveryAttemptFailed { database, error } => {
                ("recovery", format!("of {} fails: {error}", scope(database)))
            }
            RecoveryEnd { database, .. } => ("recovery", format!("of {} ends", scope(database))),
            WorkerError(worker) => ("failure", format!("of the connection to worker {worker}")),
            JobPhase { job, phase, .. } => {
                ("job", format!("{} {}", self.job_name(*job), phase_words(*phase)))
            }
            MetaDown(None) => ("meta", "stops".to_owned()),
            MetaDown(Some(panic)) => ("meta", format!("panics: {panic}")),
            _ => return None,
        })
    }

    fn contents(&self, barrier: &Barrier) -> String {
        let mut parts = vec![match &barrier.kind {
            BarrierKind::Checkpoint(epochs) if epochs.len() > 1 && barrier.graph.job.is_none() => {
                format!("checkpoint of {} epochs", epochs.len())
            }
            kind => kind.name().to_lowercase(),
        }];
        parts.extend(barrier.mutation.as_ref().map(|mutation| mutation.name().to_owned()));
        parts.extend(barrier.merges.iter().map(|&job| format!("merges {}", self.job_name(job))));
        parts.join(", ")
    }

    /// `dev at 3.000 and revenue at f2`.
    pub(super) fn committed_epochs(&self, commit: &Commit) -> String {
        let epoch = |barrier: &Arc<Barrier>| {
            format!("{} at {}", self.graph_name(barrier.graph), barrier.prev.label(self.origin))
        };
        list(commit.barriers.iter().map(epoch), 4)
    }
}

fn phase_words(phase: Option<Phase>) -> &'static str {
    match phase {
        Some(Phase::Backfilling) => "backfills in the database graph",
        Some(Phase::ConsumingSnapshot) => "reads its snapshot",
        Some(Phase::ConsumingLogStore) => "replays the change log",
        Some(Phase::Finishing) => "is finishing",
        Some(Phase::Running) => "is running",
        Some(Phase::Idle) => "is idle",
        Some(Phase::Refreshing) => "refreshes",
        Some(Phase::Resetting) => "is being reset",
        None => "is gone",
    }
}
