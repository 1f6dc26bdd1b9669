//! Names for the stubs through which a file calls into others, which no symbol table lists.
//!
//! A stub jumps through a slot, and a dynamic relocation says which function the slot will hold.

use std::collections::HashMap;
use std::ops::Range;

use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation,
    RelocationTarget,
};

use crate::table::{Binding, Extent, Listed};

struct Stub {
    addresses: Range<u64>,
    slot: u64,
}

/// A `NAME@plt` for each stub. `known` names the functions that the file selects for itself.
pub(super) fn entries<'f>(file: &object::File<'f>, known: &[Listed<'f>]) -> Vec<Listed<'f>> {
    let stubs = stubs(file);
    let by_slot: HashMap<_, _> = stubs.iter().map(|stub| (stub.slot, &stub.addresses)).collect();
    let relocations = file.dynamic_relocations().into_iter().flatten();
    let entries = relocations.filter_map(|(slot, relocation)| {
        let addresses = by_slot.get(&slot)?;
        Some(Listed {
            start: addresses.start,
            extent: Extent::Size(addresses.end - addresses.start),
            binding: Binding::Global,
            name: [target(file, &relocation, known)?, b"@plt"].concat().into(),
        })
    });
    entries.collect()
}

fn target<'a, 'f: 'a>(
    file: &object::File<'f>,
    relocation: &Relocation,
    known: &'a [Listed<'f>],
) -> Option<&'a [u8]> {
    if let RelocationTarget::Symbol(index) = relocation.target() {
        return file.dynamic_symbol_table()?.symbol_by_index(index).ok()?.name_bytes().ok();
    }
    let selector = relocation.addend().cast_unsigned();
    let aliases = known.iter().filter(|symbol| symbol.start == selector);
    Some(&aliases.min_by_key(|symbol| symbol.name.len())?.name)
}

fn stubs(file: &object::File<'_>) -> Vec<Stub> {
    let mut stubs = Vec::new();
    for name in [".plt", ".plt.sec", ".plt.got", ".iplt"] {
        let Some(section) = file.section_by_name(name) else { continue };
        let (start, code) = (section.address(), section.data().unwrap_or_default());
        let Some(end) = start.checked_add(code.len() as u64) else { continue };
        let found: Vec<_> = match file.architecture() {
            Architecture::X86_64 => decode(start, code, 8, x86_64_slot),
            Architecture::Aarch64 => decode(start, code, 4, aarch64_slot),
            Architecture::Riscv64 => decode(start, code, 16, riscv_slot),
            Architecture::Arm => decode(start, code, 4, arm_slot),
            _ => continue,
        };
        let ends = found.iter().skip(1).map(|&(next, _)| next).chain([end]);
        let ranges = found.iter().zip(ends);
        stubs.extend(ranges.map(|(&(start, slot), end)| Stub { addresses: start..end, slot }));
    }
    stubs
}

/// Says which slot the stub at an address uses, and how many of its bytes told so.
type Decoder = fn(u64, &[u8]) -> Option<(u64, usize)>;

/// The address and the slot of each stub, which starts at a multiple of `alignment`.
fn decode(start: u64, code: &[u8], alignment: usize, decoder: Decoder) -> Vec<(u64, u64)> {
    let (mut found, mut offset) = (Vec::new(), 0);
    while offset < code.len() {
        let address = start + offset as u64;
        let stub = decoder(address, &code[offset..]);
        found.extend(stub.map(|(slot, _)| (address, slot)));
        offset += stub.map_or(1, |(_, len)| len).next_multiple_of(alignment);
    }
    found
}

fn word(code: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*code.get(offset..)?.first_chunk()?))
}

/// Decodes `jmp *slot(%rip)`, perhaps after `endbr64`, a `bnd` prefix or mold's `mov $index, %r11d`.
fn x86_64_slot(address: u64, code: &[u8]) -> Option<(u64, usize)> {
    let rest = code.strip_prefix(b"\xf3\x0f\x1e\xfa").unwrap_or(code);
    let rest = if rest.starts_with(b"\x41\xbb") { rest.get(6..)? } else { rest };
    let rest = rest.strip_prefix(b"\xf2").unwrap_or(rest).strip_prefix(b"\xff\x25")?;
    let len = code.len() - rest.len() + 4;
    let distance = i64::from(word(rest, 0)?.cast_signed());
    Some((address.wrapping_add(len as u64).wrapping_add_signed(distance), len))
}

/// Decodes `adrp x16, page` and `ldr x17, [x16, offset]`, perhaps after `bti c`.
fn aarch64_slot(address: u64, code: &[u8]) -> Option<(u64, usize)> {
    let skipped = if word(code, 0)? == 0xd503_245f { 4 } else { 0 };
    let (adrp, ldr) = (word(code, skipped)?, word(code, skipped + 4)?);
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = i64::from((adrp << 8).cast_signed() >> 13) << 2 | i64::from(adrp >> 29 & 3);
    let page = (address.wrapping_add(skipped as u64) & !0xfff).wrapping_add_signed(pages << 12);
    Some((page.wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8), skipped + 8))
}

/// Decodes `auipc t3, high` and `ld t3, low(t3)`.
fn riscv_slot(address: u64, code: &[u8]) -> Option<(u64, usize)> {
    let (auipc, ld) = (word(code, 0)?, word(code, 4)?);
    let distance = i64::from((auipc & !0xfff).cast_signed()) + i64::from(ld.cast_signed() >> 20);
    let is_stub = auipc & 0xfff == 0xe17 && ld & 0xf_ffff == 0xe_3e03;
    is_stub.then_some((address.wrapping_add_signed(distance), 8))
}

/// Decodes `add ip, pc, high`, `add ip, ip, middle` and `ldr pc, [ip, low]!`.
fn arm_slot(address: u64, code: &[u8]) -> Option<(u64, usize)> {
    let [high, middle, low] = [word(code, 0)?, word(code, 4)?, word(code, 8)?];
    let is_stub = [high >> 8, middle >> 8, low >> 12] == [0x00e2_8fc6, 0x00e2_8cca, 0x000e_5bcf];
    let distance = (high & 0xff) << 20 | (middle & 0xff) << 12 | low & 0xfff;
    // `pc` reads as two instructions ahead.
    is_stub.then_some((address.wrapping_add(8 + u64::from(distance)), 12))
}
