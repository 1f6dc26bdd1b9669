//! The named events of a machine, and the timers that are named like events.

use core::fmt;

use super::{Catalog, Definition, common_unit};
use crate::Pmu;
use crate::machine::family;
use crate::next_only::next_only;
use crate::table::{TableEvent, Unit};

/// An event, as `list` shows it.
#[derive(Clone, Copy, Debug)]
pub struct EventInfo<'a> {
    pmu_name: &'a str,
    table_pmu: Option<&'a str>,
    origin: Origin<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Origin<'a> {
    Counter(Pmu<'a>, Definition<'a>),
    Timer(Timer),
}

impl<'a> Catalog<'a> {
    /// Every named event, PMU by PMU. The instances of an uncore unit give each event once.
    ///
    /// Those that an Arm core is known not to count are left out. Tracepoints are not among them:
    /// see [`each_tracepoint`](crate::internal::each_tracepoint).
    pub fn events(&self) -> impl Iterator<Item = EventInfo<'a>> + use<'a> {
        let catalog = *self;
        self.events_of_all(self.machine.pmus()).filter(move |event| match event.origin {
            Origin::Counter(pmu, definition) => catalog.implements(pmu, definition),
            Origin::Timer(_) => true,
        })
    }

    /// Every name and alias that a plan accepts, those of a core PMU that is missing too.
    #[doc(hidden)]
    pub fn event_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let events = self.events_of_all(self.machine.all_pmus());
        events.flat_map(|event| core::iter::once(event.name()).chain(event.aliases()))
    }

    fn events_of_all(
        self,
        pmus: impl Iterator<Item = Pmu<'a>>,
    ) -> impl Iterator<Item = EventInfo<'a>> {
        let timers = Timer::ALL.map(|timer| EventInfo {
            pmu_name: "tool",
            table_pmu: None,
            origin: Origin::Timer(timer),
        });
        pmus.flat_map(move |pmu| self.events_of(pmu)).chain(timers)
    }

    fn events_of(self, pmu: Pmu<'a>) -> impl Iterator<Item = EventInfo<'a>> {
        let twin = self
            .machine
            .pmus()
            .find(|other| other.family() == pmu.family() && other.id() < pmu.id());
        let info = move |pmu_name, table_pmu, definition| EventInfo {
            pmu_name,
            table_pmu,
            origin: Origin::Counter(pmu, definition),
        };
        let in_table =
            move |name: &str| self.vendor_units(pmu).any(|unit| unit.event(name).is_some());

        let generic = common_unit(pmu).into_iter().flat_map(Unit::events).filter(move |&event| {
            let longer = |other: TableEvent<'_>| other.name().len() > event.name().len();
            !synonyms(pmu, event).any(longer)
                && pmu.alias(event.name()).is_none()
                && !in_table(event.name())
        });
        let from_sysfs = pmu.aliases().filter(move |alias| {
            twin.is_none_or(|twin| twin.alias(alias.name).is_none()) && !in_table(alias.name)
        });
        let from_tables = self
            .vendor_units(pmu)
            .filter(move |unit| {
                twin.is_none_or(|twin| {
                    !self.vendor_units(twin).any(|seen| seen.pmu() == unit.pmu())
                })
            })
            .flat_map(move |unit| {
                let table_pmu = unit.pmu();
                let one_instance = family(table_pmu) != table_pmu;
                let pmu_name = if one_instance { pmu.name() } else { pmu.family() };
                unit.events()
                    .map(move |event| info(pmu_name, Some(table_pmu), Definition::Table(event)))
            });
        generic
            .map(Definition::Table)
            .chain(from_sysfs.map(Definition::Sysfs))
            .map(move |definition| info(pmu.family(), None, definition))
            .chain(from_tables)
    }
}

/// The other generic names with the same encoding.
fn synonyms<'a>(
    pmu: Pmu<'_>,
    event: TableEvent<'a>,
) -> impl Iterator<Item = TableEvent<'a>> + use<'a> {
    let same = move |other: &TableEvent<'_>| {
        other.name() != event.name() && other.terms().eq(event.terms())
    };
    let generic: Option<Unit<'a>> = common_unit(pmu);
    next_only(generic.into_iter().flat_map(Unit::events).filter(same))
}

