//! The tables linked into the program.
//!
//! They are read without validation, which would touch every page. A test validates them instead.

macro_rules! linked {
    ($name:literal) => {
        include_bytes!(concat!(env!("PMUSCOPE_TABLE_FOLDER"), "/", $name, ".table"))
    };
}

pub(super) static COMMON: &[u8] = linked!("common");

pub(super) static ARCHITECTURES: &[&[u8]] = &[
    #[cfg(feature = "x86")]
    linked!("x86"),
    #[cfg(feature = "arm64")]
    linked!("arm64"),
    #[cfg(feature = "riscv")]
    linked!("riscv"),
    #[cfg(feature = "powerpc")]
    linked!("powerpc"),
    #[cfg(feature = "s390")]
    linked!("s390"),
];
