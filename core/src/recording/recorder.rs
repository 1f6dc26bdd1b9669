//! Writing a recording: the machine, the plan, and then each snapshot. Events, counters and formulas
//! are known by their order there.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use super::VERSION;
use super::line::{Emit, EndLine, Line, MomentLine, NoteLine, Shown, Title};
use crate::catalog::Timer;
use crate::kernel::Files;
use crate::machine::{PmuEntry, nominal_hz};
use crate::plan::{CounterEntry, EventEntry, FormulaId, MetricEntry, Source};
use crate::recording::line::{
    CounterLine, EventLine, FileLine, FormulaLine, MachineLine, MetricLine, PlanLine, PmuLine,
    ReadingLine,
};
use crate::recording::postfix;
use crate::storage::Run;
use crate::{Aggregation, CpuList, Kernel, Machine, Plan, Snapshot};

/// What a recording says about the run, beside the machine and the plan.
#[derive(Clone, Copy, Debug)]
pub struct RecordingHeader<'t> {
    subject: &'t str,
    command: &'t str,
    aggregation: Aggregation,
    has_summary: bool,
}

impl<'t> RecordingHeader<'t> {
    /// `subject` says what is counted, such as `'make'` or `the whole system`, and `aggregation`
    /// how the rows are shown unless a reader asks otherwise.
    pub fn new(subject: &'t str, aggregation: Aggregation) -> Self {
        Self { subject, command: "", aggregation, has_summary: false }
    }

    /// Sets the whole command, as a shell would take it.
    #[must_use]
    pub fn with_command(self, command: &'t str) -> Self {
        Self { command, ..self }
    }

    /// Sets whether the total is shown after the intervals.
    #[doc(hidden)]
    #[must_use]
    pub fn with_summary(self, has_summary: bool) -> Self {
        Self { has_summary, ..self }
    }
}

/// Writes a recording as the counts come, without allocating.
///
/// What was written up to the end of any call can be read, so flush after each. A call fails if
/// `out` does, or if a line does not fit the buffer.
#[derive(Debug)]
pub struct Recorder<'r> {
    plan: &'r Plan<'r>,
    buffer: &'r mut [u8],
    failed: Option<bool>,
}

impl<'r> Recorder<'r> {
    /// Writes the machine and the plan, which must be one that opens counters.
    ///
    /// `buffer` holds one line at a time. 8 KiB is enough for the built-in tables.
    pub fn start(
        out: &mut dyn Write,
        buffer: &'r mut [u8],
        plan: &'r Plan<'r>,
        kernel: &dyn Kernel,
        header: RecordingHeader<'_>,
    ) -> Result<Self, fmt::Error> {
        let mut recorder = Self::resume(buffer, plan);
        recorder.write(out, |emit| {
            emit(Line::Recording(Title {
                version: VERSION,
                writer: Shown(&concat!("pmuscope ", env!("CARGO_PKG_VERSION"))),
                subject: Shown(&header.subject),
                aggregation: header.aggregation,
                summary: header.has_summary,
                command: Shown::if_any(&header.command),
            }))?;
            plan.machine().record(Files(kernel), emit)?;
            plan.record(emit)?;
            emit(Line::Start)
        })?;
        Ok(recorder)
    }

    /// Goes on with a recording that was [started](Recorder::start) for the same plan.
    #[doc(hidden)]
    pub fn resume(buffer: &'r mut [u8], plan: &'r Plan<'r>) -> Self {
        Self { plan, buffer, failed: None }
    }

    /// Writes the snapshot at the end of an interval.
    pub fn add_interval(&mut self, out: &mut dyn Write, snapshot: &Snapshot<'_>) -> fmt::Result {
        self.add(out, snapshot, Line::Interval)
    }

    /// Writes the snapshot at the end of a run. A recording may have several runs.
    pub fn add_total(&mut self, out: &mut dyn Write, snapshot: &Snapshot<'_>) -> fmt::Result {
        self.add(out, snapshot, Line::Total)
    }

    /// Writes the sums of a named region's laps, in place of a total.
    #[cfg(feature = "alloc")]
    pub fn add_region(
        &mut self,
        out: &mut dyn Write,
        name: &str,
        laps: u64,
        snapshot: &Snapshot<'_>,
    ) -> fmt::Result {
        let (plan, elapsed_ns) = (self.plan, snapshot.moment().elapsed_ns);
        self.write(out, |emit| {
            snapshot.record_readings(plan, emit)?;
            emit(Line::Region(super::line::RegionLine { name: Shown(&name), laps, elapsed_ns }))
        })
    }

    /// Writes something that a reader of the results should be told.
    pub fn add_note(&mut self, out: &mut dyn Write, note: &dyn Display) -> fmt::Result {
        self.write(out, |emit| emit(Line::Note(NoteLine { text: Shown(note) })))
    }

    /// Says whether the command failed by itself in any run. A status such as 143 does not tell,
    /// since a timeout gives it too.
    #[doc(hidden)]
    pub fn set_failed(&mut self, has_failed: bool) {
        self.failed = Some(has_failed);
    }

