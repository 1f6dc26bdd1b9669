//! The system calls that only the agent makes. Their numbers and flags are those of x86, Arm and RISC-V.

#![expect(unsafe_code, reason = "they are system calls")]

use core::ptr;

use pmuscope_core::{Errno, Signal};
use pmuscope_sys::internal::page_size;
use syscalls::Sysno;

use crate::protocol::FileStatus;

pub(crate) const MILLISECOND: u64 = 1_000_000;
pub(crate) const SECOND: u64 = 1000 * MILLISECOND;

pub(crate) const POLLIN: i16 = 1;
pub(crate) const POLLOUT: i16 = 4;

const AT_FDCWD: isize = -100;
const AT_EMPTY_PATH: usize = 0x1000;
const O_RDWR: usize = 2;
const O_NOCTTY: usize = 0o400;
const O_NONBLOCK: usize = 0o4000;
const O_CLOEXEC: usize = 0o2_000_000;
const O_LARGEFILE: usize = if cfg!(target_arch = "arm") { 0o400_000 } else { 0 };
const F_SETFL: usize = 4;
const TCGETS: usize = 0x5401;
const TCSETS: usize = 0x5402;
const TIOCSWINSZ: usize = 0x5414;
const TIOCSPTLCK: usize = 0x4004_5431;
const TIOCGPTPEER: usize = 0x5441;
const STATX_BASIC_STATS: usize = 0x7ff;
const SIG_IGN: usize = 1;
const SCHED_RESET_ON_FORK: usize = 0x4000_0000;
const MADV_NOHUGEPAGE: usize = 15;
const MMAP: Sysno = cfg_select! { target_pointer_width = "32" => Sysno::mmap2, _ => Sysno::mmap };

macro_rules! syscall {
    ($number:expr $(, $argument:expr)*) => {
        syscalls::syscall!($number $(, $argument)*).map_err(errno)
    };
}

fn errno(error: syscalls::Errno) -> Errno {
    u16::try_from(error.into_raw()).map_or(Errno::EINVAL, Errno::new)
}

/// The time in nanoseconds.
pub(crate) fn now() -> u64 {
    nanoseconds(pmuscope_sys::internal::now().unwrap_or_default())
}

pub(crate) fn nanoseconds(span: core::time::Duration) -> u64 {
    span.as_secs().wrapping_mul(SECOND).wrapping_add(span.subsec_nanos().into())
}

/// A descriptor that is closed when dropped.
pub(crate) struct Fd(pub(crate) i32);

impl Fd {
    /// Opens a file to read. It does not wait, since the path may lead to a pipe or a device.
    pub(crate) fn open(path: &[u8]) -> Result<Self, Errno> {
        Self::open_with(path, O_NONBLOCK | O_LARGEFILE)
    }

    fn open_with(path: &[u8], flags: usize) -> Result<Self, Errno> {
        let mut name = [0; 4096];
        name[..4095].get_mut(..path.len()).ok_or(Errno::ENAMETOOLONG)?.copy_from_slice(path);
        // SAFETY: the kernel only reads the name, whose last byte is a NUL.
        unsafe { syscall!(Sysno::openat, AT_FDCWD, name.as_ptr(), flags | O_NOCTTY | O_CLOEXEC) }
            .map(Self::returned)
    }

    fn returned(result: usize) -> Self {
        Self(result.try_into().unwrap_or(-1))
    }

    /// The reading and the writing end of a new pipe.
    pub(crate) fn pipe() -> Result<[Self; 2], Errno> {
        let mut ends = [0_i32; 2];
        // SAFETY: the kernel writes two `int`s.
        unsafe { syscall!(Sysno::pipe2, ends.as_mut_ptr(), O_CLOEXEC) }.map(|_| ends.map(Self))
    }

