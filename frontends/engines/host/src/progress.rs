//! The line that shows on a terminal that long work goes on.
//!
//! A process has one such line, so that a message can make way for it, and any thread can add to it.

use std::fmt::Display;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use pmuscope_format::plain;
use pmuscope_sys::Signals;

/// Work that is over by then shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(300);
const DRAWING_PERIOD: Duration = Duration::from_millis(100);
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_mins(1);

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// A piece of work, which is shown until this is dropped. Nothing is if standard error is no terminal.
#[must_use]
pub struct Progress {
    /// Dropping it ends the thread that draws.
    _drawing: Option<Sender<()>>,
}

/// The progress of repeated runs. It is told in whole lines between the runs, since a bar that is
/// redrawn would erase the command's output.
pub(crate) struct RunProgress {
    runs: u64,
    start: Instant,
    due: Duration,
}

/// A reader whose bytes are added to the progress.
pub(crate) struct Counted<R>(pub(crate) R);

impl Progress {
    /// Work of an unknown length, such as "writing".
    pub fn of(work: &'static str) -> Self {
        Self::start(work, " {spinner} {msg}{prefix} ", None)
    }

    /// The reading of an input, which has `length` bytes if that is known.
    pub fn reading(length: Option<u64>) -> Self {
        let template = match length {
            Some(_) => " {spinner} {msg}{prefix} {wide_bar} {bytes} of {total_bytes} ",
            None => " {spinner} {msg}{prefix} {bytes} ",
        };
        Self::start("reading", template, length)
    }

    /// Takes the line off the terminal before its work is over, as for a browser.
    pub fn end() {
        if let Some(bar) = bar().take() {
            bar.finish_and_clear();
        }
    }

    fn start(work: &'static str, template: &str, length: Option<u64>) -> Self {
        Self::end();
        let Some(style) = io::stderr()
            .is_terminal()
            .then(|| ProgressStyle::with_template(template).ok())
            .flatten()
        else {
            return Self { _drawing: None };
        };
        let hidden = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden());
        *bar() = Some(hidden.with_style(style).with_message(work));
        let (drawing, ended) = mpsc::channel();
        let draw = move || {
            let mut wait = QUIET_TIME;
            while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                wait = DRAWING_PERIOD;
                update(|bar| {
                    if bar.is_hidden() {
                        bar.set_draw_target(ProgressDrawTarget::stderr());
                    }
                    bar.tick();
                });
            }
        };
        // The thread inherits the blocked signals, and so never takes one from a run. Without it the
        // work is only silent.
        let _ = Signals::block().map(|_blocked| thread::Builder::new().spawn(draw));
        Self { _drawing: Some(drawing) }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        Self::end();
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| advance(bytes as u64))
    }
}

impl RunProgress {
    /// The progress of so many runs, or of runs without end if that is 0.
    pub(crate) fn new(runs: u64) -> Self {
        Self { runs, start: Instant::now(), due: FIRST_LINE }
    }

    /// Says how many runs are done, if a line is due and standard error is a terminal.
    pub(crate) fn show(&mut self, done: u64) {
        if let Some(line) = self.line(done, self.start.elapsed())
            && io::stderr().is_terminal()
        {
            let _ = writeln!(io::stderr(), "pmuscope: {line}");
        }
    }

    fn line(&mut self, done: u64, elapsed: Duration) -> Option<String> {
        if elapsed < self.due || done == 0 {
            return None;
        }
        self.due = elapsed + elapsed.min(LONGEST_SILENCE);
        let Some(left) = self.runs.checked_sub(done) else {
            return Some(format!("run {done} is done"));
        };
        #[expect(clippy::cast_precision_loss, reason = "it is an estimate")]
        let left = HumanDuration(elapsed.mul_f64(left as f64 / done as f64));
        Some(format!("run {done} of {} is done, about {left} left", self.runs))
    }
}

pub(crate) fn advance(bytes: u64) {
    update(|bar| bar.inc(bytes));
}

/// Says that the work has come to its next stage.
pub(crate) fn rename(work: &'static str) {
    update(|bar| bar.set_message(work));
}

/// Names the file that the work waits for, and says how far that has come.
pub(crate) fn wait_for(file: &Path, state: impl Display) {
    let name = file.file_name().unwrap_or_default().display();
    update(|bar| bar.set_prefix(format!(" ({}: {state})", plain(name))));
}

pub(crate) fn stop_waiting() {
    update(|bar| bar.set_prefix(""));
}

/// Runs `print` while the line is off the terminal.
pub(crate) fn make_way(print: impl FnOnce()) {
    match &*bar() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

fn update(change: impl FnOnce(&ProgressBar)) {
    if let Some(bar) = &*bar() {
        change(bar);
    }
}

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_on_runs_grow_rarer_until_one_comes_each_minute() {
        let mut progress = RunProgress::new(200);
        let line_at = |done| Some((done, progress.line(done, Duration::from_secs(done))?));
        let (times, lines): (Vec<_>, Vec<_>) = (0..200).filter_map(line_at).unzip();
        assert_eq!(times, [2, 4, 8, 16, 32, 64, 124, 184]);
        assert_eq!(lines[7], "run 184 of 200 is done, about 16 seconds left");
        assert_eq!(RunProgress::new(0).line(7, FIRST_LINE).unwrap(), "run 7 is done");
    }
}
