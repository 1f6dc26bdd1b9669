//! Identifying an x86 CPU. An agent sends its leaves, so they are understood on any target.

use pmuscope_core::CpuIdentity;

const HYPERVISOR_BIT: u32 = 1 << 31;

/// `eax` to `edx` of the leaves for the vendor, the signature and the time-stamp counter.
pub type CpuidLeaves = [[u32; 4]; 3];

/// This CPU's leaves. `None` unless it is an x86.
pub fn cpuid_leaves() -> Option<CpuidLeaves> {
    #[cfg(target_arch = "x86")]
    use core::arch::x86::__cpuid;
    #[cfg(target_arch = "x86_64")]
    use core::arch::x86_64::__cpuid;
    cfg_select! {
        any(target_arch = "x86_64", target_arch = "x86") => Some(leaves_with(|leaf| {
            let result = __cpuid(leaf);
            [result.eax, result.ebx, result.ecx, result.edx]
        })),
        _ => None,
    }
}

/// Asks for no leaf twice, since in a virtual machine each `CPUID` traps to the hypervisor.
#[cfg(any(test, target_arch = "x86_64", target_arch = "x86"))]
fn leaves_with(cpuid: impl Fn(u32) -> [u32; 4]) -> CpuidLeaves {
    const TSC_LEAF: u32 = 0x15;
    let vendor @ [last_leaf, ..] = cpuid(0);
    [vendor, cpuid(1), if last_leaf >= TSC_LEAF { cpuid(TSC_LEAF) } else { [0; 4] }]
}

/// The CPU that has these leaves.
pub fn identify(
    [[_, ebx, ecx, edx], [signature, _, features, _], tsc]: CpuidLeaves,
) -> CpuIdentity {
    let vendor = [ebx, edx, ecx].map(u32::to_le_bytes);
    let vendor = str::from_utf8(vendor.as_flattened()).ok();
    let vendor = vendor
        .filter(|it| it.bytes().all(|byte| (b' '..=b'~').contains(&byte)))
        .unwrap_or_default();

    let field = |shift: u32, width: u32| signature >> shift & ((1 << width) - 1);
    let family = field(8, 4) + if field(8, 4) == 0xf { field(20, 8) } else { 0 };
    let model = field(4, 4) | if family >= 6 { field(16, 4) << 4 } else { 0 };
    let stepping = field(0, 4);

    CpuIdentity::new(format_args!("{vendor}-{family}-{model:X}-{stepping:X}"))
        .with_tsc_hz(tsc_hz(tsc))
        .with_virtualized(features & HYPERVISOR_BIT != 0)
}

/// Any of the three may be 0: Skylake gives the ratio but not the crystal's frequency.
fn tsc_hz(leaf: [u32; 4]) -> Option<u64> {
    let [denominator, numerator, crystal_hz, _] = leaf.map(u64::from);
    (crystal_hz * numerator).checked_div(denominator).filter(|&hz| hz != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cpu(vendor: [u8; 12], last_leaf: u32, signature: u32, tsc: [u32; 3]) -> CpuIdentity {
        let part = |index: usize| u32::from_le_bytes(vendor.as_chunks().0[index]);
        identify(leaves_with(|leaf| {
            assert!(leaf <= last_leaf);
            match leaf {
                0 => [last_leaf, part(0), part(2), part(1)],
                1 => [signature, 0, 0, 0],
                _ => [tsc[0], tsc[1], tsc[2], 0],
            }
        }))
    }

    #[test]
    fn family_is_decimal_and_model_is_hexadecimal() {
        assert_eq!(cpu(*b"GenuineIntel", 1, 0x0008_06f8, [0; 3]).id(), "GenuineIntel-6-8F-8");
        assert_eq!(cpu(*b"AuthenticAMD", 1, 0x00a1_0f11, [0; 3]).id(), "AuthenticAMD-25-11-1");
    }

    #[test]
    fn tsc_frequency_needs_the_whole_leaf() {
        let tsc_hz = |last_leaf, leaf| cpu(*b"GenuineIntel", last_leaf, 0, leaf).tsc_hz();
        assert_eq!(tsc_hz(0x20, [2, 160, 25_000_000]), Some(2_000_000_000));
        assert_eq!(tsc_hz(0x20, [2, 160, 0]), None);
        assert_eq!(tsc_hz(0x20, [0, 160, 25_000_000]), None);
        assert_eq!(tsc_hz(0x14, [2, 160, 25_000_000]), None);
    }
}
