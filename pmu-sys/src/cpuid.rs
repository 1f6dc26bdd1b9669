//! Identifying an x86 CPU.

#[cfg(target_arch = "x86")]
use core::arch::x86::{__cpuid, CpuidResult};
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::{__cpuid, CpuidResult};

use pmuscope_core::CpuIdentity;

const VENDOR_LEAF: u32 = 0;
const SIGNATURE_LEAF: u32 = 1;
const TSC_LEAF: u32 = 0x15;
const HYPERVISOR_BIT: u32 = 1 << 31;

pub(crate) fn identify() -> CpuIdentity {
    identify_with(__cpuid)
}

/// Asks for no leaf twice, since in a virtual machine each `CPUID` traps to the hypervisor.
fn identify_with(cpuid: impl Fn(u32) -> CpuidResult) -> CpuIdentity {
    let CpuidResult { eax: last_leaf, ebx, ecx, edx } = cpuid(VENDOR_LEAF);
    let vendor = [ebx, edx, ecx].map(u32::to_le_bytes);
    let vendor = str::from_utf8(vendor.as_flattened()).unwrap_or_default();

    let signature = cpuid(SIGNATURE_LEAF);
    let field = |shift: u32, width: u32| signature.eax >> shift & ((1 << width) - 1);
    let family = field(8, 4) + if field(8, 4) == 0xf { field(20, 8) } else { 0 };
    let model = field(4, 4) | if family >= 6 { field(16, 4) << 4 } else { 0 };
    let stepping = field(0, 4);

    CpuIdentity::new(format_args!("{vendor}-{family}-{model:X}-{stepping:X}"))
        .with_tsc_hz((last_leaf >= TSC_LEAF).then(|| cpuid(TSC_LEAF)).and_then(tsc_hz))
        .with_virtualized(signature.ecx & HYPERVISOR_BIT != 0)
}

/// Any of the three may be 0: Skylake gives the ratio but not the crystal's frequency.
fn tsc_hz(leaf: CpuidResult) -> Option<u64> {
    let [denominator, numerator, crystal_hz] = [leaf.eax, leaf.ebx, leaf.ecx].map(u64::from);
    (crystal_hz * numerator).checked_div(denominator).filter(|&hz| hz != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cpu(vendor: [u8; 12], last_leaf: u32, signature: u32, tsc: [u32; 3]) -> CpuIdentity {
        let part = |index: usize| u32::from_le_bytes(vendor.as_chunks().0[index]);
        identify_with(|leaf| {
            assert!(leaf <= last_leaf);
            let [eax, ebx, ecx, edx] = match leaf {
                VENDOR_LEAF => [last_leaf, part(0), part(2), part(1)],
                SIGNATURE_LEAF => [signature, 0, 0, 0],
                _ => [tsc[0], tsc[1], tsc[2], 0],
            };
            CpuidResult { eax, ebx, ecx, edx }
        })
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
