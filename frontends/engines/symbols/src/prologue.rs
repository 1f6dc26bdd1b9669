//! Working out an x86-64 function's frame pointer from its stack pointer.
//!
//! `/proc` gives only two registers of a blocked thread. The rules of code with frame pointers need a
//! third, unless a callee has saved it.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

/// A large frame grows by this much at a time, so that each of its pages is touched.
const PROBED_BYTES: u64 = 4096;

/// How far the frame pointer is above the stack pointer at the end of `code`, which runs from a
/// function's start up to and including a call. `None` if the code alone does not tell.
pub(crate) fn frame_bytes(code: &[u8]) -> Option<u64> {
    let mut decoder = Decoder::new(64, code, DecoderOptions::NONE);
    let mut instructions = decoder.iter();
    instructions.find(|it| {
        it.mnemonic() == Mnemonic::Mov
            && (it.op0_register(), it.op1_register()) == (Register::RBP, Register::RSP)
    })?;
    // After the prologue the stack grows only by the arguments of the next call.
    let (mut frame, mut arguments, mut is_prologue, mut at_call) = (0_u64, 0_u64, true, None);
    for instruction in instructions {
        let growth = growth(&instruction)?;
        let total = if is_prologue { &mut frame } else { &mut arguments };
        *total = total.checked_add(growth)?;
        let is_call = instruction.mnemonic() == Mnemonic::Call;
        at_call = frame.checked_add(arguments).filter(|_| is_call);
        if is_call || instruction.op0_kind() == OpKind::NearBranch64 {
            (arguments, is_prologue) = (0, false);
        } else if instruction.mnemonic() != Mnemonic::Push && ![0, PROBED_BYTES].contains(&growth) {
            is_prologue = false;
        }
    }
    at_call
}

/// By how many bytes an instruction grows the stack. `None` if that is known only when it runs.
fn growth(instruction: &Instruction) -> Option<u64> {
    let operand = instruction.try_immediate(1).ok().map(u64::cast_signed);
    let bytes = match instruction.mnemonic() {
        Mnemonic::Push => 8,
        _ if instruction.op0_register() != Register::RSP => 0,
        Mnemonic::Sub => operand?,
        Mnemonic::Add => operand?.checked_neg()?,
        Mnemonic::And => return None,
        _ => 0,
    };
    Some(bytes.max(0).cast_unsigned())
}

/// Whether `code` may end in a call, as the code before a return address does.
pub(crate) fn ends_in_call(code: &[u8]) -> bool {
    (0..code.len()).any(|start| {
        let instruction = Decoder::new(64, &code[start..], DecoderOptions::NONE).decode();
        instruction.mnemonic() == Mnemonic::Call && start + instruction.len() == code.len()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `push %rbp; mov %rsp,%rbp; push %rbx; sub $0x18,%rsp`.
    const PROLOGUE: &[u8] = b"\x55\x48\x89\xe5\x53\x48\x83\xec\x18";
    const CALL: &[u8] = b"\xe8\0\0\0\0";
    /// `sub $8,%rsp; push $1`, and after the call `add $16,%rsp`.
    const ARGUMENT: [&[u8]; 2] = [b"\x48\x83\xec\x08\x6a\x01", b"\x48\x83\xc4\x10"];

    #[test]
    fn the_frame_has_the_saved_registers_the_locals_and_this_calls_arguments() {
        let bytes = |parts: &[&[u8]]| frame_bytes(&parts.concat());
        assert_eq!(bytes(&[PROLOGUE, CALL]), Some(32));
        assert_eq!(bytes(&[PROLOGUE, ARGUMENT[0], CALL]), Some(48));
        assert_eq!(bytes(&[PROLOGUE, ARGUMENT[0], CALL, ARGUMENT[1], CALL]), Some(32));
    }

    #[test]
    fn a_frame_whose_size_is_not_fixed_is_not_guessed() {
        let (by_register, aligned) = (b"\x48\x29\xc4".as_slice(), b"\x48\x83\xe4\xe0".as_slice());
        for parts in [&[PROLOGUE, by_register, CALL][..], &[PROLOGUE, aligned, CALL], &[CALL]] {
            assert_eq!(frame_bytes(&parts.concat()), None);
        }
    }
}
