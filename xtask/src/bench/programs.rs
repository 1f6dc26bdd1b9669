//! The programs as wholes: their start, the live browser, and their sizes.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::Comparison;
use super::terminal::{END_OF_SCREEN, Terminal};
use super::usage::{Usage, Usages, cpu_ms, memory_mb, program, usage, wall_ms};
use crate::dist::{Architecture, Options, build};

const COMMAND_ROUNDS: usize = 101;
const STAT: &[&str] = &["stat", "--", "true"];

/// Short commands, beside perf's.
pub(super) fn short_commands() -> Result<Vec<Comparison>> {
    let (stat, list) = (beside_perf(program, STAT)?, beside_perf(program, &["list"])?);
    Ok(vec![
        stat.compare("`stat -- true`, CPU time, against perf", cpu_ms, "ms", 0.45),
        stat.compare("`stat -- true`, peak memory, against perf", memory_mb, "MB", 0.65),
        list.compare("`list`, CPU time, against perf", cpu_ms, "ms", 0.2),
    ])
}

fn beside_perf(program: impl Fn() -> Result<Command>, arguments: &[&str]) -> Result<Usages> {
    let run = |mut command: Command| {
        command.args(arguments);
        usage(command)
    };
    Usages::of_runs(COMMAND_ROUNDS, || run(program()?), || run(Command::new("perf")))
}

const ROUNDS: usize = 51;

/// Long enough for the history to fill.
const LIVE: Duration = Duration::from_secs(30);

/// The live browser, on a pseudo-terminal.
pub(super) fn browse() -> Result<Vec<Comparison>> {
    let list = || {
        let mut perf = Command::new("perf");
        perf.arg("list");
        usage(perf)
    };
    let first_screen = Usages::of_runs(ROUNDS, || run_browser("", Duration::ZERO), list)?;
    let live = run_browser("scontext-switches\r\r", LIVE)?;
    let first = "`browse`, first screen, CPU time, against `perf list`";
    let cpu = "`browse`, one event live, CPU time, against a core";
    let memory = "`browse`, one event live, peak memory, against 15 MB";
    Ok(vec![
        first_screen.compare(first, cpu_ms, "ms", 0.5),
        Comparison::new(cpu, cpu_ms(&live), wall_ms(&live), "ms", 0.02),
        Comparison::new(memory, memory_mb(&live), 15.0, "MB", 1.0),
    ])
}

/// Types `keys` once the first screen is there, and quits after `span`.
fn run_browser(keys: &str, span: Duration) -> Result<Usage> {
    let mut command = program()?;
    command.arg("browse");
    let mut terminal = Terminal::start(command)?;
    terminal.wait_for(END_OF_SCREEN)?;
    terminal.type_in(keys)?;
    terminal.quit_after(span)
}

/// The static programs, as `cargo xtask dist` builds them: their sizes, and the start of the one that runs here.
pub(super) fn sizes() -> Result<Vec<Comparison>> {
    let architectures = vec![Architecture::Aarch64, Architecture::X86_64];
    let programs = build(&Options { architectures, ..Options::default() })?;
    let [on_aarch64, on_armv7, on_riscv64, on_x86_64, mini, full_aarch64, _, full_x86_64] =
        &programs[..]
    else {
        bail!("dist has built other programs than were expected");
    };
    let agent = |name, program| size(name, program, 32.0 * 1024.0);
    let own = if cfg!(target_arch = "aarch64") { full_aarch64 } else { full_x86_64 };
    let stat = beside_perf(|| Ok(Command::new(own)), STAT)?;
    Ok(vec![
        stat.compare("`stat -- true` of the static program, CPU time", cpu_ms, "ms", 0.3),
        agent("the agent for aarch64, against 32 KiB", on_aarch64)?,
        agent("the agent for armv7, against 32 KiB", on_armv7)?,
        agent("the agent for riscv64, against 32 KiB", on_riscv64)?,
        agent("the agent for x86_64, against 32 KiB", on_x86_64)?,
        size("mini with every Arm table, against 512 KiB", mini, 512.0 * 1024.0)?,
        size("the full static program for aarch64, against 8 MB", full_aarch64, 8e6)?,
        size("the full static program for x86_64, against 8 MB", full_x86_64, 8e6)?,
    ])
}

fn size(name: &'static str, program: &Path, limit: f64) -> Result<Comparison> {
    let bytes = fs::metadata(program)?.len() as f64;
    Ok(Comparison { name, ours: bytes / 1e3, peer: limit / 1e3, unit: "kB", at_most: 1.0 })
}
