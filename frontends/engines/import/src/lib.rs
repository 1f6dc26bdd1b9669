//! Readers of counts.
//!
//! ```
//! use pmuscope_import::{Lines, PerfReader};
//!
//! let file = "1500,,cycles,1000,100.00,,\n".as_bytes();
//! let mut reader = PerfReader::new(Lines::new(file)?, None)?;
//! while let Some(block) = reader.next_block()? {
//!     assert_eq!(block.columns()[0].name(), "cycles");
//!     assert_eq!(block.counts()[0].value(), Ok(1500.0));
//! }
//! # Ok::<(), pmuscope_import::Error>(())
//! ```

#![forbid(unsafe_code)]

mod block;
mod compression;
mod error;
mod lines;
mod perf;
mod recording;
mod skipped;
mod sum;

use std::io::Read;

pub use block::{Block, Column};
pub use compression::{decompress, zstd_window};
pub use error::Error;
pub use lines::{Line, Lines};
pub use perf::{Intervals, PerfReader};
pub use recording::Recording;

/// A file of counts, whatever its kind.
#[derive(Debug)]
pub enum Input {
    /// The output of `perf stat`.
    Perf(Box<PerfReader>),
    /// One of our own recordings.
    Recording(Box<Recording>),
}

impl Input {
    /// Reads up to perf's first count or a recording's first line, whichever comes first.
    ///
    /// `decimal_mark` is for [`PerfReader`].
    pub fn open(
        source: impl Read + Send + 'static,
        decimal_mark: Option<char>,
    ) -> Result<Self, Error> {
        let mut reader = PerfReader::new(Lines::new(source)?, decimal_mark)?;
        if reader.finds_recording()? {
            return Ok(Self::Recording(Box::new(reader.into_recording())));
        }
        Ok(Self::Perf(Box::new(reader)))
    }
}
