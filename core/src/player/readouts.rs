//! Meta's state in one line.

use crate::messages::{Chip, Readout, Tone};
use draw::scene::phase_name;
use model::Epoch;
use model::prelude::*;
use sim::simulate::Moment;

const MOST_PENDING: usize = 4;

/// Of the first database, and of the first job that is being built.
pub(crate) fn of(moment: &Moment, origin: Epoch) -> Vec<Readout> {
    let Some(state) = moment.databases.first() else { return Vec::new() };
    let one = |label: &str, text: &str, tone| (label.to_owned(), vec![Chip::new(text, tone)]);
    let epoch = |label, epoch: Option<Epoch>| {
        one(label, &epoch.map_or("none".to_owned(), |epoch| epoch.label(origin)), Tone::Plain)
    };
    let pending = match state.pending.len() {
        0 => one("Pending", "none", Tone::Plain),
        1..=MOST_PENDING => {
            let chips = state.pending.iter().map(|epoch| Chip::new(epoch.label(origin), Tone::Pending));
            ("Pending".to_owned(), chips.collect())
        }
        many => one("Pending", &model::text::count(many, "epoch"), Tone::Pending),
    };
    let database = moment.cluster.database_title(state.id);
    let mut readouts = Vec::new();
    if moment.databases.len() > 1 {
        readouts.push(one("Database", &database, Tone::Plain));
    }
    readouts.extend([
        epoch("Previous epoch", state.previous_epoch),
        epoch("Committed", state.committed_epoch),
        pending,
    ]);
    let statuses = [(state.paused, "paused"), (state.recovering, "recovering")];
    readouts.extend(
        statuses.iter().filter(|(holds, _)| *holds).map(|(_, word)| one(&database, word, Tone::Danger)),
    );
    let building = moment.jobs.iter().next();
    readouts.extend(
        building.map(|(&id, job)| one(&moment.cluster.job_title(id), phase_name(job.phase), Tone::JobGraph)),
    );
    readouts
}
