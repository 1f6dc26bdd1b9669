//! A plan that is being made, and what the events and formulas that are added to it depend on.

mod events;
mod literals;
mod needs;
mod sampling;

pub(super) use events::EventRequest;
pub(super) use literals::{Literal, UNKNOWN_LITERAL};
pub(super) use needs::CYCLES;
pub(super) use sampling::Purpose;

use super::{MachineRef, Outline, Places, Plan, PlanLists};
use crate::catalog::Timer;
use crate::kernel::Files;
use crate::resolve::Resolver;
use crate::syntax::{EventSpec, Selector, Word, cpu_ranges};
use crate::{Catalog, Error, ErrorKind, Kernel, Machine};

const SEVERAL_CGROUPS: &str = "several cgroups need an event each; metrics take only one";

/// Whose activity a plan counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope<'a> {
    /// The tasks of a [`Target`](crate::Target), wherever they run.
    Tasks,
    /// Everything on every online CPU.
    AllCpus,
    /// Everything on the CPUs of a list such as `0-3,8`.
    Cpus(&'a str),
}

/// An unfinished [`Plan`]: its counters are in no order, and its formulas have no schedule.
pub(crate) struct Draft<'a> {
    pub(crate) plan: Plan<'a>,
    pub(super) resolver: Resolver<'a>,
    pub(super) purpose: Purpose,
    pub(super) cgroups: &'a [&'a str],
    /// How many events the user has named, which is how perf pairs them with cgroups.
    pub(super) events_named: usize,
    pub(super) names_group_modifiers: bool,
    pub(super) is_smt_active: bool,
    /// `None` unless formulas take a thread to be alone on its core.
    pub(super) idle_siblings: Option<IdleSiblings>,
}

/// Why formulas take the other threads of a core to be idle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IdleSiblings {
    Assumed,
    Promised,
}

/// The lengths to go back to when something cannot be added after all.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint([usize; 7]);

impl<'a> Draft<'a> {
    /// An empty draft. Fails if the scope lists a CPU that is not online.
    pub(crate) fn new(
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
        scope: Scope<'_>,
        mut lists: PlanLists<'a>,
    ) -> Result<Self, Error> {
        let machine = catalog.machine();
        let list = if let Scope::Cpus(list) = scope { Some(Word::whole(list)) } else { None };
        if let Some(list) = list {
            check_cpus(machine, list)?;
        }
        let chosen = |cpu: &u32| list.is_none_or(|list| lists_cpu(list, *cpu));
        let cpus =
            lists.cpus.extend(machine.online_cpus().as_slice().iter().copied().filter(chosen))?;
        Ok(Self {
            plan: Plan {
                machine: MachineRef::Borrowed(machine),
                lists,
                places: Places::default(),
                outline: Outline {
                    builtin: catalog.builtin,
                    counts_tasks: scope == Scope::Tasks,
                    cpus,
                    ..Outline::default()
                },
            },
            resolver: Resolver { catalog, files: Files(kernel) },
            cgroups: &[],
            events_named: 0,
            names_group_modifiers: false,
            is_smt_active: machine.is_smt_active(),
            idle_siblings: None,
            purpose: Purpose::Counting,
        })
    }

    pub(super) fn machine(&self) -> &'a Machine<'a> {
        self.resolver.catalog.machine()
    }

    /// The cgroup of events that are not paired with one by position.
    pub(super) fn only_cgroup(&self) -> Result<&'a str, Error> {
        match self.cgroups {
            [] => Ok(""),
            [only] => Ok(only),
            _ => Err(ErrorKind::Cgroups(SEVERAL_CGROUPS).into()),
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let PlanLists { events, counters, metrics, formulas, ops, cpus, text, .. } =
            &self.plan.lists;
        Checkpoint([
            events.len(),
            counters.len(),
            metrics.len(),
            formulas.len(),
            ops.len(),
            cpus.len(),
            text.len(),
        ])
    }

    pub(super) fn roll_back(&mut self, checkpoint: Checkpoint) {
        let Checkpoint([events, counters, metrics, formulas, ops, cpus, text]) = checkpoint;
        let lists = &mut self.plan.lists;
        lists.events.truncate(events);
        lists.counters.truncate(counters);
        lists.metrics.truncate(metrics);
        lists.formulas.truncate(formulas);
        lists.ops.truncate(ops);
        lists.cpus.truncate(cpus);
        lists.text.truncate(text);
    }

    /// Runs `add`, and undoes it if it fails.
    pub(super) fn all_or_nothing<T>(
        &mut self,
        add: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (checkpoint, events_named) = (self.checkpoint(), self.events_named);
        add(self).inspect_err(|_| {
            self.roll_back(checkpoint);
            self.events_named = events_named;
        })
    }
}

fn check_cpus(machine: &Machine<'_>, list: Word<'_>) -> Result<(), Error> {
    list.split_at_commas().try_for_each(|part| {
        cpu_ranges(part).try_for_each(|range| {
            match range?.find(|&cpu| !machine.online_cpus().contains(cpu)) {
                Some(cpu) => Err(part.error(ErrorKind::NoSuchCpu(cpu))),
                None => Ok(()),
            }
        })
    })
}

fn lists_cpu(list: Word<'_>, cpu: u32) -> bool {
    cpu_ranges(list).flatten().any(|range| range.contains(&cpu))
}

/// The timer that an event names, such as `duration_time` or `tool/duration_time/`.
pub(super) fn timer_in(spec: &EventSpec<'_>) -> Option<Timer> {
    match (spec.selector, spec.terms) {
        (Selector::Name(Word { text: "tool", .. }), Some(terms)) => {
            Timer::named(terms.iter().next()?.name.text)
        }
        (Selector::Name(name), _) => Timer::named(name.text),
        _ => None,
    }
}
