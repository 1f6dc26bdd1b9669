//! Rows, copied so that they outlive their region. Nothing here can panic.

use std::ffi::{CStr, CString, c_char};
use std::ptr;

use pmuscope_core::{Breakdown, Topdown};
use pmuscope_region::{Results, Row, Spread, Totals, Trust};

use crate::status::c_string;

/// A row for each count and then for each metric, numbered from 0. Any thread may use it.
///
/// Its strings last as long as it does. A row past the end gives NULL, NaN or missing.
#[derive(Default)]
pub struct PmuscopeResults(Vec<OwnedRow>);

/// How far a value can be believed, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum PmuscopeTrust {
    /// Every input was counted the whole time.
    Exact = 0,
    /// The inputs were counted together for part of the time, and scaled up.
    Scaled = 1,
    /// The inputs were counted at different times, or the formula is an approximation.
    Mixed = 2,
    /// The value is impossible, or rests on too little.
    Suspect = 3,
    /// There is no value.
    Missing = 4,
}

struct OwnedRow {
    name: CString,
    pmu: CString,
    unit: CString,
    notes: CString,
    value: f64,
    running: f64,
    trust: PmuscopeTrust,
    spread: Option<Spread>,
    level: u8,
    is_bottleneck: bool,
}

/// How a value varies from lap to lap, in its row's unit. What is not known is NaN.
///
/// Each thread keeps a uniform sample of 128 laps of a region. A count's `least` and `greatest` are of
/// all laps, and the rest is of those.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PmuscopeSpread {
    /// The least value of a lap.
    pub least: f64,
    /// The value in the middle.
    pub median: f64,
    /// The greatest value of a lap.
    pub greatest: f64,
    /// The low end of a 95% confidence interval for the median. It takes six laps.
    pub low: f64,
    /// The high end.
    pub high: f64,
    /// The share of the laps, from 0 to 1, that are too short to tell from the cost of reading.
    pub too_short: f64,
}

impl PmuscopeResults {
    pub(crate) fn copy_of(results: &Results<'_>, topdown: Option<&Topdown<'_>>) -> Self {
        let trees = topdown.into_iter().flat_map(|topdown| topdown.breakdowns(results));
        let nodes: Vec<_> = trees.flat_map(Breakdown::nodes).collect();
        let copy = |row: Row<'_>| {
            let position = row.metric_position();
            match nodes.iter().find(|node| node.row().metric_position() == position) {
                Some(node) => OwnedRow {
                    level: node.level(),
                    is_bottleneck: node.is_bottleneck(),
                    ..row.into()
                },
                None => row.into(),
            }
        };
        Self(results.rows().map(copy).collect())
    }

    /// The inclusive rows of a region, with their spreads.
    pub(crate) fn of_laps(totals: &Totals<'_>, topdown: Option<&Topdown<'_>>) -> Self {
        let mut copy = Self::copy_of(totals.inclusive(), topdown);
        for (own, row) in copy.0.iter_mut().zip(totals.inclusive().rows()) {
            own.spread = totals.spread_of(row);
        }
        copy
    }
}

impl From<Row<'_>> for OwnedRow {
    fn from(row: Row<'_>) -> Self {
        let missing = row.value().err();
        let notes: Vec<_> = (row.missing_input().map(|input| format!("needs {input}")).into_iter())
            .chain(missing.map(|reason| reason.to_string()))
            .chain(missing.and_then(|reason| Some(reason.remedy()?.to_owned())))
            .chain(row.notes().map(|note| note.to_string()))
            .collect();
        Self {
            name: c_string(row.name()),
            pmu: c_string(row.pmu().unwrap_or_default()),
            unit: c_string(row.unit()),
            notes: c_string(notes.join("; ")),
            value: row.value().unwrap_or(f64::NAN),
            running: row.running().unwrap_or(f64::NAN),
            trust: match row.trust() {
                Trust::Exact => PmuscopeTrust::Exact,
                Trust::Scaled => PmuscopeTrust::Scaled,
                Trust::Mixed => PmuscopeTrust::Mixed,
                Trust::Suspect => PmuscopeTrust::Suspect,
                Trust::Missing => PmuscopeTrust::Missing,
            },
            spread: None,
            level: 0,
            is_bottleneck: false,
        }
    }
}

