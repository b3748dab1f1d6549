//! The barrier state machine, and its replay of recorded traces.

mod admission;
mod backfill;
mod commands;
mod jobs;
mod recovery;
mod replay;
mod rig;
mod scheduling;
mod worked;
