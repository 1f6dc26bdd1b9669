//! `why`: from one run to where its time went, and the lines and the causes behind that.
//!
//! A run is recorded with its waits, and the kernel's accounts of it are stored in the recording.
//! Where nothing can be sampled, `/proc` is polled instead. Either gives the same kind of evidence:
//! time that is charged to a rule and a place. The heaviest charges are the findings.

mod accounts;
mod explanation;
mod findings;
mod gaps;
mod overlap;
mod place;
mod rules;
mod run;
mod sampled;
mod waits;

pub use explanation::{Explanation, Finding, Gap, Location, State, StateTime};
pub(crate) use run::USUAL_FILE;
pub use run::WhyRequest;
pub use sampled::explain;
pub use waits::Waits;
