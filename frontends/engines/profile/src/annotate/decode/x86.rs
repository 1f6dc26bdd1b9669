//! Disassembling x86, in the AT&T syntax that perf shows.

use iced_x86::{Decoder, DecoderOptions, Formatter, GasFormatter, Mnemonic, OpKind};

use super::{Names, aligned};
use crate::annotate::Instruction;

pub(super) fn instructions(code: &[u8], bits: u32, names: &Names<'_>) -> Vec<Instruction> {
    let mut formatter = GasFormatter::new();
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_rip_relative_addresses(true);
    let decoded: Vec<_> = Decoder::with_ip(bits, code, names.function.start, DecoderOptions::NONE)
        .into_iter()
        .collect();

    // Rust, and C without a PLT, call through a table of pointers.
    let pointer = |it: &iced_x86::Instruction| {
        it.is_ip_rel_memory_operand().then(|| it.ip_rel_memory_address())
    };
    let pointees = names.binary.pointees(&decoded.iter().filter_map(pointer).collect());

    let instruction = |decoded: &iced_x86::Instruction| {
        let (mut text, mut jump) = (String::new(), None);
        if matches!(decoded.op0_kind(), OpKind::NearBranch32 | OpKind::NearBranch64) {
            let (target, is_call) =
                (decoded.near_branch_target(), decoded.mnemonic() == Mnemonic::Call);
            formatter.format_mnemonic(decoded, &mut text);
            text = format!("{text} {}", names.of(target, is_call));
            jump = Some(target).filter(|_| !is_call);
        } else {
            formatter.format(decoded, &mut text);
        }
        if let Some(address) = pointer(decoded) {
            let name = pointees.get(&address).map(|name| format!("<{name}>"));
            text = format!("{text}  # {}", name.unwrap_or_else(|| names.of(address, true)));
        }
        Instruction { address: decoded.ip(), text: aligned(&text), jump, ..Instruction::default() }
    };
    decoded.iter().map(instruction).collect()
}
