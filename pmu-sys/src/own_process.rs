//! What a program that counts itself needs of its own process.

use core::time::Duration;

use pmuscope_core::Errno;

use crate::syscall::{int, syscall, task_id};
use crate::time::read_clock;

const CLOCK_PROCESS_CPUTIME_ID: i32 = 2;
/// The low bits of the clock of a thread's CPU time. The others are the complement of its id.
const THREAD_CLOCK: i32 = 0b110;

/// The id of the calling process, or 0 where there are no system calls.
pub fn process_id() -> u32 {
    // SAFETY: no memory is passed.
    unsafe { syscall!(getpid) }.map_or(0, |id| int(id).cast_unsigned())
}

/// The id of the calling thread, or 0 where there are no system calls.
pub fn thread_id() -> u32 {
    // SAFETY: no memory is passed.
    unsafe { syscall!(gettid) }.map_or(0, |id| int(id).cast_unsigned())
}

/// The CPU time of all threads of the calling process, also of those that have ended.
pub fn process_time() -> Result<Duration, Errno> {
    read_clock(CLOCK_PROCESS_CPUTIME_ID)
}

/// The CPU time of a living thread of the calling process. 0 is the calling thread.
pub fn thread_time(tid: u32) -> Result<Duration, Errno> {
    read_clock(!task_id(tid)? << 3 | THREAD_CLOCK)
}

/// Zeroed memory for accounts of laps. Its pages take no memory until they are written.
#[cfg(feature = "alloc")]
pub fn zeroed_lines(len: usize) -> alloc::boxed::Box<[pmuscope_core::internal::Line]> {
    // SAFETY: a line is an array of atomic integers, for which zeros are valid.
    unsafe { alloc::boxed::Box::new_zeroed_slice(len).assume_init() }
}
