//! From readings to one event's count: each is scaled for multiplexing, and then they are added.

use pmuscope_expr::Value;

use super::estimate::{Estimate, Window};
use super::period::{Period, Reading};
use crate::machine::Cpu;
use crate::plan::{CounterEntry, EventId, Placement, Scaling, Source};
use crate::trust::Notes;
use crate::{Flag, Missing, Note, Plan};

/// The share of the time below which scaling up is a guess.
pub(super) const BARELY_COUNTED: f64 = 0.02;

/// The share of its clock from which a counter ran throughout. The two do not switch at one instant.
const AS_GOOD_AS_RESIDENT: f64 = 0.999;

/// The kernel's longest time slice: it multiplexes at each tick, at least a hundred times a second.
const LONGEST_SLICE_NS: f64 = 10e6;

/// An event at one location, before its unit's scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    pub(super) estimate: Estimate,
    /// The time counted, in nanoseconds. NaN if an imported file does not give it.
    pub(super) time_running: f64,
    /// The number of readings: one for each PMU instance and CPU.
    pub(super) readings: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Measurement<'s> {
    pub(super) plan: &'s Plan<'s>,
    pub(super) period: Period<'s>,
}

#[derive(Default)]
struct Sum {
    value: f64,
    /// The count before scaling.
    raw: f64,
    time_running: f64,
    /// How long the readings would have run without multiplexing.
    time_wanted: f64,
    /// The most of that in any one reading.
    longest_wanted: f64,
    /// The part of that in readings which never ran.
    time_unseen: f64,
    readings: u32,
    failures: u32,
    first_failure: Option<Missing>,
    notes: Notes,
}

impl Count {
    /// A number that took no counter.
    pub(super) fn known(number: Result<f64, Missing>, event: Option<EventId>) -> Self {
        Self::uncounted(
            number.map_or_else(|reason| Estimate::missing(reason, event), Estimate::constant),
        )
    }

    pub(super) fn uncounted(estimate: Estimate) -> Self {
        Self { estimate, time_running: 0.0, readings: 0 }
    }
}

