//! A program with thousands of functions and deep, varied stacks, for the benchmark to record.
//!
//! Its functions are in tiers, each a compilation unit as in a real project. A function calls one of
//! four others, mostly in the next tier and sometimes itself or an earlier one. A seed chooses a walk
//! of 8 to 71 calls, and of the 20,000 seeds a few are taken often and most seldom.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::usage::program;

const TIERS: usize = 40;
const WIDTH: usize = 100;
const FLAGS: [&str; 4] = ["-O1", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"];

const PRELUDE: &str = "\
typedef void step(unsigned long long dice, int left);
extern volatile unsigned long work;
#define ROLL(dice) ((dice) * 0xd1342543de82ef95ULL + 1)
#define BURN(turns) for (int turn = 0; turn < (turns); turn++) work += turn
";

/// The main function, which runs for as many seconds of CPU time as its argument says.
const MAIN: &str = "
#include <stdlib.h>
#include <time.h>
volatile unsigned long work;
int main(int argc, char **argv) {
    clock_t end = atof(argv[argc - 1]) * CLOCKS_PER_SEC;
    for (unsigned long long turn = 1; turn % 512 || clock() < end; turn++) {
        double even = drand48(), skewed = even * even * even * even;
        unsigned long long dice = ROLL(ROLL((unsigned long long)(skewed * 20000) + 7));
        entrances[dice >> 60](dice, 8 + (dice >> 32) % 64);
    }
}
";

/// Compiles the workload, with its sources beside it.
fn build(program: &Path) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(program.with_file_name(""));
    let mut random = fastrand::Rng::with_seed(1);
    let mut sources = Vec::new();
    for tier in 0..=TIERS {
        let text = if tier < TIERS { unit(tier, &mut random)? } else { main_unit() };
        sources.push(format!("tier{tier}.c"));
        shell.write_file(&sources[tier], text)?;
    }
    Ok(cmd!(shell, "cc {FLAGS...} {sources...} -o {program}").quiet().run()?)
}

fn name(tier: usize, position: usize) -> String {
    format!("tier_{}_function_{position}", tier % TIERS)
}

fn unit(tier: usize, random: &mut fastrand::Rng) -> Result<String> {
    let mut text = PRELUDE.to_owned();
    for position in 0..WIDTH {
        let own = name(tier, position);
        let mut callees = [(); 4].map(|()| name(tier + 1, random.usize(..WIDTH)));
        match random.u32(..20) {
            0 => callees[1].clone_from(&own),
            1 | 2 => callees[2] = name(tier.saturating_sub(3), random.usize(..WIDTH)),
            _ => {}
        }
        let [usual, frequent, occasional, rare] = callees;
        writeln!(
            text,
            "step {usual}, {frequent}, {occasional}, {rare};
            __attribute__((noinline)) void {own}(unsigned long long dice, int left) {{
                unsigned way = (dice = ROLL(dice)) >> 58;
                if (left == 0) {{ BURN(3000); return; }}
                if ((dice >> 24) % 16 == 0) BURN(300);
                if (way < 40) {usual}(dice, left - 1);
                else if (way < 54) {frequent}(dice, left - 1);
                else if (way < 61) {occasional}(dice, left - 1);
                else {rare}(dice, left - 1);
                work++;
            }}"
        )?;
    }
    Ok(text)
}

fn main_unit() -> String {
    let names = (0..16).map(|position| name(0, position)).collect::<Vec<_>>().join(", ");
    format!("{PRELUDE}step {names};\nstatic step *const entrances[] = {{{names}}};{MAIN}")
}

/// The path of what perf records of the workload, which is kept in `target/bench`.
///
/// `stacks` is what `--call-graph` takes.
pub(super) fn recording(samples: u32, stacks: &str) -> Result<PathBuf> {
    // A DWARF sample has 8 KiB of stack, and at the higher rate most would be lost.
    let hertz = if stacks == "fp" { 20_000 } else { 2_000 };
    let script = format!("exec \"$0\" {}", f64::from(samples) / f64::from(hertz));
    kept(&format!("{samples}-{stacks}"), |workload, file| {
        record(workload, &script, hertz, stacks, file)?;
        check_samples(file, samples)
    })
}

/// As [`recording`], of so many runs of about a millisecond, each at addresses of its own.
pub(super) fn recording_of_processes(processes: u32) -> Result<PathBuf> {
    let script = format!("for _ in $(seq {processes}); do \"$0\" 0.001; done");
    kept(&format!("{processes}-processes"), |workload, file| {
        record(workload, &script, 4000, "fp", file)
    })
}

/// The path of a recording, which `make` is to write from the workload's unless it is there.
fn kept(name: &str, make: impl FnOnce(&Path, &Path) -> Result<()>) -> Result<PathBuf> {
    let folder = crate::workspace_root().join("target/bench");
    let (workload, file) = (folder.join("workload"), folder.join(format!("{name}.data")));
    if !workload.exists() {
        fs::create_dir_all(&folder)?;
        build(&workload)?;
    }
    if !file.exists() {
        let unchecked = file.with_extension("new");
        make(&workload, &unchecked)?;
        fs::rename(unchecked, &file)?;
    }
    Ok(file)
}

/// Records a shell's `script`, in which `$0` is the workload.
fn record(workload: &Path, script: &str, hertz: u32, stacks: &str, file: &Path) -> Result<()> {
    let mut perf = Command::new("perf");
    perf.args(["record", "-q", "-e", "cpu-clock:u", "-m", "2048", "--no-buildid-cache"]);
    perf.args(["-F", &hertz.to_string(), "--call-graph", stacks, "-o"]).arg(file);
    perf.args(["sh", "-c", script]).arg(workload);
    ensure!(perf.status().context("cannot run perf")?.success(), "{perf:?} failed");
    Ok(())
}

fn check_samples(file: &Path, samples: u32) -> Result<()> {
    let mut count = program()?;
    count.args(["report", "--no-children", "--format", "jsonl", "--sort", "comm"]).arg(file);
    let rows = count.stderr(Stdio::null()).output()?;
    let profile = rows.stdout.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let recorded = serde_json::from_slice::<serde_json::Value>(profile)?["samples"].as_f64();
    ensure!(
        recorded.is_some_and(|recorded| recorded > 0.9 * f64::from(samples)),
        "perf recorded {recorded:?} of {samples} samples; see kernel.perf_event_max_sample_rate"
    );
    Ok(())
}
