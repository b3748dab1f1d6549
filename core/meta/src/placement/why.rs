//! "Why is this actor here?": the steps that decide one actor's worker and vnodes.

use serde::{Deserialize, Serialize};

use super::assign::{amount_of, draw, key, tally, total};
use super::refusal::{Result, refuse};
use super::render::same_layout;
use super::{
    ActorIds, Choice, Ensemble, Placer, Scheduler, SettingSource, Sizing, TemplateActor, edits_in_place,
    ensembles, slots,
};
use model::prelude::*;
use model::text::{count, list};
use model::{ActorId, Cluster, Fragment, FragmentId, Origin, Strategy, TemplateSource, VnodeSet, WorkerId};

/// One step of an explanation, in words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "WhyStep"))]
pub struct WhyStep {
    pub title: String,
    pub text: String,
}

/// Why an actor is on its worker and has its vnodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Why {
    pub steps: Vec<WhyStep>,
    /// Whether the settings give the layout that the fragment has. If not, the last step says so instead of explaining.
    pub matches: bool,
    /// Whether the steps start from an assumption.
    pub assumed: bool,
}

/// Explains an actor of a completed cluster.
pub fn why(cluster: &Cluster, fragment: FragmentId, actor: ActorId) -> Result<Why> {
    let found = cluster
        .fragments
        .get(&fragment)
        .and_then(|own| Some((own, own.actor_list().iter().find(|own| own.id == actor)?)));
    let ensemble =
        ensembles(cluster).into_iter().find(|ensemble| ensemble.fragments.binary_search(&fragment).is_ok());
    let Some(((fragment, actor), ensemble)) = found.zip(ensemble) else {
        refuse!(BadRequest, [], "There is no actor {actor} in fragment {fragment}")
    };
    let mut placer = Placer::new(cluster);
    let sizing = placer.sizing_of(cluster, &ensemble)?;
    let mut why = Why { assumed: sizing.assumed, ..Why::default() };
    why.step("Ensemble", membership(cluster, &ensemble, fragment, &sizing));
    why.step("Workers", workers(&sizing));
    why.step("Actor count", actor_count(cluster, &sizing));

    let scheduler = placer.render_scheduler()?;
    let template = placer.fresh(scheduler, &sizing).ok();
    let expected = template.as_ref().map(|template| template.actors(&mut ActorIds::default()));
    why.matches =
        expected.is_some_and(|expected| same_layout(fragment.actor_list(), &expected.list, |_, _| true));
    let layout = template.map(|template| template.layout).unwrap_or_default();
    let index = layout.iter().position(|placed| placed.vnodes == actor.vnodes);
    let Some(index) = index.filter(|_| why.matches) else {
        why.step("This is not what the settings give", mismatch(fragment, &layout, &placer, &sizing));
        return Ok(why);
    };
    why.step("Share", share(scheduler, &sizing, &layout, layout[index].worker));
    if !scheduler.uses_slots() && !sizing.single {
        why.step("Draw", drawn(scheduler, &sizing, &layout, index));
    }
    if !sizing.single {
        why.step("Vnodes", vnodes(scheduler, &sizing, &layout, index));
    }
    if fragment
        .actors
        .as_ref()
        .is_some_and(|actors| actors.ids.is_observed() && actors.vnodes == Some(Origin::Assumed))
    {
        why.assumed = true;
    }
    Ok(why)
}

impl Why {
    fn step(&mut self, title: &str, text: String) {
        self.steps.push(WhyStep { title: title.to_owned(), text });
    }
}

