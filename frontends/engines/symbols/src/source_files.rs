//! Finding the source files that a binary was built from.

use std::collections::HashMap;
use std::fmt;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use md5::{Digest, Md5};

use crate::debuginfod::Artifact;
use crate::{BuildId, MappedFile, Search};

/// The source files of one function, from [`Binary::source_files`](crate::Binary::source_files).
#[derive(Debug)]
pub struct SourceFiles<'b> {
    pub(crate) search: &'b Search,
    pub(crate) build_id: Option<BuildId>,
    pub(crate) checksums: HashMap<PathBuf, [u8; 16]>,
    /// A time by which the code had been built.
    pub(crate) built: Option<SystemTime>,
}

/// Why a source file is not given. It displays as what is said of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceError {
    /// No such file can be read.
    Missing,
    /// Its MD5 is not the one in the debug information.
    Differs,
    /// The debug information has no MD5, and the file was modified after the binary.
    Newer,
}

impl SourceFiles<'_> {
    /// Opens the [file of a frame](crate::Frame::file), unless it is known to have changed since the
    /// build. It is looked for under the symfs, at its own path, and then on the debuginfod servers.
    pub fn open(&self, file: &str) -> Result<MappedFile, SourceError> {
        let file = Path::new(file);
        let mut error = SourceError::Missing;
        for path in [&self.search.rooted(file), file] {
            match self.open_copy(file, path, self.built) {
                Ok(text) => return Ok(text),
                Err(SourceError::Missing) => {}
                Err(changed) => error = changed,
            }
        }
        // A server takes only whole paths. The time of its copy tells nothing.
        let id = self.build_id.filter(|_| file.is_absolute());
        let downloaded = self.search.download(Artifact::Source, id, file).ok_or(error)?;
        self.open_copy(file, &downloaded, None)
    }

    fn open_copy(
        &self,
        file: &Path,
        copy: &Path,
        built: Option<SystemTime>,
    ) -> Result<MappedFile, SourceError> {
        let text = MappedFile::open(copy).map_err(|_| SourceError::Missing)?;
        match (self.checksums.get(file), built) {
            (Some(checksum), _) if !has_md5(&text, checksum) => Err(SourceError::Differs),
            (None, Some(_)) if modified(text.metadata()) > built => Err(SourceError::Newer),
            _ => Ok(text),
        }
    }
}

/// Whether `checksum` is that of `text`. GNU's assembler writes its bytes in reverse.
fn has_md5(text: &[u8], checksum: &[u8; 16]) -> bool {
    let own = Md5::digest(text);
    own == *checksum || own.iter().rev().eq(checksum)
}

/// When a file was last modified. `None` if a reproducible build has erased that.
pub(crate) fn modified(file: &Metadata) -> Option<SystemTime> {
    let time = file.modified().ok()?;
    (time > SystemTime::UNIX_EPOCH + Duration::from_secs(1)).then_some(time)
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "it was not found",
            Self::Differs => "it has changed since the build, by its MD5",
            Self::Newer => "it was modified after the build",
        })
    }
}

impl std::error::Error for SourceError {}
