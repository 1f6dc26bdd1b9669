//! Adding events and their counters to a plan.

use super::{Draft, check_cpus, lists_cpu, timer_in};
use crate::catalog::Timer;
use crate::machine::{PmuId, PmuKind};
use crate::plan::{
    CounterEntry, EventEntry, EventId, Grouping, Heading, Modes, Needs, Placement, Role, Scaling,
    Source,
};
use crate::resolve::{Encoded, Generic};
use crate::storage::Run;
use crate::syntax::{EventSpec, Item, Selector, Terms, Word, parse_list};
use crate::table::TableEvent;
use crate::{Error, ErrorKind, Flag, Machine, Missing, Note, Pmu};

/// An event to add to a plan, and what it is for.
#[derive(Clone, Copy)]
pub(crate) struct EventRequest<'w> {
    pub(crate) spec: EventSpec<'w>,
    pub(crate) role: Role,
    pub(crate) cgroup: &'w str,
    /// The core type of the formula that names it.
    pub(crate) core: Option<PmuId>,
}

impl<'a> Draft<'a> {
    /// Adds a list of events and `{groups}` in perf's syntax.
    pub(crate) fn add_list(&mut self, list: &str, role: Role) -> Result<(), Error> {
        // A syntax error is reported first, wherever it is: it may be why a name looks unknown.
        parse_list(list, &mut |_| Ok(()))?;
        let mut group_start = 0;
        parse_list(list, &mut |item| match item {
            Item::Event(spec) => {
                let cgroup =
                    if role == Role::Asked { self.next_cgroup() } else { self.only_cgroup()? };
                self.add_event(&EventRequest { spec, role, cgroup, core: None })
            }
            Item::GroupStart => {
                group_start = self.plan.lists.counters.next_index();
                Ok(())
            }
            Item::GroupEnd { whole, weak } => {
                let grouping = if weak { Grouping::Weak } else { Grouping::Strict };
                self.form_groups(self.plan.lists.counters.since(group_start), grouping)
                    .map_err(|kind| whole.error(kind))
            }
        })
    }

    /// Turns the members of one `{...}` into a group for each PMU: the kernel allows no more.
    fn form_groups(&mut self, members: Run, grouping: Grouping) -> Result<(), ErrorKind> {
        let cgroup =
            |counter: &CounterEntry| self.plan.text(self.plan.event(counter.event).heading.cgroup);
        if !self.plan.lists.counters.run(members).is_sorted_by(|a, b| cgroup(a) == cgroup(b)) {
            return Err(ErrorKind::Cgroups("the events of a group must share one cgroup"));
        }
        for index in members.range() {
            let counters = self.plan.lists.counters.run(members);
            let member = self.plan.lists.counters[index];
            let group = self.leader_for(&member, counters).map_or(member.group, |it| it.group);
            self.plan.lists.counters[index] = CounterEntry { group, grouping, ..member };
        }
        Ok(())
    }

