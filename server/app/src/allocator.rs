//! Lets a worker's exit status say that it ran out of memory. Rust aborts then, just as it does for other causes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tracedock_library::worker::OUT_OF_MEMORY;

static EXITS_ON_FAILURE: AtomicBool = AtomicBool::new(false);

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

pub fn exit_when_out_of_memory() {
    EXITS_ON_FAILURE.store(true, Relaxed);
}

/// Ends a worker as out of memory if it is close to its limit. A thread's stack does not come from the allocator, so
/// call this where a thread could not be started.
pub fn exit_if_nearly_out_of_memory() {
    /// More than the system's allocator serves from memory that it already has.
    const MARGIN: usize = 64 << 20;
    drop(std::hint::black_box(Vec::<u8>::with_capacity(MARGIN)));
}

#[inline]
fn checked(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null() && EXITS_ON_FAILURE.load(Relaxed) {
        // SAFETY: the call takes a number, allocates nothing, and does not return.
        unsafe { libc::_exit(OUT_OF_MEMORY) }
    }
    pointer
}

// SAFETY: each method passes its arguments on to the system's allocator, and returns what that gives.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { System.realloc(pointer, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}
