//! Statements that set something: assumptions, parameters, databases.

use super::{Session, Verdict, done_if, refuse};
use crate::scenario::{Action, DatabaseSetting, MetaSetting, Planner, WorkerGroup};
use crate::simulate::CommandOutcome;
use crate::simulate::flow::Network;
use crate::simulate::world::World;
use meta::barrier::{CommandRefusal, Config, MetaInput, Parameter};
use model::prelude::*;
use model::{Cluster, Database, DatabaseId, Fact, Known, Worker, WorkerId};

const UNCHANGED: &str = "it already has this value";

pub fn assume(network: &mut Network, name: &str, value: u64) -> Verdict {
    let changed =
        network.figures.set(name, value).ok_or_else(|| format!("nothing named {name} is assumed"))?;
    network.tune_where(|_| true);
    done_if(changed, UNCHANGED)
}

pub fn worker(id: WorkerId, spec: &WorkerGroup) -> Worker {
    let resource_group = spec.resource_group.clone().map(Fact::computed);
    Worker { resource_group, ..Worker::compute(id, Fact::computed(spec.parallelism)) }
}

/// Stores an entry of meta's configuration file, or returns a system parameter for meta to set.
pub fn configure(setting: MetaSetting, session: &mut Session, config: &mut Config) -> Option<Parameter> {
    match setting {
        MetaSetting::BarrierIntervalMs(value) => return Some(Parameter::BarrierIntervalMs(value)),
        MetaSetting::CheckpointFrequency(value) => return Some(Parameter::CheckpointFrequency(value)),
        MetaSetting::PerDatabaseIsolation(value) => return Some(Parameter::PerDatabaseIsolation(value)),
        MetaSetting::PauseOnNextBootstrap(value) => return Some(Parameter::PauseOnNextBootstrap(value)),
        MetaSetting::MaxConcurrentCreatingStreamingJobs(value) => {
            return Some(Parameter::MaxConcurrentCreatingJobs(value));
        }
        MetaSetting::InFlightBarrierNums(value) => config.in_flight_barrier_nums = value,
        MetaSetting::SnapshotBackfillBarrierAmplificationFactor(value) => {
            config.snapshot_backfill_barrier_amplification_factor = value;
        }
        MetaSetting::SnapshotBackfillFinishMaxLaggedBarriers(value) => {
            config.snapshot_backfill_finish_max_lagged_barriers = value;
        }
        MetaSetting::DisableRecovery(value) => config.disable_recovery = value,
        MetaSetting::CleanAllForegroundJobsOnRecovery(value) => {
            config.clean_all_foreground_jobs_on_recovery = value
        }
        MetaSetting::DisableAutomaticParallelismControl(value) => {
            config.disable_automatic_parallelism_control = value
        }
        MetaSetting::PauseOnNextBootstrapOffline(value) => session.always_starts_paused = value,
        MetaSetting::MaxHeartbeatIntervalSecs(value) => session.heartbeat_ms = u64::from(value) * 1000,
        MetaSetting::DefaultParallelism(_) => session.planner.configure(setting),
    }
    None
}

/// The database as a `CREATE DATABASE` or an `ALTER DATABASE` leaves it.
pub fn database(planner: &mut Planner, cluster: &Cluster, action: &Action) -> Result<Database, String> {
    let (mut database, settings) = match action {
        Action::CreateDatabase { name, resource_group, settings } => {
            if cluster.databases.values().any(|database| database.name.value() == Some(name)) {
                return refuse(format_args!("a database named {name} already exists"));
            }
            let database = Database {
                id: DatabaseId(planner.next_object_id()),
                name: Some(Fact::computed(name.clone())),
                resource_group: resource_group.clone().map(Fact::computed),
                ..Database::default()
            };
            (database, &settings[..])
        }
        Action::AlterDatabase { name, setting } => {
            let id = planner.find_database(cluster, name).or_else(refuse)?;
            let known = cluster.databases.get(&id).cloned();
            (known.unwrap_or(Database { id, ..Database::default() }), core::slice::from_ref(setting))
        }
        _ => return refuse("this defines no database"),
    };
    for &setting in settings {
        setting.check().or_else(refuse)?;
        match setting {
            DatabaseSetting::BarrierIntervalMs(value) => {
                database.barrier_interval_ms = value.map(Fact::computed)
            }
            DatabaseSetting::CheckpointFrequency(value) => {
                database.checkpoint_frequency = value.map(Fact::computed)
            }
        }
    }
    Ok(database)
}

impl World {
    pub(super) fn needs_meta(&self) -> Result<(), String> {
        if self.meta.is_down() { refuse(CommandRefusal::MetaDown) } else { Ok(()) }
    }

    pub(super) fn configure(&mut self, setting: MetaSetting) -> Verdict {
        setting.check().or_else(refuse)?;
        let Some(parameter) = configure(setting, &mut self.session.clone(), &mut Config::default()) else {
            return refuse("meta reads its configuration file when it starts, so set this without AT");
        };
        self.needs_meta()?;
        let old = &self.cluster().parameters;
        let unchanged = match parameter {
            Parameter::BarrierIntervalMs(value) => old.barrier_interval_ms.get() == Some(value),
            Parameter::CheckpointFrequency(value) => old.checkpoint_frequency.get() == Some(value),
            Parameter::PerDatabaseIsolation(value) => {
                old.per_database_isolation.get().unwrap_or(true) == value
            }
            Parameter::PauseOnNextBootstrap(value) => {
                old.pause_on_next_bootstrap.get().unwrap_or(false) == value
            }
            Parameter::MaxConcurrentCreatingJobs(value) => {
                old.max_concurrent_creating_streaming_jobs.get().unwrap_or(1) == value
            }
        };
        self.tell(MetaInput::Set(parameter));
        done_if(!unchanged, UNCHANGED)
    }

    pub(super) fn define_database(&mut self, action: &Action) -> Verdict {
        self.needs_meta()?;
        let database = database(&mut self.session.planner, self.meta.cluster(), action)?;
        self.tell(MetaInput::Database(database));
        Ok(CommandOutcome::Done)
    }
}
