//! The `#literals` of the metric language.

use pmuscope_expr::Name;

use super::Draft;
use crate::machine::{count_distinct, nominal_hz};
use crate::storage::short_text;
use crate::table::cpu_id_matches;
use crate::{ErrorKind, Location, Pmu};

pub(crate) const UNKNOWN_LITERAL: ErrorKind =
    ErrorKind::Formula(pmuscope_expr::ErrorKind::UnknownLiteral);

/// What a name after `#` stands for.
pub(crate) enum Literal {
    Value(f64),
    /// A literal of the language whose value this machine does not give.
    Unavailable,
    Unknown,
}

impl Draft<'_> {
    pub(crate) fn literal(&self, name: &str, pmu: Pmu<'_>) -> Literal {
        let Some(mut name) = short_text::<16>(name) else {
            return Literal::Unknown;
        };
        name.make_ascii_lowercase();
        let (machine, files) = (self.machine(), self.resolver.files);
        let value = match name.as_str() {
            "smt_on" => Some((self.is_smt_active && self.idle_siblings.is_none()).into()),
            "core_wide" => Some((self.is_core_wide() || self.idle_siblings.is_some()).into()),
            "target_cpu" => Some((!self.plan.counts_tasks()).into()),
            "num_cpus" | "num_cpus_online" | "num_cores" | "num_dies" | "num_packages"
                if self.guesses_topology() =>
            {
                self.count_in_file(&name)
            }
            "num_cpus" => Some(machine.present_cpus.into()),
            "num_cpus_online" => Some(machine.cpus().len() as f64),
            "num_cores" => Some(machine.cores().count() as f64),
            "num_dies" => Some(machine.count_distinct(|cpu| (cpu.socket, cpu.die)) as f64),
            "num_packages" => Some(machine.count_distinct(|cpu| cpu.socket) as f64),
            "has_pmem" => Some(machine.has_pmem(files).into()),
            "system_tsc_freq" => {
                machine.identity().tsc_hz().map(|hz| hz as f64).or_else(|| nominal_hz(files))
            }
            // KVM does not tell a guest the width.
            "slots" => {
                pmu.slots().or_else(|| self.resolver.catalog.layout(pmu)?.slots()).map(f64::from)
            }
            _ => return Literal::Unknown,
        };
        value.map_or(Literal::Unavailable, Literal::Value)
    }

    /// Whether the topology is a guess: the counts are imported, and the machine is assumed.
    pub(crate) fn guesses_topology(&self) -> bool {
        self.machine().is_assumed() && self.plan.is_imported()
    }

    /// The number of CPUs, cores, dies or sockets that the file names. It has at least one die and socket.
    fn count_in_file(&self, literal: &str) -> Option<f64> {
        let key = |place: &Location| match (literal, *place) {
            ("num_dies", Location::Core { socket, die, .. }) => Some((socket, die, 0)),
            ("num_dies", Location::Die { socket, die }) => Some((socket, Some(die), 0)),
            ("num_dies" | "num_packages", _) => Some((place.socket().unwrap_or(0), None, 0)),
            ("num_cores", Location::Core { socket, die, core }) => Some((socket, die, core)),
            ("num_cpus" | "num_cpus_online", Location::Cpu(cpu)) => Some((0, None, cpu)),
            _ => None,
        };
        Some(count_distinct(|| self.plan.places.iter().filter_map(key)) as f64)
            .filter(|&count| count > 0.0)
    }

    /// The value of `strcmp_cpuid_str(wanted)` for a metric of `pmu`.
    pub(crate) fn is_cpu(&self, wanted: Name<'_>, pmu: Pmu<'_>) -> bool {
        let own = pmu.identifier().filter(|_| pmu.is_core());
        let id = own.unwrap_or(self.machine().identity().id());
        short_text::<128>(wanted).is_some_and(|wanted| cpu_id_matches(&wanted, id))
    }

    /// Whether a thread is counted whose sibling on the same core is not.
    pub(crate) fn shares_cores(&self) -> bool {
        self.is_smt_active && !self.is_core_wide()
    }

    /// Whether every thread of each counted core is counted.
    fn is_core_wide(&self) -> bool {
        let is_like_sibling = |cpu: &crate::machine::Cpu| {
            self.plan.is_in_scope(cpu.number) == self.plan.is_in_scope(cpu.first_sibling)
        };
        let machine = self.machine();
        !self.plan.counts_tasks()
            && self.cgroups.is_empty()
            && (!self.is_smt_active || machine.cpus().iter().all(is_like_sibling))
    }
}
