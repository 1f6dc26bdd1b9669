//! The live browser, on a terminal of its own.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::Comparison;
use super::usage::{Usage, Usages, cpu_ms, memory_mb, program, start, usage, wait_for, wall_ms};

const ROUNDS: usize = 51;

/// Long enough for the history to fill.
const LIVE: Duration = Duration::from_secs(30);

const SIZE: Winsize = Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };

/// The last word of every screen.
const LAST_WORD: &[u8] = b"quit";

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
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut terminal = File::from(openpt(flags)?);
    unlockpt(&terminal)?;
    tcsetwinsize(&terminal, SIZE)?;
    let (mut command, inside) = (program()?, ioctl_tiocgptpeer(&terminal, flags)?);
    command.arg("browse").stdin(inside.try_clone()?).stdout(inside);
    command.env("LC_ALL", "C.UTF-8").env("TERM", "xterm").env_remove("NO_COLOR");
    let child = start(command)?;

    let (mut shown, mut piece) = (Vec::<u8>::new(), [0; 4096]);
    while !shown.windows(LAST_WORD.len()).any(|it| it == LAST_WORD) {
        let length = terminal.read(&mut piece)?;
        ensure!(length > 0, "the browser ended before its first screen");
        shown.extend(&piece[..length]);
    }
    let mut screen = terminal.try_clone()?;
    // It ends with an error when the browser has gone.
    thread::spawn(move || io::copy(&mut screen, &mut io::sink()));
    terminal.write_all(keys.as_bytes())?;
    thread::sleep(span);
    terminal.write_all(b"q")?;
    wait_for(child)
}
