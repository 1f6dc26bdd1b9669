//! What Linux's x86 drivers enforce and the vendors' tables do not say.

use crate::Attr;

/// A family of cores whose events are placed by the same rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Design {
    SandyBridge,
    IvyBridge,
    Haswell,
    /// Broadwell to Cascade Lake.
    Skylake,
    OtherIntel,
    Zen,
    Other,
}

/// One of Intel's registers that hold an event's `config1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Register {
    OffcoreResponse,
    LoadLatency,
    Frontend,
}

impl Register {
    /// How many different values can be counted at once.
    pub(super) fn copies(self) -> usize {
        if self == Self::OffcoreResponse { 2 } else { 1 }
    }
}

impl Design {
    pub(super) fn of(model: &str, is_intel: bool) -> Self {
        match model {
            "sandybridge" | "jaketown" => Self::SandyBridge,
            "ivybridge" | "ivytown" => Self::IvyBridge,
            "haswell" | "haswellx" => Self::Haswell,
            "broadwell" | "broadwellde" | "broadwellx" | "skylake" | "skylakex"
            | "cascadelakex" => Self::Skylake,
            _ if is_intel => Self::OtherIntel,
            _ if model.starts_with("amdzen") => Self::Zen,
            _ => Self::Other,
        }
    }

    /// Whether a thread without a sibling gets the sibling's four counters too.
    pub(super) fn lends_counters(self) -> bool {
        self.has_sibling_erratum() || self == Self::Skylake
    }

    /// Whether an event is kept from the lent counters, by an erratum or because it is built on PEBS.
    pub(super) fn keeps_to_own_counters(self, attr: Attr) -> bool {
        match selector(attr) {
            Some((0xc6 | 0xcd | 0xd0..=0xd3, _)) => true,
            Some((0xa3, _)) => self.has_sibling_erratum(),
            Some((0x79, 0x02) | (0x9c, 0x01)) => self == Self::IvyBridge,
            _ => false,
        }
    }

    /// Whether an event corrupts the sibling thread's counter. While one is counted, the kernel
    /// gives each thread only half of its general counters.
    pub(super) fn corrupts_sibling(self, attr: Attr) -> bool {
        self.has_sibling_erratum() && matches!(selector(attr), Some((0xd0..=0xd3, _)))
    }

    /// Whether an event takes two counters, as Zen's fast count of floating-point operations does.
    pub(super) fn takes_pair(self, attr: Attr) -> bool {
        const EVENT_BITS: u64 = 0xf_0000_00ff;
        self == Self::Zen && selector(attr).is_some() && attr.config() & EVENT_BITS == 0x03
    }

    pub(super) fn register(self, attr: Attr) -> Option<Register> {
        if attr.config1() == 0 || matches!(self, Self::Zen | Self::Other) {
            return None;
        }
        Some(match selector(attr)? {
            (0x2a | 0x2b | 0xb7 | 0xbb, _) => Register::OffcoreResponse,
            (0x0b | 0xcd | 0xd0, _) => Register::LoadLatency,
            _ => Register::Frontend,
        })
    }

    fn has_sibling_erratum(self) -> bool {
        matches!(self, Self::SandyBridge | Self::IvyBridge | Self::Haswell)
    }
}

/// The event code and the unit mask, unless only the kernel knows them.
fn selector(attr: Attr) -> Option<(u8, u8)> {
    let [code, unit_mask, ..] = attr.config().to_le_bytes();
    (!attr.is_legacy()).then_some((code, unit_mask))
}
