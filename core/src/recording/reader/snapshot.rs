//! Snapshots from the lines of a recording.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::{Fault, ensure};
use crate::counters::{Cell, Phase, Sliced, SnapshotLists, Split, ThreadCounts, ThreadReading};
use crate::plan::Fingerprint;
use crate::recording::line::{
    Line, MomentLine, ReadingLine, RegionLine, ThreadLine, ThreadReadingLine,
};
use crate::{Recorded, Snapshot};

#[derive(Debug)]
pub(super) struct Readings {
    /// The counter and the CPU of each, in their order.
    names: Vec<(u32, Option<u32>)>,
    /// The one before the latest, the latest, and the one being read.
    snapshots: [Snapshot<'static>; 3],
    /// The threads of the one being read.
    threads: Vec<ThreadCounts>,
    has_latest: bool,
    is_within_run: bool,
}

impl Readings {
    pub(super) fn new(names: Vec<(u32, Option<u32>)>, fingerprint: Fingerprint) -> Self {
        let mut snapshots: [Snapshot<'_>; 3] = Default::default();
        for snapshot in &mut snapshots {
            snapshot.fingerprint = fingerprint;
        }
        Self { names, snapshots, threads: Vec::new(), has_latest: false, is_within_run: false }
    }

    pub(super) fn latest(&self) -> Option<&Snapshot<'static>> {
        self.has_latest.then_some(&self.snapshots[1])
    }

    pub(super) fn is_between_snapshots(&self) -> bool {
        self.snapshots[2].cells().is_empty() && self.threads.is_empty()
    }

    pub(super) fn restore(&mut self, line: &Line<String>) -> Result<Option<Recorded<'_>>, Fault> {
        match line {
            Line::Reading(reading) => self.add(reading).map(|()| None),
            Line::Thread(thread) => self.add_thread(thread).map(|()| None),
            Line::ThreadReading(reading) => self.add_to_thread(reading).map(|()| None),
            Line::Interval(moment) => {
                ensure(moment.elapsed_ns.is_some(), "an interval to have `elapsed_ns`")?;
                self.close(moment, !self.is_within_run)?;
                let has_earlier = core::mem::replace(&mut self.is_within_run, true);
                let [earlier, later, _] = &self.snapshots;
                Ok(Some(Recorded::Interval(has_earlier.then_some(earlier), later)))
            }
            Line::Total(moment) => {
                self.close(moment, true)?;
                self.is_within_run = false;
                Ok(Some(Recorded::Total(&self.snapshots[1])))
            }
            Line::Region(RegionLine { name, laps, elapsed_ns }) => {
                let (elapsed_ns, user_ns, system_ns, paused_ns) = (*elapsed_ns, None, None, None);
                let moment = MomentLine {
                    starts: 1,
                    counting: false,
                    elapsed_ns,
                    user_ns,
                    system_ns,
                    paused_ns,
                };
                self.close(&moment, true)?;
                let snapshot = &self.snapshots[1];
                Ok(Some(Recorded::Region { name: name.clone(), laps: *laps, snapshot }))
            }
            _ => Err(Fault::Expected("a reading, an interval, a total, a note or the end")),
        }
    }

    fn add(&mut self, line: &ReadingLine) -> Result<(), Fault> {
        let SnapshotLists { cells, sliced } = &mut self.snapshots[2].lists;
        let is_next = self.names.get(cells.len()) == Some(&(line.counter, line.cpu));
        ensure(is_next, "one reading for each counter and CPU, in the plan's order")?;
        let cell = match (line.missing, line.value, line.enabled_ns, line.running_ns) {
            (Some(reason), ..) => Cell::new(Err(reason)),
            (None, Some(value), Some(time_enabled), Some(time_running)) => {
                let time_missed = line.missed_ns.unwrap_or(0);
                Cell { value, time_enabled, time_running, time_missed, outcome: Ok(line.notes) }
            }
            _ => {
                return Err(Fault::Expected(
                    "`value`, `enabled_ns` and `running_ns`, or `missing`",
                ));
            }
        };
        if let Some((turns, changes)) = line.turns.zip(line.changes) {
            ensure(
                sliced.len() == cells.len(),
                "`turns` and `changes` in every reading, or in none",
            )?;
            sliced.push(Sliced::recorded(turns, changes))?;
        }
        Ok(cells.push(cell).map(drop)?)
    }

    fn add_thread(&mut self, line: &ThreadLine<String>) -> Result<(), Fault> {
        self.check_last_thread()?;
        let name = line.name.clone().unwrap_or_default();
        self.threads.push(ThreadCounts { tid: line.tid, name, readings: Vec::new() });
        Ok(())
    }

    fn add_to_thread(&mut self, line: &ThreadReadingLine) -> Result<(), Fault> {
        let thread = self.threads.last_mut().filter(|it| it.readings.len() < self.names.len());
        thread.ok_or(Fault::Expected("a thread before its readings"))?.readings.push(
            ThreadReading {
                value: line.value,
                time_enabled: line.enabled_ns,
                time_running: line.running_ns,
            },
        );
        Ok(())
    }

    fn check_last_thread(&self) -> Result<(), Fault> {
        let is_whole = self.threads.last().is_none_or(|it| it.readings.len() == self.names.len());
        ensure(is_whole, "the rest of the thread's readings")
    }

    /// Ends a snapshot. `covers_run` is whether its threads are those of the whole run so far.
    fn close(&mut self, moment: &MomentLine, covers_run: bool) -> Result<(), Fault> {
        self.check_last_thread()?;
        let snapshot = &mut self.snapshots[2];
        ensure(snapshot.cells().len() == self.names.len(), "the rest of the readings")?;
        snapshot.phase = Phase { starts: moment.starts, is_counting: moment.counting };
        snapshot.paused = Duration::from_nanos(moment.paused_ns.unwrap_or(0));
        let [counted, user, system] = [moment.elapsed_ns, moment.user_ns, moment.system_ns]
            .map(|it| it.map(Duration::from_nanos));
        snapshot.times = [counted.map(|time| time + snapshot.paused), user, system];
        snapshot.split = Some(Split { threads: core::mem::take(&mut self.threads), covers_run });
        self.snapshots.rotate_left(1);
        self.snapshots[2].lists.cells.truncate(0);
        self.snapshots[2].lists.sliced.truncate(0);
        self.has_latest = true;
        Ok(())
    }
}
