//! `cargo xtask hot-code`: lists the functions that short runs use, for the linker to put together.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Result, ensure};
use xshell::cmd;

const SCRIPT: &str = "frontends/cli/hot-code.ld";
const RUNS: [&[&str]; 2] =
    [&["stat", "--", "true"], &["stat", "-e", "cycles,page-faults", "-x,", "--", "true"]];

const OPENING: &str = "\
/* Written by `cargo xtask hot-code`. A name that is out of date does no harm. */
SECTIONS {
  .text.hot : {
";
const CLOSING: &str = "  }\n} INSERT BEFORE .text;\n";

/// Needs valgrind.
pub(crate) fn run() -> Result<()> {
    let (shell, cargo) = (crate::cross::shell()?, env!("CARGO"));
    cmd!(shell, "{cargo} rustc --release --package pmuscope --bin pmuscope -- -C strip=none")
        .run()?;
    let folder = shell.create_temp_dir()?;
    let (trace, mut symbols) = (folder.path().join("trace"), BTreeSet::new());
    for arguments in RUNS {
        let output = format!("--callgrind-out-file={}", trace.display());
        let tracing = "--tool=callgrind --demangle=no --compress-strings=no --separate-recs=1";
        let valgrind = shell.cmd("valgrind").args(tracing.split(' ')).arg(output);
        valgrind.arg("target/release/pmuscope").args(arguments).ignore_stderr().run()?;
        let trace = shell.read_file(&trace)?;
        symbols.extend(trace.lines().filter_map(|it| it.strip_prefix("fn=")).map(str::to_owned));
    }
    symbols.retain(|symbol| pattern(symbol).is_some());
    ensure!(!symbols.is_empty(), "the trace names no function");
    let patterns: BTreeSet<_> = symbols.iter().filter_map(|symbol| pattern(symbol)).collect();
    let mut script = OPENING.to_owned();
    // A pattern outlasts a new compiler, but also takes in every other copy of a generic function.
    for name in symbols.iter().chain(&patterns) {
        writeln!(script, "    *(.text*.{name})")?;
    }
    Ok(shell.write_file(SCRIPT, script + CLOSING)?)
}

/// A function's symbol without its hashes, which change from build to build.
fn pattern(symbol: &str) -> Option<String> {
    if symbol.starts_with("_ZN") {
        return Some(format!("{}17h*", symbol.rsplit_once("17h")?.0));
    }
    // The standard library's newer scheme has a hash between `Cs` and `_` for each crate.
    let mut parts = symbol.starts_with("_R").then_some(symbol)?.split('.').next()?.split("Cs");
    let start = parts.next()?.to_owned();
    Some(
        parts.fold(start, |all, part| all + "Cs*" + part.find('_').map_or("", |end| &part[end..]))
            + "*",
    )
}
