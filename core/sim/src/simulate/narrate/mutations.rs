//! What each mutation does, in a sentence.

use super::{Context, Line, Rank};
use meta::barrier::{self, Barrier, Mutation};
use model::JobId;
use model::prelude::*;
use model::text::{count, list};

impl Context<'_> {
    fn jobs<'g>(&self, groups: impl IntoIterator<Item = &'g barrier::ActorGroup>) -> String {
        let jobs: BTreeSet<JobId> = groups.into_iter().map(|group| group.job).collect();
        list(jobs.into_iter().map(|job| self.history.job_name(job)), 3)
    }

    pub(super) fn mutation(&self, barrier: &Barrier) -> Option<Line> {
        let span = self.history.span(barrier);
        let built = count(barrier.build.iter().map(|group| group.actors.len()).sum::<usize>(), "actor");
        let new = || self.jobs(&barrier.build);
        let name = |job: &JobId| self.history.job_name(*job);
        let effect = match barrier.mutation.as_ref()? {
            Mutation::Update(_) if !barrier.merges.is_empty() => format!(
                "merges {} into the database graph: {built} with fresh ids take over, and the originals stop",
                list(barrier.merges.iter().map(name), 3)
            ),
            Mutation::Update(update) if is_reschedule(barrier, update) => {
                format!("reschedules {}: it builds {built}, which take over once it is committed", new())
            }
            Mutation::Update(_) => {
                format!("replaces {} with new fragments, which keep its tables", new())
            }
            Mutation::Add(add) if !add.dropped_actors.is_empty() => {
                format!("builds the new sink {} and stops the old one, so no row is missed", new())
            }
            Mutation::Add(_) if !barrier.build.is_empty() => {
                format!("adds {} to the database graph, building {built}", new())
            }
            Mutation::Add(add) => match add.subscriptions_to_add.first()? {
                first if self.history.job_names.contains_key(&JobId(first.id)) => format!(
                    "fixes the snapshot of {} at epoch {}; the job backfills in a graph of its own, under fake epochs",
                    name(&JobId(first.id)),
                    barrier.prev.label(self.history.origin)
                ),
                first => format!("adds a subscription, so {} keeps a change log", name(&first.upstream)),
            },
            Mutation::Stop { actors, .. } => {
                format!("drops {}: the actors pass it, then stop", self.jobs(actors))
            }
            Mutation::Pause => {
                "pauses the sources; barriers and commits go on, with no rows between them".to_owned()
            }
            Mutation::Resume => {
                "resumes the sources; of all commands only this needs no checkpoint".to_owned()
            }
            Mutation::Throttle { rate_limit: Some(limit), .. } => {
                let limit = count(*limit, "row");
                format!("carries a limit of {limit} a second per actor, in force where it has passed")
            }
            Mutation::Throttle { .. } => "lifts a rate limit".to_owned(),
            Mutation::Splits(groups) => format!("hands the actors of {} their new splits", self.jobs(groups)),
            Mutation::DropSubscriptions(_) => {
                "drops a subscription, and with it its hold on the change log".to_owned()
            }
            Mutation::ConnectorPropsChange { .. } => "hands the connector its new properties".to_owned(),
            Mutation::RefreshStart(table) => {
                format!("starts a refresh of {}: its source lists the files", name(&table.job))
            }
            Mutation::ListFinish(table) => {
                format!("tells {} that the list is complete, and loading goes on", name(&table.job))
            }
            Mutation::LoadFinish(table) => {
                format!("tells {} that all is loaded, so stale rows can go", name(&table.job))
            }
            Mutation::ResetSource(source) => format!("makes {} forget its offset", name(&source.job)),
            Mutation::InjectSourceOffsets { .. } => "moves a source to the given offsets".to_owned(),
            Mutation::StartFragmentBackfill(fragments) => {
                let titles =
                    fragments.iter().filter_map(|id| Some(self.meta.cluster().fragments.get(id)?.title()));
                let scans = list(titles, 4);
                let text =
                    format!("Barrier {span} lets {scans} backfill: no other scan has to finish first.");
                return Some((Rank::Notable, text));
            }
        };
        let noun = if barrier.kind.is_checkpoint() { "Checkpoint" } else { "Barrier" };
        Some((Rank::Major, format!("{noun} {span} {effect}.")))
    }
}

/// A reschedule keeps the fragments' ids, and a replacement does not.
fn is_reschedule(barrier: &Barrier, update: &barrier::Update) -> bool {
    let first = barrier.build.first();
    first.is_some_and(|new| update.dropped_actors.iter().any(|old| old.fragment == new.fragment))
}
