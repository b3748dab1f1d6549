//! Changes to the jobs.

use super::Stage;
use crate::model::{
    Cluster, Fact, Fragment, FragmentId, Job, JobId, JobKind, JobStatus, Known, Label, Strategy,
};
use crate::placement::attach::{columns, root};
use crate::placement::operators::follows_source;
use crate::placement::refusal::refuse;
use crate::placement::release::{FULL_RENDER, RENDER_AT_INJECTION};
use crate::placement::{
    Choice, Placer, Refusal, RefusalKind, SettingSource, ensembles, is_guess, prepare, release_of,
    set_override, settings,
};
use crate::prelude::*;
use crate::text::{list, sql_name};

/// The job that a user means by a name, a name after its schema or database, or an id.
pub fn find_job(cluster: &Cluster, text: &str) -> Result<JobId, Refusal> {
    let is_meant = |job: &&Job| {
        let qualifies = |prefix: &str| {
            job.schema.value().is_some_and(|schema| schema == prefix)
                || cluster.database_title(job.database_id()) == prefix
        };
        let prefix = text.strip_suffix(job.title().as_str());
        prefix.is_some_and(|prefix| prefix.is_empty() || prefix.strip_suffix('.').is_some_and(qualifies))
    };
    let by_id = text.parse().ok().map(JobId).filter(|id| cluster.jobs.contains_key(id));
    match (&cluster.jobs.values().filter(is_meant).collect::<Vec<_>>()[..], by_id) {
        ([only], _) => Ok(only.id),
        ([], Some(id)) => Ok(id),
        ([], None) => refuse!(
            BadRequest,
            [],
            "There is no job `{text}`. The jobs are {}",
            list(cluster.jobs.values().map(Job::title), 8)
        ),
        (several, _) => refuse!(
            BadRequest,
            [],
            "`{text}` could be job {}: give the id",
            list(several.iter().map(|job| job.id), 8)
        ),
    }
}

impl Stage {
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
        let doubt =
            if is_guess(&job.kind) { " -- The input does not say what kind of job this is." } else { "" };
        self.sql.push(format!("ALTER {kind} {}{name} {clause};{doubt}", schema.unwrap_or_default()));
        self.due.altered.insert(id);
        self.named.insert(id);
        Ok(job)
    }

    pub(super) fn set_parallelism(&mut self, id: JobId, text: &str) -> Result<(), Refusal> {
        let choice = self.choice(text)?;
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
                SettingSource::Override if sizing.assumed => {
                    "it seems to follow another job, or to have a parallelism of its own".to_owned()
                }
                SettingSource::Override => "it has a parallelism of its own".to_owned(),
                SettingSource::Backfill => {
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

    pub(super) fn set_own_parallelism(&mut self, id: FragmentId, text: &str) -> Result<(), Refusal> {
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

    pub(super) fn set_group(&mut self, id: JobId, name: &str) -> Result<(), Refusal> {
        let group = self.group(name)?;
        let job = self.alter(id, &format!("SET RESOURCE_GROUP TO {}", sql_name(name)))?;
        job.settings.resource_group = Some(group);
        self.note("Resource groups need a RisingWave licence.".to_owned());
        Ok(())
    }

    /// A plan does not name the shared source that it reads, so its columns must tell.
    fn source_of(&mut self, reader: &Fragment) -> Result<FragmentId, Refusal> {
        let shared = self.cluster.jobs.values().filter(|job| job.kind.get() == Some(JobKind::Source));
        let fits = |source: &&Fragment| match (
            columns(reader, follows_source),
            columns(source, |operator| operator.kind == "Source"),
        ) {
            (Some(read), Some(offered)) => read.iter().all(|column| offered.contains(column)),
            _ => true,
        };
        let sources: Vec<&Fragment> =
            shared.filter_map(|job| root(&self.cluster, job.id)).filter(fits).collect();
        let names = list(sources.iter().map(|source| self.cluster.job_title(source.job)), 5);
        let id = match sources[..] {
            [] => refuse!(
                UpstreamNotFound,
                [],
                "The plan reads a shared source, and this cluster has none with its columns"
            ),
            [only] => only.id,
            _ => refuse!(
                BadRequest,
                [],
                "The plan does not name its shared source, and {names} would each fit"
            ),
        };
        self.note(format!(
            "The plan does not name its shared source. It is taken to be {names}, the only one that fits."
        ));
        Ok(id)
    }

    pub(super) fn attach(&mut self, name: &str, plan: &str) -> Result<(), Refusal> {
        self.settle()?;
        let planned = crate::import::plan_job(plan, &self.cluster);
        let mut planned = planned.map_err(|error| {
            Refusal::new(RefusalKind::BadRequest, error.to_string().trim_end_matches('.').to_owned())
        })?;
        if let Some(missing) = planned.stubs.iter().find_map(|stub| stub.job.name.value()) {
            refuse!(UpstreamNotFound, [], "The plan reads {missing}, which this cluster does not have");
        }
        for stub in planned.stubs.iter().flat_map(|stub| &stub.fragments) {
            for reader in &mut planned.graph.fragments {
                if let Some(position) = reader.inputs.iter().position(|edge| edge.upstream == stub.id) {
                    reader.inputs[position].upstream = self.source_of(reader)?;
                }
            }
        }
        if !name.trim().is_empty() {
            planned.graph.job.name = Some(Fact::computed(name.trim().to_owned()));
        }
        let new = &planned.graph.job;
        let is_namesake = |job: &&Job| {
            new.name.is_some()
                && job.name.value() == new.name.value()
                && job.schema.value().is_none_or(|schema| schema == "public")
                && new.database.get().is_none_or(|database| database == job.database_id())
        };
        if let Some(job) = self.cluster.jobs.values().find(is_namesake) {
            refuse!(NameTaken, [], "The new job is named {}, as job {} is", job.title(), job.id);
        }
        // The plan's own numbers would be taken for the cluster's fragments.
        planned.graph.fragments.iter_mut().for_each(|fragment| fragment.label = Label::Unnumbered);
        let mut job = prepare(&self.cluster, planned.graph, None)?;
        Placer::new(&self.cluster).place(&self.cluster, &mut job, &mut self.ids)?;
        job.wiring(&self.cluster)?;
        job.graph.job.status = Some(Fact::computed(JobStatus::Created));
        let (id, title) = (job.graph.job.id, job.graph.job.title());
        job.install(&mut self.cluster);
        self.named.insert(id);
        self.sql.push(format!("-- Run the statement that the plan of {title:?} explains."));
        self.note(format!(
            "{title} is taken to get job id {id}. Another id would give the same shares, but other vnodes."
        ));
        Ok(())
    }
}
