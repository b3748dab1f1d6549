//! Rehearses changes to a cluster: what RisingWave would do, and the SQL that would ask for it.

use serde::{Deserialize, Serialize};

use super::refusal::refuse;
use super::release::{FULL_RENDER, GROUPS_AND_STRATEGIES, NO_CORDON, RENDER_AT_INJECTION};
use super::render::{blocked_jobs, blocked_refusal, changes_nothing, is_created};
use super::{
    ActorIds, Choice, Ensemble, Impact, Placer, Refusal, Rendering, apply, complete, edits_in_place,
    ensembles, parse_release, release_of, set_override, settings,
};
use crate::model::{
    Cluster, DatabaseId, Fact, FragmentId, Job, JobId, JobKind, Known, Label, Release, Strategy, Worker,
    WorkerId,
};
use crate::prelude::*;
use crate::text::{list, sql_name};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Without an id it gets the next one, which a real cluster may not give it.
    AddWorker {
        id: Option<WorkerId>,
        parallelism: u32,
        group: Option<String>,
    },
    RemoveWorker {
        worker: WorkerId,
    },
    ResizeWorker {
        worker: WorkerId,
        parallelism: u32,
    },
    MoveWorker {
        worker: WorkerId,
        group: String,
    },
    Cordon {
        worker: WorkerId,
        cordoned: bool,
    },
    /// `parallelism` is spelled as in SQL.
    JobParallelism {
        job: JobId,
        parallelism: String,
    },
    /// As for a job, or `default` to follow the job again.
    FragmentParallelism {
        fragment: FragmentId,
        parallelism: String,
    },
    ResourceGroup {
        job: JobId,
        group: String,
    },
    /// Places every job afresh by another release's rules.
    Release {
        release: String,
    },
    /// Places every job afresh, as a recovery does today.
    Afresh,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rehearsal {
    /// Both are complete.
    pub before: Cluster,
    pub after: Cluster,
    pub impact: Impact,
    /// The statements that would make the changes, and comments for those that SQL cannot make.
    pub sql: Vec<String>,
    /// What else a user should know before believing or doing it.
    pub notes: Vec<String>,
}

/// Makes `changes` in order, to a copy of the cluster.
pub fn what_if(cluster: &Cluster, changes: &[Change]) -> Result<Rehearsal, Refusal> {
    let before = complete(cluster).cluster;
    let mut stage = Stage { cluster: before.clone(), ids: ActorIds::after(&before), ..Stage::default() };
    for change in changes {
        stage.make(change)?;
    }
    stage.settle()?;
    let impact = Impact::between(&before, &stage.cluster, &stage.named);
    Ok(Rehearsal { before, after: stage.cluster, impact, sql: stage.sql, notes: stage.notes })
}

/// What the changes so far have asked to be laid out again.
#[derive(Default, PartialEq)]
struct Due {
    /// By a statement, which fails if the job cannot move.
    altered: BTreeSet<JobId>,
    /// All jobs that can move, by automatic scaling.
    scaling: bool,
    /// Databases that lost actors with a worker.
    recovering: BTreeSet<DatabaseId>,
    afresh: bool,
}

#[derive(Default)]
struct Stage {
    cluster: Cluster,
    ids: ActorIds,
    due: Due,
    named: BTreeSet<JobId>,
    /// RisingWave never gives a worker's id to another.
    highest_worker: u32,
    sql: Vec<String>,
    notes: Vec<String>,
}

