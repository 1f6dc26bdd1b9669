//! Opening events, and the set of descriptors that are events of ours.
//!
//! Safe code can make a [`Descriptor`] of any number, and keep one after it was closed. Acting on
//! that would read or close a file that belongs to someone else.

use core::sync::atomic::{AtomicU32, Ordering};

use pmuscope_core::internal::AttrWords;
use pmuscope_core::{Descriptor, Errno, Subject};

use crate::fd::Fd;
use crate::files;
use crate::syscall::{syscall, task_id};

const FLAG_PID_CGROUP: usize = 1 << 2;
const FLAG_FD_CLOEXEC: usize = 1 << 3;

/// "Any task", "any CPU" or "no leader".
const NONE: i32 = -1;

/// A bit for each of four million descriptors. Only the pages that are written take memory.
static OPEN: [AtomicU32; 1 << 17] = [const { AtomicU32::new(0) }; _];

/// Opens an event as [`Kernel::open`](pmuscope_core::Kernel::open) does.
pub fn open(
    attr: &AttrWords,
    subject: Subject<'_>,
    cpu: Option<u32>,
    leader: Option<Descriptor>,
) -> Result<Descriptor, Errno> {
    add(open_owned(attr, subject, cpu, leader)?)
}

/// Opens an event that is closed when dropped.
pub(crate) fn open_owned(
    attr: &AttrWords,
    subject: Subject<'_>,
    cpu: Option<u32>,
    leader: Option<Descriptor>,
) -> Result<Fd, Errno> {
    let [_, _, _, _, size @ ..] = attr[0].to_ne_bytes();
    if u32::from_ne_bytes(size) as usize > size_of_val(attr) {
        return Err(Errno::E2BIG);
    }
    let cpu = cpu.map_or(Ok(NONE), i32::try_from).map_err(|_| Errno::EINVAL)?;
    let leader = leader.map_or(NONE, Descriptor::raw);
    let open = |task: i32, flags: usize| {
        let mut attr = *attr;
        let flags = flags | FLAG_FD_CLOEXEC;
        // SAFETY: `attr` is at least as large as its `size` says, and writable, because with E2BIG the
        // kernel stores its own size there.
        unsafe { syscall!(perf_event_open, &raw mut attr, task, cpu, leader, flags) }
            .map(Fd::returned)
    };
    match subject {
        Subject::Thread(id) => open(task_id(id)?, 0),
        Subject::Everything => open(NONE, 0),
        Subject::Cgroup(path) => open(files::open_directory(path)?.raw(), FLAG_PID_CGROUP),
        _ => Err(Errno::EOPNOTSUPP),
    }
}

#[inline]
fn bit_of(descriptor: i32) -> Option<(&'static AtomicU32, u32)> {
    let number = usize::try_from(descriptor).ok()?;
    Some((OPEN.get(number / 32)?, 1 << (number % 32)))
}

/// Keeps a counter open until it is [removed](remove).
pub(crate) fn add(counter: Fd) -> Result<Descriptor, Errno> {
    let (word, bit) = bit_of(counter.raw()).ok_or(Errno::EMFILE)?;
    word.fetch_or(bit, Ordering::Relaxed);
    Ok(Descriptor::new(core::mem::ManuallyDrop::new(counter).raw()))
}

/// The number of an open counter. Fails with `EBADF` for any other descriptor.
#[inline]
pub(crate) fn number(descriptor: Descriptor) -> Result<i32, Errno> {
    match bit_of(descriptor.raw()) {
        Some((word, bit)) if word.load(Ordering::Relaxed) & bit != 0 => Ok(descriptor.raw()),
        _ => Err(Errno::EBADF),
    }
}

/// Takes a counter out of the set, to be closed when it is dropped. `None` if it is not there.
pub(crate) fn remove(descriptor: Descriptor) -> Option<Fd> {
    let (word, bit) = bit_of(descriptor.raw())?;
    (word.fetch_and(!bit, Ordering::Relaxed) & bit != 0).then(|| Fd::own(descriptor.raw()))
}
