//! Fresh templates: how many actors a job's settings ask for, and where they go.
//! Mirrors `render_new` in `controller/scale.rs`.

use super::assign::{actor_quotas, assign, total};
use super::distribution::{is_single, vnode_count};
use super::refusal::{Result, refuse};
use super::settings::max_parallelism;
use super::{Choice, Scheduler, Share, Template, TemplateActor, derived, is_guess, release_of, slots};
use model::prelude::*;
use model::{
    Cluster, DEFAULT_RESOURCE_GROUP, Feature, Fragment, Job, JobId, Known, Label, Origin, Parallelism,
    Release, Strategy, TemplateSource, Worker,
};

/// The setting that decides an ensemble's actor count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingSource {
    Job,
    /// The job's setting for as long as it backfills.
    Backfill,
    /// The entry fragment's own.
    Override,
}

/// Everything that a fresh template depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizing {
    pub job: JobId,
    pub job_title: String,
    pub group: String,
    /// The group's workers.
    pub weights: Arc<[Share]>,
    pub choice: Choice,
    pub source: SettingSource,
    pub max_parallelism: u32,
    pub vnode_count: u32,
    pub single: bool,
    /// Whether any of this rests on an assumption.
    pub assumed: bool,
}

impl Sizing {
    /// The sum of the parallelisms of the group's workers.
    pub fn total_weight(&self) -> u64 {
        total(&self.weights)
    }

    /// The actors asked for, before the caps.
    pub fn target(&self) -> u64 {
        self.choice.target(self.total_weight())
    }

    /// The actors asked for, but at most the vnode count and `max_parallelism`.
    pub fn actor_count(&self) -> u32 {
        self.target().min(self.vnode_count.min(self.max_parallelism).into()) as u32
    }

    /// Lays out `count` actors.
    pub fn layout(&self, scheduler: Scheduler, count: u32) -> Result<Vec<TemplateActor>> {
        let (job, title, vnode_count) = (self.job, &self.job_title, self.vnode_count);
        if count > vnode_count {
            refuse!(MoreActorsThanVnodes, [], "{count} actors cannot share {vnode_count} vnodes");
        }
        if self.weights.is_empty() && (scheduler != Scheduler::Ring || count == 0) {
            refuse!(NoWorkers, [], "{title} runs in resource group `{}`, which has no worker", self.group);
        }
        if count == 0 {
            refuse!(NoActors, [], "Parallelism 0 leaves {title} with no actors");
        }
        let mut layout = match scheduler {
            Scheduler::Ring => slots::ranges(&slots::ring_counts(job, &self.weights, count)?, vnode_count),
            Scheduler::WeightedSlots => slots::ranges(&actor_quotas(job, &self.weights, count), vnode_count),
            _ => assign(scheduler, job, &self.weights, count, vnode_count),
        };
        if self.single {
            layout.iter_mut().for_each(|placed| placed.vnodes = None);
        }
        Ok(layout)
    }

    /// The checks that releases up to v2.6 make before they place a new job.
    pub fn check_slots(&self) -> Result<()> {
        let (job, asked, total) = (&self.job_title, self.target(), self.total_weight());
        if total == 0 {
            refuse!(NoSlots, [], "No schedulable worker is left for {job}");
        }
        if asked > total {
            refuse!(NotEnoughSlots, [], "{job} asks for {asked} actors, but the workers have {total} slots");
        }
        Ok(())
    }
}

/// Scheduler, job, group, actor count, and vnode count (0 for a singleton).
type CacheKey = (Scheduler, JobId, String, u32, u32);

/// Places actors on one set of workers, by the rules of the cluster's release. Make a new one when either changes.
#[derive(Clone, Debug)]
pub struct Placer {
    pub(super) release: Release,
    groups: BTreeMap<String, Arc<[Share]>>,
    assumed: bool,
    cache: BTreeMap<CacheKey, Arc<[TemplateActor]>>,
}

