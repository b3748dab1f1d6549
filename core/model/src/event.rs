//! The meta node's event log.

use super::{DatabaseId, Epoch, JobId, Place, WorkerId};
use crate::prelude::*;

/// What an event of the log reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventKind {
    /// Only checkpoints are logged.
    BarrierComplete,
    InjectBarrierFail,
    CollectBarrierFail,
    CreateJobFail,
    DirtyJobClear,
    WorkerPanic,
    SinkFail,
    MetaStart,
    SchemaChangeFail,
    /// These three are of one database if the event names one, and otherwise global.
    RecoveryStart,
    RecoverySuccess,
    RecoveryFailure,
    /// A node was told to stop. Only its log says so.
    NodeStop,
    #[default]
    Other,
}

/// The export blanks the details of most kinds, which leaves only the kind and the time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    pub place: Place,
    pub unix_ms: Option<u64>,
    pub kind: EventKind,
    pub database: Option<DatabaseId>,
    pub prev_epoch: Option<Epoch>,
    pub curr_epoch: Option<Epoch>,
    pub duration_secs: Option<f64>,
    /// What a completed barrier carried.
    pub command: Option<String>,
    /// Why a recovery began, such as `bootstrap`.
    pub reason: Option<String>,
    /// The error or panic.
    pub error: Option<String>,
    /// The job or sink that failed.
    pub job: Option<JobId>,
    pub name: Option<String>,
    pub connector: Option<String>,
    pub worker: Option<WorkerId>,
}
