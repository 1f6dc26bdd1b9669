//! The metrics of a profile, and what they need to know of its events.

use std::fmt;
use std::sync::Arc;

use hashbrown::HashSet;
use pmuscope_core::internal::SharedCatalog;
use pmuscope_core::{Aggregation, Breakdown, Category, Error, Plan, Results, Row, Topdown};
use pmuscope_perf_data::{Planned, Totals};

use super::samples::Tally;
use super::{Event, Id, Profile};

/// The share of the time from which an event ran throughout. It and its clock do not start at once.
const THROUGHOUT: f64 = 0.99;

/// How an event of a recording was counted.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Counting {
    /// Its position in the recording, which may have events that a profile hides.
    pub(crate) number: Option<usize>,
    pub(crate) planned: Option<Planned>,
    pub(crate) totals: Option<Totals>,
    /// The modifier of the side that it is limited to, or nothing.
    pub(crate) side: &'static str,
    pub(crate) is_hardware: bool,
    /// Whether it takes no samples, and is only read at another's.
    pub(crate) is_only_read: bool,
    /// Whether its samples read its group, and the windows between them are to be kept.
    pub(crate) keeps_windows: bool,
    pub(crate) is_inherited: bool,
}

impl Counting {
    /// Whether it is the clock that was added to a group.
    fn is_group_clock(self) -> bool {
        self.planned.is_some_and(|it| it.clock == self.number)
    }

    /// The share of the time in which it had a counter, if that is known.
    pub(crate) fn running(self) -> Option<f64> {
        if !self.is_hardware {
            return Some(1.0);
        }
        let Totals { enabled_ns, running_ns, .. } = self.totals?;
        let share = running_ns as f64 / enabled_ns as f64;
        Some(if share < THROUGHOUT { share } else { 1.0 })
    }
}

/// A plan whose formulas read a profile's events.
#[derive(Debug)]
pub(crate) struct Formulas {
    pub(crate) plan: Plan<'static>,
    pub(crate) catalog: SharedCatalog<'static>,
    /// The position of each such event in the profile, and then in the plan.
    pub(crate) inputs: Vec<(usize, usize)>,
    metrics: Vec<Arc<Metric>>,
}

/// Something that is computed for each entry from the counts of its events.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// The name, as its table spells it.
    pub name: String,
    /// The PMU of its core type, where there are several.
    pub pmu: Option<String>,
    /// The unit, which is empty for a plain number.
    pub unit: String,
    /// Its place in the top-down tree, if it has one.
    pub node: Option<TopdownNode>,
}

/// A metric's place in the top-down tree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TopdownNode {
    /// The depth, from 1.
    pub level: u8,
    /// The name of the node that it is a part of.
    pub parent: Option<String>,
    /// The kind of its ancestor at level 1.
    pub category: Category,
}

/// The name, with the PMU if it needs one.
impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.pmu.iter().try_for_each(|pmu| write!(f, "@{pmu}"))
    }
}

impl Profile {
    /// The metrics that a [`Meter`](crate::Meter) gives for each entry, in its order.
    pub fn metrics(&self) -> &[Arc<Metric>] {
        self.formulas.as_ref().map_or(&[], |formulas| &formulas.metrics)
    }

    /// The position of the metric that the user means by a name, which may lack its PMU.
    pub fn metric_named(&self, name: &str) -> Option<usize> {
        let is_meant = |it: &Arc<Metric>| {
            [&it.name, &it.to_string()].iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        self.metrics().iter().position(is_meant)
    }

    /// The machine and the plan that `record -M` stored, as a recording of counts starts.
    pub fn recorded_plan(&self) -> Option<&str> {
        self.recorded_plan.as_deref()
    }

    /// The share of the CPU time that was in threads and processes which the events of its metrics
    /// could not follow, if there were such.
    pub fn unfollowed_share(&self) -> Option<f64> {
        let tid = |tally: &Tally| self.tasks[tally.origin.task.index()].tid;
        let clock = self.events.iter().find(|it| it.is_time() && it.counting.is_inherited)?;
        let stay = |it: &&Event| it.counting.is_group_clock() && !it.counting.is_inherited;
        self.events.iter().find(stay)?;
        let followed: HashSet<_> =
            self.events.iter().filter(stay).flat_map(|it| it.tallies.iter().map(tid)).collect();
        let missed = clock.tallies.iter().filter(|it| !followed.contains(&tid(it)));
        let share = missed.map(|it| it.weight.period).sum::<f64>() / clock.period?;
        (share > 0.0).then_some(share)
    }

    /// The names of the events that a plan can be [given](pmuscope_core::Planner::set_given), if none was recorded.
    pub fn countable_events(&self) -> Vec<String> {
        // perf leaves a group's modifiers out of its members' names.
        let name = |event: &Event| match event.name().unwrap_or_default() {
            name if name.contains([':', '/']) => name.to_owned(),
            name => format!("{name}{}", event.counting.side),
        };
        self.events.iter().filter(|event| event.is_countable()).map(name).collect()
    }

    /// Gives it the metrics of a plan, whose events are those of the [recorded
    /// plan](Self::recorded_plan), or without one the [countable](Self::countable_events) ones.
    pub fn set_metrics(
        &mut self,
        plan: Plan<'static>,
        catalog: SharedCatalog<'static>,
    ) -> Result<(), Error> {
        let events = self.events.iter().enumerate();
        let inputs = if self.recorded_plan.is_some() {
            let planned = events
                .filter(|(_, event)| !event.counting.is_group_clock())
                .filter_map(|(at, event)| Some((at, event.counting.planned?.event)));
            let known = plan.counters().map(|counter| counter.event() + 1).max().unwrap_or(0);
            planned.filter(|&(_, event)| event < known).collect()
        } else {
            events.filter(|(_, event)| event.is_countable()).map(|(at, _)| at).zip(0..).collect()
        };
        let metrics = described(&plan, &catalog)?;
        self.formulas =
            (!metrics.is_empty()).then(|| Formulas { plan, catalog, inputs, metrics }.into());
        Ok(())
    }
}

impl Event {
    /// Whether its periods are the numbers of events.
    fn is_countable(&self) -> bool {
        self.name.is_some()
            && self.part.is_none()
            && !(self.is_printed() || self.lacks_periods || self.includes_off_cpu)
    }
}

fn described(plan: &Plan<'_>, catalog: &SharedCatalog<'_>) -> Result<Vec<Arc<Metric>>, Error> {
    let (results, topdown) =
        (Results::new(plan, Aggregation::All)?, Topdown::new(plan, catalog.get())?);
    let rows =
        results.by_location().take(1).flat_map(|(_, rows)| rows).filter(|row| row.is_metric());
    let metric = |row: Row<'_>| Metric {
        name: row.name().into(),
        pmu: row.pmu().filter(|_| row.needs_pmu()).map(Into::into),
        unit: row.unit().into(),
        node: None,
    };
    let mut metrics: Vec<_> = rows.map(metric).collect();
    for node in topdown.breakdowns(&results).flat_map(Breakdown::nodes) {
        let Some(metric) = node.row().metric_position().and_then(|at| metrics.get_mut(at)) else {
            continue;
        };
        let parent = node.parent().map(|it| it.name().into());
        metric.node = Some(TopdownNode { level: node.level(), parent, category: node.category() });
    }
    Ok(metrics.into_iter().map(Arc::new).collect())
}
