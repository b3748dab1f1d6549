//! Colours the fragments by one thing at a time.

use serde::{Deserialize, Serialize};

use super::Role;
use crate::layout::Rect;
use model::prelude::*;
use model::{Fragment, FragmentId, Origin, WorkerId};

/// What the colours of fragments stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColourBy {
    /// Which graph an actor is in, and whether it has passed the barrier.
    #[default]
    Barrier,
    Worker,
    Ensemble,
    Parallelism,
    BackPressure,
    EpochLag,
    StateSize,
    Backfill,
}

impl ColourBy {
    /// Every choice with its name, in the order of the menu.
    pub const ALL: [(Self, &str); 8] = [
        (Self::Barrier, "barrier"),
        (Self::Worker, "worker"),
        (Self::Ensemble, "ensemble"),
        (Self::Parallelism, "parallelism"),
        (Self::BackPressure, "back-pressure"),
        (Self::EpochLag, "epoch lag"),
        (Self::StateSize, "state size"),
        (Self::Backfill, "backfill progress"),
    ];
}

/// What the colours mean.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    pub entries: Vec<(Role, String)>,
    pub note: String,
    pub origin: Option<Origin>,
}

/// The colours of fragments and workers under one [`ColourBy`].
#[derive(Clone, Debug, Default)]
pub struct Colouring {
    /// A fragment's colour, with its value in words for those who cannot tell the colours apart.
    pub fragments: BTreeMap<FragmentId, (Role, String)>,
    /// If any, actors take their worker's colour.
    pub workers: BTreeMap<WorkerId, Role>,
    /// `None` under [`ColourBy::Barrier`], whose legend never changes.
    pub legend: Option<Legend>,
}

impl Colouring {
    /// A ramp from 0 to `top`, or to the highest value if that is higher.
    pub fn ramp(
        values: Vec<(FragmentId, u64)>,
        top: u64,
        show: fn(u64) -> String,
        note: &str,
        origin: Origin,
    ) -> Self {
        let top = values.iter().map(|&(_, value)| value).fold(top, u64::max).max(1);
        let steps = u128::from(Role::RAMP_STEPS);
        let step_of = |value: u64| (u128::from(value) * steps).saturating_sub(1) / u128::from(top);
        let bound = |step: u8| (u128::from(top) * u128::from(step + 1) / steps) as u64;
        let used = (0..Role::RAMP_STEPS)
            .filter(|&step| step_of(bound(step)) == u128::from(step) && !values.is_empty());
        let used = used.filter(|&step| bound(step) > 0 || values.iter().any(|&(_, value)| value == 0));
        let entries = used.map(|step| (Role::Ramp(step), format!("≤ {}", show(bound(step))))).collect();
        let legend =
            Legend { entries, note: note.to_owned(), origin: (!values.is_empty()).then_some(origin) };
        let colour = |(id, value)| (id, (Role::Ramp(step_of(value) as u8), show(value)));
        let fragments = values.into_iter().map(colour).collect();
        Self { fragments, workers: BTreeMap::new(), legend: Some(legend) }
    }

    /// `area` in stripes, as wide as each worker colour's share of the fragments' actors.
    pub(crate) fn stripes<'a>(
        &self,
        fragments: impl Iterator<Item = &'a Fragment>,
        area: Rect,
    ) -> Vec<(Rect, Role)> {
        let workers =
            fragments.flat_map(Fragment::actor_list).filter_map(|actor| self.workers.get(&actor.worker?));
        let mut counts = [0.0; Role::WORKER_COLOURS as usize];
        for role in workers {
            if let &Role::Worker(colour) = role {
                counts[usize::from(colour) % counts.len()] += 1.0;
            }
        }
        let (all, mut x) = (counts.iter().sum::<f32>(), area.x);
        let stripe = |(colour, count): (usize, f32)| {
            let w = area.w * count / all;
            x += w;
            (Rect { x: x - w, w, ..area }, Role::worker(colour))
        };
        counts.into_iter().enumerate().filter(|&(_, count)| count > 0.0).map(stripe).collect()
    }

    /// A fragment's colour and its value in words, if it has them.
    pub fn of(&self, fragment: &Fragment) -> Option<&(Role, String)> {
        self.fragments.get(&fragment.id)
    }
}
