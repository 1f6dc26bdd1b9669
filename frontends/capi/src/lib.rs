//! The C library. Its comments become those of `include/pmuscope.h`, so they speak C.

#![expect(unsafe_code, reason = "C calls it with raw pointers")]
#![expect(clippy::missing_safety_doc, reason = "the header states the one rule for pointers")]

mod formula;
mod list;
mod region;
mod regions;
mod report;
mod request;
mod results;
mod status;
#[cfg(test)]
mod tests;

pub use formula::pmuscope_evaluate;
pub use list::{PmuscopeKind, pmuscope_list};
pub use region::{
    PmuscopeRegion, pmuscope_close, pmuscope_open, pmuscope_open_request, pmuscope_read,
    pmuscope_region_report, pmuscope_reset, pmuscope_start, pmuscope_stop,
};
pub use regions::{
    PmuscopeRegions, pmuscope_enter, pmuscope_leave, pmuscope_regions_attach,
    pmuscope_regions_close, pmuscope_regions_open, pmuscope_regions_open_request,
    pmuscope_regions_print, pmuscope_regions_report, pmuscope_regions_save,
};
pub use report::{
    PmuscopeReport, pmuscope_report_exclusive, pmuscope_report_free, pmuscope_report_inclusive,
    pmuscope_report_laps, pmuscope_report_name, pmuscope_report_save, pmuscope_report_size,
    pmuscope_report_status, pmuscope_report_text, pmuscope_report_thread,
};
pub use request::{
    PmuscopeRequest, pmuscope_count_cgroup, pmuscope_count_command, pmuscope_count_cpus,
    pmuscope_count_process, pmuscope_request_free, pmuscope_request_independent_threads,
    pmuscope_request_metrics_file, pmuscope_request_most_names, pmuscope_request_new,
    pmuscope_request_topdown, pmuscope_request_whole_process,
};
pub use results::{
    PmuscopeResults, PmuscopeSpread, PmuscopeTrust, pmuscope_results_free, pmuscope_row_count,
    pmuscope_row_is_bottleneck, pmuscope_row_level, pmuscope_row_name, pmuscope_row_notes,
    pmuscope_row_pmu, pmuscope_row_running, pmuscope_row_spread, pmuscope_row_trust,
    pmuscope_row_unit, pmuscope_row_value, pmuscope_trust_name,
};
pub use status::{PmuscopeStatus, pmuscope_last_error};
