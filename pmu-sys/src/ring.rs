//! The buffer through which the kernel hands over records.

use core::sync::atomic::{AtomicUsize, Ordering};
use core::{ptr, slice};

use pmuscope_core::internal::AttrWords;
use pmuscope_core::{Attr, Errno, Flag, SampleRing, Subject};

use crate::abi::IOC_NONE;
use crate::event;
use crate::fd::{CLOSE_ON_EXEC, Fd};
use crate::syscall::syscall;

pub(crate) const PROT_READ: usize = 1;
const PROT_READ_WRITE: usize = 0b11;
const MAP_SHARED: usize = 1;
const IOC_SET_OUTPUT: usize = IOC_NONE | 0x2405;
const EPOLL_CTL_ADD: usize = 1;
const EPOLLIN: u32 = 1;

/// The software event that counts nothing, with which any user may own a ring.
pub(crate) const IDLE: Attr =
    Attr::new(Attr::SOFTWARE, 9).with(Flag::Disabled, true).with(Flag::ExcludeKernel, true);

/// Where the first page holds how far the kernel has written, and how far we have read.
const HEAD_OFFSET: usize = 1024 + LOW_WORD;
const TAIL_OFFSET: usize = 1032 + LOW_WORD;

/// Where a 64-bit position has its low word, which is enough for a ring that fits in memory.
const LOW_WORD: usize = if cfg!(target_endian = "big") { 8 - size_of::<usize>() } else { 0 };

/// The running kernel's [`SampleRing`].
#[derive(Debug)]
pub struct Ring {
    /// An event of our own that does nothing. A subject's would signal for ever once that had ended.
    owner: Fd,
    /// A page of positions, and then the data.
    mapping: *mut u8,
    page_size: usize,
    capacity: usize,
}

impl Ring {
    /// Maps one as [`Sampling::map_ring`](pmuscope_core::Sampling::map_ring) does.
    #[doc(hidden)]
    pub fn new(attr: &AttrWords, cpu: u32, capacity: usize) -> Result<Self, Errno> {
        let page_size = page_size();
        if !capacity.is_power_of_two() || capacity < page_size {
            return Err(Errno::EINVAL);
        }
        let owner = event::open_owned(attr, Subject::Thread(0), Some(cpu), None)?;
        let address = map(owner.raw(), page_size + capacity, PROT_READ_WRITE)?;
        Ok(Self { owner, mapping: ptr::with_exposed_provenance_mut(address), page_size, capacity })
    }

    /// The descriptor that can be read when it wakes its reader.
    #[doc(hidden)]
    pub const fn descriptor(&self) -> i32 {
        self.owner.raw()
    }

    /// The records that have not been [freed](Self::free), in two pieces.
    #[doc(hidden)]
    pub fn unread(&self) -> [&[u8]; 2] {
        // Pairs with the kernel's barrier between writing the records and moving the head.
        let head = self.position(HEAD_OFFSET).load(Ordering::Acquire);
        let tail = self.position(TAIL_OFFSET).load(Ordering::Relaxed);
        unread(tail as u64, head as u64, self.capacity).map(|(start, len)| {
            // SAFETY: `unread` keeps within the data, and the kernel leaves what is between the
            // tail and the head alone until the tail moves, which needs `self` for itself.
            unsafe { slice::from_raw_parts(self.mapping.add(self.page_size + start), len) }
        })
    }

    /// Gives the kernel back the room of the first unread bytes.
    #[doc(hidden)]
    pub fn free(&mut self, len: usize) {
        let len = len.min(self.unread().map(<[u8]>::len).iter().sum());
        let tail = self.position(TAIL_OFFSET);
        // The reading must be over before the kernel may write there again.
        tail.store(tail.load(Ordering::Relaxed).wrapping_add(len), Ordering::Release);
    }

    pub(crate) const fn owner(&self) -> &Fd {
        &self.owner
    }

    fn position(&self, offset: usize) -> &AtomicUsize {
        // SAFETY: the first page is mapped for as long as `self` lives, and both sides only ever
        // load and store that word as a whole.
        unsafe { AtomicUsize::from_ptr(self.mapping.add(offset).cast()) }
    }
}

impl SampleRing for Ring {
    fn drain<T>(&mut self, take: impl FnOnce([&[u8]; 2]) -> T) -> T {
        let pieces = self.unread();
        let (len, taken) = (pieces[0].len() + pieces[1].len(), take(pieces));
        self.free(len);
        taken
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing borrows from it any more.
        let _ = unsafe { syscall!(munmap, self.mapping, self.page_size + self.capacity) };
    }
}

/// Maps the first `len` bytes of an event, and returns the address.
pub(crate) fn map(event: i32, len: usize, protection: usize) -> Result<usize, Errno> {
    crate::syscall::map(event, len, protection, MAP_SHARED)
}

/// A descriptor that can be read when one of `rings` wakes its reader. Polling it resets it.
pub(crate) fn watch(rings: &mut dyn Iterator<Item = &Ring>) -> Result<Fd, Errno> {
    // SAFETY: no memory is passed.
    let epoll = Fd::returned(unsafe { syscall!(epoll_create1, CLOSE_ON_EXEC) }?);
    // `epoll_event` is packed on x86-64 only, which makes no difference when its data is 0.
    let event = [EPOLLIN, 0, 0, 0];
    for ring in rings {
        // SAFETY: the kernel reads one `epoll_event`, which is at most as long as `event`.
        unsafe {
            syscall!(epoll_ctl, epoll.raw(), EPOLL_CTL_ADD, ring.owner.raw(), event.as_ptr())
        }?;
    }
    Ok(epoll)
}

/// Has `event` write its records to the ring of `owner`.
pub(crate) fn redirect(event: i32, owner: &Fd) -> Result<(), Errno> {
    // SAFETY: this request takes a descriptor, not a pointer.
    unsafe { syscall!(ioctl, event, IOC_SET_OUTPUT, owner.raw()) }.map(drop)
}

/// The start and the length of each piece. Positions only grow, and a 32-bit kernel's wrap at 2³².
#[expect(clippy::cast_possible_truncation, reason = "a ring is smaller than 4 GiB")]
fn unread(tail: u64, head: u64, capacity: usize) -> [(usize, usize); 2] {
    let start = tail as usize & (capacity - 1);
    let len = (head.wrapping_sub(tail) as u32 as usize).min(capacity);
    let to_end = len.min(capacity - start);
    [(start, to_end), (0, len - to_end)]
}

/// The bytes in a page of memory.
pub fn page_size() -> usize {
    // The usual source is libc's copy of the auxiliary vector. But only a page's start is an
    // address that `madvise` takes.
    // SAFETY: advice about no bytes changes nothing.
    let starts_page = |address: &usize| unsafe { syscall!(madvise, *address, 0, 0) }.is_ok();
    (12..=18).map(|bits| 1 << bits).find(starts_page).unwrap_or(4096)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_passes_the_end_goes_on_at_the_start() {
        assert_eq!(unread(8, 24, 64), [(8, 16), (0, 0)]);
        assert_eq!(unread(184, 208, 64), [(56, 8), (0, 16)]);
        assert_eq!(unread(72, 136, 64), [(8, 56), (0, 8)]);
        assert_eq!(unread(128, 128, 64), [(0, 0), (0, 0)]);
    }

    #[test]
    fn positions_may_wrap_at_either_word_size() {
        assert_eq!(unread(u64::MAX - 7, 16, 64), [(56, 8), (0, 16)]);
        assert_eq!(unread(u64::from(u32::MAX) - 7, 16, 64), [(56, 8), (0, 16)]);
    }
}
