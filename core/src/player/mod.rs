//! Plays one run with no panels and no editing: what an embed shows, and what an export draws.
//!
//! It uses no importer and no check, so a program that plays scenarios alone links neither.

mod animation;
mod export;
mod options;
pub(crate) mod playing;
mod readouts;
mod sheet;

pub use export::draw;
pub use options::{PlayerView, ViewOptions, as_scenario, parse_time, parse_view};
pub use playing::Player;
