//! The steps that remedies share, with real names and for the cluster's release.

use super::context::reach;
use super::trees::{Site, Snapshot};
use super::{Context, Risk, Step};
use crate::model::{
    Distribution, Flags, Fragment, FragmentId, JobId, JobKind, Known, Label, OperatorDetail, Release,
};
use crate::prelude::*;
use crate::text::sql_name;

/// Rows a second per actor, where nothing was measured.
pub const TRIAL_LIMIT: u64 = 500;
pub const MOST_FEEDS: usize = 8;

/// A job as a statement names it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub id: Option<JobId>,
    pub name: Option<String>,
    pub schema: Option<String>,
    pub kind: Option<JobKind>,
}

impl Target {
    pub fn of_job(context: &Context, id: JobId) -> Self {
        let Some(job) = context.cluster.jobs.get(&id) else {
            return Self { id: Some(id), ..Self::default() };
        };
        let by_flags = context.cluster.fragments_of(id).find_map(|fragment| {
            let kinds = [(Flags::SINK, JobKind::Sink), (Flags::DML, JobKind::Table)];
            kinds.into_iter().find(|&(flag, _)| fragment.has(flag)).map(|(_, kind)| kind)
        });
        let id = (job.label == Label::Own).then_some(id);
        let schema = job.schema.value().filter(|&schema| schema != "public").cloned();
        Self { id, name: job.name.value().cloned(), schema, kind: job.kind.get().or(by_flags) }
    }

    pub fn of_site(context: &Context, site: &Site) -> Self {
        let listed = site.fragment.map(|fragment| Self::of_job(context, fragment.job)).unwrap_or_default();
        let by_operator =
            [("Sink", JobKind::Sink), ("Dml", JobKind::Table)].into_iter().find(|(kind, _)| site.has(kind));
        let kind = site.job_kind.or(listed.kind).or(by_operator.map(|(_, kind)| kind));
        Self { id: site.job, name: site.job_name.map(str::to_owned), schema: listed.schema, kind }
    }

    /// `MATERIALIZED VIEW revenue`, with what is unknown in angle brackets.
    pub fn sql(&self) -> String {
        let kind = self.kind.map_or("<kind of job>".to_owned(), |kind| kind.name().to_ascii_uppercase());
        let name = match (&self.name, self.id) {
            (Some(name), _) => {
                self.schema.iter().chain([name]).map(|part| sql_name(part)).collect::<Vec<_>>().join(".")
            }
            (None, Some(id)) => format!("<name of job {id}>"),
            (None, None) => "<name>".to_owned(),
        };
        format!("{kind} {name}")
    }

    pub fn set(&self, setting: &str, value: impl ToString) -> String {
        format!("ALTER {} SET {setting} = {};", self.sql(), value.to_string())
    }
}

/// A place at which rows enter, and can be limited.
#[derive(Clone, Debug, PartialEq)]
pub struct Feed {
    pub target: Target,
    pub setting: &'static str,
    pub fragment: Option<FragmentId>,
    pub actors: u64,
}

impl Feed {
    pub fn limit(&self, rows_per_second: u64) -> String {
        self.target.set(self.setting, rows_per_second)
    }
}

/// The statement that limits the source in `fragment`, which for a source that is not shared names the source.
pub fn source_target(fragment: Option<&Fragment>, job: Target) -> Target {
    if matches!(job.kind, None | Some(JobKind::Table | JobKind::Source)) {
        return job;
    }
    let mut operators =
        fragment.and_then(|fragment| fragment.operators.value()).into_iter().flat_map(|tree| tree.iter());
    let name = operators.find_map(|operator| match &operator.detail {
        OperatorDetail::Source { name, .. } => name.clone(),
        _ => None,
    });
    Target { name, kind: Some(JobKind::Source), ..Target::default() }
}

/// Keeps one feed for each job: a table with a connector is limited there, rather than at its `INSERT`s.
fn distinct(mut feeds: Vec<Feed>) -> Vec<Feed> {
    feeds.sort_by_cached_key(|feed| (feed.target.sql(), feed.setting == "dml_rate_limit"));
    feeds.dedup_by(|later, earlier| later.target == earlier.target);
    feeds
}

