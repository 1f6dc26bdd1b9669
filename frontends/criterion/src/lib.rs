//! A [criterion] `Measurement` for any event or metric, in place of the wall clock.
//!
//! ```no_run
//! use criterion::{Criterion, criterion_group, criterion_main};
//! use pmuscope_criterion::{Counter, counting};
//!
//! fn fill(criterion: &mut Criterion<Counter>) {
//!     criterion.bench_function("fill", |bencher| bencher.iter(|| vec![1_u8; 1 << 20]));
//! }
//!
//! criterion_group!(name = benches; config = counting("instructions"); targets = fill);
//! criterion_main!(benches);
//! ```
//!
//! A name is an event as `pmuscope stat -e` takes it, a metric as `-M` does, or `NAME = FORMULA`. For a
//! ratio, such as `insn_per_cycle`, call [`iter_ratio`](IterRatio::iter_ratio) in place of `iter`.
//!
//! criterion keeps one history for each benchmark's name, whatever was measured, and calls every value
//! a time, of which less is better. So give each measurement names of its own.

#![forbid(unsafe_code)]

mod units;

use std::cell::{Cell, RefCell};
use std::fmt;

use criterion::measurement::{Measurement, ValueFormatter};
use criterion::{Bencher, Criterion};
use pmuscope_core::internal::is_proportional;
use pmuscope_region::{Note, Region, Request, Row, Trust};
use units::Units;

thread_local! {
    /// The number of iterations that [`IterRatio::iter_ratio`] is about to measure.
    static ITERATIONS: Cell<Option<u64>> = const { Cell::new(None) };
}

/// criterion's default settings, with an event or a metric of the benchmark's thread as the measurement.
///
/// # Panics
///
/// If [`Counter::new`] fails, with its reason.
pub fn counting(name: &str) -> Criterion<Counter> {
    let counter = Counter::new(name).unwrap_or_else(|error| panic!("{error}"));
    Criterion::default().with_measurement(counter)
}

/// An event or a metric, as a [`Measurement`]. The cost of reading it is taken off.
///
/// # Panics
///
/// criterion has no way to report a failure, so a measurement panics if it has no value, or if a ratio
/// is measured by plain `iter`. Where it is less than exact, the reason is printed once.
#[derive(Debug)]
pub struct Counter {
    region: RefCell<Region<'static>>,
    name: String,
    /// A metric may have the name of an event that it reads.
    is_metric: bool,
    is_ratio: bool,
    units: Units,
    /// The notes that have been printed.
    said: RefCell<Vec<Note>>,
}

/// Why an event or a metric cannot be measured. It displays as the cause, with any remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Counter {
    /// Counts the calling thread. Fails if the name is not known, or cannot be counted here.
    pub fn new(name: &str) -> Result<Self, Error> {
        Self::open(name, |request| request)
    }

    /// Counts every thread of the process, for a benchmark that hands its work to a pool.
    pub fn whole_process(name: &str) -> Result<Self, Error> {
        Self::open(name, Request::whole_process)
    }

    /// Measures the last row of a request, such as a metric from a file.
    pub fn from_request(request: &Request<'_>) -> Result<Self, Error> {
        Self::of(request.region()?)
    }

    fn open<'n>(name: &'n str, set: fn(Request<'n>) -> Request<'n>) -> Result<Self, Error> {
        if name.trim().is_empty() {
            return Err(unnamed());
        }
        // An event's terms have `=` too, but only after a slash.
        let is_formula = name.split_once('=').is_some_and(|(start, _)| !start.contains('/'));
        let region = set(Request::new(name, "")).region().or_else(|as_event| {
            let as_metric = set(Request::new("", name)).region();
            as_metric.map_err(|as_metric| if is_formula { as_metric } else { as_event })
        });
        Self::of(region?)
    }

    fn of(region: Region<'static>) -> Result<Self, Error> {
        let results = region.results()?;
        let row = results.rows().last().ok_or_else(unnamed)?;
        if row.value().is_err_and(pmuscope_region::Missing::is_refusal) {
            return Err(Error(row.to_string()));
        }
        let (name, is_metric) = (row.name().to_owned(), row.is_metric());
        let is_ratio = is_metric
            && !is_proportional(region.plan(), &name).map_err(pmuscope_region::Error::from)?;
        let units = Units::new(&name, row.unit(), is_ratio);
        drop(results);
        Ok(Self {
            region: region.into(),
            name,
            is_metric,
            is_ratio,
            units,
            said: RefCell::default(),
        })
    }

    /// The value of the lap. With several types of core, a name has a row for each.
    fn value(&self, region: &Region<'_>) -> Result<f64, Error> {
        let results = region.results()?;
        let is_own = |row: &Row<'_>| row.name() == self.name && row.is_metric() == self.is_metric;
        let rows: Vec<_> = results.rows().filter(is_own).collect();
        let is_idle = |row: &Row<'_>| row.notes().any(|note| note == Note::Idle);
        let ran: Vec<_> = rows.iter().filter(|row| rows.len() == 1 || !is_idle(row)).collect();
        if self.is_ratio && ran.len() != 1 {
            let cause = "is a ratio for each type of core; keep the benchmark to one, with taskset";
            return Err(Error(format!("{} {cause}", self.name)));
        }
        ran.into_iter().map(|&row| self.checked(row)).sum()
    }

    fn checked(&self, row: Row<'_>) -> Result<f64, Error> {
        // criterion's first samples are of a single iteration, and so are always short.
        let matters = |note: &Note| {
            *note != Note::ShortLaps && (note.trust() > Trust::Exact || *note == Note::UserOnly)
        };
        let mut said = self.said.borrow_mut();
        for note in row.notes().filter(matters) {
            if !said.contains(&note) {
                eprintln!("pmuscope: {}: {note}", self.name);
                said.push(note);
            }
        }
        row.value().map_err(|_| Error(row.to_string()))
    }
}

impl Measurement for Counter {
    type Intermediate = ();
    type Value = f64;

    fn start(&self) {
        let mut region = self.region.borrow_mut();
        region.reset();
        region.start();
    }

    fn end(&self, (): ()) -> f64 {
        let mut region = self.region.borrow_mut();
        region.stop();
        let value = self.value(&region).unwrap_or_else(|error| panic!("{error}"));
        match ITERATIONS.take() {
            _ if !self.is_ratio => value,
            // criterion will divide by as many.
            Some(iterations) => value * iterations as f64,
            None => panic!("{} is a ratio: call `iter_ratio` in place of `iter`", self.name),
        }
    }

    fn add(&self, a: &f64, b: &f64) -> f64 {
        a + b
    }

    fn zero(&self) -> f64 {
        0.0
    }

    fn to_f64(&self, value: &f64) -> f64 {
        *value
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        &self.units
    }
}

/// Measuring a ratio, which criterion's own loops would divide by the number of iterations.
pub trait IterRatio {
    /// Runs `routine` as [`Bencher::iter`] does, and reports a ratio as it is. Any other value is
    /// reported for each iteration, so this suits every [`Counter`].
    fn iter_ratio<O>(&mut self, routine: impl FnMut() -> O);
}

impl IterRatio for Bencher<'_, Counter> {
    fn iter_ratio<O>(&mut self, routine: impl FnMut() -> O) {
        // Only a custom loop is told the number. What it returns is replaced by the real loop's value.
        self.iter_custom(|iterations| {
            ITERATIONS.set(Some(iterations));
            0.0
        });
        self.iter(routine);
    }
}

fn unnamed() -> Error {
    Error("nothing was named to measure".into())
}

impl From<pmuscope_region::Error> for Error {
    fn from(error: pmuscope_region::Error) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
