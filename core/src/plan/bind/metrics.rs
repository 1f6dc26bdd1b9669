//! Adding metrics to a plan.

use pmuscope_expr::{Constraint, Function, Name, Op, Symbol, parse};

use super::sides::sides_of;
use super::{Binder, Context};
use crate::catalog::EventKind;
use crate::plan::draft::timer_in;
use crate::plan::{Cohesion, CounterEntry, FormulaId, Heading, MetricEntry, Placement, Role};
use crate::sort::sort_by_key;
use crate::syntax::{EventSpec, Modifiers, Word, metric_items, parse_event, spell};
use crate::{Catalog, Error, ErrorKind, MetricInfo, NodeInfo, Note};

/// The notes that a metric takes over from its formula.
const INHERITED_NOTES: [Note; 5] =
    [Note::BothSides, Note::SharedCore, Note::ForWholeCores, Note::Fallback, Note::AssumedTopology];

impl<'a> Binder<'_, 'a> {
    /// Adds a comma-separated list of metrics and metric groups.
    pub(crate) fn add_list(&mut self, list: &str) -> Result<(), Error> {
        for item in metric_items(list) {
            let item = item?;
            if let Some(formula) = item.formula {
                self.check_typed(item.name, formula)?;
            }
            let (name, own) = self.name_and_modifiers(item.name)?;
            self.add_named(name.text, own).map_err(|error| name.error(error.kind()))?;
        }
        Ok(())
    }

    /// Fails unless `name` stands for a formula that was typed, and the machine knows each name in that.
    ///
    /// A table's formula may name an event that is not there, but here it is a mistake, such as
    /// `page-faults` for `page\-faults`.
    fn check_typed(&self, name: Word<'_>, formula: Word<'_>) -> Result<(), Error> {
        let catalog = self.draft.resolver.catalog;
        let own = || catalog.metrics_named(name.text).filter(|it| it.formula() == formula.text);
        own().next().ok_or(name.expected("one formula for this name, which the catalog has"))?;
        let is_known = |metric: MetricInfo<'a>, input: Name<'_>| {
            let core = Context::new(metric, Modifiers::default()).core();
            let resolves = |spec: EventSpec<'_>| {
                timer_in(&spec).is_some()
                    || self.draft.resolver.resolve(&spec, core, &mut |_, _| Ok(())).is_ok()
            };
            catalog.metric_in(metric.formula(), metric, input).is_some()
                || spell(input).is_ok_and(|event| parse_event(&event).is_ok_and(resolves))
        };
        let (mut unknown, mut is_guarded) = (None, false);
        // The list has been parsed already.
        let _ = parse(formula.text, |op, span| match op {
            Op::Symbol(Symbol::Name(input)) if !own().any(|metric| is_known(metric, input)) => {
                unknown = unknown.or(Some(formula.part(span.range())));
            }
            Op::Symbol(Symbol::Call(Function::HasEvent | Function::StrcmpCpuidStr, _)) => {
                is_guarded = true;
            }
            _ => {}
        });
        unknown.filter(|_| !is_guarded).map_or(Ok(()), |it| Err(it.error(ErrorKind::UnknownEvent)))
    }

    /// Adds the top-down nodes that `is_wanted` selects, without their thresholds.
    pub(crate) fn add_nodes(
        &mut self,
        is_wanted: impl Fn(NodeInfo<'a>) -> bool,
    ) -> Result<(), Error> {
        self.options.skips_thresholds = true;
        let (first, mut has_nodes) = (self.draft.plan.lists.metrics.len(), false);
        for node in self.draft.resolver.catalog.all_topdown_nodes().filter(|&node| is_wanted(node))
        {
            self.add_metric(
                Context::new(node.metric(), self.options.filters),
                Modifiers::default(),
            )?;
            has_nodes = true;
        }
        for metric in &mut self.draft.plan.lists.metrics[first..] {
            metric.is_node = true;
        }
        if has_nodes && self.draft.machine().is_hybrid() && self.source.adds_counters() {
            self.add_cycles_of_each_type()?;
        }
        Ok(())
    }

    /// Adds the cycles that tell how the work is divided among core types, with a tree or without.
    fn add_cycles_of_each_type(&mut self) -> Result<(), Error> {
        for core in self.draft.machine().core_pmus() {
            let has_cycles = self.draft.plan.lists.counters.iter().any(|counter| {
                let name = self.draft.plan.name_of(counter.event);
                counter.pmu == core.id() && EventKind::of(name) == Some(EventKind::Cycles)
            });
            // Any metric of the core type will do to look the name up on it.
            if let Some(metric) = Catalog::common_metrics(core).next().filter(|_| !has_cycles) {
                self.input(Name::new("cycles"), Context::new(metric, self.options.filters))?;
            }
        }
        Ok(())
    }

    /// Adds the common metrics whose events the plan has, in the order of those events.
    pub(crate) fn derive_common(&mut self) -> Result<(), Error> {
        let first = self.draft.plan.lists.metrics.len();
        self.derive(self.draft.machine().core_pmus().flat_map(Catalog::common_metrics))?;
        sort_by_key(&mut self.draft.plan.lists.metrics[first..], |it| (it.anchor, it.formula));
        Ok(())
    }

    /// Adds those of `metrics` whose events the plan has, for each side that it has them for.
    pub(crate) fn derive(
        &mut self,
        metrics: impl Iterator<Item = MetricInfo<'a>>,
    ) -> Result<(), Error> {
        // Imported counts get their sides when their copies are chosen, since each cgroup has its own.
        let counters =
            if self.source.adds_counters() { &*self.draft.plan.lists.counters } else { &[] };
        let sides = sides_of(counters);
        for metric in metrics {
            // A metric that can be had for only one side keeps its plain name.
            let mut possible = 0;
            for &filters in sides.iter().filter(|_| sides.len() > 1) {
                let (checkpoint, rows) =
                    (self.draft.checkpoint(), self.draft.plan.lists.metrics.len());
                self.derive_one(metric, filters, false)?;
                possible += self.draft.plan.lists.metrics.len() - rows;
                self.draft.roll_back(checkpoint);
            }
            for &filters in &sides {
                self.derive_one(metric, filters, possible > 1)?;
            }
        }
        Ok(())
    }

    /// Adds a metric if the plan has its events with these filters. Fails only for want of room.
    fn derive_one(
        &mut self,
        metric: MetricInfo<'a>,
        filters: Modifiers,
        is_labelled: bool,
    ) -> Result<(), Error> {
        let label = if is_labelled { filters } else { Modifiers::default() };
        let (checkpoint, context) =
            (self.draft.checkpoint(), Context { metric, adds_events: false, filters });
        if let Err(error) = self.draft.only_cgroup().and_then(|_| self.add_metric(context, label)) {
            if error.is_out_of_room() {
                return Err(error);
            }
            self.draft.roll_back(checkpoint);
        }
        Ok(())
    }

    /// Splits `NAME:MODIFIERS`, unless all of it is a name.
    fn name_and_modifiers<'w>(&self, word: Word<'w>) -> Result<(Word<'w>, Modifiers), Error> {
        let is_name = || self.draft.resolver.catalog.metrics_named(word.text).next().is_some();
        match word.text.rsplit_once(':') {
            Some((name, letters)) if !is_name() => {
                let letters = Word { text: letters, start: word.start + name.len() + 1 };
                Ok((Word { text: name, ..word }, Modifiers::parse_filters(letters)?))
            }
            _ => Ok((word, Modifiers::default())),
        }
    }

    fn add_named(&mut self, name: &str, own: Modifiers) -> Result<(), Error> {
        if name.is_empty() {
            return Err(ErrorKind::Syntax { expected: "a metric or a metric group" }.into());
        }
        let mut metrics = self.draft.resolver.catalog.metrics_named(name).peekable();
        metrics.peek().ok_or(ErrorKind::UnknownMetric)?;
        let filters = own.or(self.options.filters);
        metrics.try_for_each(|metric| self.add_metric(Context::new(metric, filters), own))
    }

    /// Adds a row, whose name is the metric's with `label` after it.
    fn add_metric(&mut self, context: Context<'a>, label: Modifiers) -> Result<(), Error> {
        let Context { metric, adds_events, filters } = context;
        let formula = self.bind_metric(context)?;
        let inputs = self.draft.plan.lists.formulas[formula.index()].inputs;
        // One that reads nothing from its core type is the same for all of them.
        let has_pmu = inputs.from_core_pmu || !metric.is_for_any_core();
        let pmu = if has_pmu { metric.pmu.family() } else { "" };
        let is_named = |name: &str| name.bytes().eq(metric.name().bytes().chain(label.suffix()));
        if self
            .draft
            .plan
            .metrics()
            .any(|known| is_named(known.0) && known.1 == has_pmu.then_some(pmu))
        {
            return Ok(());
        }
        let reads_clock = inputs.notes.has(Note::ClockIgnoresSides);
        let splits_time = reads_clock && label.is_one_sided();
        if !adds_events && (splits_time || !self.counts_the_same_subject(formula)) {
            return Err(ErrorKind::UnknownEvent.into());
        }
        let threshold = metric.threshold().filter(|_| !self.options.skips_thresholds);
        let threshold = threshold.map(|it| self.bind_within(it, context, None)).transpose()?;
        let is_core_type = has_pmu && metric.pmu.is_core() && self.draft.machine().is_hybrid();
        let has_both_sides = reads_clock || inputs.notes.has(Note::BothSides);
        let mut notes = (inputs.notes.only(&INHERITED_NOTES))
            .with(Note::OurModel, metric.is_approximation())
            .with(Note::OtherCoreTypes, inputs.notes.has(Note::OtherCoreTypes) && is_core_type)
            .with(Note::DifferentSubjects, inputs.notes.has(Note::WholeSystem) && inputs.from_task);
        if let Some(side) = filters.side_note().filter(|_| !has_both_sides) {
            notes.add(side);
        }
        let cgroup = self.draft.only_cgroup()?;
        let text = &mut self.draft.plan.lists.text;
        let heading = Heading {
            name: text.keep_with_ascii(metric.name(), label.suffix())?,
            pmu: text.keep(pmu)?,
            is_ambiguous: is_core_type,
            cgroup: text.keep(cgroup)?,
            unit: text.keep(metric.unit())?,
            role: if adds_events { Role::Asked } else { Role::Default },
        };
        let cohesion = if adds_events { self.cohesion(metric) } else { Cohesion::Derived };
        let entry = MetricEntry {
            heading,
            scale: metric.scale(),
            notes,
            formula,
            threshold,
            anchor: inputs.first,
            is_node: false,
            reads_core_pmu: inputs.from_core_pmu,
            cohesion,
            general_counters: 0,
            own_group: None,
        };
        self.draft.plan.lists.metrics.push(entry).map(drop)
    }

    /// Whether a formula's counters watch one subject. A task's instructions over a CPU's cycles are no IPC.
    fn counts_the_same_subject(&mut self, formula: FormulaId) -> bool {
        self.draft.plan.mark_inputs(formula);
        let counters = self.draft.plan.lists.counters.iter();
        let read = counters.filter(|counter| self.draft.plan.event(counter.event).is_marked);
        // On a PMU that core types share, a task's counters are tied to one type's CPUs.
        let placement = |counter: &CounterEntry| {
            let is_tied =
                self.draft.plan.counts_tasks() && self.draft.machine().pmu(counter.pmu).is_shared();
            if is_tied { Placement::FollowsTask } else { counter.placement }
        };
        read.map(placement).is_sorted_by(|a, b| a == b)
    }

    fn cohesion(&self, metric: MetricInfo<'_>) -> Cohesion {
        let machine = self.draft.machine();
        let must_fit = metric.constraint().is_none_or(|constraint| match constraint {
            Constraint::NoWatchdog => !machine.has_watchdog(),
            Constraint::NoSmt => !self.draft.is_smt_active,
            Constraint::NoThresholdOrWatchdog => {
                !machine.has_watchdog() || self.options.skips_thresholds
            }
            _ => false,
        });
        if must_fit { Cohesion::Together } else { Cohesion::Loose }
    }
}
