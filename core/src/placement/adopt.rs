//! Makes a job of one cluster, such as a pasted plan, into a job that another could create.

use super::refusal::refuse;
use super::{Refusal, root};
use crate::model::{
    Cluster, DatabaseId, Fact, Flags, Fragment, FragmentId, Job, JobGraph, JobId, JobKind, Known, Label,
    OperatorDetail, Origin, SourceId, TableId,
};
use crate::prelude::*;
use crate::text::list;

/// The id that the next job would get, unless objects that the cluster does not show have taken it.
pub fn free_job_id(cluster: &Cluster) -> JobId {
    let tables = cluster.fragments.values().flat_map(|fragment| &fragment.state_tables).map(|table| table.0);
    // A plan gives its own table a placeholder at the top of the range.
    let taken = cluster.jobs.keys().map(|job| job.0).chain(tables).filter(|&id| id < u32::MAX / 2);
    JobId(taken.max().map_or(1, |highest| highest + 1))
}

/// The lowest id above every fragment's.
pub fn free_fragment_id(cluster: &Cluster) -> FragmentId {
    FragmentId(cluster.fragments.keys().rfind(|id| id.0 < u32::MAX / 2).map_or(1, |highest| highest.0 + 1))
}

/// The job of `cluster` that a plan means by its stand-in `stub`.
fn bind<'a>(cluster: &'a Cluster, stub: &Job) -> Result<&'a Job, Refusal> {
    // A plan does not name the shared source that it reads.
    let fits = |job: &&Job| match stub.name.value() {
        Some(name) => job.name.value() == Some(name),
        None => job.kind.get() == Some(JobKind::Source),
    };
    let wanted = stub.name.value().map_or("a shared source", String::as_str);
    match cluster.jobs.values().filter(fits).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => refuse!(UpstreamNotFound, [], "The plan reads {wanted}, which this cluster does not have"),
        ref several => {
            let jobs = list(several.iter().map(|job| format!("{} ({})", job.title(), job.id)), 4);
            refuse!(NotFound, [], "The plan reads {wanted}, which could be any of {jobs}")
        }
    }
}

/// The one job of `plan`, with ids that are free in `cluster` and reading the jobs there that its stubs name. `plan`
/// is as imported, not completed.
pub fn adopt(cluster: &Cluster, plan: &Cluster, name: &str) -> Result<JobGraph, Refusal> {
    let planned: Vec<&Job> =
        plan.jobs.values().filter(|job| !job.stub && !job.fragments.is_empty()).collect();
    let [planned] = planned[..] else {
        refuse!(NotFound, [], "A plan of one job is needed, but this input has {}", planned.len())
    };
    let id = free_job_id(cluster);
    let mut renumbering = Renumbering { next_table: id.0, ..Renumbering::default() };
    renumbering
        .fragments
        .extend(planned.fragments.iter().copied().zip((free_fragment_id(cluster).0..).map(FragmentId)));
    let mut database: Option<DatabaseId> = None;
    for stub in plan.jobs.values().filter(|job| job.stub) {
        let bound = bind(cluster, stub)?;
        renumbering.jobs.insert(stub.id, bound.id);
        for &fragment in &stub.fragments {
            let Some(root) = root(cluster, bound.id) else {
                refuse!(
                    UnreadableUpstream,
                    [],
                    "The plan reads {}, which has no table or source to read",
                    bound.title()
                )
            };
            renumbering.fragments.insert(fragment, root.id);
            database.get_or_insert(bound.database_id());
        }
    }
    let fragments: Vec<Fragment> =
        plan.fragments_of(planned.id).map(|fragment| renumbering.fragment(fragment, id)).collect();
    let job = Job {
        id,
        label: Label::Own,
        origin: Origin::Assumed,
        name: Some(Fact::computed(name.to_owned())),
        database: database.map(Fact::assumed),
        status: None,
        fragments: fragments.iter().map(|fragment| fragment.id).collect(),
        ..planned.clone()
    };
    Ok(JobGraph { job, fragments })
}

#[derive(Default)]
struct Renumbering {
    jobs: BTreeMap<JobId, JobId>,
    fragments: BTreeMap<FragmentId, FragmentId>,
    tables: BTreeMap<TableId, TableId>,
    next_table: u32,
}

impl Renumbering {
    fn table(&mut self, id: TableId, job: JobId) -> TableId {
        if id.0 >= u32::MAX / 2 {
            return TableId(job.0);
        }
        *self.tables.entry(id).or_insert_with(|| {
            self.next_table += 1;
            TableId(self.next_table)
        })
    }

    fn fragment(&mut self, planned: &Fragment, job: JobId) -> Fragment {
        let mut fragment =
            Fragment { job, label: Label::Own, actors: None, actor_count: None, ..planned.clone() };
        let moved = |id: &mut FragmentId| *id = self.fragments.get(id).copied().unwrap_or(*id);
        moved(&mut fragment.id);
        fragment.inputs.iter_mut().for_each(|edge| moved(&mut edge.upstream));
        // A plan alone cannot show that a scan takes after its upstream, so these are settled again.
        fragment.distribution = fragment.distribution.filter(|fact| {
            fact.value == crate::model::Distribution::Single && fact.origin != Origin::Assumed
        });
        fragment.vnode_count = None;
        let mut stores = fragment.has(Flags::MVIEW);
        for operator in fragment.operators.iter_mut().flat_map(|tree| &mut Arc::make_mut(&mut tree.value).0) {
            stores |= operator.kind == "Materialize";
            match &mut operator.detail {
                OperatorDetail::Input { upstream, .. } => {
                    *upstream = upstream.and_then(|id| self.fragments.get(&id).copied())
                }
                OperatorDetail::Scan { job: read, .. } | OperatorDetail::Sink { into_table: read, .. } => {
                    *read = read.and_then(|id| self.jobs.get(&id).copied());
                }
                OperatorDetail::Source { id, .. } => {
                    *id = id.map(|id| self.jobs.get(&JobId(id.0)).map_or(id, |job| SourceId(job.0)))
                }
                _ => {}
            }
            operator.state_tables.iter_mut().for_each(|table| table.id = self.table(table.id, job));
        }
        let tables = planned
            .state_tables
            .iter()
            .map(|&table| self.table(table, job))
            .chain(stores.then_some(TableId(job.0)));
        fragment.state_tables = tables.collect::<BTreeSet<_>>().into_iter().collect();
        fragment
    }
}
