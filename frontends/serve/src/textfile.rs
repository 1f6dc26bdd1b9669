//! A page in a file, which a reader never sees half written.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path};

use crate::Error;

/// The reader is usually another user.
const READABLE_BY_ALL: u32 = 0o644;

pub(crate) fn replace(path: &Path, page: &str) -> Result<(), Error> {
    let write = || {
        if path.metadata().is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let path = path.canonicalize().or_else(|_| path::absolute(path))?;
        // The temporary name does not end in `.prom`, so the collector passes over it.
        let made = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path));
        // That name changes each time, and would make the same trouble look new.
        let mut new = made.map_err(|error| error.kind())?;
        new.as_file_mut().write_all(page.as_bytes())?;
        new.as_file().set_permissions(Permissions::from_mode(READABLE_BY_ALL))?;
        Ok(new.persist(&path).map(drop)?)
    };
    write().map_err(|error| Error::Textfile(path.to_owned(), error))
}
