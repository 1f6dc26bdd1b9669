//! The live browser, on a terminal of its own.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::Comparison;
use super::terminal::{END_OF_SCREEN, Terminal};
use super::usage::{Usage, Usages, cpu_ms, memory_mb, program, usage, wall_ms};

const ROUNDS: usize = 51;

/// Long enough for the history to fill.
const LIVE: Duration = Duration::from_secs(30);

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let list = || {
        let mut perf = Command::new("perf");
        perf.arg("list");
        usage(perf)
    };
    let first_screen = Usages::of_turns(ROUNDS, || browse("", Duration::ZERO), list)?;
    let live = browse("scontext-switches\r\r", LIVE)?;
    Ok(vec![
        first_screen.compare(
            "`browse`, first screen, CPU time, against `perf list`",
            cpu_ms,
            "ms",
            0.5,
        ),
        Comparison {
            name: "`browse`, one event live, CPU time, against a core",
            ours: cpu_ms(&live),
            peer: wall_ms(&live),
            unit: "ms",
            at_most: 0.02,
        },
        Comparison {
            name: "`browse`, one event live, peak memory, against 15 MB",
            ours: memory_mb(&live),
            peer: 15.0,
            unit: "MB",
            at_most: 1.0,
        },
    ])
}

/// Types `keys` once the first screen is there, and quits after `span`.
fn browse(keys: &str, span: Duration) -> Result<Usage> {
    let mut command = program()?;
    command.arg("browse");
    let mut terminal = Terminal::start(command)?;
    terminal.wait_for(END_OF_SCREEN)?;
    terminal.type_in(keys)?;
    terminal.quit_after(span)
}
