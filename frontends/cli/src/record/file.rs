//! The file of a recording, and the older one that it replaces.

use std::fs::{self, File, OpenOptions};
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use pmuscope_record::Output;
use tempfile::{Builder, TempPath};

use crate::failure::Failure;
use crate::output::{Destination, failure};

/// A recording that has a temporary name until the run has begun. It is removed if that fails.
pub(super) struct NewFile<'a> {
    destination: Destination<'a>,
    /// Its name now, and later. A stream has neither.
    names: Option<(TempPath, PathBuf)>,
}

impl<'a> NewFile<'a> {
    pub(super) fn create(destination: Destination<'a>) -> Result<(Self, Output), Failure> {
        let (names, output) = open(destination).map_err(|error| failure(destination, &error))?;
        if matches!(&output, Output::Stream(stream) if stream.is_terminal()) {
            return Err(Failure::usage("a recording is not text; name a file with -o, or pipe it"));
        }
        Ok((Self { destination, names }, output))
    }

    /// Gives it its name. A file that had that name becomes `NAME.old`, unless it is empty.
    pub(super) fn put_in_place(self) -> Result<(), Failure> {
        let Some((temporary, path)) = self.names else { return Ok(()) };
        if path.metadata().is_ok_and(|older| older.len() > 0) {
            let old = path.with_added_extension("old");
            fs::rename(&path, &old).map_err(|error| {
                let (path, old) = (path.display(), old.display());
                Failure::cannot(format_args!("cannot keep {path} as {old}: {error}"))
            })?;
        }
        temporary.persist(path).map_err(|it| failure(self.destination, &it.error))
    }
}

fn open(destination: Destination<'_>) -> io::Result<(Option<(TempPath, PathBuf)>, Output)> {
    let Destination::File { path, .. } = destination else {
        return Ok((None, Output::Stream(io::stdout().as_fd().try_clone_to_owned()?.into())));
    };
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Ok((None, Output::Stream(OpenOptions::new().write(true).open(path)?)));
    }
    // A link stays, and what it points at is replaced.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let (file, temporary) = private_file_beside(&path)?;
    Ok((Some((temporary, path)), Output::File(file)))
}

/// Only its owner may read it, as it may hold stacks and the kernel's addresses.
fn private_file_beside(path: &Path) -> io::Result<(File, TempPath)> {
    // The usual way would put the temporary name in its errors.
    let create =
        |path: &Path| OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    let file = Builder::new().prefix(".pmuscope").make_in(path.parent().unwrap_or(path), create)?;
    Ok(file.into_parts())
}