    /// Says that the recording is whole, and with what status the command ended.
    pub fn finish(mut self, out: &mut dyn Write, status: u8) -> fmt::Result {
        let failed = self.failed;
        self.write(out, |emit| emit(Line::End(EndLine { status, failed })))
    }

    fn add(
        &mut self,
        out: &mut dyn Write,
        snapshot: &Snapshot<'_>,
        closing: fn(MomentLine) -> Line<Shown<'static>>,
    ) -> fmt::Result {
        let plan = self.plan;
        self.write(out, |emit| {
            snapshot.record_readings(plan, emit)?;
            #[cfg(feature = "alloc")]
            snapshot.record_threads(plan, emit)?;
            emit(closing(snapshot.moment()))
        })
    }

    fn write(
        &mut self,
        out: &mut dyn Write,
        lines: impl FnOnce(Emit<'_>) -> fmt::Result,
    ) -> fmt::Result {
        lines(&mut |line| {
            let len = serde_json_core::to_slice(&line, self.buffer).map_err(|_| fmt::Error)?;
            writeln!(out, "{}", str::from_utf8(&self.buffer[..len]).map_err(|_| fmt::Error)?)
        })
    }
}

impl Machine<'_> {
    /// What formulas would read from `files` is kept too.
    fn record(&self, files: Files<'_>, emit: Emit<'_>) -> fmt::Result {
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a frequency")]
        let nominal = || nominal_hz(files).map(|hz| libm::round(hz) as u64);
        emit(Line::Machine(MachineLine {
            cpu_id: Shown(&self.identity.id()),
            present_cpus: self.present_cpus,
            smt: self.smt_active,
            nmi_watchdog: self.has_watchdog,
            virtualized: self.identity.is_virtualized(),
            has_core_pmu: !self.lacks_core_pmu,
            has_pmem: self.has_pmem(files),
            tsc_hz: self.identity.tsc_hz().or_else(nominal),
            paranoid: self.paranoid,
            smt_switched_off: self.smt_switched_off,
        }))?;
        self.cpus().iter().try_for_each(|&cpu| emit(Line::Cpu(cpu)))?;
        (0..self.lists.pmus.len()).try_for_each(|index| self.record_pmu(index, emit))
    }

    fn record_pmu(&self, index: usize, emit: Emit<'_>) -> fmt::Result {
        let (pmu, text) = (&self.lists.pmus[index], &self.lists.text);
        let files = |pmu: &PmuEntry| [pmu.formats, pmu.events];
        let has_files = !files(pmu).into_iter().all(Run::is_empty);
        let twin = (0..)
            .zip(&self.lists.pmus[..index])
            .find(|(_, it)| has_files && files(it) == files(pmu));
        emit(Line::Pmu(PmuLine {
            name: Shown(&text.str(pmu.name)),
            class: pmu.kind,
            pmu_type: pmu.pmu_type,
            cpus: Shown(&CpuList(self.lists.cpu_numbers.run(pmu.cpus))),
            alias: Shown::if_any(&text.str(pmu.other_name)),
            identifier: Shown::if_any(&text.str(pmu.identifier)),
            slots: pmu.slots,
            files_of: twin.map(|(index, _)| index),
        }))?;
        for (folder, is_format) in [(pmu.formats, true), (pmu.events, false)] {
            for file in self.lists.attributes.run(folder).iter().filter(|_| twin.is_none()) {
                let (name, content) = (text.str(file.name), text.str(file.content));
                let line = FileLine { name: Shown(&name), text: Shown(&content) };
                emit(if is_format { Line::PmuFormat(line) } else { Line::PmuEvent(line) })?;
            }
        }
        Ok(())
    }
}

