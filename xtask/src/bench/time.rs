//! `script`, the timeline, `top` and `record --off-cpu`.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::call_graph::browse;
use super::terminal::{END_OF_SCREEN, Terminal};
use super::usage::{Usage, Usages, cpu_ms, memory_mb, program, wall_ms};
use super::workload::recording;
use super::{Comparison, median};

const ROUNDS: usize = 5;
const WATCHED: Duration = Duration::from_secs(10);

/// Two threads on one CPU hand a byte to and fro. Each turn does as many steps of work as its
/// argument says. It prints how many microseconds a switch took.
const SOURCE: &str = r#"
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
enum { TURNS = 100000 };
static int there[2], back[2], steps;
static double now_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}
static void turns(int in, int out) {
    for (int turn = 0; turn < TURNS; turn++) {
        char byte;
        if (read(in, &byte, 1) < 1) exit(1);
        for (volatile int step = 0; step < steps; step++);
        if (write(out, &byte, 1) < 1) exit(1);
    }
}
static void *other(void *unused) { turns(there[0], back[1]); return unused; }
int main(int count, char **arguments) {
    cpu_set_t cpus = {0};
    pthread_t thread;
    CPU_SET(sched_getcpu(), &cpus);
    steps = atoi(arguments[count - 1]);
    if (sched_setaffinity(0, sizeof cpus, &cpus) || pipe(there) || pipe(back) || write(back[1], "", 1) < 1) return 1;
    double start = now_us();
    pthread_create(&thread, 0, other, 0);
    turns(back[0], there[1]);
    pthread_join(thread, 0);
    printf("%f", (now_us() - start) / TURNS / 2);
}
"#;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let (medium, large) = (recording(100_000, "fp")?, recording(1_000_000, "fp")?);
    let script = |mut tool: Command, file: &Path| {
        tool.env("DEBUGINFOD_URLS", "").args(["script", "--no-inline", "-i"]).arg(file);
        Ok(tool)
    };
    let ours = |file| script(program()?, file);
    let beside_perf =
        Usages::of_commands(1, || ours(&large), || script(Command::new("perf"), &large))?;
    let tenfold = Usages::of_commands(3, || ours(&large), || ours(&medium))?;
    let (first, range) =
        (0..ROUNDS).map(|_| first_screen_and_range_ms(&large)).collect::<Result<_>>()?;
    let busy = large.with_file_name("workload");
    let top =
        Usages::of_runs(1, || watch(program()?, &busy), || watch(Command::new("perf"), &busy))?;
    Ok(vec![
        beside_perf.compare("`script` of a million samples, against perf", wall_ms, "ms", 0.2),
        tenfold.compare("its peak memory, against 100,000 samples", memory_mb, "MB", 1.2),
        Comparison::new(
            "a range of a million samples, against the first screen",
            median(range),
            median(first),
            "ms",
            1.0,
        ),
        top.compare("`top -g` for 10 s, CPU time, against perf", cpu_ms, "ms", 1.0),
        switching()?,
    ])
}

/// The range is all but the first column, which is the most work.
fn first_screen_and_range_ms(file: &Path) -> Result<(f64, f64)> {
    let mut terminal = browse(program()?, file)?;
    let first = terminal.wait_for(END_OF_SCREEN)?;
    terminal.type_in("Tl\rG")?;
    terminal.wait_for("zoom in")?;
    let start = Instant::now();
    terminal.type_in("\r")?;
    terminal.wait_for("Only")?;
    let range = start.elapsed();
    terminal.kill().map(|()| [first, range].map(|it| it.as_secs_f64() * 1e3).into())
}

/// Watches the machine while the workload keeps one core busy.
fn watch(mut tool: Command, workload: &Path) -> Result<Usage> {
    let mut busy = Command::new(workload).arg((WATCHED.as_secs() + 2).to_string()).spawn()?;
    tool.env("DEBUGINFOD_URLS", "").args([
        "top",
        "--tui",
        "-g",
        "-e",
        "cpu-clock",
        "-F",
        "4000",
        "-d",
        "1",
    ]);
    let usage = Terminal::start(tool)?.quit_after(WATCHED);
    busy.wait()?;
    usage
}

/// The time of a switch in a program that has 100,000 a second when it is left alone.
fn switching() -> Result<Comparison> {
    const TRIAL_STEPS: f64 = 2000.0;
    let (shell, folder) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(folder.path());
    shell.write_file("switching.c", SOURCE)?;
    cmd!(shell, "cc -O2 -fno-omit-frame-pointer -pthread -o switching switching.c")
        .quiet()
        .run()?;
    let switch_us = |mut tool: Command, flags: &str, steps: f64| {
        tool.current_dir(folder.path()).args(flags.split_whitespace());
        let output =
            tool.args(["./switching", &format!("{steps:.0}")]).stderr(Stdio::null()).output()?;
        ensure!(output.status.success(), "{tool:?} failed");
        Ok(String::from_utf8(output.stdout)?.parse::<f64>()?)
    };
    let [idle, tried] = [0.0, TRIAL_STEPS].map(|steps| switch_us(Command::new("env"), "", steps));
    let (idle, tried) = (idle?, tried?);
    let steps = (TRIAL_STEPS * (10.0 - idle) / (tried - idle)).max(0.0);
    // With stacks that are unwound, as ours are, perf loses most of the switches.
    let flags = "record -o perf.data -N -m 16M -g --switch-events -e sched:sched_switch -e cpu-clock/period=1000000/";
    let round = |_| {
        Ok((
            switch_us(program()?, "record --off-cpu", steps)?,
            switch_us(Command::new("perf"), flags, steps)?,
        ))
    };
    let (ours, perf) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    Ok(Comparison::new(
        "a switch under `--off-cpu`, against under perf",
        median(ours),
        median(perf),
        "us",
        1.0,
    ))
}
