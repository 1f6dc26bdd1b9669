//! Telling whether two names are of the same event: by encoding, by meaning or by name.

use alloc::format;
use alloc::string::String;

use super::Importer;
use super::spelling::Spelling;
use crate::machine::{PmuId, family, without_uncore};
use crate::resolve::{Encoded, Generic};
use crate::syntax::{Modifiers, parse_event};
use crate::{Attr, Flag, Pmu};

/// What stands for every type of core in [`Identity::unit`].
const CORE: &str = "cpu";

/// All that is known of the event behind a name.
#[derive(Clone, Debug)]
pub(super) struct Identity {
    /// The kind of PMU, or nothing if that is not known.
    unit: String,
    /// The PMU, if the name picks one of several instances.
    pub(super) instance: Option<String>,
    pub(super) core: Option<PmuId>,
    /// Whether the count is added up over core types, and so is no input for any one of them.
    pub(super) is_merged: bool,
    pub(super) name: String,
    encoding: Option<(u32, [u64; 4])>,
    pub(super) generic: Option<Generic>,
    /// The modifiers that say whose work is counted.
    pub(super) sides: Modifiers,
}

/// The filters of an event that matter to a match. perf sets the others unasked.
fn sides_of(attr: Attr) -> Modifiers {
    Modifiers::filters_of(attr.with(Flag::ExcludeGuest, false).with(Flag::ExcludeIdle, false))
}

impl Identity {
    /// The identity of perf's printed figure for a top-down node, which no event has.
    pub(super) fn of_figure(node: &str, core: Option<PmuId>) -> Self {
        Self {
            unit: "figure".into(),
            instance: None,
            core,
            is_merged: false,
            name: format!("% {node}"),
            encoding: None,
            generic: None,
            sides: Modifiers::default(),
        }
    }

    /// Whether a formula that names `self` may read `imported`.
    pub(super) fn is_served_by(&self, imported: &Self) -> bool {
        let is_same_unit =
            self.unit == imported.unit || self.unit.is_empty() || imported.unit.is_empty();
        let is_same_core = self.core.zip(imported.core).is_none_or(|(own, other)| own == other);
        let is_same_instance = self.instance.is_none() || self.instance == imported.instance;
        let has_sides = self.sides.is_empty() || self.sides == imported.sides;
        self.is_same_event(imported)
            && is_same_unit
            && is_same_core
            && is_same_instance
            && has_sides
            && !imported.is_merged
    }

    fn is_same_event(&self, other: &Self) -> bool {
        self.encoding.is_some() && self.encoding == other.encoding
            || self.generic.is_some() && self.generic == other.generic
            || self.name == other.name
    }

    /// What two copies of an event have in common, and no other event.
    pub(super) fn key(&self) -> impl Ord {
        let modes = ['u', 'k', 'h'].map(|letter| self.sides.has(letter));
        (&self.name, &self.unit, &self.instance, self.core, modes)
    }

    pub(super) fn are_clocks(&self, other: &Self) -> bool {
        self.is_clock() && other.is_clock()
    }

    pub(super) fn is_clock(&self) -> bool {
        self.generic.is_some_and(Generic::is_clock)
    }

    /// Whether modifiers change what it counts.
    pub(super) fn has_sides(&self) -> bool {
        !self.is_clock() && matches!(self.unit.as_str(), "" | CORE | "software")
    }

    fn encode(&mut self, pmu: Pmu<'_>, attr: Attr) {
        self.unit = if pmu.is_core() { CORE } else { unit_of(pmu.name()) }.into();
        self.core = pmu.is_core().then_some(pmu.id());
        // A raw code has the type `RAW`, whatever that of its PMU.
        self.encoding =
            Some((if attr.is_legacy() { attr.pmu_type } else { Attr::RAW }, attr.configs));
    }
}

fn unit_of(pmu: &str) -> &str {
    family(without_uncore(pmu))
}

