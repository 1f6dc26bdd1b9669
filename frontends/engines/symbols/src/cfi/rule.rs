//! How to get from a frame's registers to its caller's.

use gimli::{Encoding, EndianSlice, EvaluationResult, Expression, Format, LittleEndian, Value};

use crate::{Architecture, Registers};

/// The most operations of a DWARF expression, which may loop.
const MAX_OPERATIONS: u32 = 256;

/// Why unwinding stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Unwinding reached the outermost frame.
    Complete,
    /// The stack is deeper than the sample's copy of it.
    StackExhausted,
    /// No rule led on to a caller.
    Lost,
}

/// The copy of a stack.
#[derive(Clone, Copy)]
pub(crate) struct Stack<'s> {
    pub(crate) start: u64,
    pub(crate) bytes: &'s [u8],
    pub(crate) is_narrow: bool,
}

impl Stack<'_> {
    #[inline]
    pub(crate) fn word(self, address: u64) -> Option<u64> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?;
        let bytes = self.bytes.get(offset..)?;
        if self.is_narrow {
            return bytes.first_chunk().map(|&word| u32::from_le_bytes(word).into());
        }
        bytes.first_chunk().copied().map(u64::from_le_bytes)
    }
}

/// A number that is worked out from a frame.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    /// An offset from the CFA: the stack pointer as it was before the call.
    FromCfa(i64),
    FromRegister(u16, i64),
    Expression(Box<[u8]>),
}

/// Where the caller's value of a register is.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Recovery {
    At(Formula),
    Is(Formula),
    Undefined,
}

/// One row of a function's call frame information. Registers that it does not list are unchanged.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rule {
    pub(super) cfa: Formula,
    pub(super) registers: Vec<(u16, Recovery)>,
    /// The register that, once recovered, holds the caller's address.
    pub(super) return_register: u16,
    /// The "caller" made no call, but was interrupted by a signal.
    pub(crate) is_signal: bool,
}

impl Rule {
    /// The rule of frame pointers, for code that has no rules, such as a JIT compiler's.
    pub(crate) fn frame_pointer(architecture: Architecture) -> Self {
        let roles = architecture.roles();
        let word = i64::from(architecture.word_bytes());
        let saved = [(roles.frame_pointer, -2 * word), (roles.link, -word)];
        // RISC-V's points above the saved pair, and the others' at it.
        let above = if architecture == Architecture::Riscv64 { 0 } else { 2 * word };
        Self::saving(Formula::FromRegister(roles.frame_pointer, above), saved, roles.link)
    }

    /// The rule that ends a stack: as it should if it `is_outermost`, and else for want of a rule.
    pub(super) fn last(architecture: Architecture, is_outermost: bool) -> Self {
        let roles = architecture.roles();
        let cfa =
            if is_outermost { Formula::FromRegister(roles.sp, 0) } else { Formula::FromCfa(0) };
        Self {
            registers: vec![(roles.link, Recovery::Undefined)],
            ..Self::saving(cfa, [], roles.link)
        }
    }

    /// The rule for a stub, which has not touched the stack.
    pub(crate) fn stub(architecture: Architecture) -> Self {
        let roles = architecture.roles();
        let cfa = |offset| Formula::FromRegister(roles.sp, offset);
        match architecture {
            Architecture::X86_64 => Self::saving(cfa(8), [(roles.link, -8)], roles.link),
            _ => Self::saving(cfa(0), [], roles.link),
        }
    }

