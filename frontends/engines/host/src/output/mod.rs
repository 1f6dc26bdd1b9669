//! Writing to a file or a stream with care for what is there, and printing messages.

mod compression;
mod file;

use std::ffi::OsString;
use std::fmt;
use std::fs::Metadata;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::failure::Failure;
use crate::measure::RecordingSink;
use crate::message::Message;
use crate::progress::{self, Progress};

pub use compression::gzip;
use file::WholeRecords;
pub use file::{NewFile, Place, Readers, Replacement, open_stream, publish, resolve};

/// Where results go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination<'a> {
    /// Standard output.
    StandardOutput,
    /// Standard error.
    StandardError,
    /// A file, a pipe or a device.
    File {
        /// Its name.
        path: &'a Path,
        /// Whether what it holds is kept, and added to.
        appends: bool,
    },
}

impl<'a> Destination<'a> {
    /// What `-o` names, where `-` is standard output.
    pub fn named(path: Option<&'a Path>, appends: bool) -> Option<Self> {
        path.map(|path| match path.to_str() {
            Some("-") => Self::StandardOutput,
            _ => Self::File { path, appends },
        })
    }

    /// What `-o` names, or else standard output.
    pub fn or_standard_output(path: Option<&'a Path>) -> Self {
        Self::named(path, false).unwrap_or(Self::StandardOutput)
    }

    /// Where the results go. Fails if they or the recording would overwrite an input, or each other.
    ///
    /// `command` has the words of what will be run, any of which may name one of its own inputs.
    pub fn for_results(
        named: Option<Self>,
        recording: Option<Self>,
        command: &[OsString],
        inputs: &[&PathBuf],
    ) -> Result<Self, Failure> {
        let is_output_taken = !command.is_empty() || recording == Some(Self::StandardOutput);
        let results = named.unwrap_or(if is_output_taken {
            Self::StandardError
        } else {
            Self::StandardOutput
        });
        if recording.is_some_and(|recording| recording.is_same_as(results)) {
            return Err(Failure::usage(format_args!(
                "the results and the recording cannot both go to {results}"
            )));
        }
        for output in recording.into_iter().chain([results]) {
            output.spare(inputs)?;
            output.spare_arguments(command)?;
        }
        Ok(results)
    }

    /// Fails if writing here would change one of `files`, of which `-` is standard input.
    pub fn spare(self, files: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Failure> {
        let own = identity(self.path());
        let is_own = |path: &Path| {
            own.is_some()
                && own == identity(if path == "-" { Path::new("/dev/stdin") } else { path })
        };
        match files.into_iter().find(|file| is_own(file.as_ref())) {
            Some(_) => Err(Failure::usage(format_args!(
                "{self} is also an input, and is left as it is; name another file"
            ))),
            None => Ok(()),
        }
    }

    /// Fails if this is a file that one of a command's words names.
    pub fn spare_arguments(self, command: &[OsString]) -> Result<(), Failure> {
        match self {
            Self::File { .. } => self.spare(command.iter().filter(|&word| word != "-")),
            Self::StandardOutput | Self::StandardError => Ok(()),
        }
    }

    /// Fails if a file cannot be written here, and changes nothing.
    pub fn check(self) -> Result<(), Failure> {
        let Self::File { path, .. } = self else { return Ok(()) };
        Place::of(path, Readers::Owner).map(drop).map_err(|error| failure(self, &error))
    }

    fn path(self) -> &'a Path {
        match self {
            Self::StandardOutput => Path::new("/dev/stdout"),
            Self::StandardError => Path::new("/dev/stderr"),
            Self::File { path, .. } => path,
        }
    }

    /// Whether both are the same file, which need not exist yet.
    pub fn is_same_as(self, other: Self) -> bool {
        let (Self::File { path, .. }, Self::File { path: other, .. }) = (self, other) else {
            return self == other;
        };
        let place = |path: &Path| {
            let path = std::path::absolute(path).ok()?;
            Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
        };
        match identity(path) {
            Some(own) => identity(other) == Some(own),
            None => !path.exists() && place(path).is_some_and(|own| place(other) == Some(own)),
        }
    }
}

