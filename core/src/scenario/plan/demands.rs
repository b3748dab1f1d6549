//! What follows from a plan's operators: each fragment's flags and vnode count.

use super::ids::operators;
use crate::model::{
    Cluster, DispatcherType, Distribution, Fact, Flags, Fragment, Job, JobGraph, Known, Operator,
    OperatorDetail, ScanType, VnodeSet,
};
use crate::prelude::*;
use crate::scenario::Refusal;

pub fn complete(cluster: &Cluster, mut job: Job, mut fragments: Vec<Fragment>) -> Result<JobGraph, Refusal> {
    let usual = job.settings.max_parallelism.get().unwrap_or(VnodeSet::DEFAULT_COUNT);
    let mut counts = BTreeMap::new();
    for fragment in fragments.iter_mut().rev() {
        let by_edge = fragment.inputs.iter().find_map(|edge| match edge.dispatcher.get()? {
            DispatcherType::Simple => Some(1),
            DispatcherType::NoShuffle => counts
                .get(&edge.upstream)
                .copied()
                .or_else(|| cluster.fragments.get(&edge.upstream)?.vnode_count.get()),
            _ => None,
        });
        let by_operator = || operators(fragment).iter().find_map(|operator| demand(cluster, operator));
        let count = by_edge.or_else(by_operator).unwrap_or(usual);
        counts.insert(fragment.id, count);
        let flags = operators(fragment).iter().fold(Flags::default(), |all, operator| all | flags(operator));
        fragment.job = job.id;
        fragment.flags = Some(Fact::computed(flags));
        fragment.vnode_count = Some(Fact::computed(count));
        fragment.distribution =
            Some(Fact::computed(if count == 1 { Distribution::Single } else { Distribution::Hash }));
    }
    job.fragments = fragments.iter().map(|fragment| fragment.id).collect();
    Ok(JobGraph { job, fragments })
}

fn demand(cluster: &Cluster, operator: &Operator) -> Option<u32> {
    match operator.detail {
        OperatorDetail::Scan { job, .. } => super::root_of(cluster, job?)?.vnode_count.get(),
        OperatorDetail::Source { singleton: true, .. } => Some(1),
        OperatorDetail::CdcScan { parallelism: Some(_) } => Some(VnodeSet::DEFAULT_COUNT),
        _ => matches!(operator.kind.as_str(), "Now" | "Values" | "TopN").then_some(1),
    }
}

fn flags(operator: &Operator) -> Flags {
    match (operator.kind.as_str(), &operator.detail) {
        (_, OperatorDetail::Scan { scan_type: Some(ScanType::SnapshotBackfill), .. }) => {
            Flags::STREAM_SCAN | Flags::SNAPSHOT_BACKFILL_STREAM_SCAN
        }
        (_, OperatorDetail::Scan { scan_type: Some(ScanType::CrossDbSnapshotBackfill), .. }) => {
            Flags::STREAM_SCAN | Flags::CROSS_DB_SNAPSHOT_BACKFILL_STREAM_SCAN
        }
        (_, OperatorDetail::CdcScan { parallelism: Some(_) }) => Flags::STREAM_CDC_SCAN,
        ("StreamScan" | "StreamCdcScan", _) => Flags::STREAM_SCAN,
        ("Source", _) => Flags::SOURCE,
        ("Materialize", _) => Flags::MVIEW,
        ("Sink", _) => Flags::SINK,
        ("Dml", _) => Flags::DML,
        ("Now", _) => Flags::NOW,
        ("Values", _) => Flags::VALUES,
        ("CdcFilter", _) => Flags::CDC_FILTER,
        ("SourceBackfill", _) => Flags::SOURCE_SCAN,
        ("StreamFsFetch", _) => Flags::FS_FETCH,
        ("UpstreamSinkUnion", _) => Flags::UPSTREAM_SINK_UNION,
        _ => Flags::default(),
    }
}
