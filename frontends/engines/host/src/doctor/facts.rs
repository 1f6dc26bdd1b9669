//! What the machine's files say.

use pmuscope_core::internal::Files;
use pmuscope_core::{Catalog, Kernel, Missing, Model, Pmu};

const CAPABILITIES: [(u32, &str); 2] = [(38, "CAP_PERFMON"), (21, "CAP_SYS_ADMIN")];

/// The capabilities of this process that lift `perf_event_paranoid`. There are none for a saved machine.
pub(super) fn capabilities(kernel: &dyn Kernel) -> Option<Vec<&'static str>> {
    let bits =
        u64::from_str_radix(&Files(kernel).field("/proc/self/status", "CapEff")?, 16).ok()?;
    Some(CAPABILITIES.iter().filter(|(bit, _)| bits >> bit & 1 == 1).map(|it| it.1).collect())
}

pub(super) fn core_pmus(catalog: Catalog<'_>) -> impl Iterator<Item = Pmu<'_>> + Clone {
    catalog.machine().pmus().filter(|pmu| pmu.is_core())
}

/// The table of each core type. A machine with no core PMU still has a CPU.
pub(super) fn tables(catalog: Catalog<'_>) -> Result<String, Missing> {
    let any_pmu = catalog.machine().pmus().take(1).filter(|pmu| !pmu.is_core());
    let names = core_pmus(catalog).chain(any_pmu).map(|pmu| catalog.model(pmu).map(Model::name));
    let mut names = names.collect::<Option<Vec<_>>>().ok_or(Missing::UnknownCpu)?;
    names.dedup();
    Ok(names.join(", "))
}

/// Why the kernel's symbols have no addresses, if they have none.
pub(super) fn kernel_symbols(kernel: &dyn Kernel, paranoid: Option<i8>) -> Result<(), Missing> {
    // Its start gets past the symbols that are at 0 for everyone.
    let symbols = Files(kernel).text("/proc/kallsyms").ok_or(Missing::Unsupported)?;
    if symbols.lines().any(|line| line.trim_start_matches('0').starts_with(|it| it != ' ')) {
        return Ok(());
    }
    // At 0 it leaves the decision to the other setting.
    match (Files(kernel).setting("kptr_restrict").and_then(|level| level.parse().ok()), paranoid) {
        (Some(level @ 1..), _) => Err(Missing::KptrRestrict { level }),
        (_, Some(level @ 2..)) => Err(Missing::Paranoid { level, allowed_at: 1 }),
        _ => Err(Missing::Forbidden),
    }
}
