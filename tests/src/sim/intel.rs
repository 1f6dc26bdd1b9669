//! Which counters and registers Linux gives an event on each Intel core.
//!
//! The facts are from the constraint tables in `arch/x86/events/intel/core.c`, and not from the
//! vendor's tables, which are what the planner reads.

use std::ops::RangeInclusive;

use pmuscope_core::Attr;

use super::load::{ANY_GENERAL, Demand, Register, fixed};

const ANY_THREAD: u64 = 1 << 21;
const FIRST_FOUR: u64 = 0xf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Core {
    SandyBridge,
    IvyBridge,
    Haswell,
    Broadwell,
    Skylake,
    SunnyCove,
    GoldenCove,
    LionCove,
    Gracemont,
    /// Crestmont and the Atoms after it.
    Crestmont,
}

impl Core {
    /// A model that is not known is taken for a Skylake, or a Golden Cove if it has `slots`.
    pub(super) fn of(cpuid: &str, pmu_name: &str, has_slots: bool) -> Self {
        let model = cpuid.split('-').nth(2).and_then(|model| u8::from_str_radix(model, 16).ok());
        let is_atom = matches!(pmu_name, "cpu_atom" | "cpu_lowpower");
        match (model.unwrap_or(0), is_atom) {
            (0x97 | 0x9a | 0xb7 | 0xba | 0xbf, true) | (0xbe, _) => Self::Gracemont,
            (_, true) | (0xaf | 0xb6 | 0xdd, _) => Self::Crestmont,
            (0x2a | 0x2d, _) => Self::SandyBridge,
            (0x3a | 0x3e, _) => Self::IvyBridge,
            (0x3c | 0x3f | 0x45 | 0x46, _) => Self::Haswell,
            (0x3d | 0x47 | 0x4f | 0x56, _) => Self::Broadwell,
            (0x6a | 0x6c | 0x7d | 0x7e | 0x8c | 0x8d | 0xa7, _) => Self::SunnyCove,
            (0xbd | 0xc5 | 0xc6 | 0xcc | 0xd5, _) => Self::LionCove,
            _ if has_slots => Self::GoldenCove,
            _ => Self::Skylake,
        }
    }

    pub(super) fn general_counters(self, has_smt: bool) -> u32 {
        match self {
            Self::LionCove => 10,
            Self::Gracemont => 6,
            Self::SunnyCove | Self::GoldenCove | Self::Crestmont => 8,
            _ if has_smt => 4,
            _ => 8,
        }
    }

    pub(super) fn demand(self, attr: &Attr, has_smt: bool) -> Demand {
        let config = match (attr.pmu_type(), attr.config().to_le_bytes()[0]) {
            (Attr::HARDWARE, 0) => 0x3c,
            (Attr::HARDWARE, 1) => 0xc0,
            (Attr::HARDWARE, 9) => 0x300,
            (Attr::HARDWARE | Attr::HW_CACHE, _) => return Demand::one_of(ANY_GENERAL),
            _ => attr.config(),
        };
        let [code, unit_mask, ..] = config.to_le_bytes();
        let has_bug = matches!(self, Self::SandyBridge | Self::IvyBridge | Self::Haswell);
        Demand {
            counters: fixed_counters(config).unwrap_or_else(|| self.general(code, unit_mask)),
            is_pair: false,
            halves_counters: has_bug && has_smt && (0xd0..=0xd3).contains(&code),
            register: self.register(code, unit_mask).map(|register| (register, attr.config1())),
        }
    }

    fn general(self, code: u8, unit_mask: u8) -> u64 {
        let event = u16::from_le_bytes([code, unit_mask]);
        let listed = self.single_events().iter().find(|&&(listed, _)| listed == event);
        let is_low = self.low_codes().iter().any(|codes| codes.contains(&code));
        match (self, code) {
            (Self::SandyBridge, 0x48) => 0x4,
            (Self::SandyBridge | Self::Haswell, 0xcd) => 0x8,
            (Self::Broadwell, 0xa3) if unit_mask & 0x08 != 0 => 0x4,
            (Self::GoldenCove, 0xce) => 0x1,
            _ => listed.map_or(if is_low { FIRST_FOUR } else { ANY_GENERAL }, |&(_, mask)| mask),
        }
    }

