//! Finds each slot's command: its kind and ids in the slot, and the rest in the statement that caused it.

use super::driver::{Arrival, Driver};
use super::files::{Action, Line, keyed};
use super::sql::{Words, bare};
use super::{Borrowed, TraceError};
use import::interval_secs;
use meta::barrier::{
    BackfillTarget, Command, Connector, MetaInput, Parameter, Resize, SubscriptionId, ThrottleKind,
};
use meta::placement::Choice;
use model::prelude::*;
use model::{DatabaseId, FragmentId, Job, JobId, Known, SourceId, Strategy};

/// How long after its statement has returned a change may still be on its way to meta's event loop.
const LATE_MS: u64 = 100;

const THROTTLES: [(&str, &str, ThrottleKind); 4] = [
    ("source_rate_limit", "THROTTLE_TYPE_SOURCE", ThrottleKind::Source),
    ("backfill_rate_limit", "THROTTLE_TYPE_BACKFILL", ThrottleKind::Backfill),
    ("dml_rate_limit", "THROTTLE_TYPE_DML", ThrottleKind::Dml),
    ("sink_rate_limit", "THROTTLE_TYPE_SINK", ThrottleKind::Sink),
];

impl<'a> Driver<'a> {
    /// `None` if meta sends itself this command, so that the machine must have it already.
    pub(super) fn command(
        &mut self,
        slot: &Line,
        database: DatabaseId,
        text: &str,
        injects: &[&Line],
    ) -> Result<Option<Command>, TraceError> {
        let (name, detail) = text.split_once(": ").unwrap_or((text, ""));
        let ids: Vec<u64> =
            detail.split(|c: char| !c.is_ascii_digit()).filter_map(|id| id.parse().ok()).collect();
        let unreadable = || slot.error(format!("cannot find the arguments of `{text}`"));
        let id = |at: usize| ids.get(at).and_then(|&id| u32::try_from(id).ok()).ok_or_else(unreadable);
        Ok(Some(match name {
            "Flush" => Command::Flush(database),
            "Pause" => Command::Pause(database),
            "Resume" => Command::Resume(database),
            "Throttle" => self.throttle(slot, database, injects).ok_or_else(unreadable)?,
            "CreateStreamingJob" => Command::Create(Box::new(
                self.creation(slot, database, detail, injects).ok_or_else(unreadable)?,
            )),
            "ReplaceStreamJob" => {
                Command::Replace(Box::new(self.replacement(slot, detail, injects).ok_or_else(unreadable)?))
            }
            "DropStreamingJobs" => Command::Drop {
                jobs: (0..ids.len()).map(|at| id(at).map(JobId)).collect::<Result<_, _>>()?,
                cascade: true,
            },
            "RescheduleIntent" => return Ok(self.reschedule(slot, database)),
            "CreateSubscription" => {
                self.highest_id = self.highest_id.max(id(0)?);
                let statement = self.statement(slot, |words| words.starts_with("create subscription"));
                let arguments = statement.and_then(|Action { words, .. }| {
                    Some((
                        self.job_named(database, words.after("from")?)?.id,
                        interval_secs(words.after("retention")?)?,
                    ))
                });
                let (upstream, retention_secs) = arguments.ok_or_else(unreadable)?;
                Command::CreateSubscription { id: SubscriptionId(id(0)?), upstream, retention_secs }
            }
            "DropSubscription" => Command::DropSubscription(SubscriptionId(id(0)?)),
            "AlterSubscriptionRetention" => Command::AlterSubscriptionRetention {
                id: SubscriptionId(id(0)?),
                retention_secs: *ids.get(1).ok_or_else(unreadable)?,
            },
            "Refresh" => Command::Refresh(Connector { job: JobId(id(0)?), source: SourceId(id(1)?) }),
            "ListFinish" | "LoadFinish" => return Ok(None),
            "ResetSource" => Command::ResetSource(Connector { job: JobId(id(0)?), source: SourceId(id(0)?) }),
            "ResumeBackfill" if detail.starts_with("job") => {
                Command::ResumeBackfill(BackfillTarget::Job(JobId(id(0)?)))
            }
            "ResumeBackfill" => Command::ResumeBackfill(BackfillTarget::Fragment(FragmentId(id(0)?))),
            _ => return Err(slot.error(format!("a trace with the command `{name}` cannot be replayed"))),
        }))
    }

