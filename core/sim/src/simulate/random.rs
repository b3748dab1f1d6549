//! The run's randomness. Each draw is a hash of the seed and of what it is for, so no draw shifts another.

use twox_hash::XxHash64;

/// A number from 0 to `most`.
pub(super) fn random(seed: u64, purpose: [u64; 2], most: u64) -> u64 {
    XxHash64::oneshot(seed, purpose.map(u64::to_le_bytes).as_flattened()) % most.saturating_add(1)
}