/// The device and inode of a regular file. Others, such as a terminal, lose nothing by being written to.
fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().filter(Metadata::is_file).map(|file| (file.dev(), file.ino()))
}

impl fmt::Display for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StandardOutput => f.write_str("standard output"),
            Self::StandardError => f.write_str("standard error"),
            Self::File { path, .. } => path.display().fmt(f),
        }
    }
}

/// A stream, or a file that replaces an older one only once its first results have been written.
pub struct Output<'a> {
    destination: Destination<'a>,
    sink: Sink,
    /// The cause of a failed write, for which `fmt::Error` has no room.
    error: Option<io::Error>,
    /// The file, from when it is made until it is put in place.
    new: Option<NewFile>,
    is_whole: bool,
    /// It is no regular file, so what is written may come to the terminal, as through a pager.
    may_be_seen: bool,
}

enum Sink {
    /// A file that is not made yet, and what has been written to it while it was held.
    Pending {
        file: Box<Replacement>,
        bytes: Vec<u8>,
        is_held: bool,
    },
    Open(BufWriter<Box<dyn Write + Send>>),
}

impl<'a> Output<'a> {
    /// Fails if the file cannot be written. An older one is not touched yet.
    pub fn open(destination: Destination<'a>, readers: Readers) -> Result<Self, Failure> {
        let sink = match destination {
            Destination::StandardOutput => Ok(Sink::open(Box::new(io::stdout()))),
            Destination::StandardError => Ok(Sink::open(Box::new(io::stderr()))),
            Destination::File { path, appends } => Sink::at(path, appends, readers),
        };
        let sink = sink.map_err(|error| failure(destination, &error))?;
        let may_be_seen = matches!(sink, Sink::Open(_)) && identity(destination.path()).is_none();
        Ok(Self { destination, sink, error: None, new: None, is_whole: false, may_be_seen })
    }

    /// Opens the file that `-o` names, or else standard output, for results that anyone may see.
    pub fn named(path: Option<&'a Path>) -> Result<Self, Failure> {
        Self::open(Destination::or_standard_output(path), Readers::Usual)
    }

    /// Keeps an older file, whatever is written, until [`Output::release`].
    #[must_use]
    pub fn held(mut self) -> Self {
        if let Sink::Pending { file, is_held, .. } = &mut self.sink {
            *is_held = file.would_lose_data();
        }
        self
    }

    /// If `is_whole`, a file gets its name only from [`Output::finish`], and not with its first results.
    ///
    /// That is for results that can be made again. What is measured is better kept in part.
    #[must_use]
    pub fn whole(mut self, is_whole: bool) -> Self {
        self.is_whole = is_whole;
        self
    }

    /// Puts a [whole](Self::whole) file in place, unless a write has failed.
    pub fn finish(mut self) -> Result<(), Failure> {
        self.is_whole = false;
        if self.new.is_some() { self.flushed(|_| Ok(())) } else { Ok(()) }
    }

    /// Says that something was measured, so that the next write replaces an older file.
    pub fn release(&mut self) {
        if let Sink::Pending { is_held, .. } = &mut self.sink {
            *is_held = false;
        }
    }

    /// Whether it is standard error, where messages go too.
    pub fn is_standard_error(&self) -> bool {
        self.destination == Destination::StandardError
    }

    /// Writes what is not text, and flushes it.
    pub fn emit_bytes(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.flushed(|output| output.sink.writer().write_all(bytes))
    }

    /// Runs a writer, and flushes what it wrote.
    pub fn emit<T>(
        &mut self,
        write: impl FnOnce(&mut dyn fmt::Write) -> Result<T, fmt::Error>,
    ) -> Result<T, Failure> {
        self.flushed(|output| {
            write(output).map_err(|it| output.error.take().unwrap_or_else(|| io::Error::other(it)))
        })
    }