impl Measurement<'_> {
    /// An event's count on some CPUs, or on all of them.
    pub(super) fn count<'c>(
        self,
        id: EventId,
        cpus: Option<&(impl Iterator<Item = &'c Cpu> + Clone)>,
    ) -> Count {
        let event = self.plan.event(id);
        let known = |number| Count::known(number, Some(id));
        let mut count = match event.source {
            Source::Constant(number) => known(Ok(number)),
            Source::Unavailable(reason) => known(Err(reason)),
            Source::Counters(_) => self.conclude(id, &self.sum(id, cpus)),
            Source::Timer(_) | Source::Imported(_) => known(Err(Missing::NotStarted)),
        };
        count.estimate.notes = count.estimate.notes.union(event.notes);
        count
    }

    /// An event's readings on all CPUs, added up as they are.
    pub(super) fn raw(self, id: EventId) -> Result<RawCount, Missing> {
        let sum = self.sum(id, None::<&core::slice::Iter<'_, Cpu>>);
        if sum.failures == sum.readings {
            return Err(sum.first_failure.unwrap_or(Missing::NotOnTheseCpus));
        }
        Ok(RawCount {
            value: sum.raw,
            time_enabled_ns: sum.time_wanted,
            time_running_ns: sum.time_running,
            scale: self.plan.event(id).scale,
            left_out: sum.first_failure,
        })
    }

    fn sum<'c>(self, id: EventId, cpus: Option<&(impl Iterator<Item = &'c Cpu> + Clone)>) -> Sum {
        let mut sum = Sum::default();
        for counter in self.plan.counters_of(id) {
            let add = |place| sum.add(self.reading(counter, place));
            match cpus.cloned() {
                None => (0..counter.places()).for_each(add),
                Some(_) if counter.placement == Placement::FollowsTask => {}
                Some(cpus) => {
                    let own = self.plan.cpus_of(counter);
                    cpus.filter_map(|cpu| own.binary_search(&cpu.number).ok()).for_each(add);
                }
            }
        }
        sum
    }

    /// A reading whose `time_enabled` is how long it would have run without multiplexing.
    fn reading(self, counter: &CounterEntry, place: usize) -> Result<Reading, Missing> {
        if self.period.is_of_one_thread() && !counter.follows_tasks() {
            return Err(Missing::NotOnTheseCpus);
        }
        let is_gauge = self.plan.event(counter.event).notes.has(Note::Gauge);
        let reading = self.period.reading(counter.first_cell as usize + place, is_gauge)?;
        let time_enabled = match counter.scaling {
            _ if is_gauge && reading.time_running > 0 => reading.time_running,
            Scaling::Never => reading.time_running,
            Scaling::TimeEnabled => reading.time_enabled,
            Scaling::Residency => {
                let resident = if reading.notes.has(Note::SeparateRun) {
                    // The clock may be of another run, so the cell has kept what its own showed.
                    reading.time_running.saturating_add(reading.time_missed)
                } else {
                    self.residency(counter, place)?
                };
                let resident = resident.min(reading.time_enabled);
                let ran_throughout =
                    reading.time_running as f64 >= AS_GOOD_AS_RESIDENT * resident as f64;
                if ran_throughout { reading.time_running } else { resident }
            }
        };
        // Time stands still for a task that sleeps, but for a CPU only when it is offline.
        let is_of_cpu =
            counter.placement == Placement::WholeCpus || reading.notes.has(Note::CpuWasOffline);
        if is_of_cpu && time_enabled == 0 {
            return Err(Missing::CpuWentOffline);
        }
        if reading.notes.has(Note::Detached) && reading.time_enabled == 0 {
            return Err(Missing::Detached);
        }
        let value = if reading.time_running < time_enabled {
            self.period.disturbed(counter.first_cell as usize + place, reading)
        } else {
            reading.value
        };
        Ok(Reading { value, time_enabled, ..reading })
    }

    /// How long the tasks ran on the CPUs where a reading could be taken.
    fn residency(self, counter: &CounterEntry, place: usize) -> Result<u64, Missing> {
        (self.plan.residency_cells(counter, place)?)
            .map(|cell| self.period.reading(cell, false))
            .try_fold(0, |total: u64, reading| Ok(total.saturating_add(reading?.time_running)))
    }

    fn conclude(self, id: EventId, sum: &Sum) -> Count {
        let counter = &self.plan.counters_of(id)[0];
        let has_left_group = sum.notes.has(Note::LeftGroup);
        let is_idle = sum.time_wanted == 0.0;
        let missing = |reason| Estimate { notes: sum.notes, ..Estimate::missing(reason, Some(id)) };
        let estimate = if sum.failures == sum.readings {
            missing(sum.first_failure.unwrap_or(Missing::NotOnTheseCpus))
        } else if sum.time_running == 0.0 && !is_idle {
            let notes = sum.notes.without(Note::LostCounter).without(Note::RoundedShares);
            Estimate { running: 0.0, notes, ..missing(self.why_never_ran(counter, sum)) }
        } else {
            let running = if is_idle { 1.0 } else { sum.time_running / sum.time_wanted };
            let has_holes = sum.time_unseen > 0.0;
            let seen = if has_holes { 1.0 - sum.time_unseen / sum.time_wanted } else { 1.0 };
            let window = match (running < 1.0 || sum.notes.has(Note::SeparateRun), has_left_group) {
                (false, _) => Window::Throughout,
                (true, false) => Window::Group(counter.group),
                (true, true) => Window::Alone(id),
            };
            let notes = (sum.notes)
                // The kernel counts for the root cgroup without keeping its time.
                .with(Note::Idle, is_idle && sum.value == 0.0)
                .with(Note::Extrapolated, has_holes)
                .with(Note::Partial, sum.failures > 0)
                .with(Note::BarelyCounted, running < BARELY_COUNTED)
                .with(Note::OutOfRange, sum.value < 0.0);
            Estimate { number: sum.value / seen, running, notes, window, gap: None }
        };
        Count { estimate, time_running: sum.time_running, readings: sum.readings }
    }

    fn why_never_ran(self, counter: &CounterEntry, sum: &Sum) -> Missing {
        let plan = self.plan;
        let leaders = plan.groups().map(|group| (plan.counter(group[0]), plan.core_of(group)));
        let rivals = leaders
            .filter(|&(leader, core)| core == Some(counter.pmu) && !leader.attr.has(Flag::Pinned));
        let groups = rivals.count() as f64;
        let mut members = plan.lists.counters.iter().filter(|other| other.group == counter.group);
        if sum.notes.has(Note::LostCounter) {
            Missing::Busy
        } else if sum.notes.has(Note::Unsplit) {
            Missing::NotCounted
        } else if groups > 1.0
            && !sum.notes.has(Note::SeparateRun)
            && sum.longest_wanted < groups * LONGEST_SLICE_NS
        {
            Missing::TooShort
        } else if sum.notes.has(Note::LeftGroup) || !plan.is_grouped(counter) {
            Missing::NeverScheduled
        } else if members.any(|member| plan.is_slots(member)) {
            Missing::SlotsTaken
        } else {
            Missing::GroupNeverRan
        }
    }
}

impl Sum {
    fn add(&mut self, reading: Result<Reading, Missing>) {
        self.readings += 1;
        let Ok(Reading { value, time_enabled, time_running, notes, .. }) = reading else {
            self.failures += 1;
            self.first_failure = self.first_failure.or(reading.err());
            return;
        };
        let (wanted, running) = (time_enabled.max(time_running) as f64, time_running as f64);
        if running == wanted {
            self.value += value;
        } else if time_running > 0 {
            self.value += libm::round(value * wanted / running);
        } else {
            self.time_unseen += wanted;
        }
        self.raw += value;
        self.time_wanted += wanted;
        self.longest_wanted = self.longest_wanted.max(wanted);
        self.time_running += running;
        self.notes = self.notes.union(notes);
    }
}

/// What an event's counters gained, before any correction for multiplexing.
///
/// Unlike a corrected value, it can be added up over any intervals and machines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RawCount {
    /// The sum of the readings. For a [gauge](crate::Note::Gauge) it is the latest level.
    pub value: f64,
    /// How long the counters would have run without multiplexing, added up.
    pub time_enabled_ns: f64,
    /// How long they ran, added up.
    pub time_running_ns: f64,
    /// What one step of the value is in the row's [unit](crate::Row::unit).
    pub scale: f64,
    /// Why some readings are not in the sums, if any is not.
    pub left_out: Option<Missing>,
}
