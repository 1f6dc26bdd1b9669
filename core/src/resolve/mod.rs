//! From an event as it was spelt to what each PMU of a machine opens for it.

mod encode;
mod format;
mod generic;
mod sample_terms;
mod tracepoint;

pub(crate) use encode::Encoded;
pub(crate) use generic::Generic;
pub(crate) use sample_terms::is_sample_term;
pub use tracepoint::{each_tracepoint, tracepoint_folder};

use crate::kernel::Files;
use crate::machine::PmuId;
use crate::syntax::{EventSpec, Modifiers, Selector, Terms, Word};
use crate::{Attr, Catalog, Error, ErrorKind, Missing, Pmu};

const READ_OR_WRITE: u32 = 0b011;
const EXECUTE: u32 = 0b100;

/// Takes each encoding, with the name of the tracepoint that a wildcard matched.
type Visitor<'v, 'a> = &'v mut dyn FnMut(Encoded<'a>, Option<&str>) -> Result<(), Error>;

#[derive(Clone, Copy)]
pub(crate) struct Resolver<'a> {
    pub(crate) catalog: Catalog<'a>,
    pub(crate) files: Files<'a>,
}

impl<'a> Resolver<'a> {
    /// Visits at least one encoding, or fails. A formula's names prefer the PMU `core`.
    pub(crate) fn resolve(
        &self,
        spec: &EventSpec<'_>,
        core: Option<PmuId>,
        visit: Visitor<'_, 'a>,
    ) -> Result<(), Error> {
        let terms = spec.terms.unwrap_or_default();
        let visit: Visitor<'_, 'a> = &mut |mut encoded, name| {
            encoded.check_implemented(&self.catalog);
            visit(Encoded { attr: spec.modifiers.apply(encoded.attr), ..encoded }, name)
        };
        match spec.selector {
            Selector::Name(name) if spec.terms.is_some() => self.on_pmus(name, terms, core, visit),
            Selector::Name(name) => self.by_name(name, terms, core, visit),
            Selector::Tracepoint { system, name } => {
                // Nothing is both an event and a system, so `cycles:z` has a mistyped modifier.
                if self.pmus_with(system.text).next().is_some() {
                    Modifiers::parse(name)?;
                }
                self.tracepoints(system, name, terms, visit)
            }
            Selector::Breakpoint { address, length, access } => {
                let mut encoded = self.kernel_event(Attr::BREAKPOINT, 0, terms)?;
                let access = access.unwrap_or(READ_OR_WRITE);
                let usual_length =
                    if access == EXECUTE { self.instruction_watch_bytes() } else { 4 };
                encoded.attr.breakpoint_type = access;
                encoded.attr.configs = [0, address, length.unwrap_or(usual_length), 0];
                visit(encoded, None)
            }
        }
    }

    /// The length of an execution breakpoint: x86 wants the size of a `long`, and Arm of an instruction.
    fn instruction_watch_bytes(&self) -> u64 {
        let is_arm = self.catalog.machine().core_pmus().any(Pmu::is_arm);
        if is_arm { 4 } else { size_of::<usize>() as u64 }
    }