impl Plan<'_> {
    fn record(&self, emit: Emit<'_>) -> fmt::Result {
        let cpus = CpuList(self.scope_cpus());
        emit(Line::Plan(PlanLine { counts_tasks: self.counts_tasks(), cpus: Shown(&cpus) }))?;
        for id in self.event_ids() {
            self.record_event(self.event(id), emit)?;
            self.counters_of(id)
                .iter()
                .try_for_each(|counter| self.record_counter(counter, emit))?;
        }
        for id in (0..self.lists.formulas.next_index()).map(FormulaId) {
            emit(Line::Formula(FormulaLine { postfix: Shown(&postfix::spell(self.ops_of(id))) }))?;
        }
        self.lists.metrics.iter().try_for_each(|metric| self.record_metric(metric, emit))
    }

    fn record_event(&self, event: &EventEntry, emit: Emit<'_>) -> fmt::Result {
        let heading = event.heading;
        let [name, pmu, cgroup, unit] =
            [heading.name, heading.pmu, heading.cgroup, heading.unit].map(|it| self.text(it));
        let (timer, constant, missing) = match event.source {
            Source::Counters(_) => (None, None, None),
            Source::Timer(timer) => (Some(timer), None, None),
            Source::Constant(value) => (None, Some(value), None),
            Source::Unavailable(reason) => (None, None, Some(reason)),
            Source::Imported(_) => return Err(fmt::Error),
        };
        emit(Line::Event(EventLine {
            name: Shown(&name),
            role: heading.role,
            scale: event.scale,
            pmu: Shown::if_any(&pmu),
            needs_pmu: heading.is_ambiguous,
            cgroup: Shown::if_any(&cgroup),
            unit: Shown::if_any(&unit),
            notes: event.notes,
            per_core: event.per_core,
            copy_of: event.copy_of.map(|id| id.0),
            timer,
            constant,
            missing,
        }))
    }

    fn record_counter(&self, counter: &CounterEntry, emit: Emit<'_>) -> fmt::Result {
        let configs =
            counter.attr.configs.map(|config| fmt::from_fn(move |f| write!(f, "{config:#x}")));
        emit(Line::Counter(CounterLine {
            pmu: counter.pmu.0,
            pmu_type: counter.attr.pmu_type,
            configs: configs.each_ref().map(|config| Shown(config)),
            flags: counter.attr.flags,
            cpus: Shown(&CpuList(self.cpus_of(counter))),
            placement: counter.placement,
            group: counter.group.0,
            scaling: counter.scaling,
            bp_type: Some(counter.attr.breakpoint_type).filter(|&access| access != 0),
            times_residency: self
                .outline
                .residency
                .is_some_and(|clock| self.counter(clock).event == counter.event),
        }))
    }

    fn record_metric(&self, metric: &MetricEntry, emit: Emit<'_>) -> fmt::Result {
        let heading = metric.heading;
        let [name, pmu, cgroup, unit] =
            [heading.name, heading.pmu, heading.cgroup, heading.unit].map(|it| self.text(it));
        emit(Line::Metric(MetricLine {
            name: Shown(&name),
            role: heading.role,
            scale: metric.scale,
            formula: metric.formula.0,
            pmu: Shown::if_any(&pmu),
            needs_pmu: heading.is_ambiguous,
            cgroup: Shown::if_any(&cgroup),
            unit: Shown::if_any(&unit),
            notes: metric.notes,
            threshold: metric.threshold.map(|id| id.0),
            group: metric.own_group.map(|group| group.0),
            beside: metric.anchor.map(|id| id.0),
            reads_core_pmu: metric.reads_core_pmu,
        }))
    }
}

impl Snapshot<'_> {
    fn record_readings(&self, plan: &Plan<'_>, emit: Emit<'_>) -> fmt::Result {
        if !self.is_of(plan) {
            return Err(fmt::Error);
        }
        for (index, counter) in (0..).zip(plan.event_ids().flat_map(|id| plan.counters_of(id))) {
            for (at, cpu) in
                (counter.first_cell as usize..).zip(counter.place_names(plan.cpus_of(counter)))
            {
                let (cell, sliced) = (self.cells()[at], self.sliced().get(at));
                let counted = |number| cell.outcome.ok().map(|_| number);
                emit(Line::Reading(ReadingLine {
                    counter: index,
                    cpu,
                    value: counted(cell.value),
                    enabled_ns: counted(cell.time_enabled),
                    running_ns: counted(cell.time_running),
                    missed_ns: counted(cell.time_missed).filter(|&time| time > 0),
                    notes: cell.outcome.unwrap_or_default(),
                    missing: cell.outcome.err(),
                    turns: sliced.map(|it| it.slices),
                    changes: sliced.map(|it| it.changes),
                }))?;
            }
        }
        Ok(())
    }

    /// Each thread has its readings in the order of the snapshot's own.
    #[cfg(feature = "alloc")]
    fn record_threads(&self, plan: &Plan<'_>, emit: Emit<'_>) -> fmt::Result {
        use super::line::{ThreadLine, ThreadReadingLine};

        for thread in self.split.iter().flat_map(|split| &split.threads) {
            let name = thread.name.as_str();
            emit(Line::Thread(ThreadLine { tid: thread.tid, name: Shown::if_any(&name) }))?;
            let counters = plan.event_ids().flat_map(|id| plan.counters_of(id));
            for reading in counters.flat_map(|counter| &thread.readings[counter.cells()]) {
                emit(Line::ThreadReading(ThreadReadingLine {
                    value: reading.value,
                    enabled_ns: reading.time_enabled,
                    running_ns: reading.time_running,
                }))?;
            }
        }
        Ok(())
    }

    fn moment(&self) -> MomentLine {
        let nanoseconds = |time: Duration| time.as_nanos().try_into().ok();
        let [elapsed_ns, user_ns, system_ns] =
            Timer::ALL.map(|timer| self.counted_time(timer).and_then(nanoseconds));
        MomentLine {
            starts: self.phase.starts,
            counting: self.phase.is_counting,
            elapsed_ns,
            user_ns,
            system_ns,
            paused_ns: nanoseconds(self.paused).filter(|&time| time > 0),
        }
    }
}
