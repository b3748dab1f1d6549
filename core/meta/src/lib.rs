//! RisingWave's decisions: placement, wiring and the barrier state machine.

#![no_std]

extern crate alloc;

pub mod barrier;
pub mod placement;
