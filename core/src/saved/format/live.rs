//! The shapes of what a running cluster was doing.

use super::shape::*;
use super::values::*;
use crate::model;
use crate::prelude::*;

choices! {
    Listing for model::Listing {
        Workers, Jobs, Fragments, Actors, Splits, RateLimits, Events, ReportEvents, Progress, WriteStalls,
        Subscriptions, TableStats,
    };
    /// How much of a list the input holds, from least to most.
    Coverage for model::Coverage { Cut, Partial, Unproven, Complete };
    Clock for model::Clock { Committed, Wall };
    EventKind for model::EventKind {
        BarrierComplete, InjectBarrierFail, CollectBarrierFail, CreateJobFail, DirtyJobClear, WorkerPanic, SinkFail,
        MetaStart, SchemaChangeFail, RecoveryStart, RecoverySuccess, RecoveryFailure, NodeStop, Other,
    };
    CounterForm for model::StatsForm { Totals, Rates };
}

records! {
    /// When the input was taken.
    Capture for model::Capture { #[serde(rename = "line")] place: Line, unix_ms: u64, clock: Clock; };

    /// An entry of meta's event log.
    Event for model::Event {
        #[serde(rename = "line")] place: Line, kind: EventKind;
        unix_ms: Option<u64>,
        database: Option<u32>,
        prev_epoch: Option<Big>,
        curr_epoch: Option<Big>,
        duration_secs: Option<Real>,
        command: Option<Prose>,
        reason: Option<Prose>,
        error: Option<Prose>,
        job: Option<u32>,
        name: Option<JobName>,
        connector: Option<Term>,
        worker: Option<u32>,
    };

    Progress for model::Progress {
        #[serde(rename = "line")] place: Line, job: u32, text: ProgressText;
        fragment: Option<u32>,
        percent: Option<Real>,
    };

    RateLimit for model::RateLimit {
        #[serde(rename = "line")] place: Line, rows_per_second: u32;
        fragment: Option<u32>,
        job: Option<u32>,
        operator: Term,
    };

    ChannelCounters for model::ChannelStats {;
        actors: u32,
        blocked: Real,
        received: Real,
        sent: Real,
    };

    FragmentCounters for model::FragmentStats {;
        actors: u32,
        epoch: Option<Big>,
    };

    /// A sample of the streaming counters.
    Sample for model::StatsSample {
        #[serde(rename = "line")] place: Line, form: CounterForm;
        taken_unix_ms: Option<u64>,
        /// Its text is cut off.
        cut: bool,
        /// By upstream and downstream fragment.
        channels: Vec<((u32, u32), ChannelCounters)>,
        fragments: Vec<(u32, FragmentCounters)>,
    };

    TableSize for model::TableStats {
        #[serde(rename = "line")] place: Line;
        key_count: Option<u64>,
        bytes: Option<u64>,
    };

    WriteStall for model::WriteStall {
        #[serde(rename = "line")] place: Line;
        group: Option<u64>,
        reason: Option<Prose>,
        tables: Vec<u32>,
    };

    Subscription for model::Subscription {
        #[serde(rename = "line")] place: Line, id: u32, name: SubscriptionName;
        job: Option<u32>,
        retention_secs: Option<u64>,
    };

    Backfill for model::Backfill {
        #[serde(rename = "line")] place: Line, upstream: u32;
        job: Option<u32>,
        fragment: Option<u32>,
        kind: Term,
        epoch: Option<Big>,
    };

    RecoveryState for model::RecoveryState {
        #[serde(rename = "line")] place: Line, state: Term;
        database: Option<u32>,
    };

    #[derive(Default)]
    Live for model::Live {;
        /// The lists that the input gives.
        listings: Vec<(Listing, Fact<Coverage>)>,
        captures: Vec<Capture>,
        events: Vec<Event>,
        progress: Vec<Progress>,
        rate_limits: Vec<RateLimit>,
        #[serde(rename = "samples")] stats: Vec<Sample>,
        /// By the table's id.
        tables: Vec<(u32, TableSize)>,
        write_stalls: Vec<WriteStall>,
        subscriptions: Vec<Subscription>,
        backfills: Vec<Backfill>,
        /// The first relation is backfilled before the second.
        backfill_order: Vec<(JobName, JobName)>,
        recovery: Vec<RecoveryState>,
        /// The first job reads the second.
        dependencies: Vec<(u32, u32)>,
    } without [operator_rates, guessed_dependencies, loose_actors];
}
