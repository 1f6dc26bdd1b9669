//! Finding or adding the event that a formula names.

use pmuscope_expr::{Function, Op};

use super::{Call, Context, EventSource};
use crate::catalog::event_and_modifiers;
use crate::plan::draft::{EventRequest, timer_in};
use crate::plan::{CounterEntry, Draft, EventId, Inputs, Placement, Plan, Role, Slot, Source};
use crate::syntax::{EventSpec, Modifiers, parse_event};
use crate::table::TableEvent;
use crate::{Error, ErrorKind, Missing, Note, Pmu};

/// The source of events that gives each a counter, unless the plan has one for it already.
pub(crate) struct NewCounters;

impl<'a> EventSource<'a> for NewCounters {
    fn adds_counters(&self) -> bool {
        true
    }

    fn has_event(&self, draft: &Draft<'a>, spec: &EventSpec<'_>, context: Context<'a>) -> bool {
        if !context.adds_events {
            return same_meaning(draft, spec, context).is_some();
        }
        let mut is_counted = true;
        let resolved = draft.resolver.resolve(spec, context.core(), &mut |encoded, _| {
            // A hypervisor refuses these, though the guest's sysfs has the field.
            let is_refused = draft.machine().identity().is_virtualized()
                && encoded.in_table().is_some_and(counts_any_thread);
            // So Intel's tree is sampled with the events that stand in for the shares of `slots`.
            let is_barred = draft.purpose.refusal(&encoded, spec).is_some();
            is_counted &= encoded.missing.is_none() && !is_refused && !is_barred;
            Ok(())
        });
        resolved.is_ok() && is_counted
    }

    fn input(
        &mut self,
        draft: &mut Draft<'a>,
        name: &str,
        context: Context<'a>,
    ) -> Result<EventId, Error> {
        let spec = parse_event(name);
        if !context.adds_events && !spec.is_ok_and(|spec| timer_in(&spec).is_some()) {
            return same_meaning(draft, &spec?, context).ok_or(ErrorKind::UnknownEvent.into());
        }
        let checkpoint = draft.checkpoint();
        let role = if context.adds_events { Role::Input } else { Role::Hidden };
        let (cgroup, core) = (draft.only_cgroup()?, context.core());
        let added = match spec
            .and_then(|spec| draft.add_input(&EventRequest { spec, role, cgroup, core }))
        {
            Ok(added) => added,
            Err(error) if error.is_out_of_room() => return Err(error),
            Err(_) => {
                let reason = why_unknown(draft, name, context.metric.pmu);
                draft.plan.add_unavailable(name, "", reason)?
            }
        };
        if !matches!(draft.plan.event(added).source, Source::Counters(_) | Source::Timer(_)) {
            draft.plan.lists.events[added.index()].heading.role = Role::Hidden;
        }
        let same =
            draft.plan.event_ids().find(|&id| are_same(&draft.plan, id, added)).unwrap_or(added);
        if same != added {
            draft.roll_back(checkpoint);
        }
        Ok(same)
    }

    fn describe(&self, plan: &Plan<'a>, id: EventId, context: Context<'a>) -> Inputs {
        let event = plan.event(id);
        let Some(counter) = plan.counters_of(id).first() else {
            return Inputs {
                from_core_pmu: !matches!(event.source, Source::Timer(_)),
                ..Inputs::default()
            };
        };
        let own_cpus = context.metric.pmu.cpus();
        let has_other_cpus = plan.machine.is_hybrid()
            && !plan.cpus_of(counter).iter().all(|&cpu| own_cpus.contains(cpu));
        Inputs {
            first: Some(id),
            notes: event.notes.with(Note::OtherCoreTypes, has_other_cpus),
            from_core_pmu: plan.machine.pmu(counter.pmu).is_core(),
            from_task: counter.placement != Placement::WholeCpus,
            depth: 0,
        }
    }

    fn call(
        &mut self,
        draft: &mut Draft<'a>,
        (function, _, event): Call<'_>,
        _: Context<'a>,
    ) -> Result<Op<Slot>, Error> {
        Ok(match (function, draft.plan.event(event).counters().len()) {
            (_, 0) => Op::Symbol(Slot::Event(event)),
            (Function::SourceCount, instances) => Op::Number(instances.into()),
            _ => Op::Symbol(Slot::Readings(event)),
        })
    }
}

/// Whether an event is one of Intel's events that count for both threads of a core.
fn counts_any_thread(event: TableEvent<'_>) -> bool {
    event.terms().any(|term| term == ("any", 1))
}

fn why_unknown(draft: &Draft<'_>, name: &str, pmu: Pmu<'_>) -> Missing {
    let in_table = draft.resolver.catalog.table_event(event_and_modifiers(name).0);
    let needs_any_thread = in_table.is_some_and(counts_any_thread);
    match draft.machine().has_core_pmu() {
        _ if name.starts_with('#') => Missing::UnknownConstant,
        true if needs_any_thread && pmu.format("any").is_none() => Missing::NoAnyThread,
        true => Missing::NoSuchEvent,
        false => draft.machine().no_pmu(),
    }
}

fn are_same(plan: &Plan<'_>, a: EventId, b: EventId) -> bool {
    let (first, second) = (plan.event(a), plan.event(b));
    let opens =
        |counter: &CounterEntry| (counter.pmu, counter.attr, counter.cpus, counter.placement);
    let same_text = |a, b| plan.text(a) == plan.text(b);
    match first.source {
        Source::Counters(_) => {
            plan.counters_of(a).iter().map(opens).eq(plan.counters_of(b).iter().map(opens))
                && same_text(first.heading.cgroup, second.heading.cgroup)
        }
        // A default event may be left out of the rows, and a metric's input may not.
        source => {
            source == second.source
                && first.heading.role != Role::Default
                && same_text(first.heading.name, second.heading.name)
        }
    }
}

/// An event of the plan that means the same as a generic one: `cycles:up` for `cpu-cycles:u`.
fn same_meaning(draft: &Draft<'_>, spec: &EventSpec<'_>, context: Context<'_>) -> Option<EventId> {
    let mut wanted = None;
    let outcome = draft.resolver.resolve(spec, context.core(), &mut |encoded, _| {
        let counter = (encoded.pmu.id(), Modifiers::filters_of(encoded.attr));
        wanted = wanted.or(encoded.generic.map(|generic| (generic, counter)));
        Ok(())
    });
    let wanted = outcome.ok().and(wanted)?;
    draft.plan.event_ids().find(|&id| {
        let counter = draft.plan.counters_of(id).first();
        let counter = counter.map(|it| (it.pmu, Modifiers::filters_of(it.attr)));
        draft.plan.event(id).generic.zip(counter) == Some(wanted)
    })
}
