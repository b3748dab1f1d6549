//! How the page's time becomes the run's.

use crate::simulate::Millis;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Speed {
    /// Slow while a barrier travels, so that the eye can follow it, and quick between barriers.
    #[default]
    Auto,
    Times(f64),
}

impl Speed {
    const TRAVELLING: f64 = 0.25;
    const QUIET: f64 = 2.5;
    /// A page that was hidden or busy carries on from where it was rather than leaping.
    const LONGEST_FRAME_MS: f64 = 250.0;

    /// The run's time after `elapsed_ms` on the page. See [`super::Frame::quiet_until`].
    pub fn advance(self, at: f64, elapsed_ms: f64, quiet_until: Millis) -> f64 {
        let (elapsed, quiet_until) = (elapsed_ms.clamp(0.0, Self::LONGEST_FRAME_MS), quiet_until as f64);
        match self {
            Self::Times(factor) => at + elapsed * factor,
            Self::Auto if at < quiet_until => (at + elapsed * Self::QUIET).min(quiet_until),
            Self::Auto => at + elapsed * Self::TRAVELLING,
        }
    }
}
