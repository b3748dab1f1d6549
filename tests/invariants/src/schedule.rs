//! Which slots become barriers, and of which kind.

use super::ledger::{Ledger, forget_lost, title};
use super::{Findings, require};
use meta::barrier::{Barrier, BarrierKind, MetaEvent, MetaInput, Parameter};
use model::GraphId;
use model::prelude::*;

/// By database graph.
#[derive(Debug, Default)]
pub struct Schedule(BTreeMap<GraphId, Rhythm>);

#[derive(Debug, Default)]
struct Rhythm {
    /// A slot has been handed out and has no barrier yet.
    slot_open: bool,
    plain_in_a_row: u32,
    pending: u32,
}

impl Schedule {
    pub fn input(&mut self, input: &MetaInput) {
        if matches!(input, MetaInput::Set(Parameter::CheckpointFrequency(_)) | MetaInput::Database(_)) {
            self.0.values_mut().for_each(|rhythm| rhythm.plain_in_a_row = 0);
        }
    }

    pub fn observe(&mut self, event: &MetaEvent, ledger: &Ledger, findings: &mut Findings) {
        forget_lost(&mut self.0, event);
        match event {
            &MetaEvent::Slot { database, .. } => {
                let rhythm = self.0.entry(GraphId::of_database(database)).or_default();
                // The slot before was skipped or rejected, and may have been the checkpoint.
                if core::mem::replace(&mut rhythm.slot_open, true) {
                    rhythm.plain_in_a_row = 0;
                }
            }
            MetaEvent::Inject(barrier)
                if barrier.graph.job.is_none() && barrier.kind != BarrierKind::Initial =>
            {
                self.0.entry(barrier.graph).or_default().inject(barrier, ledger, findings);
            }
            MetaEvent::Retired(barrier) | MetaEvent::Acked(barrier) => {
                if let Some(rhythm) = self.0.get_mut(&barrier.graph) {
                    rhythm.pending = rhythm.pending.saturating_sub(1);
                }
            }
            _ => {}
        }
    }
}

impl Rhythm {
    fn inject(&mut self, barrier: &Barrier, ledger: &Ledger, findings: &mut Findings) {
        let (command, checkpoint) = (ledger.command.as_deref(), barrier.kind.is_checkpoint());
        let may_be_plain = matches!(command, None | Some("Resume")) && barrier.merges.is_empty();
        let carried = command.unwrap_or("a merge");
        require!(
            findings,
            CommandsCheckpoint,
            checkpoint || may_be_plain,
            "{} carries {carried}",
            title(barrier)
        );

        self.plain_in_a_row = if checkpoint { 0 } else { self.plain_in_a_row + 1 };
        let (count, frequency) = (self.plain_in_a_row, ledger.frequency(barrier.graph.database));
        require!(
            findings,
            Frequency,
            count < frequency,
            "{} is plain barrier {count} at frequency {frequency}",
            title(barrier)
        );

        let (pending, limit) = (self.pending, ledger.config.in_flight_barrier_nums);
        require!(
            findings,
            InFlightLimit,
            command.is_some() || pending < limit,
            "{} joins {pending} others",
            title(barrier)
        );
        self.pending += 1;
        self.slot_open = false;
    }
}
