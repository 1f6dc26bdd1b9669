//! A member whose samples make the kernel read its group, and which nobody reads.

use core::sync::atomic::{AtomicUsize, Ordering};

use pmuscope_core::internal::{AttrWords, RawAttr};
use pmuscope_core::{Descriptor, Errno, Subject};

use crate::event;
use crate::fd::Fd;
use crate::ring::{self, IDLE, page_size};
use crate::syscall::syscall;

/// The address of each reader's ring, by its descriptor, so that closing it can unmap that.
/// Only the pages that are written take memory.
static RINGS: [AtomicUsize; 1 << 16] = [const { AtomicUsize::new(0) }; _];

/// Opens a [group reader](RawAttr::of_group_reader). The kernel reads the group only once it has room for the
/// sample, so there has to be a ring.
pub fn open(
    attr: &AttrWords,
    subject: Subject<'_>,
    cpu: Option<u32>,
    leader: Descriptor,
) -> Result<Descriptor, Errno> {
    let reader = event::open_owned(attr, subject, cpu, Some(leader))?;
    let slot = ring_of(reader.raw()).ok_or(Errno::EMFILE)?;
    // An inherited event that follows its task cannot be mapped, but it can write to one that is.
    // The mapping keeps that one open.
    let owner = event::open_owned(&RawAttr::from(&IDLE).to_native_words(), subject, cpu, None)?;
    // With no right to write, we cannot move the tail, and the kernel overwrites.
    let address = ring::map(owner.raw(), 2 * page_size(), ring::PROT_READ)?;
    ring::redirect(reader.raw(), &owner).inspect_err(|_| unmap(address))?;
    slot.store(address, Ordering::Relaxed);
    event::add(reader)
}

/// Unmaps the ring of a descriptor that is about to be closed, if it has one.
pub(crate) fn release(descriptor: &Fd) {
    if let Some(slot) = ring_of(descriptor.raw())
        && slot.load(Ordering::Relaxed) != 0
    {
        unmap(slot.swap(0, Ordering::Relaxed));
    }
}

fn ring_of(descriptor: i32) -> Option<&'static AtomicUsize> {
    RINGS.get(usize::try_from(descriptor).ok()?)
}

fn unmap(address: usize) {
    if address != 0 {
        // SAFETY: `open` mapped it, this call is the only one to have it, and nothing points into it.
        let _ = unsafe { syscall!(munmap, address, 2 * page_size()) };
    }
}
