//! The named regions of a program's own recordings.

use std::collections::HashMap;

use pmuscope_core::{Aggregation, Plan, Recorded, Snapshot};
use pmuscope_format::counted;
use pmuscope_import::Recording;

use super::{Import, ReadError};
use crate::failure::Failure;
use crate::result_sink::{ResultSet, ResultSink};

/// The results of each region, in the order of the file.
pub(super) struct Regions<'p> {
    plan: &'p Plan<'p>,
    aggregations: &'p [Aggregation],
    /// Each has its name, and its laps in all runs.
    all: Vec<(String, u64, ResultSet<'p>)>,
    positions: HashMap<String, usize>,
}

impl<'p> Regions<'p> {
    pub(super) fn new(plan: &'p Plan<'p>, aggregations: &'p [Aggregation]) -> Self {
        Self { plan, aggregations, all: Vec::new(), positions: HashMap::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Takes in one run of a region.
    pub(super) fn add(
        &mut self,
        name: String,
        laps: u64,
        snapshot: &Snapshot<'_>,
    ) -> Result<(), pmuscope_core::Error> {
        let position = *self.positions.entry(name.clone()).or_insert(self.all.len());
        if position == self.all.len() {
            self.all.push((name, 0, ResultSet::new(self.plan, self.aggregations)?));
        }
        let (_, all_laps, results) = &mut self.all[position];
        *all_laps = all_laps.saturating_add(laps);
        results.add_run(snapshot)
    }

    /// Takes the file's further recordings as more runs, and gives each region's results to `sink`.
    pub(super) fn finish(
        mut self,
        import: Import<'_>,
        file: &mut Recording,
        sink: &mut dyn ResultSink,
    ) -> Result<(), ReadError> {
        let mixed = || {
            let cause = "its recordings are not all of regions with the same events";
            ReadError::Other(Failure::cannot(format_args!(
                "cannot read {}: {cause}",
                import.name()
            )))
        };
        while file.start_next() {
            file.read_head()?;
            file.play(|recorded| match recorded {
                Recorded::Region { name, laps, snapshot } => {
                    self.add(name, laps, snapshot).map_err(|_| mixed())
                }
                Recorded::Interval(..) | Recorded::Total(_) => Err(mixed()),
                _ => Ok(()),
            })?;
        }
        for (name, laps, results) in &self.all {
            let laps = counted(laps / u64::from(results.runs().max(1)), "lap");
            sink.begin_region(name, import.title(Some(&format!("{name} ({laps})"))))?;
            sink.take(results, None)?;
        }
        if file.status().is_none() {
            sink.note(&"the recording stops short, and some regions may not be in it")?;
        }
        Ok(())
    }
}
