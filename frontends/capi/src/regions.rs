//! Named regions.

use std::ffi::c_char;
use std::io::Write;

use pmuscope_region::Regions;

use crate::status::{guarded, hand_over, open, release, text, word};
use crate::{PmuscopeReport, PmuscopeRequest, PmuscopeStatus};

/// Named regions that nest, and that any thread may enter. The child of a `fork` may not use them.
///
/// A thread may have 256 names of up to 248 bytes, and 64 laps open at once. A lap past those limits
/// is skipped, and the thread's rows are then suspect.
pub struct PmuscopeRegions(Regions);

/// Stores regions for `pmuscope_regions_close`, or NULL. The lists are those of `pmuscope_open`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_regions_open(
    events: *const c_char,
    metrics: *const c_char,
    regions: *mut *mut PmuscopeRegions,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(regions, "regions", || {
            Ok(PmuscopeRegions(Regions::open(text(events, "events")?, text(metrics, "metrics")?)?))
        })
    })
}

/// Opens regions as `pmuscope_regions_open` does, for a request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_regions_open_request(
    request: *const PmuscopeRequest,
    regions: *mut *mut PmuscopeRegions,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(regions, "regions", || {
            Ok(PmuscopeRegions(open(request, "request")?.get()?.regions()?))
        })
    })
}

/// Opens the calling thread's counters now, and not at its first entry.
///
/// If it fails, the thread's rows are missing, and have the reason.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_regions_attach(
    regions: *const PmuscopeRegions,
) -> PmuscopeStatus {
    // SAFETY: the handle is null or open.
    guarded(|| Ok(unsafe { open(regions, "regions") }?.0.attach()?))
}

/// Begins a lap of the region with this name, which is copied.
///
/// After a thread's first entry, this and `pmuscope_leave` allocate nothing and take no lock. A region
/// that is entered within one of its own laps stays in that lap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_enter(
    regions: *const PmuscopeRegions,
    name: *const c_char,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        open(regions, "regions")?.0.start(text(name, "name")?);
        Ok(())
    })
}

/// Ends the calling thread's innermost lap of this name, or fails if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_leave(
    regions: *const PmuscopeRegions,
    name: *const c_char,
) -> PmuscopeStatus {
    guarded(|| {
        // SAFETY: each pointer is null or valid.
        let (regions, name) = unsafe { (open(regions, "regions")?, text(name, "name")?) };
        let cause = format_args!("this thread is in no region named {name:?}");
        regions.0.stop(name).then_some(()).ok_or_else(|| PmuscopeStatus::BadArgument.because(cause))
    })
}

/// Prints the table or the top-down trees of all laps that have ended, on standard error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_regions_print(regions: *const PmuscopeRegions) -> PmuscopeStatus {
    guarded(|| {
        // SAFETY: the handle is null or open.
        let text = unsafe { open(regions, "regions") }?.0.report().to_string();
        Ok(std::io::stderr().write_all(text.as_bytes())?)
    })
}

/// Writes a recording of all laps that have ended, for `pmuscope diff` and `--import`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_regions_save(
    regions: *const PmuscopeRegions,
    path: *const c_char,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe { Ok(open(regions, "regions")?.0.report().save(word(path, "path")?)?) })
}

/// Stores a report of all laps that have ended, for `pmuscope_report_free`, or NULL.
///
/// It has an entry for each name, or `by_thread` one for each name and thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_regions_report(
    regions: *const PmuscopeRegions,
    by_thread: bool,
    report: *mut *mut PmuscopeReport,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(report, "report", || {
            Ok(PmuscopeReport::of_laps(open(regions, "regions")?.0.report(), by_thread))
        })
    })
}

/// Closes the regions, which no thread may then be using. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_regions_close(regions: Option<Box<PmuscopeRegions>>) {
    release(regions);
}
