//! Counts regions of your own code, with events and metrics by name.
//!
//! [`Regions`] are named, nest, and may be entered by any thread:
//!
//! ```
//! # #[cfg(feature = "std")] {
//! let regions = pmuscope_region::Regions::open("task-clock,page-faults", "insn_per_cycle")?;
//! std::thread::scope(|scope| {
//!     for _ in 0..4 {
//!         scope.spawn(|| {
//!             let _lap = regions.enter("fill");
//!             std::hint::black_box(vec![1_u8; 1 << 20]);
//!         });
//!     }
//! });
//! println!("{}", regions.report());
//! # }
//! # Ok::<(), pmuscope_region::Error>(())
//! ```
//!
//! A [`Region`] is one region of one thread, and needs no `std`:
//!
//! ```
//! let mut region = pmuscope_region::Region::open("page-faults,branches", "insn_per_cycle")?;
//! let lap = region.enter();
//! std::hint::black_box(vec![1_u8; 1 << 20]);
//! drop(lap);
//! region.results()?.rows().for_each(|row| println!("{row}"));
//! # Ok::<(), pmuscope_region::Error>(())
//! ```
//!
//! A region may be entered any number of times, and its results are of all those laps together.
//! Entering and leaving only read the counters, and do that [with no system call](Direct) where the
//! kernel allows it. The cost of those reads is measured, and taken off. An event that cannot be
//! counted is no error: its [`Row`] has the reason. That holds on any target, so a program that counts
//! itself on Linux still builds and runs on macOS, Windows and wasm.
//!
//! | For | Use |
//! | --- | --- |
//! | Laps that hand their work to a pool of threads | [`Request::whole_process`] |
//! | The bottleneck of each region | [`Request::topdown`] |
//! | Your own metrics | `NAME = FORMULA` in the list, or [`Request::metrics_file`] |
//! | Self values, the spread of laps, and each thread's share | [`Report`] and [`Totals`] |
//! | `pmuscope diff` and its limits | [`Report::save`] |
//! | A command, another process, a cgroup or CPUs | [`Request::count_command`] and those after it |
//! | A program with none of the vendors' tables | [`Request::generic`] |
//!
//! Without the default feature `std` the crate is `no_std`. Without `alloc` too, [`Region::open_in`]
//! and [`Region::results_in`] take lent storage. For a plan of your own or another
//! [`Kernel`](pmuscope_core::Kernel), use [`pmuscope_core`] and `Region::with_plan`. The crate's
//! examples show each of these.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "std")]
mod counts;
mod error;
mod opening;
mod planned;
mod region;
#[cfg(feature = "std")]
mod regions;
#[cfg(feature = "std")]
mod report;
mod request;

pub use error::Error;
pub use pmuscope_core::{
    Aggregation, Capacity, ErrorKind, Large, Medium, Missing, Note, ResultStorage, Results, Row,
    Small, Trust,
};
#[cfg(feature = "alloc")]
pub use pmuscope_core::{Spread, Totals};
pub use pmuscope_sys::Direct;
pub use region::{Lap, Region, RegionStorage};
pub use request::Request;
#[cfg(feature = "std")]
pub use {
    counts::Counts,
    regions::{NamedLap, Regions},
    report::Report,
};
