//! The shape of the changes being tried in the Placement view.

use super::shape::*;
use super::values::{GroupName, JobName};
use meta::placement::{self, Choice};
use model::prelude::*;
use sim::scenario::MAX_RUN_MS;

choices! {
    StoredChange for placement::Change {
        AddWorker { id: Option<u32>, parallelism: u32, group: Option<GroupName> },
        RemoveWorker { worker: u32 },
        ResizeWorker { worker: u32, parallelism: u32 },
        MoveWorker { worker: u32, group: GroupName },
        Cordon { worker: u32, cordoned: bool },
        JobParallelism { job: u32, parallelism: Setting },
        FragmentParallelism { fragment: u32, parallelism: Setting },
        ResourceGroup { job: u32, group: GroupName },
        AttachPlan { name: JobName, plan: PastedPlan },
        Strategy { strategy: Setting },
        Release { release: Setting },
        Afresh,
    };
}

records! {
    /// The changes being tried in the Placement view.
    StoredWhatIf for crate::WhatIf {
        changes: Vec<StoredChange>;
        /// They are made to the cluster as it is this many milliseconds into the run.
        at: u64,
        shows_before: bool,
    } checked(|what_if| require(what_if.at <= MAX_RUN_MS, "the time is past the longest run"));
}

stored! {
    /// A parallelism as SQL spells it, or a release.
    #[derive(Default)]
    #[serde(transparent)]
    pub(crate) struct Setting(String);

    /// The output of `EXPLAIN (DISTSQL)`.
    #[derive(Default)]
    #[serde(transparent)]
    pub(crate) struct PastedPlan(String);
}

impl Texts for Setting {}

impl StoredForm<String> for Setting {
    fn of(text: &String) -> Self {
        // Anything may follow a release's number.
        let release = model::Release::parse(text).filter(|_| text.contains(['-', '+', ' ']));
        Self(release.map_or_else(|| text.clone(), |release| release.to_string()))
    }

    fn restore(self, _: &mut RestoreContext) -> Restored<String> {
        let is_known = Choice::parse(&self.0).is_ok()
            || self.0.trim().eq_ignore_ascii_case("default")
            || placement::parse_release(&self.0).is_ok();
        require(is_known, "a setting is neither a parallelism nor a release").map(|()| self.0)
    }
}

impl Texts for PastedPlan {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor(TextClass::Plan, &mut self.0);
    }
}

impl StoredForm<String> for PastedPlan {
    fn of(text: &String) -> Self {
        Self(text.clone())
    }

    fn restore(self, _: &mut RestoreContext) -> Restored<String> {
        Ok(self.0)
    }
}
