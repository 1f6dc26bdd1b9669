//! Compares two sets of counts or two profiles, and says which changes are significant.
//!
//! ```
//! use pmuscope_compare::{Comparison, Direction, Side};
//! use pmuscope_core::Results;
//!
//! fn report(old: &Results<'_>, new: &Results<'_>) -> Result<String, Box<dyn std::error::Error>> {
//!     let comparison = Comparison::new(&Side::new("old", old), &Side::new("new", new));
//!     let mut text = String::new();
//!     comparison.write_text(&mut text)?;
//!     for breach in comparison.check(&"cycles=5".parse()?, Direction::Above)? {
//!         eprintln!("{breach}");
//!     }
//!     Ok(text)
//! }
//! ```
//!
//! Significance is by Welch's t-test at 5%, and the interval of a change is Fieller's. Both need
//! repeats whose number is known. For single [profiles](Comparison::of_profiles), both come from
//! the numbers of samples.

#![forbid(unsafe_code)]

mod change;
mod comparison;
mod function_metrics;
mod gate;
mod likeness;
mod limit;
mod measurement;
mod name;
mod profile_files;
mod profiles;
mod source;
mod statistics;
#[cfg(test)]
mod tests;
mod waits;
mod write;

pub use comparison::{Comparison, Side};
pub use gate::{Breach, CheckError, Direction, Gate};
pub use limit::{Limit, ParseLimitError};
pub use profile_files::{ComparedProfiles, Named, ProfileOptions, compare_profiles};
pub use profiles::Sampled;
pub use source::Source;