fn feed(fragment: Option<&Fragment>, job: Target, is_dml: bool, actors: usize) -> Feed {
    let (target, setting) =
        if is_dml { (job, "dml_rate_limit") } else { (source_target(fragment, job), "source_rate_limit") };
    Feed { target, setting, fragment: fragment.map(|fragment| fragment.id), actors: actors.max(1) as u64 }
}

impl Context<'_> {
    /// Words to add to a step that needs `release`. `None` if the cluster is too old for the step.
    pub fn since(&self, major: u16, minor: u16) -> Option<String> {
        let release = Release::new(major, minor, 0);
        let label =
            if self.is_at_least(release) { String::new() } else { format!(" (from v{major}.{minor})") };
        (!self.is_before(release)).then_some(label)
    }

    fn backfill_feed(&self, target: Target, actors: usize) -> Option<Vec<Feed>> {
        let is_creating = target.id.is_some_and(|job| self.is_creating(job) == Some(true));
        let actors = actors.max(1) as u64;
        (is_creating && target.kind != Some(JobKind::Source))
            .then(|| vec![Feed { target, setting: "backfill_rate_limit", fragment: None, actors }])
    }

    /// Where the rows that reach `id` come from, by the cluster's edges.
    pub fn feeds_of_fragment(&self, id: FragmentId) -> Vec<Feed> {
        let Some(fragment) = self.fragment(id) else { return Vec::new() };
        let inputs = |id| {
            self.fragment(id).into_iter().flat_map(|fragment| &fragment.inputs).map(|edge| edge.upstream)
        };
        let actors = |fragment| self.actor_count(fragment).unwrap_or(1);
        self.backfill_feed(Target::of_job(self, fragment.job), actors(fragment)).unwrap_or_else(|| {
            let upstream = reach([id], inputs).into_iter().filter_map(|id| self.fragment(id));
            let has = |fragment: &Fragment, flag, kind| {
                fragment.has(flag) || fragment.operators.value().is_some_and(|tree| tree.contains(kind))
            };
            let sources = upstream.filter(|from| has(from, Flags::SOURCE | Flags::DML, "Source"));
            let job = |from: &Fragment| Target::of_job(self, from.job);
            distinct(
                sources
                    .map(|from| feed(Some(from), job(from), has(from, Flags::DML, "Dml"), actors(from)))
                    .collect(),
            )
        })
    }

    /// Where the rows that reach a site come from, by the edges that its trees show too.
    pub fn feeds_of_site(&self, snapshot: &Snapshot, site: usize) -> Vec<Feed> {
        let own = &snapshot.sites[site];
        self.backfill_feed(Target::of_site(self, own), own.members.len()).unwrap_or_else(|| {
            let upstream = reach([site], |site| snapshot.sites[site].upstream.iter().copied());
            let upstream = upstream.into_iter().map(|site| &snapshot.sites[site]);
            let sources =
                upstream.filter(|from| from.has("Source") || from.has_flag(Flags::SOURCE | Flags::DML));
            let as_feed = |from: &Site| {
                let is_dml = from.has("Dml") || from.has_flag(Flags::DML);
                feed(from.fragment, Target::of_site(self, from), is_dml, from.members.len())
            };
            distinct(sources.map(as_feed).collect())
        })
    }

    /// Limits the rows that enter. `total` is the measured number a second that the slow part can take.
    pub fn throttle(&self, feeds: &[Feed], total: Option<u64>) -> Step {
        let usable = |feed: &&Feed| feed.setting != "dml_rate_limit" || self.since(2, 2).is_some();
        let feeds: Vec<&Feed> = feeds.iter().filter(usable).collect();
        let limit = |feed: &&Feed| feed.limit(limit_per_actor(feed, feeds.len(), total));
        let rest = (feeds.len() > MOST_FEEDS)
            .then(|| format!("-- and likewise for {} more", feeds.len() - MOST_FEEDS));
        let statements: Vec<String> = feeds.iter().take(MOST_FEEDS).map(limit).chain(rest).collect();
        let figure = match total {
            Some(_) => "a little under what was measured to get through",
            None => "only a starting point, since no rate was measured",
        };
        let since =
            feeds.iter().any(|feed| feed.setting == "dml_rate_limit").then(|| self.since(2, 2)).flatten();
        let text = format!(
            "Limit the rows that come in{}. The figure is rows a second per actor, and is {figure}. DEFAULT lifts it.",
            since.unwrap_or_default()
        );
        let unknown = format!("ALTER SOURCE <name> SET source_rate_limit = {TRIAL_LIMIT};");
        Step::run(text, if statements.is_empty() { unknown } else { statements.join("\n") })
    }

    /// The actor count to which `fragment` could be widened, if it can be.
    pub fn doubled(&self, fragment: &Fragment) -> Option<usize> {
        let actors = self.actor_count(fragment)?;
        let most = fragment.vnode_count.get().unwrap_or(crate::model::VnodeSet::DEFAULT_COUNT) as usize;
        (fragment.distribution.get() != Some(Distribution::Single) && actors < most)
            .then(|| most.min(actors.saturating_mul(2)))
    }

    /// Gives a slow fragment more actors.
    pub fn widen(&self, fragment: &Fragment) -> Vec<Step> {
        if fragment.distribution.get() == Some(Distribution::Single) {
            let text = "runs one actor whatever the parallelism. To spread its work, rewrite the query with a key to \
                group or partition by.";
            return vec![Step::new(format!("{} {text}", fragment.title()))];
        }
        let actors = match self.doubled(fragment) {
            Some(actors) => actors.to_string(),
            None if self.actor_count(fragment).is_some() => {
                let text = "It has as many actors as it can. Recreate the job with a higher streaming_max_parallelism.";
                return vec![Step::new(text).risking(Risk::Destroys)];
            }
            None => "<actors>".to_owned(),
        };
        let job = Target::of_job(self, fragment.job);
        let whole = Step::run(
            "Give the job more actors, if the workers have cores to spare.",
            job.set("PARALLELISM", &actors),
        );
        let alone = self.since(2, 7).filter(|_| fragment.label == Label::Own).map(|since| {
            let statement = format!("ALTER FRAGMENT {} SET PARALLELISM = {actors};", fragment.id);
            Step::run(format!("Or widen only that fragment{since}."), statement)
        });
        [whole].into_iter().chain(alone).collect()
    }
}

