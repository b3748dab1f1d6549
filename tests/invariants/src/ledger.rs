//! The facts that several rules need: settings, what each job is made of, and what has been committed.

use meta::barrier::{Barrier, Command, Config, MetaEvent, MetaInput, Mutation, Parameter, Subscriber};
use model::prelude::*;
use model::{
    Cluster, Database, DatabaseId, Epoch, Flags, Fragment, FragmentId, GraphId, JobId, Known, TableId,
};
use sim::simulate::RunEventKind;

#[derive(Debug, Default)]
pub struct Ledger {
    pub config: Config,
    pub isolation: bool,
    system_frequency: u32,
    frequencies: BTreeMap<DatabaseId, u32>,
    pub jobs: BTreeMap<JobId, JobFacts>,
    pub tables_of: BTreeMap<FragmentId, Vec<TableId>>,
    /// By graph. A job's own stops at its merge.
    pub committed: BTreeMap<GraphId, Epoch>,
    /// The command of the slot that is being served.
    pub command: Option<String>,
}

#[derive(Debug, Default)]
pub struct JobFacts {
    pub batch_refresh: bool,
    pub since_timestamp: bool,
    /// The fragments that report the end of their backfill.
    pub backfilling: Vec<FragmentId>,
    pub snapshot_epoch: Option<Epoch>,
    pub subscriptions: BTreeSet<Subscriber>,
}

impl Ledger {
    pub fn frequency(&self, database: DatabaseId) -> u32 {
        self.frequencies.get(&database).copied().unwrap_or(self.system_frequency)
    }

    pub fn job_of(&self, graph: GraphId) -> Option<&JobFacts> {
        self.jobs.get(&graph.job?)
    }

    pub fn record(&mut self, happening: &RunEventKind) {
        match happening {
            RunEventKind::Start { cluster, config, .. } => self.start(cluster, config),
            RunEventKind::Input(input) => self.input(input),
            RunEventKind::Meta(MetaEvent::Slot { command, .. }) => self.command.clone_from(command),
            RunEventKind::Meta(MetaEvent::Inject(barrier)) => self.inject(barrier),
            RunEventKind::Meta(MetaEvent::Committed(commit)) => {
                self.committed.extend(commit.barriers.iter().map(|barrier| (barrier.graph, barrier.prev)));
            }
            _ => {}
        }
    }

    fn start(&mut self, cluster: &Cluster, config: &Config) {
        self.config = config.clone();
        self.isolation = cluster.parameters.per_database_isolation.get().unwrap_or(true);
        self.system_frequency = cluster.parameters.checkpoint_frequency.get().unwrap_or(1);
        cluster.databases.values().for_each(|database| self.database(database));
        self.fragments(cluster.fragments.values());
        for job in cluster.jobs.values() {
            let batch_refresh = job.settings.refresh_interval_secs.is_some();
            self.jobs.insert(job.id, JobFacts { batch_refresh, ..JobFacts::default() });
        }
    }

    fn database(&mut self, database: &Database) {
        match database.checkpoint_frequency.get() {
            Some(frequency) => self.frequencies.insert(database.id, frequency),
            None => self.frequencies.remove(&database.id),
        };
    }

    fn fragments<'a>(&mut self, fragments: impl Iterator<Item = &'a Fragment>) {
        self.tables_of.extend(fragments.map(|fragment| (fragment.id, fragment.state_tables.clone())));
    }

    fn input(&mut self, input: &MetaInput) {
        match input {
            &MetaInput::Set(Parameter::CheckpointFrequency(frequency)) => self.system_frequency = frequency,
            &MetaInput::Set(Parameter::PerDatabaseIsolation(isolation)) => self.isolation = isolation,
            MetaInput::Database(database) => self.database(database),
            MetaInput::Command(_, Command::Replace(replacement)) => {
                self.fragments(replacement.graph.fragments.iter())
            }
            MetaInput::Command(_, Command::Create(creation)) => {
                let fragments = &creation.graph.fragments;
                self.fragments(fragments.iter());
                let facts = JobFacts {
                    batch_refresh: creation.graph.job.settings.refresh_interval_secs.is_some(),
                    since_timestamp: creation.since_ms.is_some(),
                    backfilling: fragments
                        .iter()
                        .filter(|own| reports_progress(own))
                        .map(|own| own.id)
                        .collect(),
                    ..JobFacts::default()
                };
                self.jobs.insert(creation.graph.job.id, facts);
            }
            _ => {}
        }
    }

    fn inject(&mut self, barrier: &Barrier) {
        let Some(Mutation::Add(add)) = &barrier.mutation else { return };
        for subscriber in &add.subscriptions_to_add {
            if let Some(job) = self.jobs.get_mut(&JobId(subscriber.id)) {
                job.subscriptions.insert(*subscriber);
                job.snapshot_epoch.get_or_insert(barrier.prev);
            }
        }
        // A job that starts from the change log takes its snapshot epoch from there.
        if let Some(job) = barrier.graph.job.and_then(|job| self.jobs.get_mut(&job))
            && job.since_timestamp
            && barrier.kind.is_checkpoint()
        {
            job.snapshot_epoch = Some(barrier.prev);
        }
    }
}

/// A CDC table counts as created while its scan goes on.
fn reports_progress(fragment: &Fragment) -> bool {
    let is_cdc = fragment.operators.value().is_some_and(|operators| operators.contains("StreamCdcScan"));
    fragment.has(Flags::STREAM_SCAN | Flags::SOURCE_SCAN | Flags::VALUES | Flags::LOCALITY_PROVIDER)
        && !is_cdc
}

/// Forgets the graphs that `event` puts an end to.
pub fn forget_lost<T>(graphs: &mut BTreeMap<GraphId, T>, event: &MetaEvent) {
    match *event {
        MetaEvent::GraphRemoved(graph) | MetaEvent::GraphResetStart(graph) => drop(graphs.remove(&graph)),
        MetaEvent::RecoveryStart { database, .. } | MetaEvent::RecoveryAttemptFailed { database, .. } => {
            graphs.retain(|graph, _| database.is_some_and(|database| database != graph.database));
        }
        MetaEvent::MetaDown(_) => graphs.clear(),
        _ => {}
    }
}

/// A barrier, for a message.
pub fn title(barrier: &Barrier) -> String {
    let graph = match barrier.graph.job {
        Some(job) => format!("job {job}"),
        None => format!("database {}", barrier.graph.database),
    };
    format!("the {} {}\u{2192}{} of {graph}", barrier.kind.name(), barrier.prev, barrier.curr)
}
