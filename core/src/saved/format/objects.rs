//! The shapes of parameters, databases, workers and jobs.

use super::shape::*;
use super::values::*;
use crate::model;

choices! {
    JobKind for model::JobKind { Table, MaterializedView, Index, Sink, Source };
    JobStatus for model::JobStatus { Initial, Creating, Created };
    Parallelism for model::Parallelism { Fixed(count: u32), Adaptive, Custom };
    Strategy for model::Strategy { Auto, Full, Bounded(most: u32), Ratio(share: Real) };
    #[derive(Default)]
    WorkerRole for model::WorkerRole { #[default] Compute, Frontend, Compactor, Meta, Other };
}

records! {
    /// System parameters.
    Parameters for model::Parameters {;
        barrier_interval_ms: Maybe<u32>,
        checkpoint_frequency: Maybe<u32>,
        per_database_isolation: Maybe<bool>,
        pause_on_next_bootstrap: Maybe<bool>,
        max_concurrent_creating_streaming_jobs: Maybe<u32>,
        adaptive_parallelism_strategy: Maybe<Strategy>,
    };

    Database for model::Database {
        id: u32;
        name: Maybe<DatabaseName>,
        resource_group: Maybe<GroupName>,
        barrier_interval_ms: Maybe<u32>,
        checkpoint_frequency: Maybe<u32>,
    };

    Worker for model::Worker {
        id: u32, origin: Origin;
        /// A list of workers has it.
        listed: bool,
        role: WorkerRole,
        parallelism: Maybe<u32>,
        is_streaming: Maybe<bool>,
        is_running: Maybe<bool>,
        is_unschedulable: Maybe<bool>,
        resource_group: Maybe<GroupName>,
        host: Maybe<Host>,
        started_at_unix_ms: Maybe<u64>,
        actor_count: Maybe<u32>,
    };

    #[derive(Default)]
    JobSettings for model::JobSettings {;
        parallelism: Maybe<Parallelism>,
        strategy: Maybe<Strategy>,
        backfill_parallelism: Maybe<Parallelism>,
        backfill_strategy: Maybe<Strategy>,
        max_parallelism: Maybe<u32>,
        resource_group: Maybe<GroupName>,
        refresh_interval_secs: Maybe<u32>,
    };

    Job for model::Job {
        id: u32, origin: Origin;
        /// It comes from an `EXPLAIN`.
        planned: bool,
        name: Maybe<JobName>,
        schema: Maybe<SchemaName>,
        kind: Maybe<JobKind>,
        database: Maybe<u32>,
        database_name: Maybe<DatabaseName>,
        status: Maybe<JobStatus>,
        settings: JobSettings,
        /// Its SQL, without literals or the values of properties.
        definition: Maybe<Sql>,
    } without [label, stub, fragments];
}