    fn flushed<T>(&mut self, write: impl FnOnce(&mut Self) -> io::Result<T>) -> Result<T, Failure> {
        if self.may_be_seen {
            Progress::end();
        }
        let written = self.create().and_then(|made| {
            let new = made.or(self.new.take());
            let value = write(self)?;
            if self.is_whole && new.is_some() {
                self.new = new;
            } else {
                self.sink.writer().flush()?;
                new.map(NewFile::put_in_place).transpose()?;
            }
            Ok(value)
        });
        written.map_err(|error| failure(self.destination, &error))
    }

    /// Makes the file without its name, if it is due and not made yet.
    fn create(&mut self) -> io::Result<Option<NewFile>> {
        let (Sink::Pending { file, bytes, is_held: false }, Destination::File { path, .. }) =
            (&mut self.sink, self.destination)
        else {
            return Ok(None);
        };
        let ((file, new), bytes) = (file.create()?, std::mem::take(bytes));
        self.sink = Sink::open(compression::as_named(path, WholeRecords::new(file)));
        self.sink.writer().write_all(&bytes).map(|()| Some(new))
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        if let Sink::Pending { is_held: true, .. } = self.sink {
            Message::new(format_args!(
                "nothing was measured, so {} is left as it was",
                self.destination
            ))
            .print();
        }
    }
}

impl Sink {
    fn at(name: &Path, appends: bool, readers: Readers) -> io::Result<Self> {
        let file = match Place::of(name, readers)? {
            Place::Stream(path) => open_stream(&path)?,
            Place::File(file) if appends => file.append()?,
            Place::File(file) => {
                return Ok(Self::Pending {
                    file: Box::new(file),
                    bytes: Vec::new(),
                    is_held: false,
                });
            }
        };
        Ok(Self::open(compression::as_named(name, file)))
    }

    fn open(writer: Box<dyn Write + Send>) -> Self {
        Self::Open(BufWriter::with_capacity(1 << 16, writer))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Pending { bytes, .. } => bytes,
            Self::Open(writer) => writer,
        }
    }
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let written = match &mut self.sink {
            Sink::Open(writer) => writer.write_all(text.as_bytes()),
            Sink::Pending { bytes, .. } => bytes.write_all(text.as_bytes()),
        };
        written.map_err(|error| {
            self.error = Some(error);
            fmt::Error
        })
    }
}

/// The failure for an error in writing to `destination`.
pub fn failure(destination: Destination<'_>, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::cannot(format_args!("cannot write to {destination}: {error}")),
    }
}

/// The file of `--save`. It replaces an older one only once there are counts.
pub struct SaveFile<'a> {
    destination: Destination<'a>,
    output: Option<Output<'a>>,
}

impl<'a> SaveFile<'a> {
    /// A file that is not opened yet.
    pub fn new(destination: Destination<'a>) -> Self {
        Self { destination, output: None }
    }
}

impl RecordingSink for SaveFile<'_> {
    fn write(&mut self, lines: &str) -> Result<(), Failure> {
        let output = if let Some(output) = &mut self.output {
            output.release();
            output
        } else {
            self.output.insert(Output::open(self.destination, Readers::Owner)?.held())
        };
        output.emit_bytes(lines.as_bytes())
    }
}

impl Message {
    /// Writes it to standard error. With that gone there is nobody to tell, so failure is ignored.
    pub fn print(&self) {
        let text = format!("pmuscope: {self}\n");
        progress::make_way(|| drop(io::stderr().write_all(text.as_bytes())));
    }
}

impl Failure {
    /// Prints the message, and returns the exit status.
    pub fn report(self) -> u8 {
        let Self::Error { status, message } = self else { return 0 };
        message.print();
        status
    }
}
