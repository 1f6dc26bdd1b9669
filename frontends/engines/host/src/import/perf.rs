//! Reading the output of `perf stat`.

use std::time::Duration;

use pmuscope_import::{Block, Intervals, PerfReader};

use super::fit::Fitter;
use super::{Extent, Import, ReadError};
use crate::failure::Failure;
use crate::result_sink::{ResultSet, ResultSink};

/// The state of the reading, which lasts from one plan to the next.
struct Progress<'p> {
    import: Import<'p>,
    sink: &'p mut dyn ResultSink,
    /// The output that the last block was of, and when its last interval ended.
    output: u32,
    clock: Duration,
    runs: u32,
}

pub(super) fn read(
    import: Import<'_>,
    reader: &mut PerfReader,
    sink: &mut dyn ResultSink,
) -> Result<(), ReadError> {
    reader.set_intervals(match import.extent {
        Extent::AsMade | Extent::Brief => Intervals::AsPrinted,
        Extent::WithTotal => Intervals::WithTotal,
        Extent::OneTotal => Intervals::OnlyTotal,
    });
    let mut progress = Progress { import, sink, output: 0, clock: Duration::ZERO, runs: 0 };
    let mut latest: Option<Fitter<'_>> = None;
    let mut next = reader.next_block()?.cloned();
    while let Some(first) = next {
        let fitter = match &latest {
            Some(fitter) if fitter.suits(&first) => fitter,
            _ => latest.insert(Fitter::new(import, &first)?),
        };
        let (plan, notes) = fitter.fit(&first)?;
        let mut results = fitter.results(&plan, &first, progress.sink)?;
        progress.sink.begin(import.title(first.subject()))?;
        let following = progress.read_alike(&first, reader, &mut results);
        for note in notes.into_iter().chain(reader.take_notes()) {
            progress.sink.note(&note)?;
        }
        next = following?;
    }
    Ok(())
}

impl Progress<'_> {
    /// Reads the blocks that have the rows of `first`, and returns the one after them.
    fn read_alike(
        &mut self,
        first: &Block,
        reader: &mut PerfReader,
        results: &mut ResultSet<'_>,
    ) -> Result<Option<Block>, ReadError> {
        let is_one_total = self.import.extent == Extent::OneTotal;
        let mut block = Some(first);
        while let Some(alike) =
            block.filter(|it| it.has_rows_of(first) && it.subject() == first.subject())
        {
            self.add_block(alike, results)?;
            block = reader.next_block()?;
        }
        match block {
            Some(other) if is_one_total => Err(ReadError::Other(Failure::cannot(format_args!(
                "{}, line {}: this output of perf has another subject or other events than the one before, \
                     so they are not repeats; give each its own file",
                self.import.name(),
                other.line(),
            )))),
            None if is_one_total => {
                self.sink.take(results, None)?;
                Ok(None)
            }
            _ => Ok(block.cloned()),
        }
    }

    fn add_block(&mut self, block: &Block, results: &mut ResultSet<'_>) -> Result<(), Failure> {
        if std::mem::replace(&mut self.output, block.output()) != block.output() {
            self.clock = Duration::ZERO;
        }
        let Some(time) = block.time() else { return self.add_total(block, results) };
        let start = std::mem::replace(&mut self.clock, time);
        results.evaluate(None, &block.snapshot(start, None))?;
        self.sink.take(results, Some(time))
    }

    fn add_total(&mut self, block: &Block, results: &mut ResultSet<'_>) -> Result<(), Failure> {
        let snapshot = block.snapshot(Duration::ZERO, self.import.file.runs);
        self.runs += 1;
        match self.import.extent {
            Extent::OneTotal if self.runs > 1 => Ok(results.add_run(&snapshot)?),
            Extent::OneTotal => Ok(results.evaluate(None, &snapshot)?),
            Extent::AsMade | Extent::Brief | Extent::WithTotal => {
                results.evaluate(None, &snapshot)?;
                self.sink.take(results, None)
            }
        }
    }
}