    fn kernel_event(
        &self,
        pmu_type: u32,
        config: u64,
        terms: Terms<'_>,
    ) -> Result<Encoded<'a>, Error> {
        let pmu = self.catalog.machine().all_pmus().find(|pmu| pmu.pmu_type() == pmu_type);
        let mut encoded = Encoded::new(pmu.ok_or(ErrorKind::UnknownPmu)?, config);
        encoded.add_terms(&self.catalog, terms)?;
        Ok(encoded)
    }

    fn pmus_with(&self, event: &str) -> impl Iterator<Item = Pmu<'a>> + Clone {
        self.catalog
            .machine()
            .all_pmus()
            .filter(move |&pmu| self.catalog.find_event(pmu, event).is_some())
    }

    fn on_pmus(
        &self,
        name: Word<'_>,
        terms: Terms<'_>,
        core: Option<PmuId>,
        visit: Visitor<'_, 'a>,
    ) -> Result<(), Error> {
        let pmus = self.catalog.machine().all_pmus();
        let is_named = |pmu: Pmu<'_>| pmu.names().any(|known| known == name.text);
        let any_named = pmus.clone().any(is_named);
        let selected = pmus
            .filter(|&pmu| if any_named { is_named(pmu) } else { pmu.is_selected_by(name.text) });
        // A name may select several core types, and a formula is for one.
        let own = core.filter(|&id| selected.clone().any(|pmu| pmu.id() == id));
        let selected = selected.filter(|pmu| own.is_none_or(|id| pmu.id() == id));
        let encode = |pmu| {
            let mut encoded = Encoded::new(pmu, 0);
            encoded.add_terms(&self.catalog, terms).map(|()| encoded)
        };
        visit_each(selected, &encode, visit).unwrap_or_else(|| {
            self.by_name(name, terms, core, visit).map_err(|error| match error.kind() {
                ErrorKind::UnknownEvent => name.error(ErrorKind::UnknownPmu),
                _ => error,
            })
        })
    }

    fn by_name(
        &self,
        name: Word<'_>,
        terms: Terms<'_>,
        core: Option<PmuId>,
        visit: Visitor<'_, 'a>,
    ) -> Result<(), Error> {
        let machine = self.catalog.machine();
        let preferred = core.map(|id| machine.pmu(id));
        let encode = |pmu| {
            let mut encoded = Encoded::new(pmu, 0);
            encoded.add_event(&self.catalog, name, terms)?;
            encoded.add_terms(&self.catalog, terms).map(|()| encoded)
        };
        if let Some(pmu) =
            preferred.filter(|&pmu| self.catalog.find_event(pmu, name.text).is_some())
        {
            return visit(encode(pmu)?, None);
        }
        let pmus = self.pmus_with(name.text).filter(|pmu| core.is_none() || !pmu.is_core());
        if let Some(outcome) = visit_each(pmus, &encode, visit) {
            return outcome;
        }
        if let Some(code) = encode::raw_code(name.text) {
            let encode = |pmu: Pmu<'a>| {
                let mut encoded = Encoded::new(pmu, code);
                // With several core types, the kernel would give the type `RAW` to just one.
                if !machine.is_hybrid() {
                    encoded.attr.pmu_type = Attr::RAW;
                }
                encoded.add_terms(&self.catalog, terms).map(|()| encoded)
            };
            let cores = machine.core_pmus().filter(|pmu| core.is_none_or(|id| pmu.id() == id));
            if let Some(outcome) = visit_each(cores, &encode, visit) {
                return outcome;
            }
        }
        if let Some(pmu) =
            machine.core_pmus().find(|&it| self.catalog.lacks_slots_for(it, name.text))
        {
            return visit(Encoded::missing(pmu, Missing::NoSlots), None);
        }
        let in_table = self.catalog.table_event(name.text).is_some();
        Err(name.error(if in_table { ErrorKind::AbsentPmu } else { ErrorKind::UnknownEvent }))
    }
}

/// Encodes for each PMU, or gives `None` if there is none.
///
/// As in perf, one that works is enough. A core type for which it fails is visited too, with the
/// reason, or the others' counts would pass for the whole.
fn visit_each<'a>(
    pmus: impl Iterator<Item = Pmu<'a>> + Clone,
    encode: &dyn Fn(Pmu<'a>) -> Result<Encoded<'a>, Error>,
    visit: Visitor<'_, 'a>,
) -> Option<Result<(), Error>> {
    if let Err(error) = encode(pmus.clone().next()?)
        && pmus.clone().all(|pmu| encode(pmu).is_err())
    {
        return Some(Err(error));
    }
    Some(pmus.into_iter().try_for_each(|pmu| match encode(pmu) {
        Ok(encoded) => visit(encoded, None),
        Err(error) if pmu.is_core() => {
            let is_unreadable = error.kind() == ErrorKind::BadDefinition;
            let reason = if is_unreadable { Missing::BadDefinition } else { Missing::NoSuchEvent };
            visit(Encoded::missing(pmu, reason), None)
        }
        Err(_) => Ok(()),
    }))
}
