//! Which of Arm's common events a PMU counts.
//!
//! The drivers open any code, and one that the core lacks, or that a hypervisor filters, reads 0.
//! The driver for `PMUv3` lists an event in sysfs only if the core's PMCEID registers have it.

use core::ops::RangeInclusive;

use super::{Catalog, Definition};
use crate::Pmu;

const CPU_CYCLES: u64 = 0x11;
const OP_SPEC: u64 = 0x3b;
const STALL_SLOT_EVENTS: RangeInclusive<u64> = 0x3d..=0x3f;

impl<'a> Catalog<'a> {
    /// Whether a PMU counts an event. False only if an Arm core is known not to.
    pub(crate) fn implements(&self, pmu: Pmu<'a>, event: Definition<'_>) -> bool {
        !pmu.is_arm() || event.code().is_none_or(|code| self.implements_code(pmu, code))
    }

    /// Whether the core counts the event with this code.
    pub(crate) fn implements_code(&self, pmu: Pmu<'a>, code: u64) -> bool {
        if armv7_lacks(pmu.arm_part(), code) {
            return false;
        }
        let has_list =
            pmu.is_arm_v3() && !self.machine.is_assumed() && pmu.aliases().next().is_some();
        if !has_list || !self.driver_names(code) {
            return true;
        }
        // KVM hides these because it hides the width, but lets them count. They came with `op_spec`.
        let may_be_hidden = STALL_SLOT_EVENTS.contains(&code) && pmu.slots().is_none();
        let is_listed = lists(pmu, code) || may_be_hidden && lists(pmu, OP_SPEC);
        if !pmu.is_shared() {
            return is_listed;
        }
        // The list is that of one core type, which may be one that lacks the event.
        let mut types = self.machine.core_pmus().filter(|it| it.pmu_type() == pmu.pmu_type());
        match self.table_has(pmu, code) {
            Some(true) => is_listed || types.any(|it| self.table_has(it, code) == Some(false)),
            Some(false) => false,
            None => is_listed,
        }
    }

    /// Whether this kernel would list the event. The versions are the first long-term ones that do.
    fn driver_names(&self, code: u64) -> bool {
        let (major, minor) = match code {
            0x01..=0x1d | 0x1f..=0x30 => return true,
            0x31..=0x38 | 0x4000..=0x4003 => (5, 4),
            0x39..=0x3f | 0x4004..=0x4006 | 0x4009..=0x400b | 0x4020..=0x4022 | 0x4024..=0x4026 => {
                (5, 10)
            }
            0x400c | 0x400e | 0x4010..=0x4013 | 0x4018..=0x401b => (6, 1),
            _ => return false,
        };
        self.machine.kernel_is_at_least(major, minor) == Some(true)
    }

    /// Whether the core's table has the event. `None` if there is none, or it leaves these to sysfs.
    fn table_has(&self, pmu: Pmu<'a>, code: u64) -> Option<bool> {
        let has = |code| {
            self.vendor_units(pmu)
                .any(|unit| unit.events().any(|it| Definition::Table(it).code() == Some(code)))
        };
        has(CPU_CYCLES).then(|| has(code))
    }
}

fn lists(pmu: Pmu<'_>, code: u64) -> bool {
    pmu.aliases().any(|alias| Definition::Sysfs(alias).code() == Some(code))
}

/// Whether an Armv7 core lacks an event. The driver lists the same ones for every core.
fn armv7_lacks(part: Option<u16>, code: u64) -> bool {
    const A7: u16 = 0xc07;
    const A9: u16 = 0xc09;
    const A12: u16 = 0xc0d;
    const A17: u16 = 0xc0e;
    const A15: u16 = 0xc0f;
    matches!(
        (part, code),
        (Some(A7), 0x1a..=0x1c)
            | (Some(A9), 0x08)
            | (Some(A12 | A15 | A17), 0x06 | 0x07 | 0x0c..=0x0f)
            | (Some(A12 | A17), 0x1a)
    )
}
