//! Sets of vnodes.

use core::fmt;

use roaring::RoaringBitmap;

use crate::prelude::*;

/// The vnodes that one actor owns. Partners in an ensemble share one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VnodeSet(Arc<RoaringBitmap>);

impl VnodeSet {
    /// The count that RisingWave gives a job by default, and that stored fragments without one have.
    pub const DEFAULT_COUNT: u32 = 256;
    pub const MAX_COUNT: u32 = 32_768;

    pub fn bitmap(&self) -> &RoaringBitmap {
        &self.0
    }

    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn lowest(&self) -> Option<u32> {
        self.0.min()
    }

    /// Ascending.
    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.iter()
    }
}

impl From<RoaringBitmap> for VnodeSet {
    fn from(bitmap: RoaringBitmap) -> Self {
        Self(Arc::new(bitmap))
    }
}

impl FromIterator<u32> for VnodeSet {
    fn from_iter<I: IntoIterator<Item = u32>>(vnodes: I) -> Self {
        // `from_iter` would search for the place of each, though they nearly always ascend.
        let mut bitmap = RoaringBitmap::new();
        for vnode in vnodes {
            if bitmap.try_push(vnode).is_err() {
                bitmap.insert(vnode);
            }
        }
        bitmap.into()
    }
}

/// Reads `0,8,11-12`.
impl fmt::Display for VnodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut vnodes = self.iter().peekable();
        let mut separator = "";
        while let Some(first) = vnodes.next() {
            let mut last = first;
            while let Some(next) = vnodes.next_if(|&next| next - 1 == last) {
                last = next;
            }
            write!(f, "{separator}{first}")?;
            if last > first {
                write!(f, "-{last}")?;
            }
            separator = ",";
        }
        Ok(())
    }
}
