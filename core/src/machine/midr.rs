//! Arm's Main ID Register, which tells a CPU's type of core.

use core::fmt;

use super::topology::CPU_FOLDER;
use crate::kernel::{Files, field};
use crate::syntax::parse_number;

/// Holds `/proc/cpuinfo` for the 32 CPUs that a 32-bit Arm kernel can have.
const CPUINFO_BYTES: usize = 16 << 10;

/// The implementer code of Arm itself.
const ARM: u32 = 0x41;
/// The architecture field, which is all ones since Armv7.
const ARCHITECTURE: u32 = 0x000f_0000;
/// The variant and revision fields: the two numbers of `r1p2`.
const REVISION: u32 = 0x00f0_000f;

/// Arm's own part numbers, with the names that end those of Linux's PMUs.
#[rustfmt::skip]
const PARTS: [(u16, &str); 42] = [
    (0xc05, "cortex_a5"), (0xc07, "cortex_a7"), (0xc08, "cortex_a8"), (0xc09, "cortex_a9"),
    (0xc0d, "cortex_a12"), (0xc0e, "cortex_a17"), (0xc0f, "cortex_a15"), (0xd02, "cortex_a34"),
    (0xd03, "cortex_a53"), (0xd04, "cortex_a35"), (0xd05, "cortex_a55"), (0xd06, "cortex_a65"),
    (0xd07, "cortex_a57"), (0xd08, "cortex_a72"), (0xd09, "cortex_a73"), (0xd0a, "cortex_a75"),
    (0xd0b, "cortex_a76"), (0xd0c, "neoverse_n1"), (0xd0d, "cortex_a77"), (0xd40, "neoverse_v1"),
    (0xd41, "cortex_a78"), (0xd44, "cortex_x1"), (0xd46, "cortex_a510"), (0xd47, "cortex_a710"),
    (0xd48, "cortex_x2"), (0xd49, "neoverse_n2"), (0xd4b, "cortex_a78c"), (0xd4c, "cortex_x1c"),
    (0xd4d, "cortex_a715"), (0xd4e, "cortex_x3"), (0xd4f, "neoverse_v2"), (0xd80, "cortex_a520"),
    (0xd81, "cortex_a720"), (0xd82, "cortex_x4"), (0xd84, "neoverse_v3"),
    (0xd4a, "neoverse_e1"), (0xd83, "neoverse_v3ae"), (0xd8e, "neoverse_n3"), (0xd8a, "c1_nano"),
    (0xd8b, "c1_pro"), (0xd8c, "c1_ultra"), (0xd90, "c1_premium"),
];

/// The value of the register. It prints as in sysfs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Midr(u32);

impl Midr {
    /// Reads the MIDR of an online CPU. A 32-bit kernel gives it only in `/proc/cpuinfo`.
    pub(super) fn of_cpu(files: Files<'_>, cpu: u32) -> Option<Self> {
        let path = format_args!("{CPU_FOLDER}/cpu{cpu}/regs/identification/midr_el1");
        files.read(path, Self::parse).unwrap_or_else(|_| Self::read_cpuinfo(files, cpu))
    }

    /// The first revision of the core that a PMU such as `armv8_cortex_a53` is named after.
    pub(super) fn of_pmu_name(name: &str) -> Option<Self> {
        let (_, core) = name.split_once('_')?;
        let &(part, _) = PARTS.iter().find(|(_, known)| *known == core)?;
        Some(Self::new(ARM, 0, part.into(), 0))
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        parse_number(text)?.try_into().ok().map(Self)
    }

    fn new(implementer: u32, variant: u32, part: u32, revision: u32) -> Self {
        Self(implementer << 24 | variant << 20 | ARCHITECTURE | part << 4 | revision)
    }

    /// Kept out of line so that other machines do not pay for its buffer.
    #[inline(never)]
    fn read_cpuinfo(files: Files<'_>, cpu: u32) -> Option<Self> {
        let mut buffer = [0; CPUINFO_BYTES];
        let cpuinfo = files.read_into(format_args!("/proc/cpuinfo"), &mut buffer).ok()?;
        let number = |entry, key| u32::try_from(parse_number(field(entry, key)?)?).ok();
        // What is left of an entry's first line is its number, after a key that is now empty.
        let entry = cpuinfo.split("processor\t").find(|entry| number(entry, "") == Some(cpu))?;
        let [implementer, variant, part, revision] =
            ["CPU implementer", "CPU variant", "CPU part", "CPU revision"]
                .map(|key| number(entry, key));
        Some(Self::new(implementer?, variant?, part?, revision?))
    }

    /// What all revisions of one core have in common.
    pub(super) fn core_type(self) -> Self {
        Self(self.0 & !REVISION)
    }

    /// The part number, if the core is Arm's own design.
    pub(super) fn arm_part(self) -> Option<u16> {
        (self.0 >> 24 == ARM).then_some((self.0 >> 4 & 0xfff) as u16)
    }

    /// `cortex_a55`, or else the implementer and the part in hexadecimal, as in `part51804`.
    pub(super) fn core_name(self) -> impl fmt::Display {
        let known = PARTS.iter().find(|(part, _)| Some(*part) == self.arm_part());
        fmt::from_fn(move |f| match known {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "part{:02x}{:03x}", self.0 >> 24, self.0 >> 4 & 0xfff),
        })
    }
}

impl fmt::Display for Midr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}
