//! Linux for pmuscope, by raw system calls: no `std`, no libc and no allocator.
//!
//! [`Linux`] is the real [`Kernel`](pmuscope_core::Kernel). [`Child`] starts a command so that
//! counters can be attached before its first instruction, and [`Signals`] waits for it to end.
//! Those two are also the [`Processes`](pmuscope_core::Processes) of a run.
//! For [`Sampling`](pmuscope_core::Sampling), an event that is opened from a [`SampleAttr`] writes its samples into a [`Ring`].
//!
//! The crate builds for any target. It makes system calls on Linux and Android, for x86 and Arm of
//! 32 and 64 bits, 64-bit RISC-V and 32-bit MIPS. Elsewhere [`IS_SUPPORTED`] is false, and each call
//! fails with `ENOSYS`.
//!
//! ```
//! use pmuscope_core::{Attr, Flag, Kernel, Subject};
//! use pmuscope_sys::{Child, Command, Linux, Signals};
//!
//! let linux = Linux::new();
//! let signals = Signals::block()?;
//! let mut child = Child::hold(&Command::new(&[c"true"], &[]), &signals)?;
//!
//! let page_faults = Attr::new(Attr::SOFTWARE, 2)
//!     .with(Flag::ExcludeKernel, true)
//!     .with(Flag::Disabled, true)
//!     .with(Flag::EnableOnExec, true);
//! let counter = linux.open(&page_faults, Subject::Thread(child.id()), None, None);
//!
//! child.release()?;
//! while child.try_wait()?.is_none() {
//!     signals.wait(None, None)?;
//! }
//!
//! match counter {
//!     Ok(counter) => {
//!         let mut words = [0; 4];
//!         linux.read(counter, &mut words)?;
//!         linux.close(counter);
//!         println!("{} page faults", words[3]);
//!     }
//!     Err(refusal) => println!("no counting here: {refusal}"),
//! }
//! # Ok::<(), pmuscope_core::Errno>(())
//! ```

#![no_std]
#![expect(unsafe_code, reason = "system calls are what this crate is for")]

#[cfg(feature = "alloc")]
extern crate alloc;

mod abi;
mod allocator;
mod channel;
mod child;
mod cpuid;
mod direct;
mod disposition;
mod event;
mod exec;
mod fd;
mod files;
mod group_reader;
#[cfg(any(
    target_arch = "x86_64",
    target_arch = "x86",
    target_arch = "aarch64",
    target_arch = "arm",
    target_arch = "riscv64"
))]
mod known_loop;
mod limit;
mod linux;
mod own_process;
mod ring;
#[cfg(bare)]
mod runtime;
mod signals;
mod stream;
mod syscall;
mod time;
mod watch;

pub use child::Child;
pub use direct::Direct;
pub use limit::raise_descriptor_limit;
pub use linux::Linux;
pub use pmuscope_core::{Command, Exit, SampleAttr, Signal, Stacks, Wake};
pub use ring::Ring;
pub use signals::Signals;
pub use syscall::IS_SUPPORTED;
pub use watch::Watch;

/// What only pmuscope's other crates use. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::allocator::Infallible;
    pub use crate::channel::Channel;
    pub use crate::cpuid::{CpuidLeaves, cpuid_leaves, identify};
    pub use crate::event::open as open_event;
    pub use crate::group_reader::open as open_group_reader;
    #[cfg(any(
        target_arch = "x86_64",
        target_arch = "x86",
        target_arch = "aarch64",
        target_arch = "arm",
        target_arch = "riscv64"
    ))]
    pub use crate::known_loop::known_loop;
    pub use crate::limit::descriptor_limit;
    #[cfg(feature = "alloc")]
    pub use crate::own_process::zeroed_lines;
    pub use crate::own_process::{process_id, process_time, thread_id, thread_time};
    pub use crate::ring::page_size;
    #[cfg(bare)]
    pub use crate::runtime::{exit, words};
    pub use crate::stream::Stream;
    pub use crate::time::now;
}