fn find(results: Option<&PmuscopeResults>, row: usize) -> Option<&OwnedRow> {
    results?.0.get(row)
}

/// The number of rows.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_count(results: Option<&PmuscopeResults>) -> usize {
    results.map_or(0, |results| results.0.len())
}

/// An event's name as it was asked for, or a metric's as its table spells it.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_name(
    results: Option<&PmuscopeResults>,
    row: usize,
) -> *const c_char {
    find(results, row).map_or(ptr::null(), |row| row.name.as_ptr())
}

/// The PMU, or "". With several types of core, a name has a row for each.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_pmu(results: Option<&PmuscopeResults>, row: usize) -> *const c_char {
    find(results, row).map_or(ptr::null(), |row| row.pmu.as_ptr())
}

/// The unit, or "" for a plain number.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_unit(
    results: Option<&PmuscopeResults>,
    row: usize,
) -> *const c_char {
    find(results, row).map_or(ptr::null(), |row| row.unit.as_ptr())
}

/// Why the value is missing or less than exact, and what else a reader should know, or "".
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_notes(
    results: Option<&PmuscopeResults>,
    row: usize,
) -> *const c_char {
    find(results, row).map_or(ptr::null(), |row| row.notes.as_ptr())
}

/// The value, corrected for multiplexing. A missing one is NaN, never 0.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_value(results: Option<&PmuscopeResults>, row: usize) -> f64 {
    find(results, row).map_or(f64::NAN, |row| row.value)
}

/// The share of the time that it was counted, from 0 to 1, or NaN if it never was open.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_running(results: Option<&PmuscopeResults>, row: usize) -> f64 {
    find(results, row).map_or(f64::NAN, |row| row.running)
}

/// How far the value can be believed.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_trust(
    results: Option<&PmuscopeResults>,
    row: usize,
) -> PmuscopeTrust {
    find(results, row).map_or(PmuscopeTrust::Missing, |row| row.trust)
}

/// How an inclusive value varies from lap to lap.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_spread(
    results: Option<&PmuscopeResults>,
    row: usize,
) -> PmuscopeSpread {
    let spread = find(results, row).and_then(|row| row.spread);
    let field = |get: fn(Spread) -> f64| spread.map_or(f64::NAN, get);
    let (low, high) = spread.and_then(|it| it.interval).unwrap_or((f64::NAN, f64::NAN));
    PmuscopeSpread {
        least: field(|it| it.least),
        median: field(|it| it.median),
        greatest: field(|it| it.greatest),
        low,
        high,
        too_short: field(|it| it.too_short),
    }
}

/// A top-down node's level, from 1, or 0 for any other row. A node's parts follow it.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_level(
    results: Option<&PmuscopeResults>,
    row: usize,
) -> std::ffi::c_uint {
    find(results, row).map_or(0, |row| row.level.into())
}

/// Whether a top-down node is the bottleneck.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_row_is_bottleneck(
    results: Option<&PmuscopeResults>,
    row: usize,
) -> bool {
    find(results, row).is_some_and(|row| row.is_bottleneck)
}

/// A `PmuscopeTrust` as one lower-case word, which is never freed. Any other number gives NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_trust_name(trust: std::ffi::c_uint) -> *const c_char {
    const NAMES: [&CStr; 5] = [c"exact", c"scaled", c"mixed", c"suspect", c"missing"];
    NAMES.get(trust as usize).map_or(ptr::null(), |name| name.as_ptr())
}

/// Frees the results and their strings. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_results_free(results: Option<Box<PmuscopeResults>>) {
    drop(results);
}