    /// Each unit mask and code that has counters of its own.
    #[rustfmt::skip]
    fn single_events(self) -> &'static [(u16, u64)] {
        match self {
            Self::SandyBridge => {
                &[(0x04a3, 0xf), (0x05a3, 0xf), (0x02a3, 0x4), (0x06a3, 0x4), (0x01c0, 0x2)]
            }
            Self::IvyBridge => &[
                (0x0148, 0x4), (0x0279, 0xf), (0x019c, 0xf), (0x02a3, 0xf), (0x04a3, 0xf),
                (0x05a3, 0xf), (0x06a3, 0xf), (0x08a3, 0x4), (0x0ca3, 0x4), (0x01c0, 0x2),
            ],
            Self::Haswell => {
                &[(0x0148, 0x4), (0x01c0, 0x2), (0x08a3, 0x4), (0x0ca3, 0x4), (0x04a3, 0xf)]
            }
            Self::Broadwell => &[(0x0148, 0x4)],
            Self::Skylake => &[(0x01c0, 0x2)],
            Self::SunnyCove => &[(0x04a3, 0xff), (0x10a3, 0xff), (0x14a3, 0xff)],
            Self::GoldenCove => &[
                (0x01a3, 0xf), (0x02a3, 0xf), (0x08a3, 0xf), (0x04a4, 0x1), (0x08a4, 0x1),
                (0x02cd, 0x1),
            ],
            Self::LionCove => &[
                (0x0148, 0x4), (0x0175, 0x4), (0x08a3, 0x4), (0x0ca3, 0x4), (0x04a4, 0x1),
                (0x08a4, 0x1), (0x10a4, 0x8), (0x01b1, 0x8), (0x01cd, 0x3fc), (0x02cd, 0x3),
                (0x87d0, 0x3ff),
            ],
            Self::Gracemont | Self::Crestmont => &[],
        }
    }

    /// The codes whose other events are kept to the first four counters.
    #[rustfmt::skip]
    fn low_codes(self) -> &'static [RangeInclusive<u8>] {
        match self {
            Self::SandyBridge | Self::IvyBridge | Self::Haswell => &[0xd0..=0xd3],
            Self::Broadwell => &[0xcd..=0xcd, 0xd0..=0xd2],
            Self::Skylake => &[0xc6..=0xc6, 0xcd..=0xcd, 0xd0..=0xd2],
            Self::SunnyCove => &[
                0x03..=0x0a, 0x1f..=0x28, 0x32..=0x32, 0x48..=0x54, 0x60..=0x8b, 0xa3..=0xa3,
                0xa8..=0xb0, 0xb7..=0xbd, 0xd0..=0xe6, 0xef..=0xf4,
            ],
            Self::GoldenCove => &[0x01..=0x2d, 0x2f..=0x3b, 0x3d..=0x8f, 0xd0..=0xdf],
            Self::LionCove => &[0x20..=0x20, 0xd0..=0xdf],
            Self::Gracemont | Self::Crestmont => &[],
        }
    }

    fn register(self, code: u8, unit_mask: u8) -> Option<Register> {
        use Core::{Crestmont, GoldenCove, Gracemont, LionCove, Skylake, SunnyCove};
        match (self, u16::from_le_bytes([code, unit_mask])) {
            (Gracemont | Crestmont, 0x01b7 | 0x02b7) | (GoldenCove | LionCove, 0x012a | 0x012b) => {
                Some(Register::Offcore)
            }
            (Gracemont | Crestmont, 0x05d0) => Some(Register::LoadLatency),
            (Gracemont | Crestmont, _) | (GoldenCove | LionCove, 0x01b7 | 0x01bb) => None,
            (_, 0x01b7 | 0x01bb) => Some(Register::Offcore),
            (_, 0x01cd) => Some(Register::LoadLatency),
            (Skylake | SunnyCove, 0x01c6)
            | (GoldenCove | LionCove, 0x01c6 | 0x02c6 | 0x03c6 | 0x40ad | 0x04c2) => {
                Some(Register::Frontend)
            }
            _ => None,
        }
    }
}

/// A pseudo-encoding has only its fixed counter. Each share of `slots` has one, as it were.
fn fixed_counters(config: u64) -> Option<u64> {
    match config & !ANY_THREAD {
        0xc0 => Some(fixed(0) | ANY_GENERAL),
        0x3c => Some(fixed(1) | ANY_GENERAL),
        config => match config.to_le_bytes() {
            [0, number @ 1..=7, 0, 0, ..] => Some(fixed(u32::from(number) - 1)),
            [0, share @ 0x80..=0x87, 0, 0, ..] => Some(fixed(16 + u32::from(share & 7))),
            _ => None,
        },
    }
}
