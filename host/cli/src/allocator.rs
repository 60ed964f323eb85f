//! mimalloc for the many small blocks, and the system's allocator for page bodies.
//!
//! Bodies come in every size and are freed on other threads. mimalloc keeps a pool for each size,
//! which on real sites doubles the memory that a job touches.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGE_BYTES: usize = 32 << 10;

pub struct BySize;

// SAFETY: a block is freed with the layout that it was made with, so by the allocator that made it.
// The provided `realloc` goes through these two.
unsafe impl GlobalAlloc for BySize {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the ones that both allocators ask for.
        unsafe {
            if layout.size() < LARGE_BYTES { MiMalloc.alloc(layout) } else { System.alloc(layout) }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            if layout.size() < LARGE_BYTES {
                MiMalloc.dealloc(block, layout)
            } else {
                System.dealloc(block, layout)
            }
        }
    }
}
