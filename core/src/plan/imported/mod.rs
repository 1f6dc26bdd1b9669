//! Binding formulas to imported counts: those of another tool, or of a recording. Nothing is opened.
//!
//! Each name in a formula becomes a placeholder: a hidden event that has no count. When the plan is
//! finished, every metric is told which of the imported events to load in its place.

mod choice;
mod events;
mod identity;
mod incomplete;
mod spelling;
mod steps;

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use pmuscope_expr::{Function, Op, Symbol};

pub use events::GivenEvent;

use super::bind::{Call, Context, EventSource};
use super::draft::{EventRequest, timer_in};
use super::{Draft, EventId, Inputs, Plan, Role, Slot, Source};
use crate::resolve::Resolver;
use crate::syntax::{EventSpec, parse_event};
use crate::trust::Notes;
use crate::{Error, Location, Machine, Missing, Note, Pmu};
use identity::Identity;

/// The source of events that matches a formula's names with imported counts.
pub(crate) struct Importer<'a> {
    resolver: Resolver<'a>,
    /// The imported events, in the order in which they were opened.
    events: Vec<ImportedEvent>,
    /// The file's name for its one core PMU, which an assumed machine may call otherwise.
    only_core: Option<String>,
    /// What formulas name, by spelling and core PMU. Each is wanted often, and is slow to look up.
    wanted: BTreeMap<[String; 2], Identity>,
    figures: Vec<incomplete::Figure>,
}

#[derive(Debug)]
struct ImportedEvent {
    id: EventId,
    identity: Identity,
    multiplexing: Multiplexing,
}

/// What the events of one group have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Multiplexing {
    /// The event's group, or its share of the time. `None` if it was never multiplexed.
    key: Option<u64>,
    time_running_ns: Option<f64>,
}

impl<'a> Importer<'a> {
    fn empty(resolver: Resolver<'a>, only_core: Option<String>) -> Self {
        Self {
            resolver,
            events: Vec::new(),
            only_core,
            wanted: BTreeMap::new(),
            figures: Vec::new(),
        }
    }

    /// An importer of a recording's events, whose encodings and groups are known.
    #[cfg(feature = "replay")]
    pub(super) fn of_recording(draft: &Draft<'a>) -> Self {
        let (mut importer, plan) = (Self::empty(draft.resolver, None), &draft.plan);
        for id in plan.event_ids().filter(|&id| plan.event(id).heading.role != Role::Hidden) {
            let counter = plan.counters_of(id).first();
            let on_core = counter.filter(|it| plan.machine.pmu(it.pmu).is_core());
            let multiplexing =
                Multiplexing { key: on_core.map(|it| it.group.0.into()), time_running_ns: None };
            importer.events.push(ImportedEvent {
                id,
                identity: importer.identify_recorded(plan, id),
                multiplexing,
            });
        }
        importer
    }

    fn machine(&self) -> &'a Machine<'a> {
        self.resolver.catalog.machine()
    }

    /// The imported events that a formula's name may stand for. One clock will do for the other.
    fn matches(&self, wanted: &Identity) -> Vec<&ImportedEvent> {
        let having = |test: fn(&Identity, &Identity) -> bool| -> Vec<_> {
            self.events.iter().filter(|it| test(wanted, &it.identity)).collect()
        };
        let same = having(Identity::is_served_by);
        let mut found = if same.is_empty() { having(Identity::are_clocks) } else { same };
        // A clock with `:u` has the same time as one without, and a note that the other is spared.
        if wanted.is_clock() && found.iter().any(|it| it.identity.sides.is_empty()) {
            found.retain(|it| it.identity.sides.is_empty());
        }
        found
    }

    /// The identity of the event that a placeholder stands for.
    fn wanted_by(&self, plan: &Plan<'_>, input: EventId) -> Cow<'_, Identity> {
        let heading = plan.event(input).heading;
        self.wanted(plan.text(heading.name), plan.text(heading.pmu))
    }

    fn wanted(&self, name: &str, pmu: &str) -> Cow<'_, Identity> {
        if let Some(known) = self.wanted.get(&[name.into(), pmu.into()]) {
            return Cow::Borrowed(known);
        }
        let core = self.machine().core_pmus().find(|core| core.name() == pmu);
        Cow::Owned(self.identify(name, core.map(Pmu::id)).0)
    }
}