    /// The first counter of the group that `member` joins. Software events can run with a core's.
    fn leader_for<'c>(
        &self,
        member: &CounterEntry,
        counters: &'c [CounterEntry],
    ) -> Option<&'c CounterEntry> {
        let kind = |counter: &CounterEntry| self.machine().pmu(counter.pmu).kind();
        let mut nearby = counters
            .iter()
            .filter(|other| (other.cpus, other.placement) == (member.cpus, member.placement));
        if kind(member) != PmuKind::Software {
            return nearby.find(|other| other.pmu == member.pmu);
        }
        let first_of = |request| nearby.clone().find(|other| kind(other) == request);
        first_of(PmuKind::Core).or_else(|| first_of(PmuKind::Software))
    }

    /// The number of PMU instances that have a formula's event, and of their readings. Adds nothing.
    #[cfg(feature = "alloc")]
    pub(crate) fn sources(
        &mut self,
        name: pmuscope_expr::Name<'_>,
        core: Option<PmuId>,
    ) -> Result<(usize, usize), Error> {
        let (spelling, checkpoint) = (crate::syntax::spell(name)?, self.checkpoint());
        let spec = crate::syntax::parse_event(&spelling)?;
        let request = EventRequest { spec, role: Role::Input, cgroup: "", core };
        let event = self.add_input(&request)?;
        let counters = self.plan.counters_of(event);
        let readings: usize = counters.iter().map(CounterEntry::places).sum();
        // A timer has no counter, and is still one source.
        let sources = (counters.len().max(1), readings.max(1));
        self.roll_back(checkpoint);
        Ok(sources)
    }

    fn next_cgroup(&mut self) -> &'a str {
        self.events_named += 1;
        self.only_cgroup().unwrap_or_else(|_| {
            self.cgroups.get(self.events_named - 1).copied().unwrap_or_default()
        })
    }

    /// Adds an event of a formula, which has one row, or fails and adds nothing.
    pub(crate) fn add_input(&mut self, request: &EventRequest<'_>) -> Result<EventId, Error> {
        self.all_or_nothing(|draft| draft.add_event(request).map(|()| draft.last_event()))
    }

    /// Adds a row for each core type, uncore unit or tracepoint that has the event.
    fn add_event(&mut self, request: &EventRequest<'_>) -> Result<(), Error> {
        self.purpose.check(&request.spec, request.role)?;
        if let Some(timer) = timer_in(&request.spec) {
            let mut heading = self.heading(request, None, "tool")?;
            heading.unit = self.plan.lists.text.keep(Timer::UNIT)?;
            return self.plan.add_event(heading, Source::Timer(timer)).map(drop);
        }
        for cpus in cpu_terms(request.spec.terms) {
            if pmu_named(self.machine(), cpus).is_none() {
                check_cpus(self.machine(), cpus)?;
            }
        }
        let first = self.plan.lists.events.len();
        let mut family = None;
        let resolver = self.resolver;
        resolver.resolve(&request.spec, request.core, &mut |encoded, tracepoint| {
            // A formula needs one number, so all that its name matches is added up.
            let adds_up = family.is_some_and(|family| {
                family == encoded.pmu.family() || request.role == Role::Input
            });
            if adds_up && (tracepoint.is_none() || request.role == Role::Input) {
                self.rename_pmu(encoded.pmu.family())?;
            } else {
                self.start_row(request, &encoded, tracepoint)?;
            }
            family = Some(encoded.pmu.family());
            self.add_counter(request, &encoded)
        })?;
        self.mark_ambiguous(first, &request.spec);
        Ok(())
    }

    fn heading(
        &mut self,
        request: &EventRequest<'_>,
        tracepoint: Option<&str>,
        pmu: &str,
    ) -> Result<Heading, Error> {
        let chosen = request.spec.terms.and_then(|terms| terms.value_of("name"));
        let name = tracepoint.unwrap_or(chosen.unwrap_or(request.spec.whole).text);
        let suffix =
            request.spec.suffix().filter(|_| self.names_group_modifiers && chosen.is_none());
        let text = &mut self.plan.lists.text;
        Ok(Heading {
            name: text.keep_with_ascii(name, suffix)?,
            pmu: text.keep(pmu)?,
            cgroup: text.keep(request.cgroup)?,
            role: request.role,
            ..Heading::default()
        })
    }

    /// Adds a row that has no counter yet.
    fn start_row(
        &mut self,
        request: &EventRequest<'_>,
        encoded: &Encoded<'_>,
        tracepoint: Option<&str>,
    ) -> Result<(), Error> {
        let (scale, unit) = encoded.scale_and_unit();
        let mut heading = self.heading(request, tracepoint, encoded.pmu.name())?;
        heading.unit = self.plan.lists.text.keep(unit)?;
        let mut event = EventEntry::new(heading, Source::Unavailable(Missing::NotOnTheseCpus));
        let is_narrowed = self.plan.counts_tasks() || !request.cgroup.is_empty();
        event.scale = scale;
        event.generic = encoded.generic;
        let mut terms = request.spec.terms.unwrap_or_default().iter();
        event.per_core = terms.any(|term| term.name.text == "percore" && term.number() != Ok(0));
        event.notes = event
            .notes
            .with(Note::Gauge, encoded.is_gauge())
            .with(
                Note::ClockIgnoresSides,
                modes(request, encoded) == Modes::Ignored && request.spec.modifiers.is_one_sided(),
            )
            .with(Note::WholeSystem, is_narrowed && encoded.pmu.kind() == PmuKind::Uncore);
        self.plan.lists.events.push(event).map(drop)
    }

    fn rename_pmu(&mut self, family: &str) -> Result<(), Error> {
        let row = self.last_event();
        if self.plan.text(self.plan.event(row).heading.pmu) != family {
            self.plan.lists.events[row.index()].heading.pmu = self.plan.lists.text.keep(family)?;
        }
        Ok(())
    }

    fn last_event(&self) -> EventId {
        EventId(self.plan.lists.events.next_index() - 1)
    }

    /// A name that several PMUs have, or any core type on a hybrid, is shown with its PMU.
    fn mark_ambiguous(&mut self, first: usize, spec: &EventSpec<'_>) {
        let Selector::Name(name) = spec.selector else { return };
        let machine = self.machine();
        let lists = &mut self.plan.lists;
        let are_several = lists.events.len() - first > 1;
        for event in &mut lists.events[first..] {
            let pmu = lists.text.str(event.heading.pmu);
            let is_core_type =
                machine.is_hybrid() && machine.core_pmus().any(|core| core.name() == pmu);
            event.heading.is_ambiguous = (are_several || is_core_type) && name.text != pmu;
        }
    }

    /// Adds a counter to the last row, or says there why there is none.
    fn add_counter(
        &mut self,
        request: &EventRequest<'_>,
        encoded: &Encoded<'_>,
    ) -> Result<(), Error> {
        let row = self.last_event();
        // A sum that lacks one of its parts has no value.
        let so_far = self.plan.event(row).source;
        if matches!(so_far, Source::Unavailable(reason) if reason != Missing::NotOnTheseCpus) {
            return Ok(());
        }
        if let Some(source) = self.source_without_counter(request, encoded) {
            let lists = &mut self.plan.lists;
            let event = &mut lists.events[row.index()];
            lists.counters.truncate(lists.counters.len() - event.counters().range().len());
            event.source = source;
            event.notes =
                event.notes.with(Note::TypicalLatency, matches!(source, Source::Constant(_)));
            return Ok(());
        }
        let cpus = self.cpus_for(encoded.pmu, request.spec.terms)?;
        if cpus.is_empty() {
            return Ok(());
        }
        let counter = CounterEntry {
            event: row,
            pmu: encoded.pmu.id(),
            attr: self.purpose.attr(encoded.attr, &request.spec)?,
            cpus,
            placement: self.placement(request, encoded.pmu),
            modes: modes(request, encoded),
            group: self.plan.new_group(),
            grouping: Grouping::Alone,
            needs: if encoded.pmu.is_core() { self.needs(encoded) } else { Needs::General },
            scaling: Scaling::TimeEnabled,
            first_cell: 0,
        };
        let lists = &mut self.plan.lists;
        let earlier = lists.events[row.index()].counters().len();
        let index = lists.counters.push(counter)?;
        lists.events[row.index()].source = Source::Counters(lists.counters.since(index - earlier));
        Ok(())
    }

    fn source_without_counter(
        &self,
        request: &EventRequest<'_>,
        encoded: &Encoded<'_>,
    ) -> Option<Source> {
        let has_no_pmu = encoded.pmu.is_core() && !self.machine().has_core_pmu();
        if encoded.lacks_layout || has_no_pmu && request.role == Role::Default {
            Some(Source::Unavailable(self.machine().no_pmu()))
        } else if let Some(reason) =
            encoded.missing.or(self.purpose.refusal(encoded, &request.spec))
        {
            Some(Source::Unavailable(reason))
        } else if request.spec.modifiers.wants_latency() {
            let typical = encoded.in_table().and_then(TableEvent::retirement_latency);
            Some(typical.map_or(Source::Unavailable(Missing::NoLatency), Source::Constant))
        } else if encoded.attr.has(Flag::ExcludeKernel)
            && modes(request, encoded) == Modes::KernelOnly
        {
            Some(Source::Unavailable(Missing::KernelExcluded))
        } else {
            None
        }
    }

    fn placement(&self, request: &EventRequest<'_>, pmu: Pmu<'_>) -> Placement {
        let names_cpus = cpu_terms(request.spec.terms).next().is_some();
        match (self.plan.counts_tasks(), pmu.kind()) {
            (_, PmuKind::Uncore) => Placement::WholeCpus,
            // The kernel lets a task's children inherit a sample buffer only if it is one CPU's.
            (true, _) if names_cpus || self.purpose.is_sampling() => Placement::TaskOnCpus,
            // Following the task, it would count on the PMU's other types of core too.
            (true, _) if pmu.is_shared() => Placement::TaskOnCpus,
            (true, _) => Placement::FollowsTask,
            (false, _) if request.cgroup.is_empty() => Placement::WholeCpus,
            (false, _) => Placement::CgroupOnCpus,
        }
    }

    /// The PMU's CPUs that are in the scope, and in the event's `cpu=` terms if it has any.
    fn cpus_for(&mut self, pmu: Pmu<'_>, terms: Option<Terms<'_>>) -> Result<Run, Error> {
        let (machine, scope) = (self.machine(), self.plan.outline.cpus);
        let is_named = |cpu| {
            let names_it = |term| match pmu_named(machine, term) {
                Some(pmu) => pmu.cpus().contains(cpu),
                None => lists_cpu(term, cpu),
            };
            cpu_terms(terms).next().is_none() || cpu_terms(terms).any(names_it)
        };
        let named = pmu.cpus().as_slice().iter().copied().filter(|&cpu| is_named(cpu));
        let lists = &self.plan.lists;
        let known = lists.counters.iter().rev().map(|counter| counter.cpus);
        let chosen = named.clone().filter(|&cpu| self.plan.is_in_scope(cpu));
        if let Some(same) = lists.cpus.find_run([scope].into_iter().chain(known), &chosen) {
            return Ok(same);
        }
        let start = lists.cpus.next_index();
        for cpu in named {
            if self.plan.is_in_scope(cpu) {
                self.plan.lists.cpus.push(cpu)?;
            }
        }
        Ok(self.plan.lists.cpus.since(start))
    }
}

fn pmu_named<'m>(machine: &'m Machine<'_>, name: Word<'_>) -> Option<Pmu<'m>> {
    machine.pmus().find(|pmu| pmu.name() == name.text)
}

fn cpu_terms(terms: Option<Terms<'_>>) -> impl Iterator<Item = Word<'_>> {
    let terms = terms.unwrap_or_default().iter();
    terms.filter(|term| term.name.text == "cpu").filter_map(|term| term.value)
}

fn modes(request: &EventRequest<'_>, encoded: &Encoded<'_>) -> Modes {
    let event = Generic::of(encoded.attr);
    if event.is_clock() {
        Modes::Ignored
    } else if event.is_schedulers() || encoded.in_kernel_only {
        Modes::KernelOnly
    } else if request.spec.modifiers.chooses_modes() {
        Modes::Chosen
    } else {
        Modes::Separable
    }
}