    /// Takes the first unused statement that was running at the slot and is `wanted`.
    pub(super) fn statement(&mut self, slot: &Line, wanted: impl Fn(&Words) -> bool) -> Option<&'a Action> {
        let running = |action: &Action| (action.start_ms..=action.end_ms).contains(&slot.ms);
        let mut actions = self.recording.actions.iter().enumerate();
        let (at, action) = actions
            .find(|(at, action)| !self.used.contains(at) && running(action) && wanted(&action.words))?;
        self.used.insert(at);
        Some(action)
    }

    /// A job of `database` goes before one of the same name in another.
    pub(super) fn job_named(&self, database: DatabaseId, name: &str) -> Option<&Job> {
        let named = self
            .meta
            .cluster()
            .jobs
            .values()
            .filter(|job| job.name.value().is_some_and(|own| own == bare(name)));
        named.max_by_key(|job| (job.database_id() == database, job.id))
    }

    /// Applies the statements that had returned by `ms` and that change something with no barrier.
    pub(super) fn apply_actions(&mut self, ms: u64) {
        for (at, action) in
            self.recording.actions.iter().enumerate().take_while(|(_, action)| action.start_ms <= ms)
        {
            let system = action.words.starts_with("alter system");
            let arrived_ms = match self.guesses.parameters {
                Arrival::AtStart if system => action.start_ms,
                Arrival::AfterReturn if system => action.end_ms.saturating_add(LATE_MS),
                _ => action.end_ms,
            };
            if arrived_ms >= ms || action.error.is_some() || !self.used.insert(at) {
                continue;
            }
            if let Some(parameter) = parameter(&action.words).filter(|_| system) {
                self.feed(MetaInput::Set(parameter));
            } else if let Some((job, change)) = self.resize(DatabaseId::default(), &action.words) {
                self.feed(MetaInput::Command(self.caller(), Command::Resize { job, change, deferred: true }));
            }
        }
    }

    /// A drop that is running at a recovery attempt and never gets a slot was settled by the recovery.
    pub(super) fn hold_drops(&mut self, ms: u64) {
        let drops = |action: &&Action| action.words.starts_with("drop") || action.words.starts_with("cancel");
        for action in self.recording.actions.iter().filter(drops).filter(|action| action.error.is_none()) {
            let mut slots = self
                .rest()
                .take_while(|line| line.ms <= action.end_ms)
                .filter_map(|line| line.value["command"].as_str());
            if !(action.start_ms..=action.end_ms).contains(&ms)
                || slots.any(|command| command.starts_with("Drop"))
            {
                continue;
            }
            let by_id = |word: &str| self.meta.cluster().jobs.get(&JobId(word.parse().ok()?));
            let named = action
                .words
                .iter()
                .skip(2)
                .filter_map(|word| self.job_named(DatabaseId::default(), word).or(by_id(word)));
            let jobs = named.map(|job| job.id).collect();
            self.feed(MetaInput::Command(self.caller(), Command::Drop { jobs, cascade: true }));
        }
    }

    fn throttle(&mut self, slot: &Line, database: DatabaseId, injects: &[&Line]) -> Option<Command> {
        let statement = self.statement(slot, |words| {
            words.starts_with("alter") && words.iter().any(|word| word.ends_with("rate_limit"))
        });
        let stated = statement.and_then(|Action { words, .. }| {
            let (limit, kind) =
                THROTTLES.iter().find_map(|&(name, _, kind)| Some((words.after(name)?, kind)))?;
            Some(Command::Throttle {
                job: self.job_named(database, words.before("set")?)?.id,
                kind,
                rate_limit: limit.parse().ok(),
            })
        });
        stated.or_else(|| {
            let limits: Vec<_> =
                injects.iter().flat_map(|inject| keyed(&inject.mutation()["fragmentThrottle"])).collect();
            let &(fragment, limit) = limits.first()?;
            let &(_, _, kind) = THROTTLES.iter().find(|(_, name, _)| limit["throttleType"] == *name)?;
            let (fragment, rate_limit) =
                (FragmentId(fragment), limit["rateLimit"].as_u64().map(|limit| limit as u32));
            self.borrow(Borrowed::ThrottleArguments);
            Some(match limits.len() {
                1 => Command::ThrottleFragment { fragment, kind, rate_limit },
                _ => Command::Throttle {
                    job: self.meta.cluster().fragments.get(&fragment)?.job,
                    kind,
                    rate_limit,
                },
            })
        })
    }

    /// With no statement behind it, it is the end of a backfill or automatic scaling.
    fn reschedule(&mut self, slot: &Line, database: DatabaseId) -> Option<Command> {
        let resizes = |words: &Words| {
            words.starts_with("alter")
                && !words.has("deferred")
                && (words.has("set parallelism") || words.has("set backfill_parallelism"))
        };
        if let Some((job, change)) =
            self.statement(slot, resizes).and_then(|action| self.resize(database, &action.words))
        {
            return Some(Command::Resize { job, change, deferred: false });
        }
        if matches!(self.meta.next_command(database), Some(Command::Reschedule(_))) {
            return None;
        }
        let next = self.recording.snapshots.iter().find(|snapshot| snapshot.ms >= slot.ms);
        self.join_new(next.into_iter().flat_map(|snapshot| &snapshot.workers).map(|row| row.id));
        Some(Command::Reschedule(self.meta.scalable_jobs(database).0))
    }

    fn resize(&self, database: DatabaseId, words: &Words) -> Option<(JobId, Resize)> {
        let name = words.before("set").filter(|_| words.starts_with("alter"))?;
        if let Some(count) = words.after("set backfill_parallelism") {
            return Some((
                self.job_named(database, name)?.id,
                Resize::BackfillParallelism(count.parse().ok()),
            ));
        }
        let choice =
            Choice::parse(&words.value("set parallelism")?).ok().filter(|&choice| choice != Choice::Fixed(0));
        if words.starts_with("alter fragment") {
            let fragment = self.meta.cluster().fragments.get(&FragmentId(name.parse().ok()?))?;
            return Some((fragment.job, Resize::Fragment(fragment.id, choice.map(Choice::parallelism))));
        }
        let choice = choice.unwrap_or(Choice::Adaptive(Strategy::Auto));
        Some((
            self.job_named(database, name)?.id,
            Resize::Parallelism(choice.parallelism(), choice.strategy()),
        ))
    }
}

fn parameter(words: &Words) -> Option<Parameter> {
    let count = |name: &str, default: u32| words.after(name).map(|value| value.parse().unwrap_or(default));
    let pause =
        words.after("pause_on_next_bootstrap").map(|value| Parameter::PauseOnNextBootstrap(is_on(value)));
    let frequency = count("checkpoint_frequency", 1).map(Parameter::CheckpointFrequency);
    frequency.or(count("barrier_interval_ms", 1_000).map(Parameter::BarrierIntervalMs)).or(pause)
}

pub(super) fn is_on(value: &str) -> bool {
    matches!(value, "true" | "on")
}
