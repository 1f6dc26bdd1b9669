//! Identifying the CPUs that only describe themselves in files.

use super::midr::Midr;
use crate::CpuIdentity;
use crate::kernel::{Files, field};

pub(super) fn identify(files: Files<'_>, first_cpu: u32) -> CpuIdentity {
    Some(files.0.identify_cpu())
        .filter(|identity| !identity.id().is_empty())
        .or_else(|| Midr::of_cpu(files, first_cpu).map(CpuIdentity::new))
        .or_else(|| files.read(format_args!("/proc/cpuinfo"), riscv_identity).ok()?)
        .unwrap_or_default()
}

/// The major and minor numbers of a release such as `6.1.0-18-arm64`.
pub(super) fn kernel_version(files: Files<'_>) -> Option<(u16, u16)> {
    let parse = |release: &str| {
        let mut numbers = release.split(|it: char| !it.is_ascii_digit());
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    };
    files.read(format_args!("/proc/sys/kernel/osrelease"), parse).ok()?
}

fn riscv_identity(cpuinfo: &str) -> Option<CpuIdentity> {
    let [vendor, design, revision] =
        ["mvendorid", "marchid", "mimpid"].map(|key| field(cpuinfo, key));
    Some(CpuIdentity::new(format_args!("{}-{}-{}", vendor?, design?, revision?)))
}

/// The frequency in an Intel CPU's name, at which its time-stamp counter runs.
pub(crate) fn nominal_hz(files: Files<'_>) -> Option<f64> {
    let gigahertz = |cpuinfo: &str| {
        let (_, frequency) = field(cpuinfo, "model name")?.rsplit_once('@')?;
        pmuscope_expr::parse_decimal(frequency.strip_suffix("GHz")?.trim())
    };
    Some(files.read(format_args!("/proc/cpuinfo"), gigahertz).ok()?? * 1e9)
}

/// Whether ACPI has a table of persistent memory. Only root may read it, but anyone may see that it is
/// there.
pub(super) fn has_persistent_memory(files: Files<'_>) -> bool {
    let mut found = false;
    let listed = files.0.list_dir("/sys/firmware/acpi/tables", &mut |name| found |= name == "NFIT");
    listed.is_ok() && found
}

/// Whether it is a RISC-V CPU without the extension for overflow interrupts.
pub(crate) fn lacks_sscofpmf(files: Files<'_>) -> bool {
    let lacks = |cpuinfo: &str| field(cpuinfo, "isa").is_some_and(|isa| !isa.contains("sscofpmf"));
    files.read(format_args!("/proc/cpuinfo"), lacks) == Ok(true)
}

/// Whether it is an Arm machine whose device tree has no node for the CPU's PMU.
///
/// Such a node has no address, which tells it from the power management units of the same name.
pub(super) fn lacks_pmu_node(files: Files<'_>, first_cpu: u32) -> bool {
    let has_node = |folder| {
        let mut found = false;
        let mut look = |name: &str| found |= name.contains("pmu") && !name.contains('@');
        files.0.list_dir(folder, &mut look).map(|()| found)
    };
    has_node("/sys/firmware/devicetree/base") == Ok(false)
        && has_node("/sys/firmware/devicetree/base/soc") != Ok(true)
        && Midr::of_cpu(files, first_cpu).is_some()
}