impl<'a> Importer<'a> {
    /// The identity of a name in a formula of the core type `core`, and its encoding if it has one.
    pub(super) fn identify(
        &self,
        text: &str,
        core: Option<PmuId>,
    ) -> (Identity, Option<Encoded<'a>>) {
        // Some versions of perf print a metric's events as its formula spells them.
        let text = text.replace('@', "/").replace('\\', "");
        let spelling = Spelling::new(&text);
        let named_core = self.core_named(&spelling);
        let pmu = named_core.map(Pmu::name).or(spelling.pmu);
        let unit = pmu.filter(|_| named_core.is_none()).map(without_uncore);
        let generic_on =
            named_core.or(self.machine().core_pmus().next()).filter(|_| unit.is_none());
        let mut identity = Identity {
            unit: if named_core.is_some() { CORE } else { unit.map_or("", family) }.into(),
            instance: unit.filter(|&unit| family(unit) != unit).map(String::from),
            core: named_core.map(Pmu::id).or(core.filter(|_| unit.is_none())),
            is_merged: false,
            name: spelling.normal_event(),
            encoding: None,
            generic: generic_on.and_then(|pmu| Generic::named(pmu, spelling.event)),
            sides: sides_of(spelling.modifiers.apply(Attr::default())),
        };
        if spelling.modifiers.wants_latency() {
            // It is the event's latency, and no count of it.
            return (Identity { name: identity.name + ":R", generic: None, ..identity }, None);
        }
        let plain = pmu.map_or(spelling.event.into(), |pmu| format!("{pmu}/{}/", spelling.event));
        let mut first: Option<Encoded<'a>> = None;
        // A name that the machine does not know is still matched as a name.
        let _ = parse_event(&plain).and_then(|spec| {
            self.resolver.resolve(&spec, core, &mut |encoded, _| {
                identity.is_merged |=
                    encoded.pmu.is_core() && first.is_some_and(|it| it.pmu.is_core());
                first = first.or(Some(encoded).filter(|it| !it.lacks_layout));
                Ok(())
            })
        });
        if let Some(encoded) = first {
            identity.encode(encoded.pmu, encoded.attr);
            identity.generic = encoded.generic.or_else(|| self.generic_with(&identity));
        }
        (identity, first)
    }

    /// Identifies an event of a recording, whose counter has the encoding.
    #[cfg(feature = "replay")]
    pub(super) fn identify_recorded(
        &self,
        plan: &crate::Plan<'_>,
        id: crate::plan::EventId,
    ) -> Identity {
        let counter = plan.counters_of(id).first();
        let counter = counter.map(|counter| (self.machine().pmu(counter.pmu), counter.attr));
        let core = counter.map(|(pmu, _)| pmu).filter(|pmu| pmu.is_core()).map(Pmu::id);
        let mut identity = self.identify(plan.name_of(id), core).0;
        if let Some((pmu, attr)) = counter {
            identity.encode(pmu, attr);
            identity.sides = sides_of(attr);
            identity.generic = identity.generic.or_else(|| self.generic_with(&identity));
        }
        identity
    }

    /// The core PMU that a name has in front.
    pub(super) fn core_named(&self, spelling: &Spelling<'_>) -> Option<Pmu<'a>> {
        let (machine, name) = (self.machine(), spelling.pmu?);
        let is_the_core =
            !machine.is_hybrid() && (name == CORE || self.only_core.as_deref() == Some(name));
        machine.core_pmus().find(|pmu| pmu.name() == name || is_the_core)
    }

    /// The generic event that has this encoding under a vendor's name.
    fn generic_with(&self, identity: &Identity) -> Option<Generic> {
        let core = identity.core?;
        Generic::synonyms().find_map(|name| {
            let mut found = None;
            let visit = &mut |encoded: Encoded<'a>, _: Option<&str>| {
                found = encoded
                    .generic
                    .filter(|_| identity.encoding == Some((Attr::RAW, encoded.attr.configs)));
                Ok(())
            };
            self.resolver.resolve(&parse_event(name).ok()?, Some(core), visit).ok()?;
            found
        })
    }
}
