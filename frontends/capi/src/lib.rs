//! The C library. Its comments become those of `include/pmuscope.h`, so they speak C.

#![expect(unsafe_code, reason = "C calls it with raw pointers")]
#![expect(clippy::missing_safety_doc, reason = "the header states the one rule for pointers")]

mod formula;
mod list;
mod region;
mod results;
mod status;
#[cfg(test)]
mod tests;

pub use formula::pmuscope_evaluate;
pub use list::{PmuscopeKind, pmuscope_list};
pub use region::{
    PmuscopeRegion, pmuscope_close, pmuscope_open, pmuscope_read, pmuscope_reset, pmuscope_start,
    pmuscope_stop,
};
pub use results::{
    PmuscopeResults, PmuscopeTrust, pmuscope_results_free, pmuscope_row_count, pmuscope_row_name,
    pmuscope_row_notes, pmuscope_row_pmu, pmuscope_row_running, pmuscope_row_trust,
    pmuscope_row_unit, pmuscope_row_value, pmuscope_trust_name,
};
pub use status::{PmuscopeStatus, pmuscope_last_error};
