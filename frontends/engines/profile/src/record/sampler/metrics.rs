//! What a recording holds for its metrics: the plan, and how long each event had a counter.

use std::collections::BTreeMap;

use pmuscope_core::{
    Aggregation, Flag, Missing, Note, Plan, PlannedCounter, Recorder, RecordingHeader, Sampling,
};
use pmuscope_perf_data::{Totals, write};

use super::event::MOST_WORDS;
use super::opener::is_clock;
use super::{Event, Sampler};
use crate::record::Error;

/// The longest line that a reader of plans takes.
const LONGEST_LINE: usize = 1 << 20;

impl<S: Sampling> Sampler<'_, S> {
    /// Has the recording hold the plan that the sampler was opened with, and its machine.
    pub fn keep_plan(&mut self, mut plan: Plan<'_>) -> Result<(), Error> {
        let outcomes: Vec<_> = plan.counters().filter_map(|it| self.outcome(it)).collect();
        for (event, outcome) in outcomes {
            plan.set_outcome(event, outcome);
        }
        let (mut text, header) = (String::new(), RecordingHeader::new("samples", Aggregation::All));
        Recorder::start(&mut text, &mut vec![0; LONGEST_LINE], &plan, self.machine, header)
            .map_err(|_| Error::Write(std::io::Error::other("a formula is too long to store")))?;
        self.plan = Some(text);
        Ok(())
    }

    /// A counter's event with what came of opening it, unless that went as planned.
    fn outcome(&self, counter: PlannedCounter<'_>) -> Option<(usize, Result<Note, Missing>)> {
        let is_own = |it: &&Event| it.planned.is_some_and(|it| it.event == counter.event());
        let outcome = match (self.events.iter().find(is_own), self.counters.refusal(counter)) {
            (None, refusal) => Err(refusal?),
            (Some(_), Some(_)) => Ok(Note::Partial),
            (Some(event), None) => {
                let [opened, planned] =
                    [event.attr, counter.attr()].map(|it| it.has(Flag::ExcludeKernel));
                Ok((opened != planned).then_some(Note::UserOnly)?)
            }
        };
        Some((counter.event(), outcome))
    }

    /// Appends the records of the plan, if it was kept.
    pub(crate) fn put_plan(&self, out: &mut Vec<u8>, event_id: u64) {
        let Some(plan) = &self.plan else { return };
        write::put_plan(out, event_id, plan);
        for (&id, place) in self.events.iter().filter_map(|it| it.ids.first().zip(it.planned)) {
            write::put_place(out, id, place);
        }
    }

    /// Appends the records of what each event has counted so far, if the plan was kept.
    ///
    /// An event's own `time_enabled` on a CPU goes on while its task runs on another. A clock needs no
    /// counter, so its running time tells how long the event could have run there.
    pub(crate) fn put_totals(&self, out: &mut Vec<u8>) {
        let mut clocks = self.events.iter().filter(|it| is_clock(&it.attr) && !it.is_member);
        let clock = clocks.next().filter(|_| self.plan.is_some());
        let Some(resident) = clock.and_then(|it| self.read(it)) else { return };
        for event in &self.events {
            let Some((&id, own)) = event.ids.first().zip(self.read(event)) else { continue };
            let totals = Totals {
                count: own.values().map(|it| it.0).sum(),
                enabled_ns: own.keys().filter_map(|cpu| Some(resident.get(cpu)?.1)).sum(),
                running_ns: own.values().map(|it| it.1).sum(),
            };
            write::put_totals(out, id, totals);
        }
    }

    /// An event's count and its running time, by CPU.
    fn read(&self, event: &Event) -> Option<BTreeMap<u32, (u64, u64)>> {
        let (mut words, mut by_cpu) = ([0; MOST_WORDS], BTreeMap::<_, (u64, u64)>::new());
        for (&descriptor, &cpu) in event.descriptors.iter().zip(&event.cpus) {
            let length = self.machine.read(descriptor, &mut words).ok()?;
            let (count, running_ns) = event.sample_attr.count_and_time(words.get(..length)?)?;
            let sums = by_cpu.entry(cpu).or_default();
            *sums = (sums.0 + count.unwrap_or(0), sums.1 + running_ns);
        }
        Some(by_cpu)
    }
}
