//! The things that are tried.

use pmuscope_core::internal::{Files, each_tracepoint};
use pmuscope_core::{Errno, Flag, Missing, NodeInfo, Pmu, Rate, Row, Scope};

use super::capacity::Capacity;
use super::trial::{A_MOMENT, A_WHILE, Trial, cause};
use super::{Check, facts};

/// What `record` takes for each CPU, and the kernel grants every user unless told otherwise.
const BUFFER_BYTES: usize = 512 << 10;

/// About what two levels of top-down open.
const DESCRIPTORS_PER_CPU: u64 = 32;

const DIRECT_READS: &str = "direct reads";

type Outcome = Result<String, Missing>;

impl Trial<'_> {
    pub(super) fn examine(self, capacities: &[Result<Capacity, Missing>]) -> Vec<Check> {
        self.system.move_to(self.catalog.machine().online_cpus());
        // It comes first, since it raises the soft limit for the rest.
        let descriptors = self.descriptors();
        let process = self.counts(Scope::Tasks, "page-faults");
        let hardware = self.hardware();
        // What needs more cannot work without the least, and for the same cause.
        let given =
            |least: &Outcome, rest: &dyn Fn() -> Outcome| least.clone().and_then(|_| rest());
        let checks = [
            (Check::TABLE, facts::tables(self.catalog)),
            ("a process", process.clone()),
            ("kernel side", self.counts(Scope::Tasks, "page-faults:k")),
            ("whole system", self.counts(Scope::AllCpus, "page-faults")),
            ("tracepoints", given(&process, &|| self.tracepoints())),
            (Check::HARDWARE, hardware.clone()),
            (Check::ALL_COUNTERS, given(&hardware, &|| self.all_counters(capacities))),
            (DIRECT_READS, given(&hardware, &|| self.direct_reads())),
            ("top-down", given(&hardware, &|| self.topdown())),
            (
                "sampling",
                given(&process, &|| self.buffers().and_then(|_| self.samples("cpu-clock"))),
            ),
            ("hardware sampling", given(&hardware, &|| self.samples("cycles"))),
            ("kernel symbols", self.kernel_symbols()),
            ("descriptors", descriptors),
        ];
        // Only a program on the machine itself can read its registers.
        let applies = |name| name != DIRECT_READS || self.system.kernel().link().is_none();
        checks
            .into_iter()
            .filter(|it| applies(it.0))
            .map(|(name, it)| Check::new(name, it))
            .collect()
    }

    fn counts(self, scope: Scope<'_>, event: &str) -> Outcome {
        let plan = self.plan(scope, |planner| planner.add_events(event))?;
        self.open(&plan)?;
        let results = self.measure(&plan, A_MOMENT)?;
        // The thread was on only one type of core.
        let value = results.counts().map(Row::value).reduce(Result::or);
        value.unwrap_or(Err(Missing::Unsupported)).map(|_| String::new())
    }

    /// A hypervisor may let an event open, and never count it.
    fn hardware(self) -> Outcome {
        self.counts(Scope::Tasks, "instructions")?;
        let plan = self.plan(Scope::Tasks, |planner| planner.add_events("instructions"))?;
        self.on_each_core_type(&|pmu| {
            let results = self.measure(&plan, A_MOMENT)?;
            let mut counts = results.counts().filter(|row| is_of(*row, pmu));
            match counts.next().map(Row::value).transpose()? {
                Some(0.0) => Err(Missing::NotImplemented),
                _ => Ok(()),
            }
        })
    }

    /// Runs `trial` on each type of core that this process may run on.
    fn on_each_core_type(self, trial: &dyn Fn(Pmu<'_>) -> Result<(), Missing>) -> Outcome {
        let mut reachable =
            facts::core_pmus(self.catalog).filter(|it| self.system.move_to(it.cpus()));
        reachable.try_for_each(trial).map(|()| String::new())
    }

    fn samples(self, event: &str) -> Outcome {
        let plan = self.plan(Scope::Tasks, |planner| {
            planner.set_sampling(Some(Rate::Period(1_000_000)));
            planner.add_events(event)
        })?;
        self.open(&plan)?;
        let machine = self.catalog.machine();
        for counter in plan.counters() {
            let pmu = machine.pmus().find(|pmu| pmu.name() == counter.pmu() && pmu.is_core());
            let attr = counter.attr().with(Flag::ExcludeKernel, true).with(Flag::Disabled, true);
            let cpus = pmu.map_or(machine.online_cpus(), Pmu::cpus);
            if self.system.move_to(cpus)
                && !self.system.takes_samples(&attr, cpus).map_err(Missing::Refused)?
            {
                return Err(Missing::NoOverflowInterrupt { lacks_sscofpmf: false });
            }
        }
        Ok(String::new())
    }

    fn buffers(self) -> Outcome {
        match self.system.map_buffers(self.catalog.machine().online_cpus(), BUFFER_BYTES) {
            Ok(()) => Ok(String::new()),
            Err(Errno::EPERM | Errno::ENOMEM) => Err(Missing::LockedMemory),
            Err(Errno::EMFILE) => Err(Missing::DescriptorLimit),
            Err(errno) => Err(Missing::Refused(errno)),
        }
    }

    /// One in the scheduler is in every kernel that has any.
    fn tracepoints(self) -> Outcome {
        let mut known = 0_usize;
        each_tracepoint(self.system.kernel(), |_, _| known += 1).map_err(cause)?;
        self.counts(Scope::Tasks, "sched:sched_switch").map(|_| format!("{known} of them"))
    }

    fn all_counters(self, capacities: &[Result<Capacity, Missing>]) -> Outcome {
        // A type of core that this process may not run on says nothing about the counters.
        for capacity in capacities.iter().filter(|it| !matches!(it, Err(Missing::NotOnTheseCpus))) {
            if let Some(holder) = (*capacity)?.holder(self.catalog.machine().has_watchdog()) {
                return Err(holder);
            }
        }
        Ok(String::new())
    }

    fn direct_reads(self) -> Outcome {
        let plan = self.plan(Scope::Tasks, |planner| planner.add_events("instructions"))?;
        if self.system.reads_directly(&plan) {
            return Ok(String::new());
        }
        let kernel = self.system.kernel();
        let is_off = |setting: Option<String>| setting.is_some_and(|it| it.trim() == "0");
        let rdpmc = |pmu: Pmu<'_>| {
            Files(kernel).text(&format!("/sys/bus/event_source/devices/{}/rdpmc", pmu.name()))
        };
        Err(if facts::core_pmus(self.catalog).nth(1).is_some() {
            Missing::SeveralCoreTypes
        } else if facts::core_pmus(self.catalog).map(rdpmc).any(is_off) {
            Missing::NoDirectReads { is_rdpmc: true }
        } else if is_off(Files(kernel).setting("perf_user_access")) {
            Missing::NoDirectReads { is_rdpmc: false }
        } else {
            Missing::Unsupported
        })
    }

    fn topdown(self) -> Outcome {
        let nodes = facts::core_pmus(self.catalog).flat_map(|pmu| self.catalog.topdown_nodes(pmu));
        let Some(levels) = nodes.clone().map(NodeInfo::level).max() else {
            return facts::tables(self.catalog).and(Err(Missing::NoTopdownTree));
        };
        self.on_each_core_type(&|pmu| {
            // The probe, too, sees only the type of core that it runs on.
            let plan = self.plan(Scope::Tasks, |planner| {
                planner.assume_idle_siblings()?;
                planner.add_topdown(|node| node.level() == 1)
            })?;
            let results = self.measure_in_parts(&plan, A_WHILE)?;
            let mut level_1 = results.metrics().filter(|row| is_of(*row, pmu));
            level_1.try_for_each(|row| row.value().map(drop))
        })?;
        let whose =
            if nodes.clone().all(NodeInfo::is_builtin_model) { ", by our own model" } else { "" };
        Ok(format!("to level {levels}{whose}"))
    }

    fn kernel_symbols(self) -> Outcome {
        let paranoid = self.catalog.machine().paranoid();
        facts::kernel_symbols(self.system.kernel(), paranoid).map(|()| String::new())
    }

    fn descriptors(self) -> Outcome {
        let limit = self.system.descriptor_limit().map_err(Missing::Refused)?;
        let cpus = self.catalog.machine().online_cpus().as_slice().len() as u64;
        if limit < cpus * DESCRIPTORS_PER_CPU {
            return Err(Missing::DescriptorLimit);
        }
        Ok(format!("{limit}, or {} events on every CPU", limit / cpus))
    }
}

/// Whether a row is of this type of core. Where there is only one, rows may name none.
fn is_of(row: Row<'_>, pmu: Pmu<'_>) -> bool {
    row.pmu().is_none_or(|name| name == pmu.name())
}
