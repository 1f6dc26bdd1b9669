//! The file of a recording, and the older one that it replaces.

use std::fs;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::PathBuf;

use pmuscope_profile::record::Output;

use crate::failure::Failure;
use crate::output::{Destination, NewFile, Place, Readers, failure, open_stream};

/// A recording that lacks its name until the run has begun. It is removed if that fails.
pub(super) struct RecordingFile<'a> {
    destination: Destination<'a>,
    /// `None` for a stream.
    new: Option<NewFile>,
    /// The file that it replaces, if that has something in it.
    older: Option<PathBuf>,
}

impl<'a> RecordingFile<'a> {
    pub(super) fn create(destination: Destination<'a>) -> Result<(Self, Output), Failure> {
        let mut file = Self { destination, new: None, older: None };
        let output = file.open().map_err(|error| failure(destination, &error))?;
        if matches!(&output, Output::Stream(stream) if stream.is_terminal()) {
            return Err(Failure::usage("a recording is not text; name a file with -o, or pipe it"));
        }
        Ok((file, output))
    }

    /// Gives it its name. A file that had that name becomes `NAME.old`, unless it is empty.
    pub(super) fn put_in_place(self) -> Result<(), Failure> {
        if let Some(path) = self.older {
            let old = path.with_added_extension("old");
            fs::rename(&path, &old).map_err(|error| {
                let (path, old) = (path.display(), old.display());
                Failure::cannot(format_args!("cannot keep {path} as {old}: {error}"))
            })?;
        }
        let Some(new) = self.new else { return Ok(()) };
        new.put_in_place().map_err(|error| failure(self.destination, &error))
    }

    fn open(&mut self) -> io::Result<Output> {
        let Destination::File { path, .. } = self.destination else {
            return Ok(Output::Stream(io::stdout().as_fd().try_clone_to_owned()?.into()));
        };
        let replacement = match Place::of(path, Readers::Owner)? {
            Place::Stream(path) => return open_stream(&path).map(Output::Stream),
            Place::File(replacement) => replacement,
        };
        if replacement.would_lose_data() {
            if replacement.is_in_place() {
                return Err(io::Error::other("the recording that is there cannot be moved aside"));
            }
            self.older = Some(replacement.path().to_owned());
        }
        let (file, new) = replacement.create()?;
        self.new = Some(new);
        Ok(Output::File(file))
    }
}
