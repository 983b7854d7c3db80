//! Conversions whose source and target share memory.
//!
//! Rust's borrows rule that out, but other languages can view one array any number of times. A kernel
//! would then read what it had already overwritten, so the source is first copied.

use std::ops::Range;
use std::sync::Arc;

use super::{HeldBatch, HeldFrame, HeldTensor};
use crate::Result;
use crate::error::ensure;

/// The memory that a frame, a tensor or a batch may touch.
pub struct Footprint {
    /// Tells apart the CUDA arrays of textures, which have no addresses.
    hold: usize,
    /// The host and the GPUs share one address space.
    spans: [Range<u64>; 3],
}

impl Footprint {
    fn new<T>(hold: &Arc<T>, spans: [(u64, u64); 3]) -> Self {
        Self { hold: Arc::as_ptr(hold).addr(), spans: spans.map(|(start, len)| start..start + len) }
    }

    fn meets(&self, other: &Self) -> bool {
        let meets = |a: &Range<u64>| other.spans.iter().any(|b| a.start < b.end && b.start < a.end);
        self.hold == other.hold || self.spans.iter().any(meets)
    }
}

impl HeldFrame {
    /// That of all its stored pixels.
    pub fn footprint(&self) -> Result<Footprint> {
        self.facts(|frame| Footprint::new(&self.hold, frame.spans()))
    }

    /// A copy to read in its place, if it shares memory with `target`.
    pub fn apart_from(&self, target: &Footprint) -> Result<Option<Self>> {
        self.footprint()?.meets(target).then(|| self.packed()).transpose()
    }
}

impl HeldTensor {
    /// That of its elements, and of the gaps between them.
    pub fn footprint(&self) -> Footprint {
        Footprint::new(&self.hold, [self.view.span, (0, 0), (0, 0)])
    }

    /// A copy to read in its place, if it shares memory with `target`.
    pub fn apart_from(&self, target: &Footprint) -> Result<Option<Self>> {
        self.footprint().meets(target).then(|| self.copy()).transpose()
    }
}

impl HeldBatch {
    /// Refuses a `target` that shares memory with the pictures.
    pub fn check_apart_from(&self, target: &Footprint) -> Result<()> {
        let (mut all, reach) = (self.first().footprint()?, self.step * (self.count() as i64 - 1));
        for span in all.spans.iter_mut().filter(|span| !span.is_empty()) {
            let start = span.start.wrapping_add_signed(reach.min(0));
            *span = start..span.end.wrapping_add_signed(reach.max(0));
        }
        ensure!(
            !all.meets(target),
            InvalidArgument,
            "the batch and its target overlap in memory; convert a copy of the batch, or into other memory"
        );
        Ok(())
    }
}
