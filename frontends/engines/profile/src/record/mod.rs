//! Samples a plan's events into a `perf.data` file, or for a [`SampleSink`](crate::SampleSink).
//!
//! ```no_run
//! use std::fs::File;
//!
//! use pmuscope_core::{Catalog, Machine, Planner, Scope, Target};
//! use pmuscope_profile::record::{Options, Output, SampleRecorder, Sampler};
//! use pmuscope_sys::{Linux, Stacks};
//!
//! let linux = Linux::new();
//! let machine = Machine::discover(&linux)?;
//! let mut planner = Planner::new(Catalog::new(&machine), &linux, Scope::Tasks)?;
//! planner.set_sampling(None);
//! planner.add_events("cpu-clock")?;
//!
//! let options = Options::new().with_stacks(Stacks::FramePointers);
//! let sampler = Sampler::open(&linux, &planner.finish()?, Target::CallingThread, options)?;
//! let mut recorder = SampleRecorder::new(sampler, Output::File(File::create("perf.data")?), &[])?;
//! recorder.start()?;
//! // The work goes here, with a `recorder.save()` before the buffers fill.
//! println!("{} samples", recorder.finish()?.samples());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
mod description;
mod error;
mod existing;
mod mapped_files;
mod output_thread;
mod perf_map;
mod recorder;
mod sampler;
mod summary;
mod system_call;
mod watcher;

pub use error::Error;
pub use pmuscope_perf_data::write::Output;
pub use recorder::SampleRecorder;
pub use sampler::{Adjustment, Options, Sampler};
pub use summary::Summary;
pub use system_call::BlockedCall;
