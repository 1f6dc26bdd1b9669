//! CPU performance counters without `std` or an allocator.

#![no_std]
#![forbid(unsafe_code)]

mod kernel;

pub use kernel::{Attr, Control, CpuIdentity, Descriptor, Errno, Flag, Kernel, Subject};
