//! The worker, address or job that an error message names.

use super::Context;
use import::evidence::number_after;
use model::messages::{KnownError, Message};
use model::prelude::*;
use model::{ActorId, JobId, Known, WorkerId};

#[derive(Default)]
pub(crate) struct Particulars {
    pub worker: Option<WorkerId>,
    pub actor: Option<ActorId>,
    pub job: Option<JobId>,
    address: Option<String>,
    max_parallelism: Option<u32>,
}

impl Particulars {
    pub(crate) fn of(context: &Context, error: KnownError, message: &Message) -> Self {
        let text = message.causes.join(" ");
        let lower = text.to_ascii_lowercase();
        let number = |labels: &[&str]| labels.iter().find_map(|label| number_after::<u32>(&lower, label));
        let address = text.split_once("RPC client to ").and_then(|(_, rest)| rest.split_whitespace().next());
        let address = address.map(|word| word.trim_end_matches([':', ',', ';', '.']).to_owned());
        let at_address = || {
            let mut workers = context.cluster.workers.values();
            workers.find(|worker| address.is_some() && worker.host.value() == address.as_ref())
        };
        let labels = [
            "unconnected worker node ",
            "report failure from ",
            "worker_id ",
            "worker slot id: [",
            "worker slot id [",
            "in worker node ",
            "from worker node ",
            "in worker ",
        ];
        let cordoned = number(&["worker "]).filter(|_| error == KnownError::UpstreamCordoned);
        let failed =
            lower.split_once(" exited unexpectedly").and_then(|(before, _)| before.rsplit("actor ").next());
        Self {
            worker: number(&labels).or(cordoned).map(WorkerId).or_else(|| Some(at_address()?.id)),
            actor: failed.and_then(|id| id.parse().ok()).map(ActorId),
            job: number(&["cannot alter the job "]).map(JobId),
            max_parallelism: number(&["exceed max parallelism "]),
            address,
        }
    }

    /// `worker 3 (10.0.0.3:5688)`, or as much of that as is known.
    pub(crate) fn node(&self, context: &Context) -> Option<String> {
        let listed = || context.cluster.workers.get(&self.worker?)?.host.value();
        match (self.worker, self.address.as_ref().or_else(listed)) {
            (Some(worker), Some(address)) => Some(format!("worker {worker} ({address})")),
            (Some(worker), None) => Some(format!("worker {worker}")),
            (None, address) => address.map(|address| format!("the node at {address}")),
        }
    }

    /// What the error means, with these names in it. `None` if it gives none.
    pub(crate) fn headline(&self, context: &Context, error: KnownError) -> Option<String> {
        use KnownError as E;
        let node = self.node(context);
        let on_node = node.as_ref().map(|node| format!(" on {node}")).unwrap_or_default();
        Some(match error {
            E::NodeUnreachable => {
                format!("{} is down or cannot be reached", super::wording::capitalised(&node?))
            }
            E::ActorFailed => {
                format!("An actor failed on {}, for a cause that the message leaves out", node?)
            }
            E::DepartedWorker => {
                format!("Actors are still assigned to {}, which has left the cluster", node?)
            }
            E::UpstreamCordoned => {
                format!("A job that the new one attaches to has actors on {}, which is cordoned", node?)
            }
            E::SinkFailed => {
                format!("Actor {}{on_node} failed because its sink reported an error", self.actor?)
            }
            E::ActorFailedItself => format!("Actor {}{on_node} failed with an error of its own", self.actor?),
            E::StillBackfilling => format!(
                "The parallelism of {} cannot change while a related job is still being created",
                context.cluster.job_title(self.job?)
            ),
            E::AboveMaxParallelism => format!(
                "The parallelism asked for is above the job's maximum of {}, which was fixed when it was created",
                self.max_parallelism?
            ),
            _ => return None,
        })
    }

    /// Puts the worker's id in the place left for it.
    pub(crate) fn fill(&self, statement: &mut String) {
        if let Some(worker) = self.worker {
            *statement = statement.replace("<worker id>", &worker.to_string());
        }
    }
}