fn membership(cluster: &Cluster, ensemble: &Ensemble, fragment: &Fragment, sizing: &Sizing) -> String {
    let (name, job) = (fragment.title(), cluster.job_title(sizing.job));
    let others = ensemble.members(cluster).filter(|other| other.id != fragment.id).map(Fragment::title);
    if ensemble.fragments.len() == 1 {
        return format!(
            "No no-shuffle edge ties {name} to another fragment, so the settings of {job} decide."
        );
    }
    let entries =
        list(ensemble.entries.iter().filter_map(|id| cluster.fragments.get(id)).map(Fragment::title), 4);
    let mut text = format!(
        "No-shuffle edges tie {name} to {}, so all have one layout. The ensemble starts at {entries}, so the settings of {job} decide",
        list(others, 4)
    );
    if sizing.job != fragment.job {
        text += &format!(", and those of {} do not", cluster.job_title(fragment.job));
    }
    if let Some(TemplateSource::Copied(from)) = fragment.actors.as_ref().and_then(|actors| actors.template) {
        text += &format!(
            ". {name} copied the layout of {}",
            cluster.fragments.get(&from).map_or(format!("F{from}"), Fragment::title)
        );
    }
    text + "."
}

fn workers(sizing: &Sizing) -> String {
    let each =
        sizing.weights.iter().map(|share| format!("worker {} (weight {})", share.worker, share.amount));
    match sizing.total_weight() {
        0 => format!("Resource group {} has no worker.", sizing.group),
        total => format!("Resource group {} has {}: {total} in all.", sizing.group, list(each, 6)),
    }
}

fn actor_count(cluster: &Cluster, sizing: &Sizing) -> String {
    if sizing.single {
        return "A singleton has one actor, whatever the settings.".to_owned();
    }
    let owner = match sizing.source {
        SettingSource::Job => format!("The parallelism of {}", cluster.job_title(sizing.job)),
        SettingSource::Backfill => {
            format!("While {} backfills, its parallelism", cluster.job_title(sizing.job))
        }
        SettingSource::Override => "The entry fragment's own parallelism".to_owned(),
    };
    let (choice, target, total) = (sizing.choice, sizing.target(), sizing.total_weight());
    let rule = match choice {
        Choice::Fixed(_) => format!("{owner} is fixed at {target}."),
        Choice::Adaptive(Strategy::Bounded(bound)) => {
            format!("{owner} is {choice}: the lesser of {bound} and the total weight {total} is {target}.")
        }
        Choice::Adaptive(Strategy::Ratio(ratio)) => {
            format!("{owner} is {choice}: {total} × {ratio}, rounded down but at least 1, is {target}.")
        }
        Choice::Adaptive(_) => {
            format!("{owner} is adaptive: one actor for each unit of weight makes {target}.")
        }
    };
    match sizing.actor_count() {
        actors if u64::from(actors) == target => rule,
        actors if actors == sizing.vnode_count => {
            format!("{rule} The fragment's {actors} vnodes cap it at {actors}.")
        }
        actors => format!("{rule} The job's max_parallelism caps it at {actors}."),
    }
}

fn share(scheduler: Scheduler, sizing: &Sizing, layout: &[TemplateActor], worker: WorkerId) -> String {
    let (actors, job) = (layout.len() as u64, sizing.job);
    let (weight, total) = (amount_of(&sizing.weights, worker), sizing.total_weight().max(1));
    let has = layout.iter().filter(|placed| placed.worker == worker).count() as u64;
    if scheduler == Scheduler::Ring {
        let limit = slots::limit(actors as u32, weight, total);
        return format!(
            "Each actor takes the next worker on a hash ring seeded with job id {job}, passing those that are full. Worker {worker} may take {limit}, and gets {has}."
        );
    }
    if sizing.single {
        return format!(
            "It goes to a heaviest worker, and among equals a hash of the worker's id and job id {job} decides: worker {worker}."
        );
    }
    let scaled = actors * u64::from(weight);
    let outcome = match (scaled % total, has > scaled / total) {
        (0, _) => "",
        (_, true) => " Actors left over go to the largest remainders, ties by a hash, and it gets one.",
        (_, false) => " Actors left over go to the largest remainders, ties by a hash, and it gets none.",
    };
    let due = (scaled * 100 / total) as f64 / 100.0;
    format!("Worker {worker} is due {actors} × {weight} ÷ {total} = {due} actors.{outcome} It runs {has}.")
}