impl Stage {
    fn make(&mut self, change: &Change) -> Result<(), Refusal> {
        self.highest_worker =
            self.highest_worker.max(self.cluster.workers.keys().next_back().map_or(0, |id| id.0));
        match change {
            Change::AddWorker { id, parallelism, group } => {
                self.add_worker(*id, *parallelism, group.as_deref())?
            }
            Change::RemoveWorker { worker } => self.remove_worker(*worker)?,
            Change::ResizeWorker { worker, parallelism } => {
                self.changed_worker(*worker)?.parallelism = Some(weight(*parallelism)?);
                self.sql.push(format!("-- Restart compute node {worker} with --parallelism {parallelism}."));
            }
            Change::MoveWorker { worker, group } => {
                self.changed_worker(*worker)?.resource_group = Some(self.group(group)?);
                self.sql.push(format!("-- Restart compute node {worker} with --resource-group {group:?}."));
            }
            Change::Cordon { worker, cordoned } => self.cordon(*worker, *cordoned)?,
            Change::JobParallelism { job, parallelism } => {
                self.set_parallelism(*job, self.choice(parallelism)?)?
            }
            Change::FragmentParallelism { fragment, parallelism } => {
                self.set_own_parallelism(*fragment, parallelism)?
            }
            Change::ResourceGroup { job, group } => self.set_group(*job, group)?,
            Change::Release { release } => {
                self.cluster.release = Some(Fact::computed(parse_release(release)?));
                self.due.afresh = true;
            }
            Change::Afresh => self.due.afresh = true,
        }
        Ok(())
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn needs(&self, first: Release, feature: &str) -> Result<(), Refusal> {
        let release = release_of(&self.cluster);
        if release < first {
            refuse!(NotInRelease, [], "{feature} came with {first}, and this cluster is placed as {release}");
        }
        Ok(())
    }

    fn group(&self, name: &str) -> Result<Fact<String>, Refusal> {
        self.needs(GROUPS_AND_STRATEGIES, "Resource groups")?;
        if name.is_empty() {
            refuse!(InvalidSetting, [], "A resource group needs a name");
        }
        Ok(Fact::computed(name.to_owned()))
    }

    fn choice(&self, text: &str) -> Result<Choice, Refusal> {
        match Choice::parse(text)? {
            Choice::Fixed(0) => refuse!(
                BadRequest,
                [],
                "Parallelism 0 would leave no actors: write 1 or more, or adaptive, which is what 0 means in SQL"
            ),
            choice @ Choice::Adaptive(Strategy::Bounded(_) | Strategy::Ratio(_)) => {
                self.needs(RENDER_AT_INJECTION, "Setting a job's strategy with ALTER").map(|()| choice)
            }
            choice => Ok(choice),
        }
    }

    fn changed_worker(&mut self, id: WorkerId) -> Result<&mut Worker, Refusal> {
        self.due.scaling = true;
        let Some(worker) = self.cluster.workers.get_mut(&id).filter(|worker| worker.streams()) else {
            refuse!(BadRequest, [], "There is no streaming worker {id}")
        };
        Ok(worker)
    }

    fn add_worker(
        &mut self,
        chosen: Option<WorkerId>,
        parallelism: u32,
        group: Option<&str>,
    ) -> Result<(), Refusal> {
        let id = chosen.unwrap_or(WorkerId(self.highest_worker.saturating_add(1)));
        if self.cluster.workers.get(&id).is_some_and(Worker::streams) {
            refuse!(BadRequest, [], "There is a worker {id} already");
        }
        if chosen.is_none() {
            self.note(format!("The new worker is taken to get id {id}. Another id would move as many vnodes, but other ones."));
        }
        let resource_group = group.map(|group| self.group(group)).transpose()?;
        // Once one worker is listed, the unlisted count as gone.
        let listed = self.cluster.streaming_workers().any(|worker| worker.listed);
        self.cluster
            .workers
            .insert(id, Worker { resource_group, listed, ..Worker::compute(id, weight(parallelism)?) });
        let group = group.map(|group| format!(" --resource-group {group:?}")).unwrap_or_default();
        self.sql.push(format!("-- Start a compute node with --parallelism {parallelism}{group}."));
        self.note(
            "Jobs move by themselves within about 10 s, unless automatic parallelism control is off."
                .to_owned(),
        );
        self.due.scaling = true;
        Ok(())
    }

    fn remove_worker(&mut self, id: WorkerId) -> Result<(), Refusal> {
        self.changed_worker(id)?;
        self.cluster.workers.remove(&id);
        let hit = self
            .cluster
            .fragments
            .values()
            .filter(|fragment| fragment.actor_list().iter().any(|actor| actor.worker == Some(id)));
        self.due
            .recovering
            .extend(hit.filter_map(|fragment| self.cluster.jobs.get(&fragment.job)).map(Job::database_id));
        self.sql.push(format!("-- Stop compute node {id}."));
        self.note("Losing a worker starts a recovery in each database that has actors on it.".to_owned());
        Ok(())
    }

    fn cordon(&mut self, id: WorkerId, cordoned: bool) -> Result<(), Refusal> {
        let release = release_of(&self.cluster);
        if release >= NO_CORDON && cordoned {
            self.note(format!("{release} cannot cordon a worker, so this shows worker {id} removed."));
            return self.remove_worker(id);
        }
        self.changed_worker(id)?.is_unschedulable = Some(Fact::computed(cordoned));
        self.sql.push(format!(
            "-- risectl scale {} --workers {id}",
            if cordoned { "cordon" } else { "uncordon" }
        ));
        self.note(
            "A cordon moves nothing by itself. This shows each job after its next reschedule.".to_owned(),
        );
        Ok(())
    }

    /// Marks the job as altered, and writes the statement.
    fn alter(&mut self, id: JobId, clause: &str) -> Result<&mut Job, Refusal> {
        let Some(job) = self.cluster.jobs.get_mut(&id) else {
            refuse!(BadRequest, [], "There is no job {id}")
        };
        let kind = job.kind.get().unwrap_or(JobKind::MaterializedView).name().to_uppercase();
        let schema =
            job.schema.value().filter(|schema| *schema != "public").map(|schema| sql_name(schema) + ".");
        let name =
            job.name.value().map_or_else(|| format!("/* the name of job {id} */"), |name| sql_name(name));
        if let Some(database) =
            self.cluster.databases.get(&job.database_id()).filter(|_| self.cluster.databases.len() > 1)
        {
            let name =
                database.name.value().map_or_else(|| database.id.to_string(), |name| format!("{name:?}"));
            self.sql.push(format!("-- In database {name}:"));
        }
        let doubt = if super::is_guess(&job.kind) {
            " -- The input does not say what kind of job this is."
        } else {
            ""
        };
        self.sql.push(format!("ALTER {kind} {}{name} {clause};{doubt}", schema.unwrap_or_default()));
        self.due.altered.insert(id);
        self.named.insert(id);
        Ok(job)
    }

    fn set_parallelism(&mut self, id: JobId, choice: Choice) -> Result<(), Refusal> {
        let old_release = release_of(&self.cluster) < RENDER_AT_INJECTION;
        let job = self.alter(id, &format!("SET PARALLELISM = {choice}"))?;
        settings::check_request(
            choice.parallelism(),
            settings::max_parallelism(&job.settings),
            &job.title(),
        )?;
        choice.store(&mut job.settings);
        if old_release {
            // The system's strategy applies.
            job.settings.strategy = None;
        }
        let ensembles = ensembles(&self.cluster);
        let placer = Placer::new(&self.cluster);
        let mut deaf = Vec::new();
        for ensemble in &ensembles {
            let mut own = ensemble.members(&self.cluster).filter(|member| member.job == id).peekable();
            let Some(Ok(sizing)) = own.peek().map(|_| placer.sizing_of(&self.cluster, ensemble)) else {
                continue;
            };
            let why = match sizing.source {
                _ if sizing.single => continue,
                _ if sizing.job != id => {
                    format!("it follows {} through no-shuffle edges", self.cluster.job_title(sizing.job))
                }
                super::SettingSource::Override => "it has a parallelism of its own".to_owned(),
                super::SettingSource::Backfill => {
                    "the backfill's parallelism applies until the job is created".to_owned()
                }
                _ if sizing.target() > sizing.vnode_count.into() => {
                    format!("it has only {} vnodes", sizing.vnode_count)
                }
                _ => continue,
            };
            deaf.extend(
                own.map(|member| format!("{} does not take the new parallelism: {why}.", member.title())),
            );
        }
        deaf.into_iter().for_each(|note| self.note(note));
        Ok(())
    }

    fn set_own_parallelism(&mut self, id: FragmentId, text: &str) -> Result<(), Refusal> {
        self.needs(FULL_RENDER, "ALTER FRAGMENT … SET PARALLELISM")?;
        let choice =
            if text.trim().eq_ignore_ascii_case("default") { None } else { Some(self.choice(text)?) };
        if let Some(Choice::Adaptive(Strategy::Bounded(_) | Strategy::Ratio(_))) = choice {
            refuse!(
                InvalidSetting,
                [],
                "A fragment has no strategy of its own: write a number, adaptive or default"
            );
        }
        let jobs = set_override(&mut self.cluster, &[(id, choice.map(Choice::parallelism))])?;
        self.named.extend(&jobs);
        self.due.altered.extend(jobs);
        let known = self.cluster.fragments.get(&id).is_some_and(|fragment| fragment.label == Label::Own);
        let number = if known { id.to_string() } else { "/* the fragment's id in the cluster */".to_owned() };
        let value = choice.map_or("default".to_owned(), |choice| choice.to_string());
        self.sql.push(format!("ALTER FRAGMENT {number} SET PARALLELISM = {value};"));
        Ok(())
    }

    fn set_group(&mut self, id: JobId, name: &str) -> Result<(), Refusal> {
        let group = self.group(name)?;
        let job = self.alter(id, &format!("SET RESOURCE_GROUP TO {}", sql_name(name)))?;
        job.settings.resource_group = Some(group);
        self.note("Resource groups need a RisingWave licence.".to_owned());
        Ok(())
    }

    /// Lays out again whatever is due.
    fn settle(&mut self) -> Result<(), Refusal> {
        let due = core::mem::take(&mut self.due);
        if due == Due::default() {
            return Ok(());
        }
        let mut placer = Placer::new(&self.cluster);
        placer.check_workers()?;
        let in_place = edits_in_place(placer.release) && !due.afresh;
        let all = ensembles(&self.cluster);
        let blocked = blocked_jobs(&self.cluster, &all);
        let mut by_job: BTreeMap<JobId, Vec<Ensemble>> = BTreeMap::new();
        for ensemble in all {
            if let Some(entry) = self.cluster.fragments.get(&ensemble.entries[0]) {
                by_job.entry(entry.job).or_default().push(ensemble);
            }
        }
        if let Some((&job, scan)) = blocked.iter().find(|(job, _)| due.altered.contains(job)) {
            return Err(blocked_refusal(&self.cluster, job, scan));
        }
        let (mut rendering, mut waiting) = (Rendering::new(), Vec::new());
        for (id, ensembles) in by_job {
            let Some(job) = self.cluster.jobs.get(&id) else { continue };
            let (altered, recovers) =
                (due.altered.contains(&id), due.recovering.contains(&job.database_id()));
            if !(altered || recovers || due.afresh) {
                let held = blocked.contains_key(&id) || (in_place && !is_created(job));
                waiting.extend((due.scaling && held).then(|| job.title()));
                if held || !due.scaling {
                    continue;
                }
            }
            let mut ids = self.ids;
            let new = if in_place {
                placer.rebalance_ensembles(&self.cluster, &ensembles, &mut ids)
            } else {
                placer.render_ensembles(&self.cluster, &ensembles, &mut ids)
            };
            let new = new.map_err(|refusal| if recovers { refusal } else { refusal.before_injection() })?;
            if recovers || !changes_nothing(&self.cluster, &new) {
                rendering.extend(new);
                self.ids = ids;
            }
        }
        if !waiting.is_empty() {
            self.note(format!("A backfill holds {} in place until it ends.", list(waiting, 5)));
        }
        apply(&mut self.cluster, rendering);
        Ok(())
    }
}

fn weight(parallelism: u32) -> Result<Fact<u32>, Refusal> {
    if parallelism == 0 {
        refuse!(BadRequest, [], "A worker's parallelism must be 1 or more");
    }
    Ok(Fact::computed(parallelism))
}
