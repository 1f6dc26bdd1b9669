//! The registers of a sample.

use crate::Architecture;

/// The user-mode registers that unwinding starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub(super) architecture: Architecture,
    pub(super) ip: u64,
    pub(super) sp: u64,
    pub(super) frame_pointer: u64,
    /// The link register, or 0 where there is none.
    pub(super) link: u64,
}

impl Registers {
    /// From the registers of a 64-bit task as the kernel writes them: one little-endian word for
    /// each bit of the event's `sample_regs_user`. `None` if one that unwinding needs is absent.
    pub fn from_sample(architecture: Architecture, mask: u64, words: &[u8]) -> Option<Self> {
        let (words, _) = words.as_chunks();
        let register = |number: u32| {
            let index = (mask & ((1 << number) - 1)).count_ones() as usize;
            words.get(index).filter(|_| mask >> number & 1 == 1).copied().map(u64::from_le_bytes)
        };
        let (frame_pointer, link, sp, ip) = match architecture {
            Architecture::X86_64 => (register(6)?, 0, register(7)?, register(8)?),
            Architecture::Aarch64 => (register(29)?, register(30)?, register(31)?, register(32)?),
        };
        Some(Self { architecture, ip, sp, frame_pointer, link })
    }
}
