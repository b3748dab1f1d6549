//! The contents of the side panels at one moment.

mod barrier;
mod details;
mod fragment;
mod outline;
mod state;
mod statements;

pub use details::details;
pub use outline::outline;
pub use state::state;
pub use statements::statements;
