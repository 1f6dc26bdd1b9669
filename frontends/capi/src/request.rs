//! What to count, and counting a command, another process, a cgroup or CPUs.

use std::ffi::{OsString, c_char, c_uint};
use std::time::Duration;

use pmuscope_region::{Counts, Error, Request};

use crate::status::{Failure, guarded, hand_over, non_null, open, release, text, word};
use crate::{PmuscopeReport, PmuscopeStatus};

/// What to count. It may be used any number of times, and freed as soon as it has been.
pub struct PmuscopeRequest {
    events: String,
    metrics: String,
    metrics_files: Vec<OsString>,
    topdown_level: Option<u8>,
    most_names: Option<u16>,
    threads: for<'r> fn(Request<'r>) -> Request<'r>,
}

impl PmuscopeRequest {
    pub(crate) fn get(&self) -> Result<Request<'_>, Error> {
        let request = (self.threads)(Request::new(&self.events, &self.metrics));
        let request = self.topdown_level.into_iter().fold(request, Request::topdown);
        let request = self.most_names.into_iter().fold(request, Request::most_names);
        self.metrics_files.iter().try_fold(request, Request::metrics_file)
    }
}

/// Stores a request for `pmuscope_request_free`, or NULL. The lists are those of `pmuscope_open`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_request_new(
    events: *const c_char,
    metrics: *const c_char,
    request: *mut *mut PmuscopeRequest,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    guarded(|| unsafe {
        hand_over(request, "request", || {
            Ok(PmuscopeRequest {
                events: text(events, "events")?.into(),
                metrics: text(metrics, "metrics")?.into(),
                metrics_files: Vec::new(),
                topdown_level: None,
                most_names: None,
                threads: |request| request,
            })
        })
    })
}

fn change(
    request: Option<&mut PmuscopeRequest>,
    apply: impl FnOnce(&mut PmuscopeRequest) -> Result<(), Failure>,
) -> PmuscopeStatus {
    guarded(|| apply(request.ok_or_else(|| crate::status::null("request"))?))
}

/// Lets the list name the metrics of a file in perf's JSON form. It is read when the request is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_request_metrics_file(
    request: Option<&mut PmuscopeRequest>,
    path: *const c_char,
) -> PmuscopeStatus {
    // SAFETY: the pointer is null or valid.
    change(request, |it| unsafe { word(path, "path") }.map(|path| it.metrics_files.push(path)))
}

/// Adds the top-down tree, down to a level from 1. A report's text then shows trees.
///
/// On a CPU that has no tree, a missing row named `topdown` has the reason.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_request_topdown(
    request: Option<&mut PmuscopeRequest>,
    level: c_uint,
) -> PmuscopeStatus {
    change(request, |it| {
        it.topdown_level = Some(level.try_into().unwrap_or(u8::MAX));
        Ok(())
    })
}

/// Has each lap count every thread of the process, also those of a pool that exists already.
///
/// Use it where a lap hands its work to others, and enter the regions from one thread.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_request_whole_process(
    request: Option<&mut PmuscopeRequest>,
) -> PmuscopeStatus {
    change(request, |it| {
        it.threads = |request| request.whole_process();
        Ok(())
    })
}

/// States that other threads have work of their own, so that the rows keep their grade beside it.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_request_independent_threads(
    request: Option<&mut PmuscopeRequest>,
) -> PmuscopeStatus {
    change(request, |it| {
        it.threads = |request| request.independent_threads();
        Ok(())
    })
}

/// Sets how many names of regions each thread may enter. It is 256 at first.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_request_most_names(
    request: Option<&mut PmuscopeRequest>,
    most: u16,
) -> PmuscopeStatus {
    change(request, |it| {
        it.most_names = Some(most);
        Ok(())
    })
}

/// Frees a request. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_request_free(request: Option<Box<PmuscopeRequest>>) {
    release(request);
}

/// Stores the report of what `run` counts.
///
/// # Safety
///
/// `request` is null or open, and `report` is null or may be written.
unsafe fn count(
    request: *const PmuscopeRequest,
    report: *mut *mut PmuscopeReport,
    run: impl FnOnce(Request<'_>) -> Result<Counts, Failure>,
) -> PmuscopeStatus {
    // SAFETY: the caller has promised it.
    guarded(|| unsafe {
        hand_over(report, "report", || {
            Ok(PmuscopeReport::of_counts(run(open(request, "request")?.get()?)?)?)
        })
    })
}

fn span(seconds: f64) -> Result<Duration, Failure> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| PmuscopeStatus::BadArgument.because("seconds is negative or not finite"))
}

/// Runs a command, and counts it and all that it starts. Stores a report for `pmuscope_report_free`.
///
/// `words` ends with NULL, and the first names the program, as for `execvp`. This and the next three
/// wait in the calling thread, and leave the program's signals as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_count_command(
    request: *const PmuscopeRequest,
    words: *const *const c_char,
    report: *mut *mut PmuscopeReport,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid, and the null ends the reading of `words`.
    unsafe {
        count(request, report, |request| {
            let first = non_null(words, "words")?;
            let words = (0..).map(|at| first.add(at).read()).take_while(|it| !it.is_null());
            let words = words.map(|it| word(it, "a word")).collect::<Result<Vec<_>, _>>()?;
            Ok(request.count_command(&words)?)
        })
    }
}

/// Counts a process and its descendants until it ends, or for so many seconds. 0 is no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_count_process(
    request: *const PmuscopeRequest,
    pid: u32,
    seconds: f64,
    report: *mut *mut PmuscopeReport,
) -> PmuscopeStatus {
    let limit = || Ok::<_, Failure>(Some(span(seconds)?).filter(|limit| !limit.is_zero()));
    // SAFETY: each pointer is null or valid.
    unsafe { count(request, report, |request| Ok(request.count_process(pid, limit()?)?)) }
}

/// Counts a cgroup, such as "system.slice/cron.service", on every CPU for so many seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_count_cgroup(
    request: *const PmuscopeRequest,
    name: *const c_char,
    seconds: f64,
    report: *mut *mut PmuscopeReport,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    unsafe {
        count(request, report, |it| Ok(it.count_cgroup(text(name, "name")?, span(seconds)?)?))
    }
}

/// Counts all that runs on the CPUs of a list such as "0-3,8" for so many seconds. "" is every CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_count_cpus(
    request: *const PmuscopeRequest,
    list: *const c_char,
    seconds: f64,
    report: *mut *mut PmuscopeReport,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid.
    unsafe { count(request, report, |it| Ok(it.count_cpus(text(list, "list")?, span(seconds)?)?)) }
}
