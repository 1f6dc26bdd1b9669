//! Which table a machine needs.

use pmuscope_core::{Catalog, Machine, Table};

/// Tells the architecture from the form of a CPU identifier, so that no other table is read.
pub(super) fn architecture_of(cpu_id: &str) -> &'static str {
    match cpu_id.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)) {
        None if cpu_id.starts_with("IBM") => "s390",
        None => "x86",
        // Three registers, joined by dashes.
        Some(Err(_)) => "riscv",
        // A MIDR may name no implementer, and its upper half is then only the architecture field.
        Some(Ok(register)) if register >> 16 == 0xf => "arm64",
        // The byte in which a MIDR names the implementer is zero in a POWER version register.
        Some(Ok(register)) if register >> 24 == 0 => "powerpc",
        Some(Ok(_)) => "arm64",
    }
}

/// Whether an imported table knows as many of the machine's PMUs as the built-in one. An import may
/// be older than the program, or hold only a few models.
pub(super) fn is_as_good_as_builtin(imported: Table<'_>, machine: &Machine<'_>) -> bool {
    known_pmus(Catalog::with_table(machine, imported)) >= known_pmus(Catalog::new(machine))
}

fn known_pmus(catalog: Catalog<'_>) -> usize {
    catalog.machine().pmus().filter_map(|pmu| catalog.model(pmu)).count()
}

#[cfg(test)]
mod tests {
    use pmuscope_core::Table;

    use super::architecture_of;

    #[test]
    fn every_known_cpu_is_traced_to_its_architecture() {
        assert_eq!(Table::builtin().count(), 5);
        for table in Table::builtin() {
            for (name, cpu_id) in table.cpu_names() {
                assert_eq!(architecture_of(cpu_id), table.architecture(), "{name}");
            }
        }
    }

    #[test]
    fn an_arm_core_may_name_no_implementer() {
        assert_eq!(architecture_of("0x00000000000f0510"), "arm64");
    }
}
