//! perf's `--control`: commands from another program, which enable and disable a measurement.

use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::fmt::{self, Display};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use pmuscope_core::Errno;
use pmuscope_core::internal::{Controller, Request};
use pmuscope_sys::internal::Channel;

use crate::failure::Failure;
use crate::message::{Message, Warn, shortened};

/// perf's reply ends with a NUL, and its clients read all five bytes.
const DONE: &[u8] = b"ack\n\0";
/// The reply to any other command. perf gives none, and leaves the client waiting.
const REFUSED: &[u8] = b"nak\n\0";

/// How much is read at a time, so that a flood of commands cannot hold up the run.
const READ_BYTES: usize = 4096;
/// How much of a line is kept. It is more than any command has.
const LINE_BYTES: usize = 256;
const MOST_WARNINGS: usize = 8;

/// The value of `--control`: where commands come from, and perhaps where replies go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ControlSource {
    /// Named pipes.
    Fifos(PathBuf, Option<PathBuf>),
    /// Descriptors that this program was started with.
    Descriptors(i32, Option<i32>),
}

impl FromStr for ControlSource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let expected = "expected fifo:CTL, fifo:CTL,ACK, fd:CTL or fd:CTL,ACK";
        let (kind, names) = text.split_once(':').ok_or(expected)?;
        let (commands, replies) = names.split_once(',').unwrap_or((names, ""));
        let replies = Some(replies).filter(|name| !name.is_empty());
        let number = |text: &str| {
            let number = text.parse().ok().filter(|&number: &i32| number >= 0);
            number.ok_or("after fd: come the numbers of one or two open descriptors")
        };
        match kind {
            "fifo" if !commands.is_empty() => {
                Ok(Self::Fifos(commands.into(), replies.map(Into::into)))
            }
            "fd" => Ok(Self::Descriptors(number(commands)?, replies.map(number).transpose()?)),
            _ => Err(expected),
        }
    }
}

impl Display for ControlSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fifos(commands, None) => write!(f, "fifo:{}", commands.display()),
            Self::Fifos(commands, Some(replies)) => {
                write!(f, "fifo:{},{}", commands.display(), replies.display())
            }
            Self::Descriptors(commands, None) => write!(f, "fd:{commands}"),
            Self::Descriptors(commands, Some(replies)) => write!(f, "fd:{commands},{replies}"),
        }
    }
}

/// The open channels of `--control`. They serve one run after another.
pub struct Control {
    commands: Channel,
    replies: Option<Channel>,
    warn: Warn,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    lines: VecDeque<Vec<u8>>,
    has_ended: bool,
    warnings: HashSet<String>,
}

impl Control {
    /// Opens the channels, without waiting for the program at their other ends.
    pub fn open(source: &ControlSource, warn: Warn) -> Result<Self, Failure> {
        let (commands, replies) = match source {
            ControlSource::Fifos(commands, replies) => {
                let identity = |path| fs::metadata(path).map(|it| (it.dev(), it.ino())).ok();
                let channels = (fifo(commands)?, replies.as_deref().map(fifo).transpose()?);
                if replies.as_ref().is_some_and(|it| identity(it) == identity(commands)) {
                    return Err(Failure::usage("--control needs another pipe for the replies"));
                }
                channels
            }
            &ControlSource::Descriptors(commands, replies) => (
                inherited(commands, Channel::can_read, "reading")?,
                replies.map(|it| inherited(it, Channel::can_write, "writing")).transpose()?,
            ),
        };
        Ok(Self { commands, replies, warn, state: RefCell::default() })
    }

    fn reply(&self, reply: &[u8]) {
        match self.replies.as_ref().map(|channel| channel.write(reply)) {
            Some(Err(Errno::EAGAIN)) => {
                self.warn_once("nothing reads the replies, so some are dropped");
            }
            Some(Err(errno)) => self.warn_once(format_args!("cannot reply: {errno}")),
            _ => {}
        }
    }

    fn warn_once(&self, warning: impl Display) {
        let (warnings, warning) =
            (&mut self.state.borrow_mut().warnings, format!("--control: {warning}"));
        if warnings.len() < MOST_WARNINGS && warnings.insert(warning.clone()) {
            (self.warn)(&Message::new(warning));
        }
    }

    fn refuse(&self, line: &str) {
        let cause = match line.split_whitespace().next() {
            Some("enable" | "disable") => "single events cannot be enabled or disabled",
            _ => "the commands are enable, disable, stop and ping",
        };
        self.warn_once(format_args!("'{}' is refused: {cause}", shortened(line)));
        self.reply(REFUSED);
    }
}

impl Controller for &Control {
    fn input(&self) -> Option<i32> {
        (!self.state.borrow().has_ended).then(|| self.commands.raw())
    }

