//! Recordings: a machine, a plan and its raw counts, as JSON Lines.
//!
//! Formulas are kept as they were bound, so a recording gives the same results whatever becomes of
//! the tables and the planner.

mod line;
mod postfix;
#[cfg(feature = "replay")]
mod reader;
mod recorder;

#[cfg(feature = "replay")]
pub use reader::{Recorded, RecordedPlan, RecordingError, RecordingReader};
pub use recorder::{Recorder, RecordingHeader};

/// The format's version. It rises only if a reader of the one before would get wrong results from a new
/// recording.
const VERSION: u32 = 1;
