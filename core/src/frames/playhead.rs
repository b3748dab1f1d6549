//! Where the playhead goes on a step, and until when it may hurry.

use crate::messages::StepUnit;
use sim::simulate::{BarrierStyle, Millis, Run};

pub(crate) fn step(run: &Run, from: Millis, unit: StepUnit, forward: bool) -> Millis {
    let history = run.history();
    let barriers = history.barriers.iter();
    let nearest = |times: &mut dyn Iterator<Item = Millis>| match forward {
        true => times.filter(|&at| at > from).min().unwrap_or(run.simulated()),
        false => times.filter(|&at| at < from).max().unwrap_or(0),
    };
    match unit {
        // Whatever has a sentence of its own is an event.
        StepUnit::Event => {
            let captions = history.captions.iter().map(|caption| caption.at);
            nearest(&mut captions.chain(barriers.map(|barrier| barrier.injected)))
        }
        StepUnit::Barrier => nearest(&mut barriers.map(|barrier| barrier.injected)),
        StepUnit::Checkpoint => {
            let checkpoints = barriers.filter(|barrier| barrier.style == BarrierStyle::Checkpoint);
            nearest(&mut checkpoints.map(|barrier| barrier.injected))
        }
    }
}

/// When the next barrier sets out, if none is on its way at `at`.
pub(crate) fn quiet_until(run: &Run, at: Millis) -> Millis {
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
