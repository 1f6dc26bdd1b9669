//! The instruction sets that can be unwound, and their registers.

/// The bound on DWARF's register numbers, for all the architectures.
pub(crate) const REGISTERS: usize = 33;

/// The kernel's number for each of x86-64's registers, in DWARF's order. The last is `rip`.
const X86_64_SAMPLED: [u32; 17] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8];

/// An instruction set whose stacks can be unwound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Architecture {
    /// 64-bit x86.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
    /// 32-bit Arm, and its Thumb code.
    Arm,
    /// 64-bit RISC-V.
    Riscv64,
}

impl Architecture {
    /// The architecture with the name that `uname -m` or a recording gives.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "x86_64" | "amd64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::Aarch64),
            "riscv64" => Some(Self::Riscv64),
            _ => name.starts_with("arm").then_some(Self::Arm),
        }
    }

    pub(crate) const fn word_bytes(self) -> u8 {
        if matches!(self, Self::Arm) { 4 } else { 8 }
    }

    /// A return address in user code as the CPU jumps to it. Arm may have signed it, in the bits above
    /// the 48 of such an address, and marks Thumb code by the lowest.
    #[inline]
    pub fn without_signature(self, address: u64) -> u64 {
        match self {
            Self::X86_64 | Self::Riscv64 => address,
            Self::Arm => address & !1,
            Self::Aarch64 => address & !(0xffff << 48),
        }
    }

    /// What else such an address may be, if it is in no mapping. An arm64 kernel that gives programs
    /// fewer than 48 bits signs with the rest, and a recording does not say how many it gives.
    pub fn in_smaller_spaces(self, address: u64) -> impl Iterator<Item = u64> {
        let widths: &[u8] = if self == Self::Aarch64 { &[47, 42, 39] } else { &[] };
        widths.iter().map(move |bits| address & ((1 << bits) - 1))
    }

    pub(crate) const fn roles(self) -> Roles {
        match self {
            Self::X86_64 => Roles { frame_pointer: 6, sp: 7, ip: 16, link: 16 },
            Self::Aarch64 => Roles { frame_pointer: 29, sp: 31, ip: 32, link: 30 },
            Self::Arm => Roles { frame_pointer: 11, sp: 13, ip: 15, link: 14 },
            Self::Riscv64 => Roles { frame_pointer: 8, sp: 2, ip: 32, link: 1 },
        }
    }
}

/// DWARF's numbers for the registers that have a part in calls.
#[derive(Clone, Copy)]
pub(crate) struct Roles {
    pub(crate) frame_pointer: u16,
    pub(crate) sp: u16,
    pub(crate) ip: u16,
    /// Where a call leaves its return address, or where rules say that it is restored to.
    pub(crate) link: u16,
}

/// The user-mode registers that unwinding starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub(crate) architecture: Architecture,
    values: [u64; REGISTERS],
    /// A bit for each value.
    known: u64,
}

impl Registers {
    /// Reads the registers of a task as a kernel of its own kind writes them: one little-endian word for each
    /// bit of the event's `sample_regs_user`. `None` without the stack and instruction pointers.
    pub fn from_sample(architecture: Architecture, mask: u64, words: &[u8]) -> Option<Self> {
        Self::numbered(architecture, mask, words, |register| match architecture {
            Architecture::X86_64 => X86_64_SAMPLED[usize::from(register)],
            Architecture::Aarch64 | Architecture::Arm => register.into(),
            // The instruction pointer has the place of the register that is always 0.
            Architecture::Riscv64 => u32::from(register) % 32,
        })
    }

    /// Reads those of a 32-bit task, which a 64-bit `kernel` may run. `None` unless it is Arm's.
    pub fn from_narrow_sample(kernel: Architecture, mask: u64, words: &[u8]) -> Option<Self> {
        match kernel {
            Architecture::Arm => Self::from_sample(kernel, mask, words),
            Architecture::Aarch64 => {
                Self::numbered(Architecture::Arm, mask, words, |register| match register {
                    13 => 31,
                    14 => 30,
                    15 => 32,
                    _ => register.into(),
                })
            }
            _ => None,
        }
    }

    /// `number` gives the kernel's number for each of DWARF's.
    fn numbered(
        architecture: Architecture,
        mask: u64,
        words: &[u8],
        number: impl Fn(u16) -> u32,
    ) -> Option<Self> {
        let (words, _) = words.as_chunks();
        let sampled = |number: u32| {
            let index = (mask & ((1 << number) - 1)).count_ones() as usize;
            words.get(index).filter(|_| mask >> number & 1 == 1).copied().map(u64::from_le_bytes)
        };
        let roles = architecture.roles();
        let mut registers = Self { architecture, values: [0; _], known: 0 };
        for register in 0..=roles.ip {
            registers.set(register, sampled(number(register)));
        }
        registers.get(roles.sp).and(registers.get(roles.ip)).and(Some(registers))
    }

    #[inline]
    pub(crate) fn get(&self, register: u16) -> Option<u64> {
        let value = *self.values.get(usize::from(register))?;
        (self.known >> register & 1 == 1).then_some(value)
    }

    #[inline]
    pub(crate) fn set(&mut self, register: u16, value: Option<u64>) {
        if let Some(slot) = self.values.get_mut(usize::from(register)) {
            *slot = value.unwrap_or(0);
            self.known = self.known & !(1 << register) | u64::from(value.is_some()) << register;
        }
    }
}
