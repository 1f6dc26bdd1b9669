//! Which of a core's counters can count an event.

use super::Draft;
use crate::Attr;
use crate::plan::Needs;
use crate::resolve::{Encoded, Generic};
use crate::table::{PmuLayout, TableEvent};

/// Intel's numbers for the fixed counters, which stand for other vendors' too.
pub(super) const INSTRUCTIONS: Needs = Needs::Fixed(0);
pub(crate) const CYCLES: Needs = Needs::Fixed(1);

impl Draft<'_> {
    pub(super) fn needs(&self, encoded: &Encoded<'_>) -> Needs {
        let fixed = if self.machine().is_intel() {
            intel_fixed_need(encoded.attr)
        } else {
            self.fixed_need(encoded)
        };
        let listed = encoded.in_table().and_then(TableEvent::counters).map(|set| set.general);
        let listed = listed.filter(|&general| general != 0).map(Needs::OneOf);
        slots_need(encoded).or(fixed).or(listed).unwrap_or(Needs::General)
    }

    /// The fixed counter of another vendor's event: the first is for cycles, a second for instructions.
    fn fixed_need(&self, encoded: &Encoded<'_>) -> Option<Needs> {
        let layout = self.resolver.catalog.layout(encoded.pmu);
        match (encoded.generic?, layout.map_or(0, PmuLayout::fixed_counters)) {
            (Generic::CYCLES, 1..) => Some(CYCLES),
            (Generic::INSTRUCTIONS, 2..) => Some(INSTRUCTIONS),
            _ => None,
        }
    }
}

/// The fixed counter of an Intel event, which the kernel finds by the encoding. Event 0 is no real
/// event: its unit mask names a fixed counter, from 1.
fn intel_fixed_need(attr: Attr) -> Option<Needs> {
    let [code, unit_mask, ..] = attr.config().to_le_bytes();
    match attr.pmu_type() {
        Attr::HARDWARE => match code {
            0 => Some(CYCLES),
            1 => Some(INSTRUCTIONS),
            9 => Some(Needs::OnlyFixed(2)),
            _ => None,
        },
        Attr::HW_CACHE => None,
        // No other modifier leaves an event its fixed counter.
        _ => match (attr.config() & !Attr::ANY_THREAD, code, unit_mask) {
            (0x3c, ..) => Some(CYCLES),
            (0xc0, ..) => Some(INSTRUCTIONS),
            (_, 0, 1..=16) => Some(Needs::OnlyFixed(unit_mask - 1)),
            _ => None,
        },
    }
}

/// Recognises `slots` and its shares by their pseudo-encodings, on a PMU that has them.
pub(super) fn slots_need(encoded: &Encoded<'_>) -> Option<Needs> {
    let need = match encoded.attr.config().to_le_bytes() {
        [0x00, 0x04, ..] => Needs::Slots,
        [0x00, 0x80..=0x8f, ..] => Needs::ShareOfSlots,
        _ => return None,
    };
    let is_raw = encoded.attr.pmu_type() == encoded.pmu.pmu_type();
    (is_raw && encoded.pmu.alias("slots").is_some()).then_some(need)
}
