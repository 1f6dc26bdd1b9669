//! Buffered text, to a file or a standard stream, and messages about failures.
//!
//! With no heap to keep a message in, each is written as it arises.

use core::cell::Cell;
use core::ffi::CStr;
use core::fmt::{self, Display, Write};

use pmuscope_core::{Errno, Error, ErrorKind};
use pmuscope_report::plain;
use pmuscope_sys::internal::Stream;

use crate::capacity::LINE_BYTES;

const BUFFER_BYTES: usize = 4096;

pub(crate) type Writing<'w> = &'w mut dyn FnMut(&mut dyn Write) -> fmt::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Destination<'a> {
    StandardOutput,
    StandardError,
    File(&'a CStr),
}

impl<'a> Destination<'a> {
    pub(crate) fn named(name: &'a CStr) -> Self {
        if name == c"-" { Self::StandardOutput } else { Self::File(name) }
    }

    fn failure(self, cause: &dyn Display) -> Failure {
        let name = match self {
            Self::StandardOutput => c"standard output",
            Self::StandardError => c"standard error",
            Self::File(path) => path,
        };
        Failure::cannot(&format_args!("cannot write to {}: {cause}", lossy(name)))
    }
}

pub(crate) struct Output<'a> {
    pub(crate) destination: Destination<'a>,
    stream: Stream,
    /// Whether it may hold a command line.
    is_private: bool,
    /// Whether nothing has been written. A file keeps what it had until
    /// there is something to put in its place.
    is_unwritten: Cell<bool>,
}

impl<'a> Output<'a> {
    fn standard_error() -> Self {
        Self::new(Destination::StandardError, Stream::standard_error(), false)
    }

    pub(crate) fn open(destination: Destination<'a>, is_private: bool) -> Result<Self, Failure> {
        let stream = match destination {
            Destination::StandardOutput => Stream::standard_output(),
            Destination::StandardError => Stream::standard_error(),
            Destination::File(path) => {
                Stream::open(path, is_private).map_err(|errno| destination.failure(&errno))?
            }
        };
        Ok(Self::new(destination, stream, is_private))
    }

    fn new(destination: Destination<'a>, stream: Stream, is_private: bool) -> Self {
        Self { destination, stream, is_private, is_unwritten: Cell::new(true) }
    }

    /// Writes and flushes.
    pub(crate) fn emit(&self, write: Writing<'_>) -> Result<(), Failure> {
        if self.is_unwritten.take() {
            self.stream.empty(self.is_private);
        }
        self.send(write).map_err(|errno| match errno {
            Some(Errno::EPIPE) => Failure::CLOSED_PIPE,
            Some(errno) => self.destination.failure(&errno),
            None => Failure::full(LINE_BYTES, "bytes in a line"),
        })
    }

    /// Writes, and prints no message on failure. The error is `None` if the writer failed by itself.
    fn send(&self, write: Writing<'_>) -> Result<(), Option<Errno>> {
        let mut buffer = Buffer { stream: &self.stream, bytes: heapless::Vec::new(), error: None };
        write(&mut buffer).and_then(|()| buffer.flush()).map_err(|_| buffer.error)
    }
}

struct Buffer<'s> {
    stream: &'s Stream,
    bytes: heapless::Vec<u8, BUFFER_BYTES>,
    error: Option<Errno>,
}

impl Buffer<'_> {
    fn flush(&mut self) -> fmt::Result {
        self.error = self.stream.write_all(&self.bytes).err();
        self.bytes.clear();
        if self.error.is_some() { Err(fmt::Error) } else { Ok(()) }
    }
}

impl Write for Buffer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            while self.bytes.push(byte).is_err() {
                self.flush()?;
            }
        }
        Ok(())
    }
}

pub(crate) const CANNOT_BE_DONE: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// The exit status of a failure whose message has been printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Failure(u8);

impl Failure {
    /// The reader has seen enough, which needs no message.
    pub(crate) const CLOSED_PIPE: Self = Self(0);

    pub(crate) fn new(status: u8, message: &dyn Display) -> Self {
        say(message);
        Self(status)
    }

    pub(crate) fn cannot(message: &dyn Display) -> Self {
        Self::new(CANNOT_BE_DONE, message)
    }

    pub(crate) fn usage(message: &dyn Display) -> Self {
        Self::new(WRONG_USAGE, message)
    }

    pub(crate) fn full(capacity: usize, what: &str) -> Self {
        Self::cannot(&format_args!(
            "there is room for only {capacity} {what}; the full pmuscope has no such limit"
        ))
    }

    /// Quotes the part of `typed` that is at fault.
    pub(crate) fn in_text(error: Error, typed: &str) -> Self {
        match error.span().and_then(|span| typed.get(span)) {
            Some(part) if !matches!(error.kind(), ErrorKind::Full { .. }) => Self::usage(
                &format_args!("{error}: '{}'", if part.is_empty() { typed } else { part }),
            ),
            _ => error.into(),
        }
    }

    /// Ignores a closed pipe, for when a command runs whose work and status still matter.
    pub(crate) fn unless_closed_pipe(self) -> Result<(), Self> {
        if self == Self::CLOSED_PIPE { Ok(()) } else { Err(self) }
    }

    pub(crate) fn status(self) -> u8 {
        self.0
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Full { what, capacity } => Self::full(capacity as usize, what),
            _ => Self::cannot(&error),
        }
    }
}

/// The failure of a call that starts, watches or waits for processes.
impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::cannot(&format_args!("cannot start or wait for a process: {errno}"))
    }
}

/// Prints a message on standard error.
pub(crate) fn say(message: &dyn Display) {
    // If this fails, there is nowhere to report it.
    let _ = Output::standard_error()
        .send(&mut |out| writeln!(out, "pmuscope-mini: {}", plain(message)));
}

/// Displays a word that may not be UTF-8.
pub(crate) fn lossy(word: &CStr) -> impl Display {
    fmt::from_fn(|f| {
        word.to_bytes().utf8_chunks().try_for_each(|chunk| {
            f.write_str(chunk.valid())?;
            if chunk.invalid().is_empty() {
                Ok(())
            } else {
                f.write_char(char::REPLACEMENT_CHARACTER)
            }
        })
    })
}
