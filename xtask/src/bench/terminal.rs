//! A full-screen program, on a terminal of its own.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::usage::{Usage, start, wait_for};

const SIZE: Winsize = Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };

/// Our browsers end each drawing by hiding the cursor.
pub(super) const END_OF_SCREEN: &str = "\x1b[?25l";

pub(super) struct Terminal {
    line: File,
    child: (Child, Instant),
}

impl Terminal {
    pub(super) fn start(mut command: Command) -> Result<Self> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let line = File::from(openpt(flags)?);
        unlockpt(&line)?;
        tcsetwinsize(&line, SIZE)?;
        let inside = ioctl_tiocgptpeer(&line, flags)?;
        command.stdin(inside.try_clone()?).stderr(inside.try_clone()?).stdout(inside);
        command.env("LC_ALL", "C.UTF-8").env("TERM", "xterm").env_remove("NO_COLOR");
        Ok(Self { line, child: start(command)? })
    }

    /// Waits until `text` is written, and says how long the program has run by then.
    pub(super) fn wait_for(&mut self, text: &str) -> Result<Duration> {
        let (mut shown, mut piece) = (Vec::<u8>::new(), [0; 4096]);
        while !shown.windows(text.len()).any(|it| it == text.as_bytes()) {
            shown.drain(..shown.len().saturating_sub(text.len()));
            let length = self.line.read(&mut piece).context("the program has ended")?;
            ensure!(length > 0, "the program has ended");
            shown.extend(&piece[..length]);
        }
        Ok(self.child.1.elapsed())
    }

    pub(super) fn type_in(&mut self, keys: &str) -> Result<()> {
        Ok(self.line.write_all(keys.as_bytes())?)
    }

    pub(super) fn quit_after(mut self, span: Duration) -> Result<Usage> {
        let mut screen = self.line.try_clone()?;
        // It ends with an error when the program has gone.
        thread::spawn(move || io::copy(&mut screen, &mut io::sink()));
        thread::sleep(span);
        self.type_in("q")?;
        wait_for(self.child)
    }

    pub(super) fn kill(mut self) -> Result<()> {
        self.child.0.kill()?;
        Ok(self.child.0.wait().map(drop)?)
    }
}