impl<'a> EventInfo<'a> {
    /// The name. Letter case does not matter when it is typed.
    pub fn name(self) -> &'a str {
        match self.origin {
            Origin::Counter(_, Definition::Table(event)) => event.name(),
            Origin::Counter(_, Definition::Sysfs(alias)) => alias.name,
            Origin::Timer(timer) => timer.name(),
        }
    }

    /// The PMU's name, without an instance number if all instances have the event.
    pub fn pmu(self) -> &'a str {
        self.pmu_name
    }

    /// What it counts, if its table was made with descriptions. The built-in ones have none, to stay
    /// small: `pmuscope_tablegen::Glossary` has them all.
    pub fn description(self) -> Option<&'a str> {
        self.in_table()
            .and_then(TableEvent::description)
            .or_else(|| self.generic()?.1.description())
    }

    /// The unit of its scaled count, or nothing for a plain number of events.
    pub fn unit(self) -> &'a str {
        match self.origin {
            Origin::Counter(_, Definition::Table(event)) => event.unit(),
            Origin::Counter(_, Definition::Sysfs(alias)) => alias.unit(),
            Origin::Timer(_) => Timer::UNIT,
        }
    }

    fn in_table(self) -> Option<TableEvent<'a>> {
        match self.origin {
            Origin::Counter(_, Definition::Table(event)) => Some(event),
            _ => None,
        }
    }

    fn generic(self) -> Option<(Pmu<'a>, TableEvent<'static>)> {
        let Origin::Counter(pmu, _) = self.origin else { return None };
        Some((pmu, common_unit(pmu)?.event(self.name())?))
    }
}

#[doc(hidden)]
impl<'a> EventInfo<'a> {
    /// Whether the name is only unique with its PMU, as in `msr/tsc/`.
    pub fn needs_pmu(self) -> bool {
        matches!(self.origin, Origin::Counter(pmu, Definition::Sysfs(_)) if !pmu.is_core())
    }

    /// The first PMU that counts it. `None` for a timer.
    pub fn default_pmu(self) -> Option<Pmu<'a>> {
        let Origin::Counter(pmu, _) = self.origin else { return None };
        Some(pmu)
    }

    /// What its vendor's table calls its PMU, such as `hisi_sccl,ddrc`. `None` if it is in no such table.
    pub fn table_pmu(self) -> Option<&'a str> {
        self.table_pmu
    }

    /// Whether it is one of the kernel's software, hardware and cache events, which every CPU names alike.
    pub fn is_generic(self) -> bool {
        self.generic().is_some()
    }

    /// Other names for the same thing.
    pub fn aliases(self) -> impl Iterator<Item = &'a str> {
        self.generic()
            .into_iter()
            .flat_map(|(pmu, event)| synonyms(pmu, event))
            .map(TableEvent::name)
    }

    /// The vendor's heading for it, such as `cache`.
    pub fn topic(self) -> Option<&'a str> {
        self.in_table().map(TableEvent::topic).filter(|topic| !topic.is_empty())
    }

    /// The event's fields, such as `event=0xc4,umask=0x20`. `None` for a timer.
    pub fn encoding(self) -> Option<impl fmt::Display> {
        let Origin::Counter(_, definition) = self.origin else { return None };
        Some(fmt::from_fn(move |f| match definition {
            Definition::Sysfs(alias) => f.write_str(alias.terms),
            Definition::Table(event) => {
                event.terms().enumerate().try_for_each(|(index, (field, value))| {
                    write!(f, "{}{field}={value:#x}", if index == 0 { "" } else { "," })
                })
            }
        }))
    }

    /// The general counters that it may use, where the vendor says.
    pub fn general_counters(self) -> impl Iterator<Item = u32> {
        let mask =
            self.in_table().and_then(TableEvent::counters).map_or(0, |counters| counters.general);
        (0..u32::BITS).filter(move |counter| mask >> counter & 1 == 1)
    }

    /// The fixed counter that counts it, as the vendor numbers them.
    pub fn fixed_counter(self) -> Option<u32> {
        self.in_table()?.counters()?.fixed.map(u32::from)
    }

    /// Whether the vendor advises against it.
    pub fn is_deprecated(self) -> bool {
        self.in_table().is_some_and(TableEvent::is_deprecated)
    }

    /// Whether the vendor lists an erratum for it, so that its counts may be wrong.
    pub fn has_erratum(self) -> bool {
        self.in_table().is_some_and(TableEvent::has_erratum)
    }

    /// Whether the vendor says that it can be sampled without skid.
    pub fn is_precise(self) -> bool {
        self.in_table().is_some_and(TableEvent::is_precise)
    }

    /// The number of events between samples that the vendor suggests.
    pub fn sample_period(self) -> Option<u64> {
        self.in_table()?.sample_period()
    }
}

/// A time that the caller takes, and that is named like an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub(crate) enum Timer {
    Elapsed,
    User,
    System,
}

impl Timer {
    pub(crate) const ALL: [Self; 3] = [Self::Elapsed, Self::User, Self::System];

    /// The unit of a timer's row. Formulas see seconds.
    pub(crate) const UNIT: &str = "ns";

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|timer| timer.name().eq_ignore_ascii_case(name))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Elapsed => "duration_time",
            Self::User => "user_time",
            Self::System => "system_time",
        }
    }
}
