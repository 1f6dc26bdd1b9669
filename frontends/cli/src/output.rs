//! Where results go.

use std::fmt;
use std::fs::{Metadata, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::compression;
use crate::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Destination<'a> {
    StandardOutput,
    StandardError,
    File { path: &'a Path, appends: bool },
}

impl<'a> Destination<'a> {
    /// What `-o` names, where `-` is standard output.
    pub(crate) fn named(path: Option<&'a Path>, appends: bool) -> Option<Self> {
        path.map(|path| match path.to_str() {
            Some("-") => Self::StandardOutput,
            _ => Self::File { path, appends },
        })
    }

    /// Fails if writing here would change one of `files`, of which `-` is standard input.
    pub(crate) fn spare(self, files: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Failure> {
        let own = identity(match self {
            Self::StandardOutput => Path::new("/dev/stdout"),
            Self::StandardError => Path::new("/dev/stderr"),
            Self::File { path, .. } => path,
        });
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

    /// Whether both are the same file, which need not exist yet.
    pub(crate) fn is_same_as(self, other: Self) -> bool {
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

/// That of a regular file. Others, such as a terminal, lose nothing by being written to.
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

pub(crate) struct Output<'a> {
    destination: Destination<'a>,
    writer: BufWriter<Box<dyn Write>>,
    /// `fmt::Error` has no room for the cause.
    error: Option<io::Error>,
}

impl<'a> Output<'a> {
    pub(crate) fn open(destination: Destination<'a>) -> Result<Self, Failure> {
        let writer: Box<dyn Write> = match destination {
            Destination::StandardOutput => Box::new(io::stdout()),
            Destination::StandardError => Box::new(io::stderr()),
            Destination::File { path, appends } => {
                let mut options = OpenOptions::new();
                options.create(true).write(true).append(appends).truncate(!appends);
                compression::as_named(
                    path,
                    options.open(path).map_err(|error| failure(destination, &error))?,
                )
            }
        };
        Ok(Self { destination, writer: BufWriter::with_capacity(1 << 16, writer), error: None })
    }

    /// Opens the file that `-o` names, or else standard output.
    pub(crate) fn named(path: Option<&'a Path>) -> Result<Self, Failure> {
        Self::open(Destination::named(path, false).unwrap_or(Destination::StandardOutput))
    }

    /// Writes `text` where `-o` says. A file that exists is replaced only by a complete new one.
    pub(crate) fn replacing(path: Option<&'a Path>, text: &str) -> Result<(), Failure> {
        let Some(path) = path.filter(|&path| path != "-" && path.is_file()) else {
            return Self::named(path)?.emit(|out| out.write_str(text));
        };
        let replace = || {
            let path = path.canonicalize()?;
            let mut new = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            new.write_all(text.as_bytes())?;
            new.as_file().set_permissions(path.metadata()?.permissions())?;
            Ok(new.persist(path).map(drop)?)
        };
        replace().map_err(|error| failure(Destination::File { path, appends: false }, &error))
    }

    pub(crate) fn is_standard_error(&self) -> bool {
        self.destination == Destination::StandardError
    }

    /// Writes what is not text, and flushes it.
    pub(crate) fn emit_bytes(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let written = self.writer.write_all(bytes).and_then(|()| self.writer.flush());
        written.map_err(|error| failure(self.destination, &error))
    }

    /// Runs a writer, and flushes what it wrote.
    pub(crate) fn emit<T>(
        &mut self,
        write: impl FnOnce(&mut dyn fmt::Write) -> Result<T, fmt::Error>,
    ) -> Result<T, Failure> {
        match write(self) {
            Ok(value) => self.writer.flush().map(|()| value),
            Err(error) => Err(self.error.take().unwrap_or_else(|| io::Error::other(error))),
        }
        .map_err(|error| failure(self.destination, &error))
    }
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.writer.write_all(text.as_bytes()).map_err(|error| {
            self.error = Some(error);
            fmt::Error
        })
    }
}

/// Writes one line of `--format jsonl`.
pub(crate) fn write_json(out: &mut dyn fmt::Write, row: &impl Serialize) -> fmt::Result {
    writeln!(out, "{}", serde_json::to_string(row).map_err(|_| fmt::Error)?)
}

pub(crate) fn failure(destination: Destination<'_>, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::cannot(format_args!("cannot write to {destination}: {error}")),
    }
}
