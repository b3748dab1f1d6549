//! Where the playhead goes on a step.

use super::StepUnit;
use sim::simulate::{BarrierStyle, Millis, Run};

pub fn step(run: &Run, from: Millis, unit: StepUnit, forward: bool) -> Millis {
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
