//! The layouts, checked against the events that they must hold.

use super::std::collections::BTreeSet;
use super::std::vec::Vec;
use super::{cpu, models};
use crate::table::{DEFAULT_CORE, Model, PmuLayout, TableEvent, Unit};

/// The number of bits that a layout has for a term.
fn width(layout: PmuLayout<'_>, term: &str) -> Option<u32> {
    if matches!(term, "config" | "config1") {
        return Some(64);
    }
    let (_, format) = layout.formats().find(|&(name, _)| name == term)?;
    let (_, ranges) = format.split_once(':')?;
    let widths = ranges.split(',').map(|range| {
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        Some(high.parse::<u32>().ok()? - low.parse::<u32>().ok()? + 1)
    });
    widths.sum()
}

fn fits(layout: PmuLayout<'_>, (term, value): (&str, u64)) -> bool {
    width(layout, term).is_some_and(|width| u128::from(value) >> width == 0)
}

/// Each core PMU, with the unit that holds its events.
fn cores(model: Model<'_>) -> impl Iterator<Item = (PmuLayout<'_>, Unit<'_>)> {
    model.layouts().filter(|layout| layout.is_core()).map(move |layout| {
        let unit = |pmu| model.units().find(|unit| unit.pmu() == pmu);
        (layout, unit(layout.name()).or(unit(DEFAULT_CORE)).expect("a unit for each core"))
    })
}

#[test]
fn every_core_event_encodes_in_its_layout() {
    for model in models() {
        assert_ne!(cores(model).count(), 0, "{model:?}");
        for (layout, unit) in cores(model) {
            for event in unit.events() {
                assert!(event.terms().all(|term| fits(layout, term)), "{model:?} {event:?}");
            }
        }
    }
}

#[test]
fn every_core_event_uses_counters_that_exist() {
    for model in models() {
        for (layout, unit) in cores(model) {
            for set in unit.events().filter_map(TableEvent::counters) {
                assert_eq!(set.general >> layout.general_counters(), 0, "{model:?}");
                assert!(set.fixed < Some(layout.fixed_counters()), "{model:?}");
            }
        }
    }
}

#[test]
fn every_alias_encodes_in_its_layout() {
    for layout in models().flat_map(Model::layouts) {
        for term in layout.aliases().flat_map(|(_, terms)| terms.split(',')) {
            let (name, value) = term.split_once('=').expect(term);
            let value = u64::from_str_radix(value.trim_start_matches("0x"), 16).expect(term);
            assert!(fits(layout, (name, value)), "{layout:?} {term}");
        }
    }
}

#[test]
fn no_two_pmus_of_a_model_share_a_type() {
    for model in models() {
        let types: BTreeSet<_> = model.layouts().map(PmuLayout::pmu_type).collect();
        assert_eq!(types.len(), model.layouts().count(), "{model:?}");
    }
}

#[test]
fn each_core_type_has_a_layout() {
    let shape = |it: PmuLayout<'static>| {
        (
            it.name(),
            it.pmu_type(),
            it.general_counters(),
            it.fixed_counters(),
            it.threads_per_core(),
        )
    };
    assert_eq!(
        cpu("alderlake").layouts().map(shape).collect::<Vec<_>>(),
        [("cpu_core", 4, 8, 4, 2), ("cpu_atom", 10, 6, 3, 1), ("msr", 11, 0, 0, 1)]
    );
    assert!(cpu("arrowlake").layouts().map(shape).any(|it| it == ("cpu_lowpower", 11, 8, 3, 1)));
}

#[test]
fn cores_that_share_a_model_keep_their_own_slots() {
    let slots = |name| cpu(name).layouts().find_map(PmuLayout::slots);
    assert_eq!(["neoverse-n2", "neoverse-v2", "cortex-a53"].map(slots), [Some(5), Some(8), None]);
}
