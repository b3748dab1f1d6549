//! Names the causes of trouble in what has been imported, with the evidence and the remedies.
//!
//! [`Context`] works out once what several checks share: who holds each barrier (`trees`) and where back-pressure
//! ends (`pressure`). Each check in `checks` then reads it. Every result is plain data.

#![no_std]

extern crate alloc;

mod advice;
mod checks;
mod compare;
mod context;
mod known_errors;
mod manual;
mod needs;
mod outages;
mod particulars;
mod past;
mod pressure;
mod throttle;
mod trees;
mod trial;
mod verdict;
mod wording;

pub use compare::{compare, sides};
use context::Context;
pub use manual::checks_page;
pub use model::diagnosis::*;
pub use pressure::Pressure;
pub use trees::fold::fold_trees;

use import::evidence::Evidence;
use import::{Disagreement, Earlier, Merged};
use model::{Cluster, Live};

/// What is to be diagnosed.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub cluster: &'a Cluster,
    pub live: &'a Live,
    pub evidence: &'a Evidence,
    /// A sign that the inputs are of different clusters.
    pub mixture: Option<&'a Disagreement>,
    /// How many inputs are set apart as another cluster's.
    pub set_apart: usize,
    /// What the inputs of each earlier moment show by themselves.
    pub earlier: &'a [Earlier],
    /// The time between the last two samples of the streaming counters, if the user knows it.
    pub sample_gap_ms: Option<u64>,
}

impl<'a> From<&'a Merged> for Subject<'a> {
    fn from(merged: &'a Merged) -> Self {
        let Merged { cluster, live, evidence, earlier, .. } = merged;
        let (mixture, set_apart) = (merged.mixture(), merged.set_apart.len());
        Self { cluster, live, evidence, mixture, set_apart, earlier, sample_gap_ms: None }
    }
}

/// Runs every check that the subject has the facts for.
pub fn diagnose(subject: Subject) -> Diagnosis {
    verdict::reach(&Context::new(subject))
}

/// [`diagnose`] and [`fold_trees`], which have most of their work in common.
pub fn diagnose_with_trees(subject: Subject) -> (Diagnosis, alloc::vec::Vec<JobTrees>) {
    let context = Context::new(subject);
    (verdict::reach(&context), trees::fold::fold(&context))
}
