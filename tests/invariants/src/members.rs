//! Which actors and tables each graph has.

use super::ledger::{forget_lost, title};
use super::{Findings, require};
use meta::barrier::{self, ActorGroup, Barrier, BarrierKind, MetaEvent, Mutation};
use model::prelude::*;
use model::{ActorId, Cluster, Flags, GraphId, JobStatus, Known};

#[derive(Debug, Default)]
pub struct Members {
    graphs: BTreeMap<GraphId, Graph>,
    /// Every id that this meta process has given.
    used: BTreeSet<ActorId>,
}

#[derive(Debug, Default)]
struct Graph {
    alive: BTreeSet<ActorId>,
    /// What the last barrier left behind.
    last: Option<Arc<barrier::Members>>,
}

fn ids(groups: &[ActorGroup]) -> impl Iterator<Item = ActorId> + '_ {
    groups.iter().flat_map(|group| group.actors.iter().map(|actor| actor.id))
}

/// The actors that a barrier's mutation stops.
fn stopped(barrier: &Barrier) -> &[ActorGroup] {
    match &barrier.mutation {
        Some(Mutation::Stop { actors, .. }) => actors,
        Some(Mutation::Add(add)) => &add.dropped_actors,
        Some(Mutation::Update(update)) => &update.dropped_actors,
        _ => &[],
    }
}

impl Members {
    pub fn start(&mut self, cluster: &Cluster) {
        for job in cluster.jobs.values().filter(|job| job.settings.refresh_interval_secs.is_none()) {
            let creating = job.status.get().is_some_and(|status| status != JobStatus::Created);
            let snapshot =
                cluster.fragments_of(job.id).any(|own| own.has(Flags::SNAPSHOT_BACKFILL_STREAM_SCAN));
            let graph =
                GraphId { database: job.database_id(), job: (creating && snapshot).then_some(job.id) };
            let actors =
                || cluster.fragments_of(job.id).flat_map(|own| own.actor_list()).map(|actor| actor.id);
            self.graphs.entry(graph).or_default().alive.extend(actors());
            self.used.extend(actors());
        }
    }

    pub fn observe(&mut self, event: &MetaEvent, findings: &mut Findings) {
        forget_lost(&mut self.graphs, event);
        match event {
            MetaEvent::Inject(barrier) => self.inject(barrier, findings),
            MetaEvent::MetaDown(_) => self.used.clear(),
            _ => {}
        }
    }

    fn inject(&mut self, barrier: &Barrier, findings: &mut Findings) {
        let graph = self.graphs.entry(barrier.graph).or_default();
        let Barrier { collect, remaining, build, .. } = barrier;
        let last = graph.last.replace(remaining.clone());
        let same_actors = build.is_empty() && stopped(barrier).is_empty();
        // Members that were checked before need no second look, which keeps an uneventful barrier cheap.
        let unchanged =
            last.as_ref().is_some_and(|last| Arc::ptr_eq(last, collect) && Arc::ptr_eq(last, remaining));
        if unchanged && same_actors && !graph.alive.is_empty() {
            return;
        }
        let name = title(barrier);
        if barrier.kind == BarrierKind::Barrier {
            let same_tables =
                collect.tables == remaining.tables && last.is_none_or(|last| last.tables == collect.tables);
            require!(findings, ChangeOnCheckpoint, same_actors && same_tables, "{name} changes its graph");
        }
        for actor in ids(build) {
            require!(findings, ActorIds, self.used.insert(actor), "{name} builds actor {actor} anew");
            graph.alive.insert(actor);
        }
        let listed = |members: &barrier::Members| ids(&members.groups).collect::<BTreeSet<_>>();
        let odd = listed(collect).symmetric_difference(&graph.alive).next().copied();
        require!(findings, CollectSet, odd.is_none(), "the collect set of {name} is wrong about {odd:?}");
        require!(findings, CollectSet, !graph.alive.is_empty(), "{name} has no actor");
        for actor in ids(stopped(barrier)) {
            graph.alive.remove(&actor);
        }
        require!(
            findings,
            CollectSet,
            listed(remaining) == graph.alive,
            "{name} leaves the wrong actors behind"
        );
    }
}
