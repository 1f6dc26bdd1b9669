//! Opening, starting, stopping and reading.

use std::ffi::c_char;

use pmuscope_region::Region;

use crate::status::{Failure, guarded, hand_over, non_null, open, release, text};
use crate::{PmuscopeReport, PmuscopeRequest, PmuscopeResults, PmuscopeStatus};

/// The counters of the thread that opened them. Only that thread may start, stop, reset and read
/// them, and the child of a `fork` may not use them at all.
pub struct PmuscopeRegion {
    owner: usize,
    region: Region<'static>,
}

/// A number that tells living threads apart, with no allocation.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// The region behind a handle, if this thread opened it.
///
/// # Safety
///
/// `handle` is null, or open.
unsafe fn own<'r>(handle: *mut PmuscopeRegion) -> Result<&'r mut Region<'static>, Failure> {
    let handle = non_null(handle, "region")?.as_ptr();
    // SAFETY: the owner never changes, so any thread may read it.
    if unsafe { (*handle).owner } != this_thread() {
        return Err(PmuscopeStatus::BadArgument.because("the region is another thread's"));
    }
    // SAFETY: only the owner comes here, and no call keeps the reference.
    Ok(unsafe { &mut (*handle).region })
}

/// Opens counters on the calling thread, and stores a handle for `pmuscope_close`, or NULL.
///
/// The lists are those of `pmuscope stat -e` and `-M`, where `NAME = FORMULA` defines a metric. Either
/// may be "", and if both are, the default events are counted. An event that the kernel refuses is no
/// failure: its row is missing, and has the reason.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_open(
    events: *const c_char,
    metrics: *const c_char,
    region: *mut *mut PmuscopeRegion,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(region, "region", || {
            let region = Region::open(text(events, "events")?, text(metrics, "metrics")?)?;
            Ok(PmuscopeRegion { owner: this_thread(), region })
        })
    })
}

/// Opens counters as `pmuscope_open` does, for a request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_open_request(
    request: *const PmuscopeRequest,
    region: *mut *mut PmuscopeRegion,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(region, "region", || {
            let region = open(request, "request")?.get()?.region()?;
            Ok(PmuscopeRegion { owner: this_thread(), region })
        })
    })
}

/// Begins a lap, unless one has begun. It takes no system call where the kernel allows that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_start(region: *mut PmuscopeRegion) -> PmuscopeStatus {
    // SAFETY: the handle is null or open.
    guarded(|| unsafe { own(region) }.map(Region::start))
}

/// Ends the lap, if one has begun, and adds it to the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_stop(region: *mut PmuscopeRegion) -> PmuscopeStatus {
    // SAFETY: the handle is null or open.
    guarded(|| unsafe { own(region) }.map(Region::stop))
}

/// Forgets every lap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_reset(region: *mut PmuscopeRegion) -> PmuscopeStatus {
    // SAFETY: the handle is null or open.
    guarded(|| unsafe { own(region) }.map(Region::reset))
}

/// Stores the results of all laps that have ended, for `pmuscope_results_free`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_read(
    region: *mut PmuscopeRegion,
    results: *mut *mut PmuscopeResults,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(results, "results", || {
            let report = own(region)?.report();
            let totals = report.regions().next();
            let rows = totals.map(|it| PmuscopeResults::of_laps(&it, report.topdown().as_ref()));
            Ok(rows.unwrap_or_default())
        })
    })
}

/// Stores a report of all laps that have ended, for `pmuscope_report_free`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_region_report(
    region: *mut PmuscopeRegion,
    report: *mut *mut PmuscopeReport,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(report, "report", || Ok(PmuscopeReport::of_laps(own(region)?.report(), false)))
    })
}

/// Closes the counters, from any thread. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_close(region: *mut PmuscopeRegion) {
    // SAFETY: `pmuscope_open` made it from a box, and the caller gives it up.
    release((!region.is_null()).then(|| unsafe { Box::from_raw(region) }));
}
