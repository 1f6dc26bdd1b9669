use super::MachineLists;
use super::midr::Midr;
use super::pmu_name::{family, names_instance, without_uncore};
use crate::CpuList;
use crate::storage::{Run, Text};
use crate::syntax::{glob_matches, is_glob};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PmuId(pub(crate) u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub(crate) enum PmuKind {
    /// The counters of one type of core.
    Core,
    /// Counts for tasks or CPUs without a hardware counter, so it never multiplexes.
    #[default]
    Software,
    /// Counts for a part of the machine, through the CPUs of its `cpumask`, and never for a task.
    Uncore,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PmuEntry {
    pub(crate) name: Text,
    pub(crate) kind: PmuKind,
    pub(crate) pmu_type: u32,
    /// A second name, as Intel's discovered uncore units have. For a shared PMU, the kernel's.
    pub(crate) other_name: Text,
    /// The MIDR of an Arm core type, or the `identifier` of an uncore unit.
    pub(crate) identifier: Text,
    pub(crate) slots: Option<u8>,
    pub(crate) cpus: Run,
    pub(crate) formats: Run,
    pub(crate) events: Run,
}

/// A file of a PMU's `format` or `events` folder. Each folder is sorted by name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute {
    pub(crate) name: Text,
    pub(crate) content: Text,
}

/// A performance monitoring unit: a set of counters with its own events and bit layout.
#[derive(Clone, Copy, Debug)]
pub struct Pmu<'m> {
    lists: &'m MachineLists<'m>,
    id: PmuId,
}

/// An event that the kernel names in a PMU's `events` folder.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alias<'m> {
    pmu: Pmu<'m>,
    pub(crate) name: &'m str,
    pub(crate) terms: &'m str,
}

/// Files with these endings describe the event before the dot.
const PROPERTIES: [&str; 4] = [".scale", ".unit", ".snapshot", ".per-pkg"];

/// Whether a core PMU is Arm's. Those of all other architectures have names that start with `cpu`.
pub(super) fn is_arms_name(name: &str) -> bool {
    !name.starts_with("cpu")
}

impl<'m> Pmu<'m> {
    pub(super) fn new(lists: &'m MachineLists<'m>, id: PmuId) -> Self {
        Self { lists, id }
    }

    /// The kernel's name for it, such as `cpu` or `uncore_imc_0`.
    ///
    /// Where the kernel has one PMU for several types of core, each type is a `Pmu`, and its name
    /// ends in the core's: `armv8_pmuv3_0_cortex_a55`.
    pub fn name(self) -> &'m str {
        self.lists.text.str(self.entry().name)
    }

    /// Whether it counts what one type of core does.
    pub fn is_core(self) -> bool {
        self.kind() == PmuKind::Core
    }

    /// The CPUs on which its counters are opened.
    pub fn cpus(self) -> CpuList<'m> {
        CpuList(self.lists.cpu_numbers.run(self.entry().cpus))
    }

    fn entry(self) -> &'m PmuEntry {
        &self.lists.pmus[self.id.0 as usize]
    }

    pub(crate) fn id(self) -> PmuId {
        self.id
    }

    /// Whether the kernel counts its events by itself, so that they are never multiplexed.
    #[doc(hidden)]
    pub fn is_software(self) -> bool {
        self.kind() == PmuKind::Software
    }

    pub(crate) fn kind(self) -> PmuKind {
        self.entry().kind
    }

    pub(crate) fn is_arm(self) -> bool {
        self.is_core() && is_arms_name(self.name())
    }

    /// Whether its driver is that for version 3 of Arm's PMU, which came with Armv8.
    pub(crate) fn is_arm_v3(self) -> bool {
        self.is_core() && ["armv8_", "armv9_"].iter().any(|start| self.name().starts_with(start))
    }

    /// The part number of its cores, if they are Arm's own design.
    pub(crate) fn arm_part(self) -> Option<u16> {
        Midr::parse(self.identifier().filter(|_| self.is_arm())?)?.arm_part()
    }

    /// Whether the kernel has one PMU for this type of core and another.
    pub(crate) fn is_shared(self) -> bool {
        let cores = self.lists.pmus.iter().take_while(|pmu| pmu.kind == PmuKind::Core);
        cores.filter(|pmu| pmu.pmu_type == self.pmu_type()).nth(1).is_some()
    }

    /// The number in its `type` file, by which an [`Attr`](crate::Attr) names it.
    pub fn pmu_type(self) -> u32 {
        self.entry().pmu_type
    }

    pub(crate) fn identifier(self) -> Option<&'m str> {
        Some(self.lists.text.str(self.entry().identifier)).filter(|text| !text.is_empty())
    }

    pub(crate) fn slots(self) -> Option<u8> {
        self.entry().slots
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'m str> {
        let other = self.lists.text.str(self.entry().other_name);
        [self.name(), other].into_iter().filter(|name| !name.is_empty())
    }

    pub(crate) fn format(self, field: &str) -> Option<&'m str> {
        self.formats().find(|(name, _)| *name == field).map(|(_, bits)| bits)
    }

    pub(crate) fn aliases(self) -> impl Iterator<Item = Alias<'m>> + Clone {
        self.files(self.entry().events)
            .filter(|(name, _)| !PROPERTIES.iter().any(|ending| name.ends_with(ending)))
            .map(move |(name, terms)| Alias { pmu: self, name, terms })
    }

    pub(crate) fn alias(self, wanted: &str) -> Option<Alias<'m>> {
        self.aliases().find(|alias| alias.name.eq_ignore_ascii_case(wanted))
    }

    fn files(self, folder: Run) -> impl Iterator<Item = (&'m str, &'m str)> + Clone {
        let text = &self.lists.text;
        self.lists
            .attributes
            .run(folder)
            .iter()
            .map(|file| (text.str(file.name), text.str(file.content)))
    }
}

#[doc(hidden)]
impl<'m> Pmu<'m> {
    /// The PMU's fields and their bits, such as `("umask", "config:8-15")`.
    pub fn formats(self) -> impl Iterator<Item = (&'m str, &'m str)> + Clone {
        self.files(self.entry().formats)
    }

    /// Whether `pattern` selects it in an event: by name or wildcard, with or without `uncore_`
    /// and the instance number.
    pub fn is_selected_by(self, pattern: &str) -> bool {
        self.names().any(|name| {
            if is_glob(pattern) {
                glob_matches(pattern, name) || glob_matches(pattern, without_uncore(name))
            } else {
                names_instance(pattern, name)
            }
        })
    }

    /// The name that its instances share. Each core type stands alone.
    pub fn family(self) -> &'m str {
        if self.is_core() { self.name() } else { family(self.name()) }
    }
}

impl<'m> Alias<'m> {
    fn property(self, ending: &str) -> Option<&'m str> {
        let mut files = self.pmu.files(self.pmu.entry().events);
        files.find(|(name, _)| name.strip_prefix(self.name) == Some(ending)).map(|(_, value)| value)
    }

    pub(crate) fn scale(self) -> f64 {
        self.property(".scale").and_then(pmuscope_expr::parse_decimal).unwrap_or(1.0)
    }

    pub(crate) fn unit(self) -> &'m str {
        self.property(".unit").unwrap_or_default()
    }

    /// Whether it reads a level, such as a temperature, rather than a running count.
    pub(crate) fn is_gauge(self) -> bool {
        self.property(".snapshot").is_some()
    }
}
