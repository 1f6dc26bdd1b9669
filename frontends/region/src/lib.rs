//! Counts a region of your own code, with events and metrics by name.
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
//! kernel allows it. An event that cannot be counted is no error: its [`Row`] has the reason.
//!
//! Without the `alloc` feature, [`Region::open_in`] and [`Region::results_in`] take lent storage.
//! For top-down, metrics of your own or another [`Kernel`](pmuscope_core::Kernel), make a plan with
//! [`pmuscope_core`] and give it to `Region::with_plan`. The crate's examples show each of these.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

mod error;
mod region;

pub use error::Error;
pub use pmuscope_core::{
    Capacity, Large, Medium, Missing, ResultStorage, Results, Row, Small, Trust,
};
pub use pmuscope_sys::Direct;
pub use region::{Lap, Region, RegionStorage};
