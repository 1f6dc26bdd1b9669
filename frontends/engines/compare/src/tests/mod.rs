mod formats;
mod limits;
mod matching;
mod sampling;
mod statistics;

use pmuscope_core::{Location, Trust};

use crate::change::Change;
use crate::measurement::{Kind, Measurement, Subject};
use crate::{Comparison, Side};

/// A count from a single run.
fn count(name: &str, value: f64) -> Measurement {
    Measurement {
        subject: Subject::new(Kind::Count, name),
        value: Some(value),
        unit: String::new(),
        is_whole: true,
        standard_error: None,
        runs: Some(1),
        trust: Trust::Exact,
        notes: Vec::new(),
    }
}

fn metric(name: &str, value: f64) -> Measurement {
    let mut row = Measurement { is_whole: false, ..count(name, value) };
    row.subject.kind = Kind::Metric;
    row
}

fn elapsed(nanoseconds: f64) -> Measurement {
    let mut row = count("duration_time", nanoseconds).in_unit("ns");
    row.subject.kind = Kind::Timer;
    row
}

fn missing(name: &str) -> Measurement {
    let notes = vec!["it never got a counter".to_owned()];
    Measurement { value: None, trust: Trust::Missing, notes, ..count(name, 0.0) }
}

impl Measurement {
    /// As the mean of ten runs.
    fn give_or_take(self, standard_error: f64) -> Self {
        Self { standard_error: Some(standard_error), runs: Some(10), ..self }
    }

    fn in_unit(self, unit: &str) -> Self {
        Self { unit: unit.to_owned(), is_whole: unit == "ns", ..self }
    }

    fn on_cpu(mut self, cpu: u32) -> Self {
        self.subject.location = Location::Cpu(cpu);
        self
    }
}

fn compare(
    before: impl IntoIterator<Item = Measurement>,
    after: impl IntoIterator<Item = Measurement>,
) -> Comparison {
    Comparison::new(&Side::of("old.jsonl", before), &Side::of("new.jsonl", after))
}

fn change(before: Measurement, after: Measurement) -> Change {
    let mut changes = compare([before], [after]).changes;
    assert_eq!(changes.len(), 1);
    changes.remove(0)
}