    fn poll(&mut self) {
        if self.input().is_none() {
            return;
        }
        let mut buffer = [0; READ_BYTES];
        match self.commands.read(&mut buffer) {
            Ok(len) => self.state.borrow_mut().take(&buffer[..len]),
            Err(Errno::EAGAIN) => {}
            Err(errno) => {
                self.warn_once(format_args!("cannot read any more commands: {errno}"));
                self.state.borrow_mut().take(&[]);
            }
        }
    }

    fn next_request(&mut self) -> Option<Request> {
        loop {
            let line = self.state.borrow_mut().lines.pop_front()?;
            match (request_in(&line), line.trim_ascii()) {
                (Some(request), _) => return Some(request),
                // Answering our own replies would never end.
                (None, b"" | b"ack" | b"nak") => {}
                (None, line) => self.refuse(&String::from_utf8_lossy(line)),
            }
        }
    }

    fn acknowledge(&mut self) {
        self.reply(DONE);
    }
}

impl State {
    /// Takes what one read gave, which is nothing at the end.
    fn take(&mut self, bytes: &[u8]) {
        self.has_ended = bytes.is_empty();
        for &byte in bytes {
            match byte {
                b'\n' | 0 => self.lines.push_back(std::mem::take(&mut self.partial)),
                _ if self.partial.len() < LINE_BYTES => self.partial.push(byte),
                _ => {}
            }
        }
        // As in perf, a command that is written by itself needs no end.
        if self.has_ended || bytes.len() < READ_BYTES && request_in(&self.partial).is_some() {
            self.lines.push_back(std::mem::take(&mut self.partial));
        }
    }
}

/// The note for a run that never measured. `awaited_request` is false if it ended within its delay.
pub(crate) fn why_nothing_ran(awaited_request: bool) -> &'static str {
    if awaited_request {
        "the run ended before --control got an `enable`"
    } else {
        "the run ended before the delay of -D was over"
    }
}

fn request_in(line: &[u8]) -> Option<Request> {
    match line.trim_ascii() {
        b"enable" => Some(Request::Enable),
        b"disable" => Some(Request::Disable),
        b"stop" => Some(Request::Stop),
        b"ping" => Some(Request::Ping),
        _ => None,
    }
}

fn fifo(path: &Path) -> Result<Channel, Failure> {
    let failure = |cause: &dyn Display| {
        Failure::cannot(format_args!("cannot use '{}' for --control: {cause}", path.display()))
    };
    let hint = Some("make it with `mkfifo`");
    let metadata = fs::metadata(path).map_err(|error| failure(&error).with_hints(hint))?;
    if !metadata.file_type().is_fifo() {
        return Err(failure(&"it is not a named pipe").with_hints(hint));
    }
    // With both ends open, this does not wait, and clients may come and go.
    let file =
        File::options().read(true).write(true).open(path).map_err(|error| failure(&error))?;
    Channel::copy_of(file.as_raw_fd()).map_err(|errno| failure(&errno))
}

fn inherited(number: i32, suits: fn(&Channel) -> bool, purpose: &str) -> Result<Channel, Failure> {
    Channel::inherited(number).ok().filter(suits).ok_or_else(|| {
        Failure::cannot(format_args!("descriptor {number} of --control is not open for {purpose}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn requests(reads: &[&[u8]]) -> Vec<Option<Request>> {
        let mut state = State::default();
        for bytes in reads {
            state.take(bytes);
        }
        state.lines.iter().filter(|line| !line.is_empty()).map(|line| request_in(line)).collect()
    }

    #[test]
    fn a_command_is_taken_once_however_it_is_written() {
        let spellings: [&[&[u8]]; 6] = [
            &[b"enable\n"],
            &[b"enable\0"],
            &[b"enable\n\0"],
            &[b"enable", b"\n"],
            &[b"ena", b"ble"],
            &[b" enable\r\n", b""],
        ];
        for reads in spellings {
            assert_eq!(requests(reads), [Some(Request::Enable)], "{reads:?}");
        }
    }

    #[test]
    fn a_line_that_only_starts_as_a_command_is_none() {
        let long = [b'x'; READ_BYTES];
        let reads: [&[u8]; 4] = [b"enable cycles\nstopped\n", &long, &long, b"stop\nping\n"];
        assert_eq!(requests(&reads), [None, None, None, Some(Request::Ping)]);
    }

    #[test]
    fn both_kinds_of_source_have_an_optional_reply() {
        assert_eq!("fd:3,4".parse(), Ok(ControlSource::Descriptors(3, Some(4))));
        assert_eq!("fifo:a:b".parse(), Ok(ControlSource::Fifos("a:b".into(), None)));
        for text in ["", "ctl", "fifo:", "fifo:,ack", "fd:", "fd:-1", "fd:3,x", "tcp:1"] {
            assert!(text.parse::<ControlSource>().is_err(), "{text}");
        }
    }
}