fn drawn(scheduler: Scheduler, sizing: &Sizing, layout: &[TemplateActor], index: usize) -> String {
    // Those with quota left are exactly the workers of this actor and the later ones.
    let open = tally(layout[index..].iter().map(|placed| placed.worker));
    let key_of = |worker| {
        key(
            draw(sizing.job, index as u32, scheduler != Scheduler::Current, worker),
            amount_of(&sizing.weights, worker).into(),
        )
    };
    let mut keys: Vec<(u64, WorkerId)> =
        open.iter().map(|share| ((key_of(share.worker) * 1e4 + 0.5) as u64, share.worker)).collect();
    keys.sort_unstable();
    let winner = layout[index].worker;
    if keys.len() == 1 {
        return format!("This is actor index {index}. By its turn only worker {winner} had room.");
    }
    let keys = list(
        keys.iter().map(|(key, worker)| format!("{}.{:04} for worker {worker}", key / 10_000, key % 10_000)),
        5,
    );
    format!(
        "This is actor index {index}. Each worker with room draws a key from the index, its id, job id {} and its weight: {keys}. The smallest wins: worker {winner}.",
        sizing.job
    )
}

fn vnodes(scheduler: Scheduler, sizing: &Sizing, layout: &[TemplateActor], index: usize) -> String {
    let size = |placed: &TemplateActor| placed.vnodes.as_ref().map_or(0, VnodeSet::len);
    let (placed, all) = (&layout[index], sizing.vnode_count);
    let own = count(size(placed), "vnode");
    if scheduler.uses_slots() {
        return format!(
            "The slots, in order of worker, take equal ranges of the {all} vnodes. This is slot {} of {}, with {own}.",
            index + 1,
            layout.len()
        );
    }
    let neighbours = || layout.iter().filter(|other| other.worker == placed.worker);
    let basis = if scheduler == Scheduler::VnodesByActors {
        "by its actor count"
    } else {
        "one for each actor, and of the rest its share by weight"
    };
    let quota: u32 = neighbours().map(size).sum();
    let sharing = match neighbours().count() {
        1 => "Its only actor owns them all".to_owned(),
        actors => format!("Its {actors} actors take them in turns, which gives this one {own}"),
    };
    format!(
        "Worker {} gets {quota} of the {all} vnodes ({basis}), picked by a draw for each vnode. {sharing}.",
        placed.worker
    )
}

fn mismatch(fragment: &Fragment, layout: &[TemplateActor], placer: &Placer, sizing: &Sizing) -> String {
    let spread = |workers: Vec<WorkerId>| {
        let shares = tally(workers);
        format!(
            "{} ({})",
            count(total(&shares), "actor"),
            list(shares.iter().map(|share| format!("{} on worker {}", share.amount, share.worker)), 6)
        )
    };
    let actual = spread(fragment.actor_list().iter().filter_map(|actor| actor.worker).collect());
    let expected = spread(layout.iter().map(|placed| placed.worker).collect());
    let difference = match () {
        () if layout.is_empty() => format!("They give no layout at all, yet it has {actual}."),
        () if actual == expected => format!("It has {actual} as they would give, but with other vnodes."),
        () => format!("They give {expected}, but it has {actual}."),
    };
    let causes = match () {
        () if sizing.assumed => {
            "Some settings or weights above are assumed, and are probably not the real ones."
        }
        () if edits_in_place(placer.release) => {
            "This release edits actors when it reschedules, so a layout depends on its history."
        }
        () => {
            "The input cannot show why. A job replaced by ALTER is placed under a temporary id; a deferred setting is not yet \
             applied; or the workers have changed since. The next reschedule or recovery will move it."
        }
    };
    format!("{difference} {causes}")
}
