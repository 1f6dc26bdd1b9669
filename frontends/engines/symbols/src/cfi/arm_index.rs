//! The unwinding rules of 32-bit Arm: `.ARM.exidx`, as its exception handling ABI defines it.
//!
//! A function has one short program, which undoes its prologue. So a sample that is taken within the
//! prologue or the epilogue may get a wrong caller, or none.

use super::rule::{Formula, Recovery, Rule};
use crate::Architecture::Arm;
use crate::elf::Elf;

const SP: u16 = 13;
const LINK: u16 = 14;
const PC: u16 = 15;

/// The entry of a function that has no rules.
const CANNOT_UNWIND: u32 = 1;
/// Set in a word that has its program, and not the offset of a personality routine.
const IS_COMPACT: u32 = 1 << 31;
/// An upper bound on the length of `_start`.
const START_BYTES: u64 = 128;

#[derive(Debug)]
pub(crate) struct ArmIndex {
    image: Elf,
    address: u64,
    /// It has pairs of words, in the order of their functions.
    entries: u64,
}

impl ArmIndex {
    pub(crate) fn new(image: &Elf) -> Option<Self> {
        let address = u32::try_from(image.section_address(".ARM.exidx")?).ok()?.into();
        let len = image.section(".ARM.exidx")?.len();
        Some(Self { image: image.clone(), address, entries: len as u64 / 8 })
    }

    /// The rule in the body of the function that holds `address`, which has this symbol.
    pub(crate) fn at(&self, address: u64, symbol: Option<&str>) -> Option<Rule> {
        let (mut low, mut high) = (0, self.entries);
        while low < high {
            let middle = low.midpoint(high);
            let is_before = self.target(self.address + 8 * middle)? <= address;
            (low, high) = if is_before { (middle + 1, high) } else { (low, middle) };
        }
        let entry = self.address + 8 * low.checked_sub(1)? + 4;
        if self.word(entry)? != CANNOT_UNWIND {
            return rule(&self.program(entry)?);
        }
        // The linker marks all code with no rules in the same way as the outermost frames.
        let start = self.image.entry()? & !1;
        let is_outermost = match symbol {
            Some(name) => matches!(
                name.trim_start_matches('_'),
                "start" | "clone" | "clone3" | "thread_start"
            ),
            None => (start..start.saturating_add(START_BYTES)).contains(&address),
        };
        Some(Rule::last(Arm, is_outermost))
    }

    /// The program that the second word of an entry has, or leads to.
    fn program(&self, entry: u64) -> Option<Vec<u8>> {
        let mut at = if self.word(entry)? & IS_COMPACT == 0 { self.target(entry)? } else { entry };
        let is_compact = self.word(at)? & IS_COMPACT != 0;
        at += if is_compact { 0 } else { 4 };
        let first = self.word(at)?.to_be_bytes();
        let (more_words, start) = match first {
            [0x80, ..] if is_compact => (0, &first[1..]),
            [0x81 | 0x82, count, ..] if is_compact => (count, &first[2..]),
            // The personality routines of GCC and LLVM keep their programs so.
            [count, ..] if !is_compact => (count, &first[1..]),
            _ => return None,
        };
        let more = (1..=more_words.into())
            .map(|index: u64| self.word(at + 4 * index).map(u32::to_be_bytes));
        Some([start, more.collect::<Option<Vec<_>>>()?.as_flattened()].concat())
    }

    fn word(&self, address: u64) -> Option<u32> {
        self.image
            .bytes_at(&(address..address.checked_add(4)?))?
            .try_into()
            .ok()
            .map(u32::from_le_bytes)
    }

    /// The address that the word at `address` gives, as a signed 31-bit distance from there.
    fn target(&self, address: u64) -> Option<u64> {
        let distance = (self.word(address)? << 1).cast_signed() >> 1;
        Some(address.wrapping_add_signed(distance.into()) & 0xffff_fffe)
    }
}

