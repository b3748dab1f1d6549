//! Subscriptions by name. Meta knows only their ids.

use crate::scenario::{JobRef, Name, refuse};
use crate::simulate::session::Session;
use crate::simulate::world::World;
use meta::barrier::SubscriptionId;
use model::prelude::*;
use model::{Cluster, JobId, JobKind, Known};

impl Session {
    /// The subscriptions that have ever had this name.
    fn named(&self, cluster: &Cluster, name: &Name) -> Result<Vec<SubscriptionId>, String> {
        let wanted = (self.planner.database_of(cluster, name)?, name.name.clone());
        Ok(self.subscriptions.iter().filter(|(_, own)| **own == wanted).map(|(&id, _)| id).collect())
    }

    /// Checks a `CREATE SUBSCRIPTION`, and returns its id and its upstream.
    pub(crate) fn plan_subscription(
        &mut self,
        cluster: &Cluster,
        name: &Name,
        upstream: &JobRef,
        exists: impl Fn(SubscriptionId) -> bool,
    ) -> Result<(SubscriptionId, JobId), String> {
        if self.named(cluster, name)?.into_iter().any(exists) {
            refuse!("a subscription named {name} already exists");
        }
        let upstream = self.planner.find_job(cluster, upstream)?;
        let kind = cluster.jobs.get(&upstream).and_then(|job| job.kind.get());
        if matches!(kind, Some(JobKind::Sink | JobKind::Source | JobKind::Index)) {
            refuse!("{} is not a table or a materialized view", cluster.job_title(upstream));
        }
        let database = self.planner.database_of(cluster, name)?;
        let id = SubscriptionId(self.planner.next_object_id());
        self.subscriptions.insert(id, (database, name.name.clone()));
        Ok((id, upstream))
    }
}

impl World {
    pub(super) fn find_subscription(&self, name: &Name) -> Result<SubscriptionId, String> {
        let named = self.session.named(self.cluster(), name)?;
        let live =
            self.meta.subscriptions().map(|subscription| subscription.id).find(|id| named.contains(id));
        live.ok_or_else(|| format!("subscription not found: {name}"))
    }
}
