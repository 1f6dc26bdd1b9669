//! A comparison as JSON Lines, and as tables.

mod cells;
mod table;

use std::fmt::{self, Write};

use pmuscope_core::Trust;
use pmuscope_format::JsonObject;

use crate::Comparison;
use crate::change::Change;
use crate::measurement::Kind;
use crate::statistics::Noise;

impl Comparison {
    /// Writes a `change` for each row, at full precision. Times are in nanoseconds.
    pub fn write_jsonl(&self, out: &mut dyn Write) -> fmt::Result {
        self.changes.iter().try_for_each(|change| write_change(out, change))
    }
}

fn write_change(out: &mut dyn Write, change: &Change) -> fmt::Result {
    let (subject, interval, test) = (&change.subject, change.interval(), change.test());
    let is_of_profile = matches!(subject.kind, Kind::Function | Kind::Total);
    let mut row = JsonObject::row(out, "change");
    row.text("name", &subject.name)
        .text_or_null("pmu", subject.pmu.as_deref())
        .text("location", subject.location)
        .text_or_null("cgroup", subject.cgroup.as_deref())
        .text_or_null("unit", change.unit.as_deref().filter(|unit| !unit.is_empty()))
        .float("before", change.before)
        .float("after", change.after)
        .float("percent", change.percent())
        .float("low", interval.map(|interval| interval.low))
        .float("high", interval.and_then(|interval| interval.high))
        .bare_or_null("significant", test.map(|test| test.is_significant));
    if let Some(function) = &subject.function {
        row.text("symbol", function);
    }
    if let Some(region) = &subject.region {
        row.text("region", region);
    }
    if !is_of_profile || change.trust == Trust::Suspect {
        row.text("trust", change.trust);
    }
    if is_of_profile {
        let noise = test.map(|test| match test.noise {
            Noise::Runs => "runs",
            Noise::Sampling => "sampling",
        });
        row.float("of_total", change.values().and(change.of_total()))
            .bare("is_total", subject.kind == Kind::Total)
            .text_or_null("noise", noise);
    }
    let untested = change.untested_reason().map(|reason| reason.to_string());
    row.texts("notes", || change.notes.iter().chain(&untested)).end()
}