/// A feed's limit per actor, if `feeds` of them are to share a little under `total` rows a second.
pub fn limit_per_actor(feed: &Feed, feeds: usize, total: Option<u64>) -> u64 {
    total
        .map_or(TRIAL_LIMIT, |total| (total.saturating_mul(4) / 5 / feeds.max(1) as u64 / feed.actors).max(1))
}

const LOSES_WRITES: &str = "RECOVER discards every INSERT and UPDATE that returned but is not yet committed.";

pub fn recover(why: &str) -> Step {
    Step::run(format!("{why} {LOSES_WRITES}"), "RECOVER;").risking(Risk::Interrupts)
}

/// What must follow a throttle or a resize while a barrier is stuck.
pub fn apply_by_recovery() -> Step {
    recover(
        "While barriers are held an ALTER hangs, but it is already in the catalog. Leave it hanging, and run this \
        from a second connection to apply it. It can hang too if an actor is deep in one computation.",
    )
}

/// Removes the job that holds a barrier.
pub fn remove_stuck(context: &Context, job: &Target) -> Step {
    let step = match job.id.filter(|&id| context.is_creating(id) == Some(true)) {
        Some(id) => Step::run(
            format!("Or cancel the job. If that hangs, run RECOVER from a second connection. {LOSES_WRITES}"),
            format!("CANCEL JOBS {id};"),
        ),
        None => Step::run(
            format!(
                "As a last resort, drop the job, after any that read it. This hangs too: leave it, and run RECOVER \
            from a second connection. {LOSES_WRITES}"
            ),
            format!("DROP {};", job.sql()),
        ),
    };
    step.risking(Risk::Destroys)
}

/// Sets a session variable and makes the job anew.
pub fn recreate(text: impl AsRef<str>, setting: &str) -> Step {
    let text =
        format!("{} Run this, then drop the job and create it again in the same session.", text.as_ref());
    Step::run(text, format!("SET {setting};")).risking(Risk::Destroys)
}
