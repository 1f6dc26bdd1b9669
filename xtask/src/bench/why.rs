//! `why`: how much it slows a program that only computes, and how soon it answers.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::usage::program;
use super::{Comparison, median};

const ROUNDS: usize = 5;
const LONG_RUN_MS: f64 = 10_000.0;

/// Does as many millions of steps as its argument says, under some calls, and prints how many
/// milliseconds that took.
const SOURCE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static volatile unsigned long total = 1;
static double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}
static void work(int depth) {
    volatile char frame[256] = {0};
    if (depth > 0) work(depth - 1);
    else for (unsigned step = 1; step <= 1000000; step++) total += total / step;
    frame[0]++;
}
int main(int count, char **arguments) {
    double start = now_ms();
    for (int left = atoi(arguments[count - 1]); left > 0; left--) work(left % 32);
    printf("%f", now_ms() - start);
}
"#;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let shell = Shell::new()?;
    let folder = shell.create_temp_dir()?;
    shell.change_dir(folder.path());
    shell.write_file("work.c", SOURCE)?;
    cmd!(shell, "cc -O2 -g -o work work.c").quiet().run()?;
    // The program's own time, and that of the whole command.
    let run = |is_explained: bool, millions: f64| {
        let mut command = if is_explained { program()? } else { Command::new("env") };
        command.args(is_explained.then_some("why")).args(["./work", &format!("{millions:.0}")]);
        let start = Instant::now();
        let output = command.current_dir(folder.path()).stderr(Stdio::null()).output()?;
        ensure!(output.status.success(), "{command:?} ended with {}", output.status);
        let own: f64 = String::from_utf8(output.stdout)?.parse().context("it printed no time")?;
        Ok((own, start.elapsed().as_secs_f64() * 1e3))
    };
    let millions = 100.0 * LONG_RUN_MS / run(false, 100.0)?.0;
    let round = |_| Ok((run(true, millions / 5.0)?.0, run(false, millions / 5.0)?.0));
    let (explained, alone) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    let (own, whole) = run(true, millions)?;
    Ok(vec![
        Comparison::new(
            "a program under `why`, against alone",
            median(explained),
            median(alone),
            "ms",
            1.05,
        ),
        Comparison::new(
            "`why`, time beyond a run of 10 s, against 1 s",
            whole - own,
            1000.0,
            "ms",
            1.0,
        ),
    ])
}
