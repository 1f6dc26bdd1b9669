//! The counters of the system or of one cgroup, and all that they have counted.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use pmuscope_core::internal::RawCount;
use pmuscope_core::{
    Breakdown, Counters, Error, Kernel, Missing, Note, Plan, Results, Row, Run, Snapshot, Target,
    Topdown, Trust,
};
use pmuscope_host::Host;

use crate::notice::Notices;
use crate::planned::Planned;

/// The system or one cgroup. Its totals outlive its counters, which are replaced when the CPUs change.
#[derive(Default)]
pub(crate) struct Subject<'h> {
    open: Option<Open<'h>>,
    /// The totals, by the event's name and PMU.
    pub(crate) totals: BTreeMap<(String, String), Total>,
    pub(crate) counted: Duration,
    pub(crate) gauges: Vec<Gauge>,
    pub(crate) missing_events: usize,
    pub(crate) missing_metrics: usize,
    /// Whether the gauges are of a whole interval yet.
    pub(crate) has_had_interval: bool,
    /// Whether a CPU has gone offline. Its counters do not come back with it.
    pub(crate) has_lost_cpu: bool,
}

struct Open<'h> {
    run: Run<'h, &'h dyn Kernel>,
    inode: u64,
    interval_start: Snapshot<'static>,
}

#[derive(Default)]
pub(crate) struct Total {
    pub(crate) value: f64,
    pub(crate) enabled_ns: f64,
    pub(crate) running_ns: f64,
    pub(crate) is_level: bool,
    /// What one step is, if it is not simply one occurrence.
    pub(crate) unit: Option<(f64, String)>,
    was_read: bool,
}

pub(crate) struct Gauge {
    pub(crate) name: String,
    pub(crate) pmu: String,
    pub(crate) unit: String,
    pub(crate) value: f64,
    pub(crate) trust: Trust,
}

impl<'h> Subject<'h> {
    pub(crate) fn is_open_on(&self, inode: u64) -> bool {
        self.open.as_ref().is_some_and(|open| open.inode == inode)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub(crate) fn close(&mut self) {
        (self.open, self.has_lost_cpu) = (None, false);
    }

    pub(crate) fn open(
        &mut self,
        host: &'h Host,
        plan: &Plan<'_>,
        target: Target<'_>,
        inode: u64,
    ) -> Result<(), Error> {
        self.close();
        let (counters, mut interval_start) =
            (Counters::open(host.kernel(), plan, target)?, Snapshot::new());
        let mut run = Run::new(counters, plan, target, host.clock())?;
        run.start(plan)?;
        run.read(plan)?;
        interval_start.copy_from(run.latest())?;
        self.open = Some(Open { run, inode, interval_start });
        Ok(())
    }

    /// Adds what has been counted since the last read to the totals.
    pub(crate) fn read(
        &mut self,
        planned: &Planned<'_>,
        results: &mut Results<'_>,
        notices: &mut Notices,
    ) -> Result<(), Error> {
        let Some(Open { run, .. }) = &mut self.open else { return Ok(()) };
        // If no time has passed, the counters would look like those of a CPU that is offline.
        if run.latest().elapsed() == Some(run.elapsed()) {
            return Ok(());
        }
        run.read(&planned.plan)?;
        let (Some(previous), latest) = (run.previous(), run.latest()) else { return Ok(()) };
        let [start, end] = [previous, latest].map(|it| it.elapsed().unwrap_or_default());
        self.counted += end.saturating_sub(start);
        results.evaluate_between(previous, latest)?;

        self.totals.values_mut().for_each(|total| total.was_read = false);
        self.missing_events = 0;
        for row in results.counts() {
            let Some(gain) = row.raw_between(previous, latest) else { continue };
            match gain.map_or_else(Some, |gain| gain.left_out) {
                Some(Missing::CpuWentOffline) => self.has_lost_cpu = true,
                Some(reason) if gain.is_ok() => {
                    notices.warn(format_args!("{}, on some CPUs: {reason}", row.name()));
                }
                _ => {}
            }
            let mut has_value = false;
            for (name, gain) in planned.names_of(row.name()).zip(gain.iter().cycle()) {
                let key = (name.to_owned(), row.pmu().unwrap_or_default().to_owned());
                let total = self.totals.entry(key).or_default();
                total.add(row, *gain);
                has_value = total.has_value();
            }
            if !has_value {
                self.missing_events += 1;
                if let Err(reason) = row.value() {
                    notices.missing(row.name(), reason);
                }
            }
        }
        Ok(())
    }

    /// Computes the metrics from the start of the interval to the last read.
    pub(crate) fn evaluate(
        &mut self,
        topdown: &Topdown<'_>,
        results: &mut Results<'_>,
        notices: &mut Notices,
    ) -> Result<(), Error> {
        let Some(open) = &self.open else { return Ok(()) };
        results.evaluate_between(&open.interval_start, open.run.latest())?;
        // A tree can tell that its nodes do not add up.
        let nodes = topdown.breakdowns(results).flat_map(Breakdown::nodes);
        let trust_as_node: BTreeMap<_, _> =
            nodes.map(|node| ((node.name(), node.row().pmu()), node.trust())).collect();
        for core_type in topdown.left_out(results) {
            notices.missing(&format!("top-down on {}", core_type.pmu()), core_type.reason());
        }
        self.gauges.clear();
        self.missing_metrics = 0;
        for row in results.metrics() {
            match row.value() {
                Ok(value) => self.gauges.push(Gauge {
                    name: row.name().to_owned(),
                    pmu: row.pmu().unwrap_or_default().to_owned(),
                    unit: row.unit().to_owned(),
                    value,
                    trust: *trust_as_node.get(&(row.name(), row.pmu())).unwrap_or(&row.trust()),
                }),
                Err(reason) => {
                    self.missing_metrics += 1;
                    if reason != Missing::CpuWentOffline {
                        notices.missing(row.name(), reason);
                    }
                }
            }
        }
        Ok(())
    }

    pub(crate) fn begin_interval(&mut self) -> Result<(), Error> {
        let Some(open) = &mut self.open else { return Ok(()) };
        self.has_had_interval = true;
        open.interval_start.copy_from(open.run.latest())
    }
}

impl Total {
    /// Whether the total is served. It is not if it failed at the last read, or has waited for a
    /// counter all along.
    pub(crate) fn has_value(&self) -> bool {
        self.was_read && (self.running_ns > 0.0 || self.enabled_ns == 0.0)
    }

    /// Adds one read's gain. An event that is counted in several groups is served from the first.
    fn add(&mut self, row: Row<'_>, gain: RawCount) {
        if mem::replace(&mut self.was_read, true) {
            return;
        }
        self.is_level |= row.notes().any(|note| note == Note::Gauge);
        self.value = if self.is_level { gain.value } else { self.value + gain.value.max(0.0) };
        self.enabled_ns += gain.time_enabled_ns;
        self.running_ns += gain.time_running_ns;
        if self.unit.is_none() && (gain.scale != 1.0 || !row.unit().is_empty()) {
            self.unit = Some((gain.scale, row.unit().to_owned()));
        }
    }
}
