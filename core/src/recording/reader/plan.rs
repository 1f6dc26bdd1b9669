//! A plan from the lines of a recording. Every index is checked, so that evaluating cannot panic.

use alloc::string::String;
use alloc::vec::Vec;

use super::machine::keep_cpus;
use super::{Fault, ensure};
use crate::machine::PmuId;
use crate::plan::{
    Cohesion, CounterEntry, Draft, EventEntry, EventId, FormulaEntry, FormulaId, FormulaKey,
    GroupId, Grouping, Heading, Inputs, MetricEntry, Modes, Needs, Outline, Placement, PlanLists,
    Role, Source,
};
use crate::recording::line::{CounterLine, EventLine, Line, MetricLine};
use crate::recording::postfix;
use crate::syntax::parse_number;
use crate::{Attr, Catalog, Error, ErrorKind, Kernel, Machine, Missing, Scope};

/// A plan that has no machine yet.
#[derive(Debug)]
pub(super) struct Restored {
    pub(super) lists: PlanLists<'static>,
    pub(super) outline: Outline,
}

impl Restored {
    pub(super) fn new() -> Self {
        Self { lists: PlanLists::growing(), outline: Outline::default() }
    }

    pub(super) fn restore(
        &mut self,
        line: Line<String>,
        machine: &Machine<'_>,
    ) -> Result<(), Fault> {
        match line {
            Line::Plan(plan) => {
                self.outline.counts_tasks = plan.counts_tasks;
                self.outline.cpus = keep_cpus(&mut self.lists.cpus, &plan.cpus, [])?;
                Ok(())
            }
            Line::Event(event) => self.restore_event(event),
            Line::Counter(counter) => self.restore_counter(&counter, machine),
            Line::Formula(formula) => self.restore_formula(&formula.postfix),
            Line::Metric(metric) => self.restore_metric(metric),
            _ => Err(Fault::Expected("more of the machine or the plan, or `start`")),
        }
    }

    /// The counter and the CPU of each reading.
    pub(super) fn cell_names(
        &self,
        machine: &Machine<'_>,
    ) -> Result<Vec<(u32, Option<u32>)>, Fault> {
        ensure(self.fits(machine), "a plan for some of the machine's CPUs before this")?;
        let names = (0..).zip(self.lists.counters.iter()).flat_map(|(index, counter)| {
            counter.place_names(self.lists.cpus.run(counter.cpus)).map(move |cpu| (index, cpu))
        });
        Ok(names.collect())
    }

    fn fits(&self, machine: &Machine<'_>) -> bool {
        let (cpus, pmus) = (self.lists.cpus.run(self.outline.cpus), machine.all_pmus().count());
        !cpus.is_empty()
            && cpus.iter().all(|&cpu| machine.online_cpus().contains(cpu))
            && self.lists.counters.iter().all(|counter| (counter.pmu.0 as usize) < pmus)
    }

