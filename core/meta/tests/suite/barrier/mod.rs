//! The barrier state machine.

mod admission;
mod backfill;
mod commands;
mod jobs;
mod recovery;
mod rig;
mod scheduling;
mod worked;
