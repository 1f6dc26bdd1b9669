//! An allocator that lets a program choose how it ends when there is no memory.

use core::alloc::{GlobalAlloc, Layout};

/// An allocator that never returns a failure, for which the standard library would abort.
#[derive(Debug)]
pub struct Infallible<A> {
    /// The allocator that does the work.
    pub inner: A,
    /// Ends the process. It gets the size that was asked for, and cannot count on any memory.
    ///
    /// An allocator must not unwind, and a function of this type cannot.
    pub give_up: extern "C" fn(usize) -> !,
}

impl<A> Infallible<A> {
    #[inline]
    fn checked(&self, memory: *mut u8, size: usize) -> *mut u8 {
        if memory.is_null() { (self.give_up)(size) } else { memory }
    }
}

// SAFETY: each call is passed on as it is, and nothing unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Infallible<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        self.checked(unsafe { self.inner.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        self.checked(unsafe { self.inner.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract, and the memory came from `inner`.
        self.checked(unsafe { self.inner.realloc(memory, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and the memory came from `inner`.
        unsafe { self.inner.dealloc(memory, layout) }
    }
}
