//! How PMU names carry instance numbers.

pub(crate) fn without_uncore(name: &str) -> &str {
    name.strip_prefix("uncore_").unwrap_or(name)
}

/// A decimal number, or an address. Short hexadecimal endings are words, as in `cpum_cf`.
fn is_instance_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit())
        || text.len() > 2 && text.bytes().all(|b| b.is_ascii_hexdigit())
}

/// `uncore_imc` for `uncore_imc_3`.
pub(crate) fn family(name: &str) -> &str {
    name.rsplit_once('_').filter(|(_, end)| is_instance_number(end)).map_or(name, |(stem, _)| stem)
}

/// Orders `uncore_cha_2` before `uncore_cha_10`.
pub(super) fn natural_order(name: &str) -> impl Ord {
    (family(name), name.len(), name)
}

/// Whether `name` is the PMU `wanted`, or one of its instances.
///
/// The tables write `hisi_sccl,ddrc` for names with two numbers, such as `hisi_sccl1_ddrc0`.
pub(crate) fn names_instance(wanted: &str, name: &str) -> bool {
    let (wanted, name) = (without_uncore(wanted), without_uncore(name));
    if wanted.contains(',') {
        return wanted.split(',').try_fold(name, after_numbered_part) == Some("");
    }
    name.strip_prefix(wanted).is_some_and(|rest| match rest.strip_prefix('_') {
        Some(number) => is_instance_number(number),
        // `cha_1` is not also `cha_10`.
        None => rest.is_empty() || family(wanted) == wanted && is_instance_number(rest),
    })
}

fn after_numbered_part<'n>(name: &'n str, part: &str) -> Option<&'n str> {
    let rest = name.strip_prefix(part)?.trim_start_matches(|c: char| c.is_ascii_digit());
    Some(rest.strip_prefix('_').unwrap_or(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_names_its_numbered_instances() {
        for (wanted, name) in [
            ("imc", "uncore_imc_12"),
            ("uncore_imc_1", "uncore_imc_1"),
            ("imx8_ddr", "imx8_ddr0"),
            ("ali_drw", "ali_drw_21080"),
            ("armv8_cortex", "armv8_cortex_a55"),
            ("hisi_sccl,ddrc", "hisi_sccl3_ddrc2"),
        ] {
            assert!(names_instance(wanted, name), "{wanted} {name}");
        }
    }

    #[test]
    fn a_unit_does_not_name_its_neighbours() {
        for (wanted, name) in [
            ("imc", "uncore_imc_free_running_0"),
            ("cha_1", "uncore_cha_10"),
            ("cpu", "cpu_core"),
            ("cpum", "cpum_cf"),
            ("hisi_sccl,ddrc", "hisi_sccl3_hha2"),
        ] {
            assert!(!names_instance(wanted, name), "{wanted} {name}");
        }
    }
}
