//! CPU performance counters without `std` or an allocator.

#![no_std]
#![forbid(unsafe_code)]

mod kernel;
mod table;

pub use kernel::{Attr, Control, CpuIdentity, Descriptor, Errno, Flag, Kernel, Subject};
pub use table::{Model, Table, TableError};
