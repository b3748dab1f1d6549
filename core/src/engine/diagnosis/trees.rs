//! As much of the folded await trees as a page can show at once.

use crate::messages::TreePage;
use diagnose::{FragmentTrees, JobTrees};
use model::ActorId;
use model::prelude::*;

const MOST_FRAGMENTS: usize = 150;

impl TreePage {
    /// A number finds an actor. Other text finds a job, a fragment, a state or a span.
    pub(crate) fn of(all: &[JobTrees], query: &str) -> Self {
        let query = query.trim().to_lowercase();
        let actor = query.trim_start_matches("actor").trim().parse().ok().map(ActorId);
        let holds = |text: &str| text.to_lowercase().contains(&query);
        let matches = |fragment: &&FragmentTrees| match actor {
            Some(actor) => {
                fragment.groups.iter().flat_map(|group| &group.actors).any(|&(id, ..)| id == actor)
            }
            None => {
                holds(&fragment.title)
                    || fragment.groups.iter().any(|group| holds(&group.state) || holds(&group.tree.text))
            }
        };
        let (mut page, mut room) = (Self::default(), MOST_FRAGMENTS);
        for job in all {
            let mut found = job.fragments.iter().filter(matches);
            let fragments: Vec<FragmentTrees> = found.by_ref().take(room).cloned().collect();
            (room, page.left_out) = (room - fragments.len(), page.left_out + found.count());
            page.jobs.extend((!fragments.is_empty()).then(|| JobTrees {
                job: job.job,
                title: job.title.clone(),
                fragments,
            }));
        }
        page
    }
}
