//! Playing the output of `perf stat`.

use std::time::Duration;

use pmuscope_import::{Block, PerfReader};

use super::fit::Fitter;
use super::{Extent, Import, Stop};
use crate::audience::{Audience, ResultSet};
use crate::failure::Failure;

/// What lasts from one plan to the next.
struct Player<'p> {
    import: Import<'p>,
    audience: &'p mut dyn Audience,
    /// The end of the output's last interval.
    clock: Duration,
    /// Its intervals so far, if their total is wanted.
    sum: Option<Block>,
    runs: u32,
}

pub(super) fn play(
    import: Import<'_>,
    reader: &mut PerfReader,
    audience: &mut dyn Audience,
) -> Result<(), Stop> {
    let mut player = Player { import, audience, clock: Duration::ZERO, sum: None, runs: 0 };
    let mut fitter = Fitter::new(import);
    let mut next = reader.next_block()?.cloned();
    while let Some(first) = next {
        let (plan, notes) = fitter.fit(&first)?;
        let mut results = fitter.results(&plan, &first, player.audience)?;
        player.audience.begin(import.title(first.subject()))?;
        let following = player.play_alike(&first, reader, &mut results);
        for note in notes.into_iter().chain(reader.take_notes()) {
            player.audience.note(&note)?;
        }
        next = following?;
    }
    Ok(())
}

impl Player<'_> {
    /// Plays the blocks that have the rows of `first`, and returns the one after them.
    fn play_alike(
        &mut self,
        first: &Block,
        reader: &mut PerfReader,
        results: &mut ResultSet<'_>,
    ) -> Result<Option<Block>, Stop> {
        let is_one_total = self.import.extent == Extent::OneTotal;
        let (mut block, mut output) = (Some(first), first.output());
        while let Some(alike) =
            block.filter(|it| it.shape() == first.shape() && it.subject() == first.subject())
        {
            self.play_block(alike, results)?;
            output = alike.output();
            block = reader.next_block()?;
            if block.is_none_or(|next| next.output() != output) {
                self.end_output(results)?;
            }
        }
        match block {
            Some(other) if is_one_total && other.output() != output => {
                Err(Stop::Other(Failure::cannot(format_args!(
                    "{}, line {}: this output of perf has another subject or other events than the one before, \
                     so they are not repeats; give each its own file",
                    self.import.name(),
                    other.line(),
                ))))
            }
            None if is_one_total => Ok(self.audience.take(results, None).map(|()| None)?),
            _ => Ok(block.cloned()),
        }
    }

    fn play_block(&mut self, block: &Block, results: &mut ResultSet<'_>) -> Result<(), Failure> {
        let Some(time) = block.time() else {
            // perf's own summary stands for the sum.
            self.sum = None;
            return self.play_total(block, results);
        };
        if matches!(self.import.extent, Extent::WithTotal | Extent::OneTotal) {
            block.add_to(&mut self.sum);
        }
        let start = std::mem::replace(&mut self.clock, time);
        if self.import.extent == Extent::OneTotal {
            return Ok(());
        }
        results.evaluate(None, &block.snapshot(start, None))?;
        self.audience.take(results, Some(time))
    }

    fn end_output(&mut self, results: &mut ResultSet<'_>) -> Result<(), Failure> {
        self.sum.take().map_or(Ok(()), |sum| self.play_total(&sum, results))?;
        self.clock = Duration::ZERO;
        Ok(())
    }

    fn play_total(&mut self, block: &Block, results: &mut ResultSet<'_>) -> Result<(), Failure> {
        let mut snapshot = block.snapshot(Duration::ZERO, self.import.file.runs);
        if snapshot.elapsed().is_none() && !self.clock.is_zero() {
            snapshot.set_elapsed(self.clock);
        }
        self.runs += 1;
        match self.import.extent {
            Extent::OneTotal if self.runs > 1 => Ok(results.add_run(&snapshot)?),
            Extent::OneTotal => Ok(results.evaluate(None, &snapshot)?),
            Extent::AsMade | Extent::Brief | Extent::WithTotal => {
                results.evaluate(None, &snapshot)?;
                self.audience.take(results, None)
            }
        }
    }
}
