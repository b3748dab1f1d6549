//! Sets of vnodes.

use core::fmt;

use once_cell::race::OnceBox;
use roaring::RoaringBitmap;

use crate::prelude::*;

/// The vnodes that one actor owns. Partners in an ensemble share one allocation.
#[derive(Clone)]
pub struct VnodeSet(Holding);

#[derive(Clone)]
enum Holding {
    Known(Arc<RoaringBitmap>),
    /// One of a deal's hands.
    Dealt(Arc<Deal>, usize),
}

/// Dealing costs a draw for each vnode on each worker, while a picture or a run needs only the hands' sizes.
struct Deal {
    sizes: Vec<u32>,
    hands: OnceBox<Vec<RoaringBitmap>>,
    deal: Box<dyn Fn() -> Vec<RoaringBitmap> + Send + Sync>,
}

impl VnodeSet {
    /// The count that RisingWave gives a job by default, and that stored fragments without one have.
    pub const DEFAULT_COUNT: u32 = 256;
    pub const MAX_COUNT: u32 = 32_768;

    /// Sets of these sizes. `deal` gives their members, in the same order, when those of any are first asked for.
    pub fn deferred(
        sizes: Vec<u32>,
        deal: impl Fn() -> Vec<RoaringBitmap> + Send + Sync + 'static,
    ) -> impl Iterator<Item = Self> {
        let deal = Arc::new(Deal { sizes, hands: OnceBox::new(), deal: Box::new(deal) });
        (0..deal.sizes.len()).map(move |hand| Self(Holding::Dealt(deal.clone(), hand)))
    }

    pub fn bitmap(&self) -> &RoaringBitmap {
        match &self.0 {
            Holding::Known(bitmap) => bitmap,
            Holding::Dealt(deal, hand) => &deal.hands.get_or_init(|| Box::new((deal.deal)()))[*hand],
        }
    }

    pub fn len(&self) -> u32 {
        match &self.0 {
            Holding::Known(bitmap) => bitmap.len() as u32,
            Holding::Dealt(deal, hand) => deal.sizes[*hand],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn lowest(&self) -> Option<u32> {
        self.bitmap().min()
    }

    /// Ascending.
    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        self.bitmap().iter()
    }
}

impl PartialEq for VnodeSet {
    fn eq(&self, other: &Self) -> bool {
        let is_shared = match (&self.0, &other.0) {
            (Holding::Known(one), Holding::Known(other)) => Arc::ptr_eq(one, other),
            (Holding::Dealt(one, hand), Holding::Dealt(other, same)) => {
                Arc::ptr_eq(one, other) && hand == same
            }
            _ => false,
        };
        is_shared || (self.len() == other.len() && self.bitmap() == other.bitmap())
    }
}

impl Eq for VnodeSet {}

impl Default for VnodeSet {
    fn default() -> Self {
        RoaringBitmap::new().into()
    }
}

impl fmt::Debug for VnodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VnodeSet({self})")
    }
}

impl From<RoaringBitmap> for VnodeSet {
    fn from(bitmap: RoaringBitmap) -> Self {
        Self(Holding::Known(Arc::new(bitmap)))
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