    /// The master and the slave of a new terminal, which passes its output on unchanged.
    pub(crate) fn terminal([rows, columns]: [u16; 2]) -> Result<[Self; 2], Errno> {
        let master = Self::open_with(b"/dev/ptmx", O_RDWR)?;
        let (size, mut settings) = ([rows, columns, 0, 0], [0_u32; 16]);
        // SAFETY: the kernel reads an `int`, a `winsize` and a `termios`, and writes a `termios`.
        // Each buffer is at least as large.
        unsafe {
            syscall!(Sysno::ioctl, master.0, TIOCSPTLCK, settings.as_ptr())?;
            syscall!(Sysno::ioctl, master.0, TIOCSWINSZ, size.as_ptr())?;
            syscall!(Sysno::ioctl, master.0, TCGETS, settings.as_mut_ptr())?;
            // The flags for output.
            settings[1] = 0;
            syscall!(Sysno::ioctl, master.0, TCSETS, settings.as_ptr())?;
            let slave =
                syscall!(Sysno::ioctl, master.0, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)?;
            Ok([master, Self::returned(slave)])
        }
    }

    pub(crate) fn never_wait(&self) {
        // SAFETY: no memory is passed.
        let _ = unsafe { syscall!(Sysno::fcntl, self.0, F_SETFL, O_NONBLOCK) };
    }

    pub(crate) fn seek(&self, offset: u64) -> Result<(), Errno> {
        // SAFETY: the kernel writes at most one 64-bit offset.
        unsafe {
            cfg_select! {
                target_pointer_width = "32" => {
                    syscall!(Sysno::_llseek, self.0, offset >> 32, offset, [0_u64].as_mut_ptr(), 0)
                }
                _ => syscall!(Sysno::lseek, self.0, offset, 0),
            }
        }
        .map(drop)
    }

    /// What `statx` tells, which it does from Linux 4.11. Fails for all but a regular file.
    pub(crate) fn status(&self) -> Result<Option<FileStatus>, Errno> {
        let (mut status, mut today) = ([0_u64; 32], [0_usize; 2]);
        // SAFETY: the kernel reads an empty name, and writes a `statx` and a `timespec`, each as large
        // as its buffer.
        let found = unsafe {
            syscall!(Sysno::clock_gettime, 0, today.as_mut_ptr())?;
            let (name, buffer) = (c"".as_ptr(), status.as_mut_ptr());
            syscall!(Sysno::statx, self.0, name, AT_EMPTY_PATH, STATX_BASIC_STATS, buffer)
        };
        let (owner, kind, inode, written) =
            (status[2] >> 32, status[3] >> 44 & 0xf, status[4], status[14]);
        let narrow = |number: u64| number.try_into().unwrap_or(u32::MAX);
        let age = narrow((today[0] as u64).saturating_sub(written));
        match (found, kind) {
            (Err(_), _) => Ok(None),
            (_, 0o10) => Ok(Some(FileStatus { owner: narrow(owner), inode, age })),
            (_, 0o4) => Err(Errno::EISDIR),
            _ => Err(Errno::EINVAL),
        }
    }
}

impl Drop for Fd {
    fn drop(&mut self) {
        // SAFETY: no memory is passed, and the descriptor is ours.
        let _ = unsafe { syscall!(Sysno::close, self.0) };
    }
}

pub(crate) fn read(descriptor: i32, buffer: &mut [u8]) -> Result<usize, Errno> {
    // SAFETY: the kernel writes only within `buffer`.
    unsafe { syscall!(Sysno::read, descriptor, buffer.as_mut_ptr(), buffer.len()) }
}

pub(crate) fn write(descriptor: i32, bytes: &[u8]) -> Result<usize, Errno> {
    // SAFETY: the kernel reads only `bytes`.
    unsafe { syscall!(Sysno::write, descriptor, bytes.as_ptr(), bytes.len()) }
}

/// `pollfd`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Poll {
    descriptor: i32,
    wanted: i16,
    happened: i16,
}

impl Poll {
    /// The kernel passes over one with no descriptor.
    pub(crate) fn new(descriptor: Option<i32>, wanted: i16) -> Self {
        Self { descriptor: descriptor.unwrap_or(-1), wanted, happened: 0 }
    }

