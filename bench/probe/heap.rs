//! The page's allocator, with counters around it.

use cap::Cap;
use peakmem_alloc::{PeakMemAlloc, PeakMemAllocTrait};
use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};
use wasm_bindgen::prelude::*;

static PEAK: PeakMemAlloc<WasmDynamicTalc> = PeakMemAlloc::new(new_wasm_dynamic_allocator());

#[global_allocator]
static HEAP: Cap<&PeakMemAlloc<WasmDynamicTalc>> = Cap::new(&PEAK, usize::MAX);

/// The bytes that are allocated now.
#[wasm_bindgen]
pub fn allocated() -> usize {
    HEAP.allocated()
}

/// The most by which the heap has exceeded its size at the last call.
#[wasm_bindgen]
pub fn take_growth() -> usize {
    let growth = PEAK.get_peak_memory();
    PEAK.reset_peak_memory();
    growth
}
