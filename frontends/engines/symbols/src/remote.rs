//! Fetching the files of a machine that is being sampled over a link.
//!
//! A name from there never becomes a path here. A copy is kept under its build id, or has no name.

use std::fmt::Debug;
use std::fs::{DirBuilder, File};
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::elf::Elf;
use crate::search::check_build;
use crate::{BuildId, MappedFile, Problem, ProblemKind, Search};

const MOST_BYTES: u64 = 2 << 30;

/// The files of another machine. Any thread may ask for one.
pub trait RemoteFiles: Debug + Send + Sync {
    /// Writes a range of a regular file, or as much of it as there is. The status is not always known.
    fn copy(
        &self,
        path: &Path,
        range: Range<u64>,
        to: &mut dyn Write,
    ) -> io::Result<Option<RemoteStatus>>;
}

/// What tells a file of another machine from one that had its path.
#[derive(Clone, Copy, Debug)]
pub struct RemoteStatus {
    /// The id of its user.
    pub owner: u32,
    /// The number of its inode.
    pub inode: u64,
    /// The time since it was last written.
    pub age: Duration,
}

impl Search {
    /// Copies the first of these files that the [remote](Self::remote) machine has, to one with no name.
    /// The copy is as old as the original.
    pub fn fetch(&self, paths: &[PathBuf]) -> io::Result<(File, Option<RemoteStatus>)> {
        let mut fetched = Err(io::ErrorKind::NotFound.into());
        for (remote, path) in
            self.remote.iter().flat_map(|remote| paths.iter().map(move |it| (remote, it)))
        {
            let mut file = tempfile::tempfile()?;
            fetched = remote.copy(path, 0..MOST_BYTES, &mut file).map(|status| (file, status));
            if let Ok((file, status)) = &mut fetched {
                let written = status.and_then(|it| SystemTime::now().checked_sub(it.age));
                written.map_or(Ok(()), |time| file.set_modified(time)).and(file.rewind())?;
                break;
            }
        }
        fetched
    }

    /// Whether `copy` was fetched earlier, and the file is longer now. Stripping keeps the build id.
    pub(crate) fn has_fuller_file(&self, copy: &Elf, paths: &[PathBuf]) -> bool {
        let is_fetched = fetched(copy.build_id(), "elf").is_some_and(|it| it == copy.path());
        self.remote.as_ref().filter(|_| is_fetched).is_some_and(|remote| {
            let (end, mut beyond) = (copy.bytes().len() as u64, Vec::new());
            paths.iter().any(|path| remote.copy(path, end..end + 1, &mut beyond).is_ok())
                && !beyond.is_empty()
        })
    }

    /// Fetches the ELF file that is known as `name` and may be at any of `paths`. With a build id it is
    /// kept in the cache as `kind`, and without one it must have the `inode`, unless that is 0.
    pub(crate) fn fetch_elf(
        &self,
        (name, paths): (&Path, &[PathBuf]),
        (id, inode): (Option<BuildId>, u64),
        kind: &str,
    ) -> Result<Elf, Problem> {
        let fetch = |paths| {
            let (file, status) = self.fetch(paths)?;
            Ok((MappedFile::new(&file)?, status))
        };
        let (bytes, status) =
            fetch(paths).map_err(|error| Problem::from_io(name.display(), &error))?;
        if id.is_none()
            && inode != 0
            && status.is_some_and(|it| (it.inode ^ inode).trailing_zeros() < 32)
        {
            let cause = "it has no build id, and has been replaced since it was mapped";
            return Err(Problem::new(ProblemKind::Mismatch, name.display(), cause));
        }
        let image = Elf::new(name.to_owned(), bytes.into())?;
        check_build(name.display(), image.build_id(), id)?;
        // Without the cache it is only fetched again.
        let _ = fetched(id, kind).map(|path| keep(image.bytes(), &path));
        Ok(image)
    }
}

/// Where the cache keeps the file of this `kind` that was fetched for a build.
pub(crate) fn fetched(id: Option<BuildId>, kind: &str) -> Option<PathBuf> {
    let cache = xdg::BaseDirectories::with_prefix("pmuscope").get_cache_home()?;
    Some(cache.join("builds").join(id?.to_string()).join(kind))
}

fn keep(bytes: &[u8], path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    new.persist(path).map(drop).map_err(|failure| failure.error)
}
