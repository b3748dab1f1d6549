//! The one sentence that says what is happening.

use model::prelude::*;
use sim::simulate::{Millis, Run};

pub fn caption(run: &Run, at: Millis) -> String {
    if let Some(reason) = run.stopped().filter(|_| at >= run.simulated()) {
        return format!("The run stops here: {reason}");
    }
    let history = run.history();
    let said = history.captions.partition_point(|caption| caption.at <= at);
    match said.checked_sub(1).and_then(|latest| history.captions.get(latest)) {
        Some(caption) => caption.text.clone(),
        None if history.barriers.is_empty() => "No job is running, so meta sends no barriers.".to_owned(),
        None => "Meta waits for its next tick.".to_owned(),
    }
}
