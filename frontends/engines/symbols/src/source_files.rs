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
    pub(crate) fingerprints: HashMap<PathBuf, Fingerprint>,
    /// A time by which the code had been built.
    pub(crate) built: Option<SystemTime>,
}

/// What debug information knows of a source file's text.
#[derive(Debug, Default)]
pub(crate) struct Fingerprint {
    /// Only DWARF 5 has room for it, and gcc writes none.
    pub(crate) md5: Option<[u8; 16]>,
    /// The lines and columns, from 1, that code was compiled from.
    pub(crate) places: Vec<(u64, u64)>,
}

/// A source file that is taken for the one that was built.
#[derive(Debug)]
pub struct SourceText {
    /// Its bytes.
    pub text: MappedFile,
    /// Whether it has no checksum and was modified after the build. No code has moved in it, but a
    /// word may have been replaced in place.
    pub is_newer: bool,
}

/// Why a source file is not given. It displays as what is said of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceError {
    /// No such file can be read.
    Missing,
    /// Its MD5 is not the one in the debug information.
    Differs,
    /// The debug information has no MD5, the file was modified after the binary, and its text is not
    /// known to fit the lines and columns of the code.
    Newer,
}

impl SourceFiles<'_> {
    /// Opens the [file of a frame](crate::Frame::file), unless it is known to have changed since the
    /// build. It is looked for under the symfs, at its own path, and then on the debuginfod servers.
    pub fn open(&self, file: &str) -> Result<SourceText, SourceError> {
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
    ) -> Result<SourceText, SourceError> {
        let text = MappedFile::open(copy).map_err(|_| SourceError::Missing)?;
        let known = self.fingerprints.get(file);
        let md5 = known.and_then(|it| it.md5);
        let is_newer = md5.is_none() && built.is_some() && modified(text.metadata()) > built;
        match md5 {
            Some(md5) if !has_md5(&text, &md5) => Err(SourceError::Differs),
            None if is_newer && !known.is_some_and(|it| fits(&text, &it.places)) => {
                Err(SourceError::Newer)
            }
            _ => Ok(SourceText { text, is_newer }),
        }
    }
}

/// Whether there are `places`, and a token of `text` starts at each. A checkout keeps that so, and an
/// edit that moves any code all but never does.
fn fits(text: &[u8], places: &[(u64, u64)]) -> bool {
    let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let starts_token = |&(line, column): &(u64, u64)| {
        let line = lines.get(usize::try_from(line - 1).ok()?)?;
        let (before, after) = line.split_at_checked(usize::try_from(column - 1).ok()?)?;
        // Compilers count the columns of other characters in different ways.
        if !line.is_ascii() {
            return Some(true);
        }
        // rustc puts a return just past the closing brace, and a drop just past its statement.
        let follows_end = matches!(before.last(), Some(b'}' | b';' | b')'));
        let is_within_word =
            before.last().is_some_and(is_in_word) && after.first().is_some_and(is_in_word);
        Some(follows_end || !is_within_word && after.first().is_some_and(u8::is_ascii_graphic))
    };
    !places.is_empty() && places.iter().all(|place| starts_token(place) == Some(true))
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
