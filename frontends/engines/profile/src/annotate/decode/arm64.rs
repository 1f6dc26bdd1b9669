//! Disassembling 64-bit Arm.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

use super::{Names, aligned};
use crate::annotate::Instruction;

const PAGE: u64 = 4096;

pub(super) fn instructions(code: &[u8], names: &Names<'_>) -> Vec<Instruction> {
    let instruction = |(address, bytes)| {
        // SVE and other recent additions are not decoded; `--objdump` shows them.
        let (text, jump) = decode(address, bytes, names).unwrap_or_else(|| (raw(bytes), None));
        Instruction { address, text: aligned(&text), jump, ..Instruction::default() }
    };
    (names.function.start..).step_by(4).zip(code.chunks(4)).map(instruction).collect()
}

/// An instruction's text, and where it jumps to.
fn decode(address: u64, bytes: &[u8], names: &Names<'_>) -> Option<(String, Option<u64>)> {
    let decoded = InstDecoder::default().decode(&mut U8Reader::new(bytes)).ok()?;
    let text = decoded.to_string();
    let offset = decoded
        .operands
        .iter()
        .find_map(|it| if let Operand::PCOffset(offset) = *it { Some(offset) } else { None });
    // The offset is the last operand, and is printed as `$+0x10`.
    let (Some(offset), Some((start, _))) = (offset, text.split_once('$')) else {
        return Some((text, None));
    };
    let origin = if decoded.opcode == Opcode::ADRP { address - address % PAGE } else { address };
    let target = origin.wrapping_add_signed(offset);
    Some(match decoded.opcode {
        Opcode::B | Opcode::Bcc(_) | Opcode::CBZ | Opcode::CBNZ | Opcode::TBZ | Opcode::TBNZ => {
            (format!("{start}{}", names.of(target, false)), Some(target))
        }
        Opcode::BL => (format!("{start}{}", names.of(target, true)), None),
        _ => (format!("{start}{target:x}"), None),
    })
}

fn raw(bytes: &[u8]) -> String {
    format!(
        ".inst {:#010x}",
        bytes.iter().rev().fold(0_u32, |word, &byte| word << 8 | u32::from(byte))
    )
}
