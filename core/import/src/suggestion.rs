//! What to ask for next.

use super::merge::Merged;
use model::{Feature, Fragment, Known, Label, Listing, StatsForm};

/// The script that exports a cluster without its connector properties or SQL.
pub const EXPORT_STATEMENT: &str = include_str!("export.sql");
/// Runs the script, and keeps the errors of single parts with the rest.
pub const EXPORT_COMMAND: &str =
    "psql -h HOST -p 4566 -d DATABASE -U root -XAt -f export.sql > export.json 2>&1";
/// On the meta node's dashboard port.
pub const DIAGNOSE_PATH: &str = "/api/monitor/diagnose/";

/// The one further input that would add the most.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    /// What it is called, as in "Add …".
    pub name: &'static str,
    /// What it would tell.
    pub adds: &'static str,
    /// The statement or command that gives it.
    pub request: String,
}

impl Merged {
    /// `None` if there is nothing left to ask for, or if the inputs are not about RisingWave.
    pub fn suggestion(&self) -> Option<Suggestion> {
        let Self { cluster, live, evidence, .. } = self;
        let query = |name, adds, table| {
            Some(Suggestion { name, adds, request: format!("SELECT * FROM rw_catalog.{table};") })
        };
        let get = |name, adds, path| {
            Some(Suggestion { name, adds, request: format!("curl http://META:5691{path}") })
        };
        let running =
            || cluster.fragments.values().filter(|fragment| fragment.label == Label::Own && !fragment.stub);
        let lacks = |has: fn(&Fragment) -> bool| running().next().is_none() || !running().all(has);
        let lacks_graph = lacks(|fragment| fragment.flags.is_some())
            || cluster.fragments.values().any(|fragment| fragment.stub);
        let lacks_actors =
            lacks(|fragment| fragment.actors.as_ref().is_some_and(|actors| actors.workers.is_some()));
        let lacks_operators = lacks(|fragment| fragment.operators.is_some());
        let lacks_workers = !live.is_complete(Listing::Workers);
        let lacks_names = cluster.jobs.values().any(|job| job.label == Label::Own && job.name.is_none());
        let gaps = [lacks_graph, lacks_actors, lacks_operators, lacks_workers, lacks_names]
            .into_iter()
            .filter(|&gap| gap)
            .count();
        let may_have = |feature| cluster.release.get().is_none_or(|release| release.has(feature));
        let totals = live.stats.iter().filter(|sample| sample.form == StatsForm::Totals).count();
        match () {
            () if cluster.jobs.is_empty() && !evidence.changefeeds.is_empty() => None,
            () if gaps > 1 => Some(Suggestion {
                name: "the export",
                adds: "every job with its fragments, operators, actors and workers",
                request: EXPORT_STATEMENT.to_owned(),
            }),
            () if lacks_graph => {
                query("rw_fragments", "every fragment and the edges between them", "rw_fragments")
            }
            () if lacks_actors => query("rw_actors", "the worker of every actor", "rw_actors"),
            () if lacks_workers => {
                query("rw_worker_nodes", "the workers and their parallelism", "rw_worker_nodes")
            }
            () if lacks_names && !may_have(Feature::JobsTable) => {
                query("rw_relations", "the names of the jobs", "rw_relations")
            }
            () if lacks_names => {
                query("rw_streaming_jobs", "the names of the jobs in every database", "rw_streaming_jobs")
            }
            () if evidence.dumps.is_empty() => {
                get("the diagnose report", "what every actor is waiting for", DIAGNOSE_PATH)
            }
            () if lacks_operators => {
                query("rw_actor_infos", "operators, edge types and vnodes", "rw_actor_infos")
            }
            () if totals == live.stats.len() && totals < 2 => get(
                "the counters, twice and 30 s apart",
                "where back-pressure ends",
                if may_have(Feature::StreamingStatsRoute) {
                    "/api/metrics/streaming_stats"
                } else {
                    "/api/metrics/fragment/embedded_back_pressures"
                },
            ),
            () if live.coverage(Listing::RateLimits).is_none() && may_have(Feature::RateLimitTable) => {
                query("rw_rate_limit", "which operators are throttled", "rw_rate_limit")
            }
            () if live.coverage(Listing::Events).is_none() => {
                query("rw_event_logs", "recoveries and sink failures", "rw_event_logs")
            }
            () => None,
        }
    }
}
