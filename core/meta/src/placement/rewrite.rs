//! Turns a plan's leaves into the `Merge` operators that actors run.
//! Mirrors `rewrite_inner` in `stream/stream_graph/actor.rs`.

use super::attach::job_read_by;
use super::ensemble::is_no_shuffle;
use super::operators::{follows_source, is_scan, stated_scan_type};
use super::refusal::{Result, refuse};
use model::prelude::*;
use model::{
    Cluster, DispatcherType, Edge, Fragment, FragmentId, Known, Operator, OperatorDetail, OperatorTree,
    ScanType,
};

/// The fragment's tree with each `Exchange` made a `Merge`, and each placeholder filled in. A tree may leave the
/// placeholders out, as a job written by hand does.
pub(super) fn rewrite(cluster: &Cluster, fragment: &Fragment, tree: &OperatorTree) -> Result<OperatorTree> {
    let name = fragment.title();
    let mut unclaimed: BTreeMap<FragmentId, &Edge> =
        fragment.inputs.iter().map(|edge| (edge.upstream, edge)).collect();
    let mut rewritten = tree.clone();
    for (position, operator) in tree.iter().enumerate() {
        if operator.kind == "Exchange" {
            if position == 0 {
                refuse!(ExchangeAtRoot, [fragment], "{name} has an Exchange as its root");
            }
            let edge = match operator.detail {
                OperatorDetail::Input { upstream: Some(upstream), .. } => unclaimed.remove(&upstream),
                _ => None,
            };
            let Some(edge) = edge.filter(|_| tree.inputs(position).next().is_none()) else {
                refuse!(
                    MalformedOperator,
                    [fragment],
                    "An Exchange of {name} has an input, or no edge of its own"
                )
            };
            rewritten.0[position] = Operator {
                kind: "Merge".to_owned(),
                identity: "MergeExecutor".to_owned(),
                detail: OperatorDetail::Input {
                    upstream: Some(edge.upstream),
                    dispatcher: edge.dispatcher.get(),
                },
                ..operator.clone()
            };
        } else if is_scan(operator) || follows_source(operator) {
            let inputs: Vec<usize> = tree.inputs(position).collect();
            let kinds: Vec<&str> = inputs.iter().map(|&input| tree.0[input].kind.as_str()).collect();
            let cross_database = stated_scan_type(operator) == Some(ScanType::CrossDbSnapshotBackfill);
            let well_formed = match kinds[..] {
                [] => true,
                ["Merge"] => !cross_database,
                ["Merge", "BatchPlan"] => is_scan(operator) && !cross_database,
                _ => false,
            };
            if !well_formed {
                let (kind, inputs) = (&operator.kind, kinds.join(", "));
                refuse!(MalformedOperator, [fragment], "The {kind} of {name} has the inputs {inputs}");
            }
            if !cross_database {
                let detail = outside_input(cluster, fragment, operator, &mut unclaimed)?;
                if let Some(&placeholder) = inputs.first() {
                    rewritten.0[placeholder].detail = detail;
                }
            }
        }
    }
    Ok(rewritten)
}

/// Claims the edge by which `reader` reads another job.
fn outside_input(
    cluster: &Cluster,
    fragment: &Fragment,
    reader: &Operator,
    unclaimed: &mut BTreeMap<FragmentId, &Edge>,
) -> Result<OperatorDetail> {
    let (kind, name, named) = (&reader.kind, fragment.title(), job_read_by(cluster, reader));
    let fits = |id: &FragmentId| {
        cluster.fragments.get(id).is_some_and(|from| named.is_none_or(|job| job == from.job))
    };
    let Some(edge) = unclaimed.keys().copied().find(fits).and_then(|id| unclaimed.remove(&id)) else {
        refuse!(UpstreamNotFound, [fragment], "The {kind} of {name} reads no job of this cluster")
    };
    let shuffled = stated_scan_type(reader).is_some_and(ScanType::is_shuffled);
    if shuffled == is_no_shuffle(edge) {
        let needed = if shuffled { "a shuffle" } else { "a no-shuffle edge" };
        refuse!(MalformedOperator, [fragment], "The {kind} of {name} needs {needed} from F{}", edge.upstream);
    }
    // RisingWave writes `Hash` here even when the edge is simple.
    let dispatcher = if shuffled { DispatcherType::Hash } else { DispatcherType::NoShuffle };
    Ok(OperatorDetail::Input { upstream: Some(edge.upstream), dispatcher: Some(dispatcher) })
}
