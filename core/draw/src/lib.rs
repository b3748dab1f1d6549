//! The layout of a job graph, and scenes of plain shapes.

#![no_std]

extern crate alloc;

pub mod layout;
pub mod scene;
pub mod view;