    pub(crate) const fn is_ready(self) -> bool {
        self.happened != 0
    }
}

/// Sleeps until one is ready, for at most `timeout` nanoseconds and at most a second.
pub(crate) fn poll(polls: &mut [Poll], timeout: u64) {
    let mut span = [0, timeout.min(SECOND - 1).try_into().unwrap_or(0_usize)];
    // SAFETY: the kernel updates these `pollfd` and one `timespec`, and is given no mask.
    let _ =
        unsafe { syscall!(Sysno::ppoll, polls.as_mut_ptr(), polls.len(), span.as_mut_ptr(), 0, 0) };
}

/// Gives a signal its default action or ignores it, and returns whether it was ignored.
pub(crate) fn set_ignored(signal: Signal, is_ignored: bool) -> bool {
    let (new, mut old) = ([usize::from(is_ignored) * SIG_IGN, 0, 0, 0, 0], [0; 5]);
    // SAFETY: the kernel reads a `sigaction` that names no handler, and writes one. None is larger.
    let _ = unsafe {
        syscall!(Sysno::rt_sigaction, signal.number(), new.as_ptr(), old.as_mut_ptr(), 8)
    };
    old[0] == SIG_IGN
}

/// Signals a process, or all of the group that it leads.
pub(crate) fn kill(pid: u32, to_group: bool, signal: Signal) {
    let receiver = if to_group { pid.wrapping_neg() } else { pid }.cast_signed();
    // SAFETY: no memory is passed.
    let _ = unsafe { syscall!(Sysno::kill, receiver, signal.number()) };
}

/// Asks for the CPU before other threads, which few users may. Children do not inherit that.
pub(crate) fn raise_priority() {
    // SAFETY: the kernel reads one `sched_param`, which is an `int`.
    let _ = unsafe {
        syscall!(Sysno::sched_setscheduler, 0, SCHED_RESET_ON_FORK, [0_i32].as_ptr())
            .and_then(|_| syscall!(Sysno::setpriority, 0, 0, -15_i32))
    };
}

pub(crate) fn move_to(mask: &[u8]) -> Result<(), Errno> {
    // SAFETY: the kernel reads only `mask`.
    unsafe { syscall!(Sysno::sched_setaffinity, 0, mask.len(), mask.as_ptr()) }.map(drop)
}

/// Has an event write its records to the ring of `owner`.
pub(crate) fn redirect(event: i32, owner: i32) -> Result<(), Errno> {
    // SAFETY: this request takes a descriptor, not a pointer.
    unsafe { syscall!(Sysno::ioctl, event, 0x2405, owner) }.map(drop)
}

/// Faults in so many pages, a few at a time so that the agent stays small.
pub(crate) fn touch_new_pages(mut pages: usize) -> Result<(), Errno> {
    let page_size = page_size();
    while pages > 0 {
        let count = pages.min(((128 << 10) / page_size).max(1));
        let len = count * page_size;
        // SAFETY: the mapping is new, writable, known to nobody else, and written only within.
        unsafe {
            let start = syscall!(MMAP, 0, len, 0b11, 0x22, -1_i32, 0)?;
            let _ = syscall!(Sysno::madvise, start, len, MADV_NOHUGEPAGE);
            for page in 0..count {
                ptr::with_exposed_provenance_mut::<u8>(start + page * page_size).write_volatile(1);
            }
            syscall!(Sysno::munmap, start, len)?;
        }
        pages -= count;
    }
    Ok(())
}

/// The kernel's name for its architecture, padded with NULs. A 32-bit agent may run on a 64-bit one.
pub(crate) fn machine_name() -> [u8; 65] {
    let mut names = [[0; 65]; 6];
    // SAFETY: the kernel writes one `utsname`, which is these six names.
    let _ = unsafe { syscall!(Sysno::uname, names.as_mut_ptr()) };
    names[4]
}
