//! The job graph of a recorded `CREATE` or replacement: from the catalog if a snapshot shows it, else from its
//! barriers.

use super::Borrowed;
use super::commands::is_on;
use super::driver::Driver;
use super::files::{Action, FragmentRow, Line, Snapshot, items, keyed, number, numbers, split_ids};
use super::sql::{Words, bare};
use meta::barrier::{Creation, ReplacePlan};
use meta::placement::{self, Choice, SessionDefaults};
use model::prelude::*;
use model::{
    DatabaseId, DispatcherType, Distribution, Edge, Fact, Flags, Fragment, FragmentId, Job, JobGraph, JobId,
    JobKind, JobSettings, Known, Operator, OperatorDetail, OperatorTree, ScanType,
};

/// Reads `MaterializedView: mv(7)`.
fn described_job(detail: &str, database: DatabaseId) -> Option<Job> {
    let (kind, rest) = detail.split_once(": ")?;
    let (name, id) = rest.strip_suffix(')')?.rsplit_once('(')?;
    let kind = match kind {
        "Table" => JobKind::Table,
        "MaterializedView" => JobKind::MaterializedView,
        "Index" => JobKind::Index,
        "Sink" => JobKind::Sink,
        "Source" => JobKind::Source,
        _ => return None,
    };
    Some(Job {
        id: JobId(id.parse().ok()?),
        name: Some(Fact::computed(name.to_owned())),
        kind: Some(Fact::computed(kind)),
        database: Some(Fact::computed(database)),
        ..Job::default()
    })
}

pub(super) fn edge(upstream: FragmentId, shuffles: bool) -> Edge {
    Edge {
        upstream,
        dispatcher: (!shuffles).then_some(Fact::computed(DispatcherType::NoShuffle)),
        ..Edge::default()
    }
}

/// Each new dispatcher in the barriers: its sender, the fragment that it leads into, and whether it shuffles.
pub(super) fn new_dispatchers<'l>(
    injects: &'l [&Line],
) -> impl Iterator<Item = (u32, FragmentId, bool)> + 'l {
    let senders = injects
        .iter()
        .flat_map(|inject| ["actorDispatchers", "actorNewDispatchers"].map(|key| &inject.mutation()[key]));
    senders.flat_map(keyed).flat_map(|(sender, own)| {
        items(&own["dispatchers"]).map(move |dispatcher| {
            (
                sender,
                FragmentId(number(&dispatcher["dispatcherId"])),
                dispatcher["type"] != "DISPATCHER_TYPE_NO_SHUFFLE",
            )
        })
    })
}

impl FragmentRow {
    /// The entries of its ensemble, unless it is one itself.
    fn entries(&self) -> Vec<FragmentId> {
        let listed = self.parallelism_policy.strip_prefix("upstream_fragment").unwrap_or_default();
        listed.split(|c: char| !c.is_ascii_digit()).filter_map(|id| id.parse().ok()).map(FragmentId).collect()
    }

    fn flags(&self) -> Flags {
        let named = Flags::NAMED.iter().filter(|(name, _)| self.flags.iter().any(|own| own == name));
        named.fold(Flags::default(), |all, &(_, flag)| all | flag)
    }
}

impl<'a> Driver<'a> {
    pub(super) fn creation(
        &mut self,
        slot: &Line,
        database: DatabaseId,
        detail: &str,
        injects: &[&Line],
    ) -> Option<Creation> {
        let mut job = described_job(detail, database)?;
        self.highest_id = self.highest_id.max(job.id.0);
        let name = job.title();
        let creates = |words: &Words| {
            words.starts_with("create") && words.iter().take(8).any(|word| bare(word) == name)
        };
        let statement =
            self.statement(slot, creates).or_else(|| self.statement(slot, |words| words.has("replace sink")));
        let snapshot = self.snapshot_of(job.id, slot);
        // A statement that never returned has no line, and the catalog is then all that we have.
        let unrecorded = Action::default();
        let statement = statement.or(snapshot.map(|_| &unrecorded))?;
        let words = &statement.words;
        job.settings = self.settings(&job, statement, snapshot)?;
        let mut fragments = match snapshot {
            Some(snapshot) => self.listed_fragments(snapshot, job.id, injects),
            None if injects.is_empty() => self.refused_fragments(database, words),
            None => self.injected_fragments(&job, injects),
        };
        self.name_cross_database_upstreams(&mut fragments, database, words);
        let job_named =
            |name: Option<&str>| name.and_then(|name| self.job_named(database, name)).map(|job| job.id);
        let replaces_sink = job_named(words.after("replace sink"));
        if let Some(old) = replaces_sink.and_then(|old| self.meta.cluster().jobs.get(&old)) {
            job.name.clone_from(&old.name);
        }
        let backfills = !matches!(job.kind.get(), Some(JobKind::Table | JobKind::Source));
        Some(Creation {
            background: backfills
                && self.variable(statement, "background_ddl").is_some_and(|value| is_on(&value)),
            into_table: job_named(words.after("into").filter(|_| job.kind.get() == Some(JobKind::Sink))),
            replaces_sink,
            since_ms: None,
            backfill_order: self.backfill_order(&fragments, database, words, injects),
            splits: self.splits(&fragments, injects),
            graph: JobGraph { job, fragments },
        })
    }