    pub(super) fn into_draft<'a>(
        self,
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
    ) -> Result<Draft<'a>, Error> {
        if !self.fits(catalog.machine()) {
            return Err(ErrorKind::ForeignSnapshot.into());
        }
        let Self { mut lists, outline } = self;
        lists.opening_order.extend(0..lists.counters.next_index())?;
        lists.opening_order.sort_by_key(|&index| lists.counters[index as usize].group);
        let mut draft = Draft::new(catalog, kernel, Scope::AllCpus, PlanLists::growing())?;
        (draft.plan.lists, draft.plan.outline) =
            (lists, Outline { builtin: catalog.builtin, ..outline });
        Ok(draft)
    }

    fn heading(
        &mut self,
        texts: [Option<String>; 4],
        role: Role,
        is_ambiguous: bool,
    ) -> Result<Heading, Error> {
        let [name, pmu, cgroup, unit] =
            texts.map(|text| self.lists.text.keep(&text.unwrap_or_default()));
        Ok(Heading { name: name?, pmu: pmu?, is_ambiguous, cgroup: cgroup?, unit: unit?, role })
    }

    fn restore_event(&mut self, line: EventLine<String>) -> Result<(), Fault> {
        ensure(
            line.copy_of < Some(self.lists.events.next_index()),
            "`copy_of` to be an earlier event",
        )?;
        let heading = self.heading(
            [Some(line.name), line.pmu, line.cgroup, line.unit],
            line.role,
            line.needs_pmu,
        )?;
        let source = (line.timer.map(Source::Timer).or(line.constant.map(Source::Constant)))
            .unwrap_or(Source::Unavailable(line.missing.unwrap_or(Missing::NotInFile)));
        let event = EventEntry {
            scale: line.scale,
            notes: line.notes,
            per_core: line.per_core,
            copy_of: line.copy_of.map(EventId),
            ..EventEntry::new(heading, source)
        };
        Ok(self.lists.events.push(event).map(drop)?)
    }

    fn restore_counter(
        &mut self,
        line: &CounterLine<String>,
        machine: &Machine<'_>,
    ) -> Result<(), Fault> {
        let lists = &mut self.lists;
        let event = lists
            .events
            .next_index()
            .checked_sub(1)
            .ok_or(Fault::Expected("an event before its counters"))?;
        ensure(
            machine.all_pmus().nth(line.pmu as usize).is_some(),
            "`pmu` to be one of the machine's",
        )?;
        ensure(
            !line.times_residency || line.placement == Placement::TaskOnCpus,
            "a clock on each CPU",
        )?;
        let mut attr = Attr::new(line.pmu_type, 0);
        (attr.flags, attr.breakpoint_type) = (line.flags, line.bp_type.unwrap_or(0));
        for (config, text) in attr.configs.iter_mut().zip(&line.configs) {
            *config = parse_number(text).ok_or(Fault::Expected("numbers in `configs`"))?;
        }
        let known = [self.outline.cpus]
            .into_iter()
            .chain(lists.counters.last().map(|counter| counter.cpus));
        let mut counter = CounterEntry {
            event: EventId(event),
            pmu: PmuId(line.pmu),
            attr,
            cpus: keep_cpus(&mut lists.cpus, &line.cpus, known)?,
            placement: line.placement,
            modes: Modes::Chosen,
            group: GroupId(line.group),
            grouping: Grouping::Strict,
            needs: Needs::General,
            scaling: line.scaling,
            first_cell: 0,
        };
        let cpus = lists.cpus.run(counter.cpus);
        self.outline.add_cells(&mut counter, cpus)?;
        let index = lists.counters.push(counter)?;
        let event = &mut lists.events[event as usize];
        event.source = Source::Counters(lists.counters.since(index - event.counters().len()));
        self.outline.residency = self.outline.residency.or(line.times_residency.then_some(index));
        Ok(())
    }

    fn restore_formula(&mut self, words: &str) -> Result<(), Fault> {
        let lists = &mut self.lists;
        let start = lists.ops.next_index();
        for word in words.split_whitespace() {
            let op = postfix::parse(word, lists.events.next_index(), lists.formulas.next_index());
            lists.ops.push(
                op.ok_or(Fault::Expected("numbers, operators and earlier events or formulas"))?,
            )?;
        }
        let ops = lists.ops.since(start);
        let formula = FormulaEntry {
            ops,
            key: FormulaKey::default(),
            inputs: Inputs::default(),
            is_marked: false,
        };
        Ok(lists.formulas.push(formula).map(drop)?)
    }

    fn restore_metric(&mut self, line: MetricLine<String>) -> Result<(), Fault> {
        let last_formula = line.threshold.unwrap_or(0).max(line.formula);
        let is_known = last_formula < self.lists.formulas.next_index()
            && line.beside < Some(self.lists.events.next_index());
        ensure(is_known, "a metric of earlier formulas and events")?;
        let metric = MetricEntry {
            heading: self.heading(
                [Some(line.name), line.pmu, line.cgroup, line.unit],
                line.role,
                line.needs_pmu,
            )?,
            scale: line.scale,
            notes: line.notes,
            formula: FormulaId(line.formula),
            threshold: line.threshold.map(FormulaId),
            anchor: line.beside.map(EventId),
            reads_core_pmu: line.reads_core_pmu,
            is_node: false,
            cohesion: Cohesion::Derived,
            general_counters: 0,
            own_group: line.group.map(GroupId),
        };
        Ok(self.lists.metrics.push(metric).map(drop)?)
    }
}
