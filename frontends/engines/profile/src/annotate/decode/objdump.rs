//! Disassembling any other architecture, through GNU's or LLVM's `objdump`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::aligned;
use crate::annotate::{Error, Instruction};

/// The mnemonics of calls on x86, Arm and POWER, RISC-V, and s390.
const CALLS: [&str; 7] = ["call", "callq", "bl", "blx", "jal", "bras", "brasl"];

pub(super) fn instructions(
    chosen: Option<&Path>,
    machine: Option<&str>,
    file: &Path,
    range: &Range<u64>,
) -> Result<Vec<Instruction>, Error> {
    let triple =
        machine.map(|it| format!("{it}-linux-gnu{}", if it == "arm" { "eabihf" } else { "" }));
    let usual = triple
        .iter()
        .map(|it| format!("{it}-objdump"))
        .chain(["objdump".into(), "llvm-objdump".into()]);
    let programs: Vec<_> =
        chosen.map_or_else(|| usual.map(PathBuf::from).collect(), |it| vec![it.to_owned()]);
    let mut faults = Vec::new();
    for program in programs {
        match run(&program, file, range) {
            Ok(instructions) => return Ok(instructions),
            Err(fault) => faults.push(format!("{}: {fault}", program.display())),
        }
    }
    let package = triple.map_or("multiarch".to_owned(), |it| it.replace('_', "-"));
    Err(Error::new(
        format_args!("cannot decode {} ({})", file.display(), faults.join("; ")),
        format_args!(
            "install an objdump for it, such as Debian's binutils-{package}, or name one with --objdump"
        ),
    ))
}

fn run(program: &Path, file: &Path, range: &Range<u64>) -> Result<Vec<Instruction>, String> {
    let mut command = Command::new(program);
    command.args(["-d", "-z", "-C", "--no-show-raw-insn"]).env("LC_ALL", "C").stdin(Stdio::null());
    command.args([
        format!("--start-address={:#x}", range.start),
        format!("--stop-address={:#x}", range.end),
    ]);
    // A name from a recording must not pass for a flag, or for a file of flags.
    let output =
        command.arg(Path::new(".").join(file)).output().map_err(|error| error.to_string())?;
    let mut instructions: Vec<_> =
        String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect();
    // Each section of a module starts at 0, and its functions are in the first.
    instructions
        .truncate(instructions.chunk_by(|a, b| a.address < b.address).next().map_or(0, <[_]>::len));
    if instructions.is_empty() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(complaint.lines().next().unwrap_or("it lists no instruction").to_owned());
    }
    Ok(instructions)
}

fn parse(line: &str) -> Option<Instruction> {
    let hex = |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).ok();
    let (address, text) = line.split_once(':').filter(|(_, text)| text.contains('\t'))?;
    let is_call = text.split_whitespace().next().is_some_and(|it| CALLS.contains(&it));
    // Both write a target as `1f4 <name+0x10>`. After `#` or `@` it is only loaded.
    let target =
        text.split_once(" <").filter(|(before, _)| !is_call && !before.contains(['#', '@']));
    let jump = target.and_then(|(before, _)| hex(before.rsplit([' ', '\t', ',']).next()?));
    Some(Instruction {
        address: hex(address.trim())?,
        text: aligned(text),
        jump,
        ..Instruction::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_of_both_programs_are_read() {
        let read = |line| parse(line).map(|it| (it.address, it.text, it.jump));
        assert_eq!(
            read(" 5f2:\tbne\ta0,a5,5ec <f+0x4>"),
            Some((0x5f2, "bne     a0,a5,5ec <f+0x4>".into(), Some(0x5ec)))
        );
        assert_eq!(
            read("  5f2:      \tbl\t0x400 <a::b>"),
            Some((0x5f2, "bl      0x400 <a::b>".into(), None))
        );
        assert_eq!(read(" 10:\tldr\tr3, [pc]\t@ 18 <f+0x8>").unwrap().2, None);
        assert_eq!(read("00000400 <f>:"), None);
        assert_eq!(read("./ace:\tfile format elf32-littlearm"), None);
    }
}
