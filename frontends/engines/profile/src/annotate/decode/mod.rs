//! Disassembling a function.

mod arm64;
mod objdump;
mod x86;

use std::ops::Range;
use std::path::Path;

use pmuscope_symbols::Binary;

use crate::annotate::{Error, Instruction};

/// The instructions in `range`, at least one. A jump's target may be outside it.
pub(crate) fn instructions(
    binary: &Binary,
    file: &Path,
    range: Range<u64>,
    objdump: Option<&Path>,
) -> Result<Vec<Instruction>, Error> {
    let code = binary.code(range.clone()).filter(|code| objdump.is_none() && !code.is_empty());
    let names = Names { binary, function: range.clone() };
    Ok(match (binary.machine(), code) {
        (Some("x86_64"), Some(code)) => x86::instructions(code, 64, &names),
        (Some("i686"), Some(code)) => x86::instructions(code, 32, &names),
        (Some("aarch64"), Some(code)) => arm64::instructions(code, &names),
        (machine, _) => objdump::instructions(objdump, machine, file, &range)?,
    })
}

/// What addresses are called, as seen from one function.
struct Names<'b> {
    binary: &'b Binary,
    function: Range<u64>,
}

impl Names<'_> {
    /// The address, and the function that it is in unless a jump stays in this one.
    fn of(&self, address: u64, is_call: bool) -> String {
        let target = self.binary.target(self.function.start, address);
        let target = target.filter(|_| is_call || !self.function.contains(&address));
        let symbol = target.and_then(|target| Some((self.binary.symbol(target)?, target)));
        match symbol.map(|(symbol, target)| (symbol.name(), target - symbol.range().start)) {
            Some((name, 0)) => format!("{address:x} <{name}>"),
            Some((name, offset)) => format!("{address:x} <{name}+{offset:#x}>"),
            None => format!("{address:x}"),
        }
    }
}

/// Lines up the operands of `mnemonic operands`.
fn aligned(text: &str) -> String {
    match text.trim().split_once(char::is_whitespace) {
        Some((mnemonic, operands)) => {
            format!("{mnemonic:<7} {}", operands.trim_start().replace('\t', " "))
        }
        None => text.trim().to_owned(),
    }
}
