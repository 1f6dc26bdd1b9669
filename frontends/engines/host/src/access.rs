//! Finding out what this user cannot count, by opening it.

use std::collections::{BTreeSet, HashMap};

use pmuscope_core::{
    Counters, Error, EventInfo, Machine, MetricInfo, Missing, Plan, Planner, Scope, Target,
};

use crate::host::{Host, Origin};
use crate::measure::Subject;

/// A cache of which events and metrics this user cannot count, found by opening each for a task.
pub struct Access<'h> {
    host: Option<&'h Host>,
    /// The outcome of each trial open, by its class of events.
    tried: HashMap<String, Option<Missing>>,
}

impl<'h> Access<'h> {
    /// Lends an `Access` to `tries`. With no host, or one that is not live, it finds no refusals.
    pub fn with<T>(host: Option<&'h Host>, tries: impl FnOnce(&mut Self) -> T) -> T {
        let host = host.filter(|host| host.origin == Origin::Live);
        // Unless one hardware counter stays open, the driver sets its buffers up anew for each try.
        let _cycles = host.and_then(|host| {
            let plan = plan(host, Scope::Tasks, |it| it.add_events("cycles")).ok()?;
            Counters::open(host.kernel(), &plan, Target::CallingThread).ok()
        });
        tries(&mut Self { host, tried: HashMap::new() })
    }

    /// A name that all the events share for which one trial open answers.
    ///
    /// An uncore unit may have thousands of events in its table, and they need the same rights.
    pub fn class_of_event(event: EventInfo<'_>, machine: &Machine<'_>) -> String {
        let pmu = event.pmu();
        let is_on_core = machine.pmus().any(|it| it.is_core() && it.name() == pmu);
        if event.topic().is_some() && !event.is_generic() && !is_on_core {
            format!("{pmu}/")
        } else {
            format!("{pmu}/{}/", event.name())
        }
    }

    /// The class of a tracepoint, which takes long to close: a software event of the same side.
    pub fn class_of_tracepoint(name: &str) -> &'static str {
        if name.starts_with("syscalls:") { "page-faults" } else { "context-switches" }
    }

    /// Why the event cannot be counted. `None` if it can.
    pub fn of_event(&mut self, event: EventInfo<'_>) -> Option<Missing> {
        let class = Self::class_of_event(event, self.host?.machine());
        self.of_class(class, &format!("{}/{}/", event.pmu(), event.name()))
    }

    /// Why the tracepoint cannot be counted. `None` if it can.
    pub fn of_tracepoint(&mut self, name: &str) -> Option<Missing> {
        let event = Self::class_of_tracepoint(name);
        self.of_class(event.to_owned(), event)
    }

    /// Why the metric cannot be counted. `None` if it can.
    pub fn of_metric(&self, metric: MetricInfo<'_>) -> Option<Missing> {
        for_command(self.host?, |planner| planner.add_metrics(metric.name()))
    }

    fn of_class(&mut self, class: String, event: &str) -> Option<Missing> {
        let host = self.host?;
        *self.tried.entry(class).or_insert_with(|| for_command(host, |it| it.add_events(event)))
    }
}

impl Host {
    /// Why what `add` plans cannot be counted for `subject`, with the event that a metric lacks.
    ///
    /// `None` if it can. Fails if it cannot be planned. Nothing is started.
    pub fn refusal(
        &self,
        subject: &Subject,
        add: impl Fn(&mut Planner<'_>) -> Result<(), Error>,
    ) -> Result<Option<(Missing, Option<String>)>, Error> {
        // One CPU of each PMU, or one thread, answers for the rest.
        let first_cpus;
        let (scope, target) = match subject {
            Subject::System => {
                let firsts = self.machine().pmus().filter_map(|pmu| pmu.cpus().as_slice().first());
                let firsts: BTreeSet<_> = firsts.map(u32::to_string).collect();
                first_cpus = Vec::from_iter(firsts).join(",");
                (Scope::Cpus(&first_cpus), Target::Cpus)
            }
            Subject::Cpus(list) => (Scope::Cpus(list), Target::Cpus),
            Subject::Processes(ids) | Subject::Threads(ids) => (Scope::Tasks, Target::Threads(ids)),
            Subject::Command(_) => (Scope::Tasks, Target::CallingThread),
        };
        // Tasks that have gone, or a want of descriptors, say nothing about the events.
        Ok(plan(self, scope, add)?.refusal(self.kernel(), target).unwrap_or(None))
    }
}

/// The refusal for any command. What cannot be planned, as for want of a parameter, has none.
fn for_command(
    host: &Host,
    add: impl Fn(&mut Planner<'_>) -> Result<(), Error>,
) -> Option<Missing> {
    let (reason, _) = host.refusal(&Subject::Command(Vec::new()), add).ok()??;
    Some(reason)
}

fn plan<'h>(
    host: &'h Host,
    scope: Scope<'_>,
    add: impl Fn(&mut Planner<'h>) -> Result<(), Error>,
) -> Result<Plan<'h>, Error> {
    let mut planner = host.planner(scope)?;
    planner.set_thresholds(false);
    add(&mut planner)?;
    planner.finish()
}