    pub(super) fn replacement(
        &mut self,
        slot: &Line,
        detail: &str,
        injects: &[&Line],
    ) -> Option<ReplacePlan> {
        let old = self.meta.cluster().jobs.get(&described_job(detail, DatabaseId::default())?.id)?.clone();
        self.highest_id = self.highest_id.checked_add(1 + self.guesses.unseen_ids)?;
        let temporary = JobId(self.highest_id);
        let Some(snapshot) = self.snapshot_of(old.id, slot) else {
            self.borrow(Borrowed::JobGraph);
            let first = injects.iter().flat_map(|inject| inject.built()).map(|(fragment, ..)| fragment).min();
            return ReplacePlan::same_shape(self.meta.cluster(), old.id, temporary, first?);
        };
        let fragments = self.listed_fragments(snapshot, old.id, injects);
        Some(ReplacePlan {
            job: old.id,
            graph: JobGraph { job: Job { id: temporary, ..old }, fragments },
            following_sinks: Vec::new(),
        })
    }

    /// The first snapshot after the slot that has the job, unless the job was replaced before it was taken.
    fn snapshot_of(&self, job: JobId, slot: &Line) -> Option<&'a Snapshot> {
        let replaces =
            |command: &str| command.starts_with("ReplaceStreamJob") && command.ends_with(&format!("({job})"));
        let replaced = self.rest().skip(1).find(|line| line.value["command"].as_str().is_some_and(replaces));
        let mut between =
            self.recording.snapshots.iter().filter(|snapshot| {
                (slot.ms..replaced.map_or(u64::MAX, |line| line.ms)).contains(&snapshot.ms)
            });
        let is_new = |row: &FragmentRow| {
            row.table_id == job && !self.meta.cluster().fragments.contains_key(&row.fragment_id)
        };
        between.find(|snapshot| snapshot.fragments.iter().any(is_new))
    }

    /// The value that `SET` had given a variable on the statement's connection.
    fn variable(&self, statement: &Action, name: &str) -> Option<String> {
        let earlier = self
            .recording
            .actions
            .iter()
            .filter(|action| action.end_ms <= statement.start_ms && action.error.is_none());
        let mut settings = earlier
            .filter(|action| action.connection == statement.connection && action.words.starts_with("set"));
        settings.rfind(|action| action.words.after("set") == Some(name))?.words.value(name)
    }

    /// The catalog's, unless a statement changed them before the snapshot; else what the session implies.
    fn settings(&self, job: &Job, statement: &Action, snapshot: Option<&Snapshot>) -> Option<JobSettings> {
        let kind = job.kind.get()?;
        let choice = |name: &str| Choice::parse(&self.variable(statement, name)?).ok();
        let count = |name: &str| self.variable(statement, name)?.parse().ok();
        let session = SessionDefaults {
            parallelism_for_kind: choice(&format!(
                "streaming_parallelism_for_{}",
                kind.name().replace(' ', "_")
            )),
            parallelism: choice("streaming_parallelism"),
            parallelism_for_backfill: count("streaming_parallelism_for_backfill"),
            max_parallelism: count("streaming_max_parallelism"),
            meta_default: None,
        };
        let mut settings = session.settings(kind, !matches!(kind, JobKind::Table | JobKind::Source)).ok()?;
        let resizes = |action: &Action| {
            action.words.has("set parallelism") && action.words.before("set").map(bare) == Some(&job.title())
        };
        let unchanged = |snapshot: &&Snapshot| {
            !self.recording.actions.iter().any(|action| action.start_ms < snapshot.ms && resizes(action))
        };
        let row =
            snapshot.filter(unchanged).and_then(|snapshot| snapshot.jobs.iter().find(|row| row.id == job.id));
        if let Some(row) = row.filter(|_| settings.backfill_parallelism.is_none()) {
            Choice::parse(&row.parallelism).into_iter().for_each(|choice| choice.store(&mut settings));
            settings.max_parallelism = Some(Fact::computed(row.max_parallelism));
        }
        let interval = statement.words.after("refresh.interval.sec").and_then(|secs| secs.parse().ok());
        settings.refresh_interval_secs = interval.map(Fact::computed);
        Some(settings)
    }

    fn listed_fragments(&mut self, snapshot: &Snapshot, job: JobId, injects: &[&Line]) -> Vec<Fragment> {
        let mut fragments = Vec::new();
        for row in snapshot.fragments.iter().filter(|row| row.table_id == job) {
            let single = row.distribution_type == "SINGLE";
            let upstreams = snapshot
                .fragments
                .iter()
                .filter(|other| row.upstream_fragment_ids.contains(&other.fragment_id));
            let mut inputs = Vec::new();
            // Sinks attach to a table later, by commands of their own.
            for upstream in
                upstreams.filter(|upstream| upstream.table_id == job || !upstream.flags().has(Flags::SINK))
            {
                let entries = row.entries();
                let mut tied = entries.contains(&upstream.fragment_id)
                    || (!entries.is_empty() && entries == upstream.entries());
                if upstream.table_id == job {
                    inputs.push(edge(upstream.fragment_id, !tied));
                    continue;
                }
                if single && !row.flags().has(Flags::SNAPSHOT_BACKFILL_STREAM_SCAN) {
                    self.borrow(Borrowed::DispatcherType);
                    tied = new_dispatchers(injects)
                        .any(|(_, into, shuffles)| into == row.fragment_id && !shuffles);
                }
                // The snapshot may show a later replacement of the upstream job.
                inputs.extend(
                    placement::root(self.meta.cluster(), upstream.table_id).map(|root| edge(root.id, !tied)),
                );
            }
            fragments.push(Fragment {
                id: row.fragment_id,
                distribution: Some(Fact::computed(if single {
                    Distribution::Single
                } else {
                    Distribution::Hash
                })),
                vnode_count: Some(Fact::computed(row.max_parallelism)),
                flags: Some(Fact::computed(row.flags())),
                state_tables: row
                    .state_table_ids
                    .iter()
                    .copied()
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect(),
                inputs,
                ..Fragment::default()
            });
        }
        fragments
    }

    /// Such a scan has no edge, so only the statement says what it reads.
    fn name_cross_database_upstreams(&self, fragments: &mut [Fragment], database: DatabaseId, words: &Words) {
        let jobs = &self.meta.cluster().jobs;
        let elsewhere =
            |name: &str| jobs.values().find(|job| job.database_id() != database && job.title() == bare(name));
        let upstreams = words.iter().filter(|word| word.contains('.')).filter_map(elsewhere);
        let scans = fragments
            .iter_mut()
            .filter(|fragment| fragment.has(Flags::CROSS_DB_SNAPSHOT_BACKFILL_STREAM_SCAN));
        for (fragment, upstream) in scans.zip(upstreams) {
            let detail = OperatorDetail::Scan {
                job: Some(upstream.id),
                table_name: None,
                scan_type: Some(ScanType::CrossDbSnapshotBackfill),
            };
            let scan = Operator { kind: "StreamScan".to_owned(), detail, ..Operator::default() };
            fragment.operators = Some(Fact::computed(Arc::new(OperatorTree(vec![scan]))));
        }
    }

    fn backfill_order(
        &mut self,
        fragments: &[Fragment],
        database: DatabaseId,
        words: &Words,
        injects: &[&Line],
    ) -> Vec<(FragmentId, FragmentId)> {
        let scans = |wanted: &dyn Fn(&Fragment) -> bool| {
            let scans =
                fragments.iter().filter(|fragment| fragment.has(Flags::STREAM_SCAN | Flags::SOURCE_SCAN));
            scans.filter(|fragment| wanted(fragment)).map(|fragment| fragment.id).collect::<Vec<_>>()
        };
        let pairs = |before: Vec<FragmentId>, after: Vec<FragmentId>| {
            before
                .into_iter()
                .flat_map(|first| after.iter().map(move |&second| (first, second)))
                .collect::<Vec<_>>()
        };
        if words.has("backfill_order auto") {
            self.borrow(Borrowed::BackfillOrder);
            let held: Vec<_> = injects
                .iter()
                .flat_map(|inject| numbers(&inject.mutation()["backfillNodesToPause"]))
                .collect();
            return pairs(
                scans(&|scan| !held.contains(&scan.id.0)),
                scans(&|scan| held.contains(&scan.id.0)),
            );
        }
        let scans_of = |name: &str| {
            let upstream = self.job_named(database, name).map_or(&[][..], |job| &job.fragments);
            scans(&|scan| scan.inputs.iter().any(|edge| upstream.contains(&edge.upstream)))
        };
        let arrows = words.arrows().filter(|_| words.has("backfill_order"));
        arrows.flat_map(|(before, after)| pairs(scans_of(before), scans_of(after))).collect()
    }

    /// Only the source knows which splits it has. Who gets which is the machine's decision.
    fn splits(&mut self, fragments: &[Fragment], injects: &[&Line]) -> BTreeMap<FragmentId, Vec<String>> {
        let mut splits = split_holders(injects);
        splits.retain(|id, _| {
            fragments.iter().any(|fragment| {
                fragment.id == *id && fragment.has(Flags::SOURCE) && !fragment.has(Flags::DML)
            })
        });
        if !splits.is_empty() {
            self.borrow(Borrowed::SplitIds);
        }
        splits
    }
}

/// The splits that the barriers give to each fragment that they build.
pub(super) fn split_holders(injects: &[&Line]) -> BTreeMap<FragmentId, Vec<String>> {
    let mut splits: BTreeMap<FragmentId, Vec<String>> = BTreeMap::new();
    for inject in injects {
        for (fragment, _, actor) in inject.built() {
            if let Some(held) = inject.mutation()["actorSplits"].get(actor.to_string()) {
                splits.entry(fragment).or_default().extend(split_ids(held));
            }
        }
    }
    splits
}