/// Runs a program on a stack pointer that is kept as a register and an offset from it.
fn rule(program: &[u8]) -> Option<Rule> {
    let (mut base, mut offset, mut registers) = (SP, 0_i64, Vec::new());
    let mut bytes = program.iter().copied();
    while let Some(code) = bytes.next() {
        let (low, mut next) = (i64::from(code & 0x3f), || bytes.next());
        let (mut popped, mut doubles) = (0_u16, None);
        match code {
            0x00..=0x3f => offset += 4 * (low + 1),
            0x40..=0x7f => offset -= 4 * (low + 1),
            0x80..=0x8f => {
                popped =
                    Some(u16::from_be_bytes([code & 0xf, next()?]) << 4).filter(|&it| it != 0)?;
            }
            0x90..=0x9c | 0x9e if registers.is_empty() => (base, offset) = ((code & 0xf).into(), 0),
            0xa0..=0xaf => popped = ((2 << (code & 7)) - 1) << 4 | u16::from(code & 8 != 0) << LINK,
            0xb0 => break,
            0xb1 => popped = next()?.into(),
            0xb2 => offset += 0x204 + 4 * unsigned_leb128(&mut next)?,
            0xb3 | 0xc6 | 0xc8 | 0xc9 => doubles = Some(next()? & 0xf),
            0xb8..=0xc5 | 0xd0..=0xd7 => doubles = Some(code & 7),
            _ => return None,
        }
        for register in (0..16).filter(|register| popped >> register & 1 == 1) {
            registers.push((register, Recovery::At(Formula::FromRegister(base, offset))));
            offset += 4;
        }
        // Floating-point registers only take room, and the older instruction for them one word more.
        offset += doubles.map_or(0, |last| 8 * (i64::from(last) + 1) + 4 * i64::from(code < 0xc0));
    }
    // Only the return from a signal handler restores the program counter.
    let is_signal = registers.iter().any(|it| it.0 == PC);
    let return_register = if is_signal { PC } else { LINK };
    Some(Rule { cfa: Formula::FromRegister(base, offset), registers, return_register, is_signal })
}

fn unsigned_leb128(next: &mut impl FnMut() -> Option<u8>) -> Option<i64> {
    let mut number = 0;
    for shift in (0..32).step_by(7) {
        let byte = next()?;
        number |= i64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The register that a frame is found from, its size, and where each register is saved.
    type Frame = (u16, i64, Vec<(u16, i64)>);

    fn frame(program: &[u8]) -> Option<Frame> {
        let Rule { cfa: Formula::FromRegister(base, size), registers, .. } = rule(program)? else {
            return None;
        };
        let place = |(register, recovery)| match recovery {
            Recovery::At(Formula::FromRegister(_, offset)) => (register, offset),
            other => panic!("{other:?}"),
        };
        Some((base, size, registers.into_iter().map(place).collect()))
    }

    #[test]
    fn a_program_undoes_its_prologue() {
        assert_eq!(frame(&[0xb0; 3]), Some((SP, 0, vec![])), "a leaf");
        assert_eq!(frame(&[0x01, 0xa9]), Some((SP, 20, vec![(4, 8), (5, 12), (LINK, 16)])));
        assert_eq!(
            frame(&[0x97, 0x03, 0x84, 0x08]),
            Some((7, 24, vec![(7, 16), (LINK, 20)])),
            "by r7"
        );
        assert_eq!(
            frame(&[0xc9, 0x81, 0xb1, 0x08, 0x84, 0x00]),
            Some((SP, 24, vec![(3, 16), (LINK, 20)]))
        );
        assert_eq!(frame(&[0xb2, 0x80, 0x01, 0xb8]), Some((SP, 0x204 + 512 + 12, vec![])));
    }

    #[test]
    fn a_refusal_and_a_damaged_program_give_no_rule() {
        for program in [&[0x80, 0x00][..], &[0x84], &[0x9d], &[0xff], &[0xb2, 0x80]] {
            assert_eq!(frame(program), None, "{program:x?}");
        }
    }
}
