//! A plan does not name the shared source that it reads, so its columns must tell.

use model::prelude::*;
use model::{Cluster, FragmentId, JobId, JobKind, Known, Operator};

/// The column by which a CDC source tells its tables apart.
const CDC_COLUMN: &str = "_rw_table_name";

/// A running shared source.
pub(crate) struct SharedSource {
    pub job: JobId,
    /// The fragment at which it is read.
    pub root: FragmentId,
    columns: Option<BTreeSet<String>>,
}

fn columns(operator: &Operator) -> Option<impl Iterator<Item = &str>> {
    let list = operator.identity.split_once(" columns: [")?.1.split_once(']')?.0;
    Some(list.split(',').map(|column| column.trim().trim_end_matches("(hidden)")))
}

impl SharedSource {
    /// Those of which the cluster has the fragment.
    pub(crate) fn all(cluster: &Cluster) -> Vec<Self> {
        let jobs = cluster.jobs.values().filter(|job| job.kind.get() == Some(JobKind::Source) && !job.stub);
        jobs.filter_map(|job| {
            let root = cluster.fragments_of(job.id).next()?;
            let source = root.operators.value().and_then(|tree| tree.iter().find(|own| own.kind == "Source"));
            let columns = source.and_then(columns).map(|names| names.map(str::to_owned).collect());
            Some(Self { job: job.id, root: root.id, columns })
        })
        .collect()
    }

    /// Whether nothing rules out that `reader`, a source backfill or a part of a CDC table, reads this source.
    pub(crate) fn fits(&self, reader: &Operator) -> bool {
        let Some(offered) = &self.columns else { return true };
        let is_cdc = offered.contains(CDC_COLUMN);
        if reader.kind == "SourceBackfill" {
            !is_cdc && columns(reader).into_iter().flatten().all(|column| offered.contains(column))
        } else {
            is_cdc
        }
    }
}
