//! Reports, copied so that they outlive their regions.

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use pmuscope_region::{Counts, Error, Report, Totals};

use crate::status::{c_string, guarded, open, release, word};
use crate::{PmuscopeResults, PmuscopeStatus};

/// What was counted, as text and as entries that are numbered from 0. Any thread may use it.
///
/// Regions have an entry each, and a command, a process, a cgroup or CPUs have one. Its strings and
/// results last as long as it does. An entry past the end gives NULL or 0.
pub struct PmuscopeReport {
    source: Source,
    text: CString,
    entries: Vec<Entry>,
}

enum Source {
    Laps(Report<'static>),
    Counts(Box<Counts>),
}

#[derive(Default)]
struct Entry {
    name: CString,
    thread: u32,
    laps: u64,
    inclusive: PmuscopeResults,
    exclusive: Option<PmuscopeResults>,
}

impl PmuscopeReport {
    pub(crate) fn of_laps(report: Report<'static>, by_thread: bool) -> Self {
        let topdown = report.topdown();
        let copy = |totals: Totals<'_>| Entry {
            name: c_string(totals.name()),
            thread: totals.thread().map_or(0, |(tid, _)| tid),
            laps: totals.laps(),
            inclusive: PmuscopeResults::of_laps(&totals, topdown.as_ref()),
            exclusive: Some(PmuscopeResults::copy_of(totals.exclusive(), topdown.as_ref())),
        };
        let (text, entries) = if by_thread {
            (c_string(format_args!("{report:#}")), report.by_thread().map(copy).collect())
        } else {
            (c_string(&report), report.regions().map(copy).collect())
        };
        drop(topdown);
        Self { source: Source::Laps(report), text, entries }
    }

    pub(crate) fn of_counts(counts: Counts) -> Result<Self, Error> {
        let inclusive = PmuscopeResults::copy_of(&counts.results()?, counts.topdown().as_ref());
        let (text, entries) = (c_string(&counts), vec![Entry { inclusive, ..Entry::default() }]);
        Ok(Self { source: Source::Counts(counts.into()), text, entries })
    }
}

fn find(report: Option<&PmuscopeReport>, entry: usize) -> Option<&Entry> {
    report?.entries.get(entry)
}

/// The table, or the top-down trees if those were asked for.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_text(report: Option<&PmuscopeReport>) -> *const c_char {
    report.map_or(ptr::null(), |report| report.text.as_ptr())
}

/// Writes a recording, for `pmuscope diff` and `--import`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_report_save(
    report: *const PmuscopeReport,
    path: *const c_char,
) -> PmuscopeStatus {
    guarded(|| {
        // SAFETY: each pointer is null or valid.
        let (report, path) = unsafe { (open(report, "report")?, word(path, "path")?) };
        Ok(match &report.source {
            Source::Laps(report) => report.save(path),
            Source::Counts(counts) => counts.save(path),
        }?)
    })
}

/// The status of the command that was counted, as a shell gives it, or -1 if there was none.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_status(report: Option<&PmuscopeReport>) -> c_int {
    match report.map(|report| &report.source) {
        Some(Source::Counts(counts)) => counts.status().map_or(-1, c_int::from),
        _ => -1,
    }
}

/// The number of entries.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_size(report: Option<&PmuscopeReport>) -> usize {
    report.map_or(0, |report| report.entries.len())
}

/// The name of an entry's region, or "".
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_name(
    report: Option<&PmuscopeReport>,
    entry: usize,
) -> *const c_char {
    find(report, entry).map_or(ptr::null(), |entry| entry.name.as_ptr())
}

/// The id of an entry's thread, or 0 if the report is not by thread.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_thread(report: Option<&PmuscopeReport>, entry: usize) -> u32 {
    find(report, entry).map_or(0, |entry| entry.thread)
}

/// The number of an entry's laps.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_laps(report: Option<&PmuscopeReport>, entry: usize) -> u64 {
    find(report, entry).map_or(0, |entry| entry.laps)
}

/// An entry's rows, with the regions within it. They are the report's, so do not free them.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_inclusive(
    report: Option<&PmuscopeReport>,
    entry: usize,
) -> *const PmuscopeResults {
    find(report, entry).map_or(ptr::null(), |entry| &raw const entry.inclusive)
}

/// An entry's self values: its rows without the regions within it. They too are the report's.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_exclusive(
    report: Option<&PmuscopeReport>,
    entry: usize,
) -> *const PmuscopeResults {
    find(report, entry).map_or(ptr::null(), |it| it.exclusive.as_ref().unwrap_or(&it.inclusive))
}

/// Frees a report, with its strings and results. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_report_free(report: Option<Box<PmuscopeReport>>) {
    release(report);
}
