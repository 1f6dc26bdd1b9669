//! Rows for each thread. Unlike CPUs, they differ from one snapshot to the next.
//!
//! Multiplexed counts are scaled by each thread's own times, so they add up only as closely as
//! scaling allows. Threads that had the same id, one after the other, share a row.

use alloc::vec;
use core::iter::repeat_n;

use pmuscope_expr::Evaluator;

use super::Results;
use super::count::Count;
use super::period::{Period, Threads};
use super::tally::Tally;
use crate::catalog::Timer;
use crate::counters::{ThreadCounts, ThreadReading};
use crate::plan::Source;
use crate::{Error, ErrorKind, Missing};

impl Results<'_> {
    /// Computes the rows of the threads that are known for a period, and of what they leave over.
    pub(super) fn evaluate_threads(&mut self, period: Period<'_>, run: u32) -> Result<(), Error> {
        if run > 1 {
            return Err(ErrorKind::Aggregation.into());
        }
        let split = period.later.split.as_ref();
        let split = split.filter(|split| split.covers_run == period.earlier.is_none());
        let threads = split.map_or(&[][..], |split| &split.threads);
        let mut known = vec![ThreadReading::default(); period.later.cells().len()];
        for thread in threads {
            for (sum, &own) in known.iter_mut().zip(&thread.readings) {
                *sum = sum.combined(own, u64::saturating_add);
            }
        }
        let others = Period { threads: Some(Threads::AllBut(&known)), ..period };
        let others = (threads.is_empty() || has_counted(others)).then_some(others);
        self.make_room(threads, usize::from(others.is_some()))?;

        (self.runs, self.timers) = (1, [Tally::new(); _]);
        let [elapsed, ..] = Timer::ALL.map(|timer| self.tally_time(period, timer));
        let each =
            threads.iter().map(|it| Period { threads: Some(Threads::One(&it.readings)), ..period });
        let mut evaluator = Evaluator::new();
        for (location, period) in each.chain(others).enumerate() {
            for event in self.plan.event_ids() {
                self.lists.counts[event.index()] = match self.plan.event(event).source {
                    Source::Timer(Timer::Elapsed) => Count::known(elapsed, Some(event)),
                    Source::Timer(_) => Count::known(Err(Missing::NotTimed), Some(event)),
                    _ => self.count(period, event, location),
                };
            }
            self.tally_location(location, &mut evaluator);
        }
        Ok(())
    }

    /// Makes blank rows for `threads`, and for so many `more` locations. Each has all of the CPUs.
    fn make_room(&mut self, threads: &[ThreadCounts], more: usize) -> Result<(), Error> {
        self.threads = threads.iter().map(|it| (it.tid, it.name.clone())).collect();
        let (lists, planned, len) = (&mut self.lists, &self.plan.lists, threads.len() + more);
        lists.locations.truncate(0);
        lists.event_tallies.truncate(0);
        lists.metric_tallies.truncate(0);
        lists.locations.extend(repeat_n(lists.cpus.since(0), len))?;
        lists.event_tallies.extend(repeat_n(Tally::new(), len * planned.events.len()))?;
        lists.metric_tallies.extend(repeat_n(Tally::new(), len * planned.metrics.len())).map(drop)
    }
}

fn has_counted(period: Period<'_>) -> bool {
    let readings = (0..period.later.cells().len()).map(|cell| period.reading(cell, false));
    readings.flatten().any(|it| it.value != 0.0 || it.time_running > 0)
}
