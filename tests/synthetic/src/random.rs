//! Mulberry32. The benchmark's graphs are defined by its sequence, which no library upgrade may change.

pub struct Random(pub u32);

impl Random {
    /// At least 0 and less than 1.
    pub fn share(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x6d2b_79f5);
        let first = (self.0 ^ (self.0 >> 15)).wrapping_mul(self.0 | 1);
        let second = first.wrapping_add((first ^ (first >> 7)).wrapping_mul(first | 61)) ^ first;
        f64::from(second ^ (second >> 14)) / 2f64.powi(32)
    }

    /// Both ends are included.
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        least + (self.share() * (most - least + 1) as f64) as usize
    }

    pub fn pick(&mut self, items: &[usize]) -> usize {
        items[self.between(0, items.len() - 1)]
    }
}
