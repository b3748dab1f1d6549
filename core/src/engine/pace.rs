//! How the page's time becomes the run's.

use sim::simulate::{Millis, Run};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Speed {
    /// Slow while a barrier travels, so that the eye can follow it, and quick between barriers.
    #[default]
    Auto,
    Times(f64),
}

impl Speed {
    const TRAVELLING: f64 = 0.25;
    const QUIET: f64 = 2.5;
    /// A page that was hidden or busy carries on from where it was rather than leaping.
    const LONGEST_FRAME_MS: f64 = 250.0;

    /// The run's time after `elapsed_ms` on the page. See [`super::Frame::quiet_until`].
    pub fn advance(self, at: f64, elapsed_ms: f64, quiet_until: Millis) -> f64 {
        let (elapsed, quiet_until) = (elapsed_ms.clamp(0.0, Self::LONGEST_FRAME_MS), quiet_until as f64);
        match self {
            Self::Times(factor) => at + elapsed * factor,
            Self::Auto if at < quiet_until => (at + elapsed * Self::QUIET).min(quiet_until),
            Self::Auto => at + elapsed * Self::TRAVELLING,
        }
    }
}

/// When the next barrier sets out, if none is on its way at `at`.
pub fn quiet_until(run: &Run, at: Millis) -> Millis {
    /// Any barrier that is still travelling is among the latest few; older ones are stuck in a queue.
    const RECENT: usize = 32;
    /// A barrier that takes longer than this is held up, and there is nothing to gain from watching slowly.
    const HELD_UP_MS: Millis = 900;
    let barriers = &run.history().barriers;
    let (past, future) = barriers.split_at(barriers.partition_point(|barrier| barrier.injected <= at));
    let open = |end: Option<Millis>| end.is_none_or(|end| end > at);
    let mut travelling =
        past.iter().rev().take(RECENT).filter(|barrier| open(barrier.collected.or(barrier.lost)));
    match travelling.next_back() {
        Some(oldest) if at - oldest.injected < HELD_UP_MS => at,
        _ => future.first().map_or(run.simulated(), |next| next.injected),
    }
}
