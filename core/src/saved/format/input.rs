//! The shape of one input. Inputs are stored apart, so that they can still be removed and compared.

use super::dump::Dump;
use super::graph::{ActorList, Description, Edge, Plan, RunningFragment};
use super::live::Live;
use super::messages::{ChangefeedLog, Message};
use super::objects::{Database, Job, Parameters, Worker, WorkerRole};
use super::shape::*;
use super::values::*;
use crate::import::{self, Case};
use crate::model::{InputId, Known};
use crate::prelude::*;
use crate::saved::Error;

records! {
    #[derive(Default)]
    Evidence for import::evidence::Evidence {;
        dumps: Vec<Dump>,
        messages: Vec<Message>,
        changefeeds: Vec<ChangefeedLog>,
    };

    /// What the input states. An id may come several times.
    #[derive(Default)]
    Facts for import::facts::Facts {;
        releases: Vec<Fact<Release>>,
        /// The release that a node reports, which counts only where the server states none.
        node_release: Maybe<Release>,
        parameters: Vec<Parameters>,
        databases: Vec<Database>,
        /// By id.
        schemas: Vec<(u32, Fact<SchemaName>)>,
        /// A job and its schema.
        job_schemas: Vec<(u32, u32)>,
        /// Each with its role, if the input states that.
        workers: Vec<(Worker, Option<WorkerRole>)>,
        jobs: Vec<Job>,
        /// These only fill gaps in jobs that are known from elsewhere.
        job_hints: Vec<Job>,
        /// A job, another that its SQL names, and whether it writes to that one.
        mentions: Vec<(u32, JobName, bool)>,
        fragments: Vec<RunningFragment>,
        /// Edges as dispatchers give them, each with the fragment that it leads into.
        dispatchers: Vec<(u32, Edge)>,
        actors: Vec<ActorList>,
        descriptions: Vec<Description>,
        plans: Vec<Plan>,
        live: Live,
        evidence: Evidence,
    } checked(|facts| facts.within_limits().map_err(|error| error.to_string()));

    /// A program's output that was recognised.
    Output for import::Output {
        #[serde(rename = "line")] place: Line, format: FormatName;
        /// Why nothing was taken from it.
        skipped: Option<Remark>,
        cut: bool,
    };

    Problem for import::Problem { #[serde(rename = "line")] place: Line, message: Remark; };

    /// One paste or file.
    Input for import::Input {
        name: FileName;
        /// The files of an archive, each with its first line.
        #[serde(rename = "files")] members: Vec<(u32, FileName)>,
        outputs: Vec<Output>,
        problems: Vec<Problem>,
        facts: Facts,
    } without [id, excerpts] checked(|input| {
        require(input.members.is_sorted_by_key(|member| member.0), "its files are not in the order of their lines")
    });
}

pub fn inputs(case: &Case) -> Vec<Input> {
    let names: BTreeSet<&String> = case.cluster().jobs.values().filter_map(|job| job.name.value()).collect();
    let store = |input: &import::Input| {
        let mut stored = Input::of(input);
        // Any other word of a definition could be part of a secret.
        stored.facts.mentions.retain(|(_, name, _)| names.contains(&name.0));
        if matches!(&input.members[..], [(1, name)] if name.is_empty()) {
            stored.members.clear();
        }
        stored
    };
    case.inputs().map(store).collect()
}

/// The inputs get the ids from `first` on.
pub fn restore(inputs: Vec<Input>, first: InputId) -> Result<Vec<import::Input>, Error> {
    let restore = |(mut stored, position): (Input, u32)| {
        if stored.members.is_empty() {
            stored.members.push((1, FileName::default()));
        }
        let id = InputId(first.0 + position);
        match stored.restore(&mut Context { input: id, ..Context::default() }) {
            Ok(input) => Ok(import::Input { id, ..input }),
            Err(cause) => Err(Error::Damaged(format!("in input {}, {cause}", position + 1))),
        }
    };
    inputs.into_iter().zip(0..).map(restore).collect()
}