impl<'a> EventSource<'a> for Importer<'a> {
    fn adds_counters(&self) -> bool {
        false
    }

    fn has_event(&self, draft: &Draft<'a>, spec: &EventSpec<'_>, context: Context<'a>) -> bool {
        let found = self.matches(&self.identify(spec.whole.text, context.core()).0);
        found.iter().any(|it| !matches!(draft.plan.event(it.id).source, Source::Unavailable(_)))
    }

    fn input(
        &mut self,
        draft: &mut Draft<'a>,
        name: &str,
        context: Context<'a>,
    ) -> Result<EventId, Error> {
        let (plan, core) = (&draft.plan, context.core());
        let pmu = if core.is_some() { context.metric.pmu.name() } else { "" };
        let spec = parse_event(name).ok();
        let timer = spec.filter(|spec| timer_in(spec).is_some());
        let is_same = |&id: &EventId| {
            let heading = plan.event(id).heading;
            heading.role == Role::Hidden
                && plan.text(heading.name) == name
                && (timer.is_some() || plan.text(heading.pmu) == pmu)
        };
        if let Some(known) = plan.event_ids().find(is_same) {
            return Ok(known);
        }
        let hidden = |spec| EventRequest { spec, role: Role::Hidden, cgroup: "", core };
        if let Some(spec) = timer {
            return draft.add_input(&hidden(spec));
        }
        if let Some(spec) = spec.filter(|spec| spec.modifiers.wants_latency())
            && !self.has_event(draft, &spec, context)
            && let Ok(typical_latency) = draft.add_input(&hidden(spec))
        {
            return Ok(typical_latency);
        }
        let reason =
            if name.starts_with('#') { Missing::UnknownConstant } else { Missing::NotInFile };
        let identity = self.wanted(name, pmu).into_owned();
        self.wanted.insert([name.into(), pmu.into()], identity);
        draft.plan.add_unavailable(name, pmu, reason)
    }

    fn describe(&self, plan: &Plan<'a>, input: EventId, _: Context<'a>) -> Inputs {
        if !is_placeholder(plan, input) {
            return Inputs { notes: plan.event(input).notes, ..Inputs::default() };
        }
        let wanted = self.wanted_by(plan, input);
        let from_core_pmu = wanted.core.is_some();
        Inputs {
            first: self.matches(&wanted).first().map(|found| found.id),
            notes: Notes::default().with(Note::OtherCoreTypes, !from_core_pmu),
            from_core_pmu,
            ..Inputs::default()
        }
    }

    /// The answer comes from the file, or else from a machine that is real.
    fn call(
        &mut self,
        draft: &mut Draft<'a>,
        (function, name, input): Call<'_>,
        context: Context<'a>,
    ) -> Result<Op<Slot>, Error> {
        let wanted = self.wanted_by(&draft.plan, input);
        let copies = choice::candidates(&self.matches(&wanted));
        let Some(parts) = copies.first().map(|copy| copy.parts.len()) else {
            return Ok(Op::Symbol(Slot::Event(input)));
        };
        let is_source_count = function == Function::SourceCount;
        if !is_source_count && *draft.plan.places != [Location::All] {
            return Ok(Op::Symbol(Slot::Readings(input)));
        }
        let is_known = !self.machine().is_assumed() || is_source_count && wanted.core.is_some();
        Ok(match draft.sources(name, context.core()).ok().filter(|_| is_known) {
            _ if is_source_count && parts > 1 => Op::Number(parts as f64),
            Some((instances, _)) if is_source_count => Op::Number(instances as f64),
            Some((_, readings)) => Op::Number(readings as f64),
            None => {
                let call = alloc::format!("{}", Symbol::Call(function, name));
                let unknown = draft.plan.add_unavailable(&call, "", Missing::UnknownConstant)?;
                Op::Symbol(Slot::Event(unknown))
            }
        })
    }
}

fn is_placeholder(plan: &Plan<'_>, event: EventId) -> bool {
    plan.event(event).source == Source::Unavailable(Missing::NotInFile)
}
