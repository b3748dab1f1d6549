//! Small job graphs. The fragments of job `n` are numbered from `10n`, and the first holds its table.

use std::sync::Arc;

use meta::barrier::{Command, Creation};
use model::*;

pub const SNAPSHOT: Flags = Flags(Flags::STREAM_SCAN.0 | Flags::SNAPSHOT_BACKFILL_STREAM_SCAN.0);
pub const ARRANGEMENT: Flags = Flags::STREAM_SCAN;

pub fn fragment(id: u32, flags: Flags, inputs: &[u32]) -> Fragment {
    let edge = |&upstream: &u32| Edge { upstream: FragmentId(upstream), ..Edge::default() };
    Fragment {
        id: FragmentId(id),
        flags: Some(Fact::computed(flags)),
        inputs: inputs.iter().map(edge).collect(),
        ..Fragment::default()
    }
}

pub fn job(id: u32, kind: JobKind, mut fragments: Vec<Fragment>) -> Creation {
    fragments[0].state_tables.push(TableId(id));
    let job = Job {
        id: JobId(id),
        name: Some(Fact::computed(format!("j{id}"))),
        kind: Some(Fact::computed(kind)),
        ..Job::default()
    };
    Creation { graph: JobGraph { job, fragments }, ..Creation::default() }
}

pub fn table(id: u32) -> Creation {
    job(id, JobKind::Table, vec![fragment(id * 10, Flags::MVIEW | Flags::SOURCE | Flags::DML, &[])])
}

/// A table whose second fragment reads a connector.
pub fn connected_table(id: u32) -> Creation {
    let fragments =
        vec![fragment(id * 10, Flags::MVIEW, &[id * 10 + 1]), fragment(id * 10 + 1, Flags::SOURCE, &[])];
    job(id, JobKind::Table, fragments)
}

pub fn view(id: u32, scan: Flags, upstream: u32) -> Creation {
    job(id, JobKind::MaterializedView, vec![fragment(id * 10, Flags::MVIEW | scan, &[upstream * 10])])
}

pub fn sink(id: u32, scan: Flags, upstream: u32) -> Creation {
    job(id, JobKind::Sink, vec![fragment(id * 10, Flags::SINK | scan, &[upstream * 10])])
}

/// Its second and third fragments scan the two upstreams.
pub fn join(id: u32, scan: Flags, [left, right]: [u32; 2]) -> Creation {
    let root = fragment(id * 10, Flags::MVIEW, &[id * 10 + 1, id * 10 + 2]);
    job(
        id,
        JobKind::MaterializedView,
        vec![root, fragment(id * 10 + 1, scan, &[left * 10]), fragment(id * 10 + 2, scan, &[right * 10])],
    )
}

pub fn batch_view(id: u32, upstream: u32, interval_secs: u32) -> Creation {
    let mut creation = view(id, SNAPSHOT, upstream);
    creation.graph.job.settings.refresh_interval_secs = Some(Fact::computed(interval_secs));
    creation
}

pub fn cross_database_view(id: u32, upstream: u32) -> Creation {
    let detail = OperatorDetail::Scan {
        job: Some(JobId(upstream)),
        table_name: None,
        scan_type: Some(ScanType::CrossDbSnapshotBackfill),
    };
    let scan = Operator { kind: "StreamScan".to_owned(), detail, ..Operator::default() };
    let mut only = fragment(
        id * 10,
        Flags::MVIEW | Flags::STREAM_SCAN | Flags::CROSS_DB_SNAPSHOT_BACKFILL_STREAM_SCAN,
        &[],
    );
    only.operators = Some(Fact::computed(Arc::new(OperatorTree(vec![scan]))));
    job(id, JobKind::MaterializedView, vec![only])
}

pub fn in_database(database: u32, mut creation: Creation) -> Creation {
    creation.graph.job.database = Some(Fact::computed(DatabaseId(database)));
    creation
}

pub fn background(creation: Creation) -> Creation {
    Creation { background: true, ..creation }
}

/// The first scan of a [`join`] finishes before the second starts.
pub fn ordered(creation: Creation) -> Creation {
    let root = creation.graph.fragments[0].id.0;
    Creation { backfill_order: vec![(FragmentId(root + 1), FragmentId(root + 2))], ..creation }
}

pub fn create(creation: Creation) -> Command {
    Command::Create(Box::new(creation))
}

pub fn drop_job(id: u32) -> Command {
    Command::Drop { jobs: vec![JobId(id)], cascade: false }
}