impl Placer {
    /// Uses every streaming worker that is not known to be down.
    pub fn new(cluster: &Cluster) -> Self {
        // A worker that a list of workers lacks has left, though old actors may still name it.
        let any_listed = cluster.streaming_workers().any(|worker| worker.listed);
        let available =
            |worker: &&Worker| worker.is_running.get() != Some(false) && (worker.listed || !any_listed);
        let release = release_of(cluster);
        let mut groups: BTreeMap<&str, Vec<Share>> = BTreeMap::new();
        let mut assumed = is_guess(&cluster.release);
        for worker in cluster.streaming_workers().filter(available) {
            let amount = worker.parallelism.get().unwrap_or(1);
            let cordoned = release.has(Feature::Cordon) && worker.is_unschedulable.get() == Some(true);
            if amount > 0 && !cordoned {
                let group = if release.has(Feature::ResourceGroups) {
                    worker.group()
                } else {
                    DEFAULT_RESOURCE_GROUP
                };
                groups.entry(group).or_default().push(Share { worker: worker.id, amount });
                assumed |= is_guess(&worker.parallelism) || worker.origin == Origin::Assumed;
            }
        }
        let groups = groups.into_iter().map(|(name, shares)| (name.to_owned(), shares.into())).collect();
        Self { release, groups, assumed, cache: BTreeMap::new() }
    }

    /// The usable workers' weights, by resource group.
    pub fn groups(&self) -> &BTreeMap<String, Arc<[Share]>> {
        &self.groups
    }

    /// What decides the layout of an ensemble that enters `job` at `entry`, given the entry's override.
    pub fn sizing(
        &self,
        cluster: &Cluster,
        job: &Job,
        entry: &Fragment,
        fixed_by: Option<Parallelism>,
    ) -> Sizing {
        let settings = &job.settings;
        let creating = !job.is_created();
        let backfill = settings.backfill_parallelism.get().filter(|_| creating);
        let backfill_strategy = settings.backfill_strategy.get().filter(|_| creating);
        let system = cluster
            .parameters
            .adaptive_parallelism_strategy
            .get()
            .filter(|_| !self.release.has(Feature::StrategyByKind));
        let strategy = backfill_strategy.or(settings.strategy.get()).or(system);
        let strategy = strategy.filter(|_| self.release.has(Feature::Strategies)).unwrap_or(Strategy::Auto);
        let choice = match fixed_by.or(backfill).or(settings.parallelism.get()) {
            Some(Parallelism::Fixed(count)) => Choice::Fixed(count),
            _ => Choice::Adaptive(strategy),
        };
        let source = match (fixed_by, backfill, backfill_strategy.and(choice.strategy())) {
            (Some(_), ..) => SettingSource::Override,
            (_, None, None) => SettingSource::Job,
            _ => SettingSource::Backfill,
        };
        let database = cluster.databases.get(&job.database_id());
        let group =
            settings.resource_group.value().or(database.and_then(|database| database.resource_group.value()));
        let group = group
            .filter(|_| self.release.has(Feature::ResourceGroups))
            .map_or(DEFAULT_RESOURCE_GROUP, String::as_str);
        let guessed_strategy = settings.strategy.is_some() && is_guess(&settings.strategy);
        let guessed_count =
            is_guess(&entry.vnode_count) || is_guess(&settings.parallelism) || guessed_strategy;
        Sizing {
            job: job.id,
            job_title: job.title(),
            group: group.to_owned(),
            weights: self.groups.get(group).cloned().unwrap_or_default(),
            choice,
            source,
            max_parallelism: max_parallelism(settings),
            vnode_count: vnode_count(entry),
            single: is_single(entry),
            assumed: self.assumed
                || (fixed_by.is_some() && is_guess(&entry.parallelism_override))
                || job.label != Label::Own
                || job.origin == Origin::Assumed
                || is_guess(&entry.distribution)
                || (guessed_count && !is_single(entry)),
        }
    }

    /// A fresh template. Ensembles of one job with equal counts share it.
    pub fn fresh(&mut self, scheduler: Scheduler, sizing: &Sizing) -> Result<Template> {
        let count = sizing.actor_count();
        let vnodes = if sizing.single { 0 } else { sizing.vnode_count };
        let key = (scheduler, sizing.job, sizing.group.clone(), count, vnodes);
        let layout = match self.cache.get(&key) {
            Some(layout) => layout.clone(),
            None => self.cache.entry(key).or_insert(sizing.layout(scheduler, count)?.into()).clone(),
        };
        Ok(Template { layout, source: TemplateSource::Fresh(sizing.job), origin: derived(sizing.assumed) })
    }
}
