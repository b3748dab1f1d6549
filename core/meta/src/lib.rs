//! RisingWave's decisions: placement, wiring and the barrier state machine.
//!
//! A file that mirrors RisingWave's code names it at its top, by a path under `src/meta/src` at commit `448c6570b1`.

#![no_std]

extern crate alloc;

pub mod barrier;
pub mod placement;