    /// The rule for `code`, if that is the call of `rt_sigreturn` to which a signal handler returns.
    /// Neither the vdsos of arm64 and RISC-V nor musl have rules for it.
    pub(crate) fn signal_return<'c>(
        architecture: Architecture,
        code: impl Fn(u64) -> Option<&'c [u8]>,
    ) -> Option<Self> {
        // Each call, with the offset of the registers in the `ucontext` that the kernel has left on the stack.
        let (calls, order): (&[(&[u8], i64)], Vec<u16>) = match architecture {
            Architecture::X86_64 => (
                &[(b"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 40)],
                (8..16).chain([5, 4, 6, 3, 1, 0, 2, 7, 16]).collect(),
            ),
            Architecture::Aarch64 => (&[(b"\x68\x11\x80\xd2\x01\0\0\xd4", 312)], (0..33).collect()),
            // The second starts with a landing pad.
            Architecture::Riscv64 => (
                &[
                    (b"\x93\x08\xb0\x08\x73\0\0\0", 304),
                    (b"\x17\0\0\0\x93\x08\xb0\x08\x73\0\0\0", 304),
                ],
                [32].into_iter().chain(1..32).collect(),
            ),
            // The first is the older `sigreturn`, for a handler that takes no `siginfo`.
            Architecture::Arm => (
                &[(b"\x77\x70\xa0\xe3\0\0\0\xef", 32), (b"\xad\x70\xa0\xe3\0\0\0\xef", 160)],
                (0..16).collect(),
            ),
        };
        let &(_, offset) = calls.iter().find(|(call, _)| code(call.len() as u64) == Some(call))?;
        let roles = architecture.roles();
        let saved = order.into_iter().zip((offset..).step_by(architecture.word_bytes().into()));
        Some(Self {
            is_signal: true,
            ..Self::saving(Formula::FromRegister(roles.sp, 0), saved, roles.ip)
        })
    }

    /// Whether the caller's address is in `register` itself, and was not saved elsewhere.
    pub(crate) fn returns_by(&self, register: u16) -> bool {
        self.return_register == register && self.registers.iter().all(|it| it.0 != register)
    }

    /// Whether the frame is found from `register`.
    pub(crate) fn is_based_on(&self, register: u16) -> bool {
        matches!(self.cfa, Formula::FromRegister(base, _) if base == register)
    }

    fn saving(cfa: Formula, saved: impl IntoIterator<Item = (u16, i64)>, link: u16) -> Self {
        let at = |(register, offset)| (register, Recovery::At(Formula::FromCfa(offset)));
        let registers = saved.into_iter().map(at).collect();
        Self { cfa, registers, return_register: link, is_signal: false }
    }

    /// Turns a frame's registers into its caller's. Each formula reads the former, so the new values
    /// wait in `recovered`.
    pub(crate) fn apply(
        &self,
        own: &mut Registers,
        stack: Stack<'_>,
        recovered: &mut Vec<(u16, Option<u64>)>,
    ) -> Result<(), Ending> {
        let roles = own.architecture.roles();
        let cfa = self.cfa.value(None, own, stack).ok_or(Ending::Lost)?;
        recovered.clear();
        recovered.push((roles.sp, Some(cfa)));
        for (register, recovery) in &self.registers {
            let is_return = *register == self.return_register;
            let value = match recovery {
                Recovery::Undefined if is_return => return Err(Ending::Complete),
                Recovery::Undefined => None,
                Recovery::Is(formula) => formula.value(Some(cfa), own, stack),
                Recovery::At(formula) => match formula.value(Some(cfa), own, stack) {
                    // Compilers leave a rule in force after an epilogue has popped its register.
                    Some(address) if address < stack.start && !is_return => continue,
                    Some(address) if address >= stack.start && is_return => {
                        Some(stack.word(address).ok_or(Ending::StackExhausted)?)
                    }
                    address => address.and_then(|address| stack.word(address)),
                },
            };
            recovered.push((*register, value));
        }
        for &(register, value) in &*recovered {
            own.set(register, value);
        }
        let address = own.get(self.return_register).ok_or(Ending::Lost)?;
        own.set(roles.ip, Some(own.architecture.without_signature(address)));
        Ok(())
    }
}

impl Formula {
    #[inline]
    fn value(&self, cfa: Option<u64>, registers: &Registers, stack: Stack<'_>) -> Option<u64> {
        match *self {
            Self::FromCfa(offset) => cfa?.checked_add_signed(offset),
            Self::FromRegister(register, offset) => {
                registers.get(register)?.checked_add_signed(offset)
            }
            Self::Expression(ref bytes) => evaluate(bytes, cfa, registers, stack),
        }
    }
}

#[cold]
fn evaluate(
    bytes: &[u8],
    cfa: Option<u64>,
    registers: &Registers,
    stack: Stack<'_>,
) -> Option<u64> {
    let encoding = Encoding {
        address_size: registers.architecture.word_bytes(),
        format: Format::Dwarf32,
        version: 4,
    };
    let mut evaluation = Expression(EndianSlice::new(bytes, LittleEndian)).evaluation(encoding);
    evaluation.set_max_iterations(MAX_OPERATIONS);
    if let Some(cfa) = cfa {
        evaluation.set_initial_value(cfa);
    }
    let mut state = evaluation.evaluate();
    loop {
        state = match state.ok()? {
            EvaluationResult::Complete => return evaluation.value_result()?.to_u64(u64::MAX).ok(),
            EvaluationResult::RequiresRegister { register, .. } => {
                evaluation.resume_with_register(Value::Generic(registers.get(register.0)?))
            }
            EvaluationResult::RequiresMemory { address, size, .. }
                if size == encoding.address_size =>
            {
                evaluation.resume_with_memory(Value::Generic(stack.word(address)?))
            }
            _ => return None,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_frame_of_32_bit_arm_has_words_of_four_bytes() {
        let call = b"\xad\x70\xa0\xe3\0\0\0\xef";
        let rule = Rule::signal_return(Architecture::Arm, |_| Some(call)).unwrap();
        // `siginfo`, the start of `ucontext`, three words before the registers, and r0 to r14.
        let pc = Recovery::At(Formula::FromCfa(128 + 20 + 4 * (3 + 15)));
        assert!(rule.registers.contains(&(rule.return_register, pc)), "{rule:?}");
    }
}
