//! The fragments of a job that no catalog snapshot shows.

use super::Borrowed;
use super::driver::Driver;
use super::files::{Line, items, number, numbers};
use super::graphs::{edge, new_dispatchers, split_holders};
use super::sql::Words;
use meta::placement;
use model::prelude::*;
use model::{
    DatabaseId, Distribution, Fact, Flags, Fragment, FragmentId, Job, JobId, JobKind, Known, TableId,
};

impl Driver<'_> {
    /// A job that got no barrier left no fragments anywhere. One scan of the first job that it names stands for them.
    pub(super) fn refused_fragments(&self, database: DatabaseId, words: &Words) -> Vec<Fragment> {
        let upstream = words.all_after("from").find_map(|name| self.job_named(database, name));
        let root = upstream.and_then(|job| placement::root(self.meta.cluster(), job.id));
        vec![Fragment {
            id: FragmentId(u32::MAX),
            flags: Some(Fact::assumed(
                Flags::MVIEW | Flags::STREAM_SCAN | Flags::SNAPSHOT_BACKFILL_STREAM_SCAN,
            )),
            inputs: root.map(|root| edge(root.id, true)).into_iter().collect(),
            ..Fragment::default()
        }]
    }

    /// The barriers name the fragments, the tables and the edges from other jobs. The edges within the job are
    /// taken to lead straight to its first fragment.
    pub(super) fn injected_fragments(&mut self, job: &Job, injects: &[&Line]) -> Vec<Fragment> {
        self.borrow(Borrowed::JobGraph);
        let cluster = self.meta.cluster();
        let own = |inject: &&&Line| inject.graph().is_ok_and(|graph| graph.job == Some(job.id));
        let independent = injects.iter().find(own);
        let Some(&inject) = independent.or(injects.last()) else { return Vec::new() };
        let mut actor_counts: BTreeMap<FragmentId, u32> = BTreeMap::new();
        inject.built().for_each(|(fragment, ..)| *actor_counts.entry(fragment).or_default() += 1);
        let holder = |recorded| {
            let actor = self.renaming.own(recorded)?;
            cluster
                .fragments
                .values()
                .find(|fragment| fragment.actor_list().iter().any(|own| own.id == actor))
        };
        let mut scans: BTreeMap<_, _> = new_dispatchers(injects)
            .filter_map(|(sender, into, shuffles)| Some((into, (holder(sender)?, shuffles))))
            .collect();
        if scans.is_empty() {
            let subscribed =
                injects.iter().flat_map(|inject| items(&inject.mutation()["subscriptionsToAdd"]));
            let roots = subscribed
                .filter_map(|entry| placement::root(cluster, JobId(number(&entry["upstreamMvTableId"]))));
            scans = actor_counts.keys().rev().copied().zip(roots.map(|root| (root, true))).collect();
        }
        let reading = split_holders(&[inject]);
        let parallel = actor_counts.values().any(|&count| count > 1);
        let mut fragments = Vec::new();
        for (&id, &count) in &actor_counts {
            let flags = match (scans.get(&id), job.kind.get()) {
                (Some((upstream, _)), _) if !upstream.has(Flags::MVIEW) => Flags::SOURCE_SCAN,
                (Some(_), _) if independent.is_some() => {
                    Flags::STREAM_SCAN | Flags::SNAPSHOT_BACKFILL_STREAM_SCAN
                }
                (Some(_), _) => Flags::STREAM_SCAN,
                (None, _) if reading.contains_key(&id) => Flags::SOURCE,
                (None, Some(JobKind::Table)) if !fragments.is_empty() => Flags::SOURCE | Flags::DML,
                (None, _) => Flags::default(),
            };
            fragments.push(Fragment {
                id,
                distribution: (count == 1 && parallel).then_some(Fact::assumed(Distribution::Single)),
                flags: Some(Fact::assumed(flags)),
                inputs: scans
                    .get(&id)
                    .map(|&(upstream, shuffles)| edge(upstream.id, shuffles))
                    .into_iter()
                    .collect(),
                ..Fragment::default()
            });
        }
        if let Some(root) = fragments.first_mut() {
            let known: BTreeSet<_> =
                cluster.fragments.values().flat_map(|fragment| &fragment.state_tables).collect();
            root.state_tables = numbers(&inject.value["table_ids_to_sync"])
                .map(TableId)
                .filter(|table| !known.contains(table))
                .collect();
            root.inputs.extend(actor_counts.keys().skip(1).map(|&id| edge(id, true)));
            let output = match job.kind.get() {
                Some(JobKind::Sink) => Flags::SINK,
                Some(JobKind::Source) => Flags::SOURCE,
                _ => Flags::MVIEW,
            };
            root.flags = Some(Fact::assumed(root.flags.get().unwrap_or_default() | output));
        }
        fragments
    }
}
