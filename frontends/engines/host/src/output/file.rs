//! The one way in which a file is written: beside the old one, which it replaces once it has content.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, OFlags, StatxAttributes, StatxFlags};
use tempfile::{Builder, NamedTempFile, TempPath};

/// The kernel follows no more.
const MOST_LINKS: usize = 40;
const WRITABLE_BY_OTHERS: u32 = 0o022;
const ELF_MAGIC: &[u8] = b"\x7fELF";

/// Who may read a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    /// Its owner alone, since it may hold command lines or the kernel's addresses.
    Owner,
    /// Those who could read the file that it replaces, or else those whom the umask allows.
    Usual,
    /// Everyone, since it is meant for another user's program.
    All,
}

/// What a name stands for.
pub enum Place {
    /// A pipe, a device or an open descriptor, which is written to as it is.
    Stream(PathBuf),
    /// A regular file.
    File(Replacement),
}

/// A regular file that can be made or replaced. Nothing has been changed yet.
pub struct Replacement {
    /// The path, with its links followed.
    path: PathBuf,
    old: Option<Metadata>,
    readers: Readers,
    /// The file can be written and not replaced: its folder is read-only, or it is a mount point.
    is_in_place: bool,
    /// The file system and the rules of the machine let a file be made first, and named later.
    can_be_nameless: bool,
}

/// A file that does not have its name yet. It is removed unless it is put in place.
pub struct NewFile {
    draft: Draft,
    path: PathBuf,
}

enum Draft {
    /// Nothing is left of it, however the process ends.
    Nameless(File),
    Temporary(TempPath),
    InPlace,
}

/// A new file that a failed write cuts back to its last flush, so that it never ends in half a record.
pub(super) struct WholeRecords {
    file: File,
    written: u64,
    flushed: u64,
    has_failed: bool,
}

impl Place {
    /// Fails if a file cannot be written there, or should not be.
    pub fn of(name: &Path, readers: Readers) -> io::Result<Self> {
        let path = resolve(name)?;
        if path.is_dir() || name.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(rustix::io::Errno::ISDIR.into());
        }
        let old = match path.symlink_metadata() {
            Ok(old) if !old.is_file() => return Ok(Self::Stream(path)),
            old => old.ok(),
        };
        let mut replacement =
            Replacement { path, old, readers, is_in_place: false, can_be_nameless: false };
        replacement.check()?;
        Ok(Self::File(replacement))
    }
}

impl Replacement {
    /// Whether there is an older file with something in it.
    pub fn would_lose_data(&self) -> bool {
        self.old.as_ref().is_some_and(|old| old.len() > 0)
    }

    /// Whether the file can be written, but not replaced.
    pub fn is_in_place(&self) -> bool {
        self.is_in_place
    }

    /// The path, with its links followed.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens the file to add to its end.
    pub(super) fn append(&self) -> io::Result<File> {
        self.options().append(true).create(true).open(&self.path)
    }

    /// Makes the new file, with no name or a temporary one if it can.
    pub fn create(&self) -> io::Result<(File, NewFile)> {
        let (file, draft) = if self.is_in_place {
            (self.options().truncate(true).open(&self.path)?, Draft::InPlace)
        } else if self.can_be_nameless {
            let file = self.create_nameless()?;
            (file.try_clone()?, Draft::Nameless(file))
        } else {
            self.create_beside().map(|(file, temporary)| (file, Draft::Temporary(temporary)))?
        };
        let mode = match (self.readers, &self.old) {
            (Readers::Owner, _) => Some(0o600),
            (Readers::All, _) => Some(0o644),
            (Readers::Usual, old) => old.as_ref().map(|old| old.mode() & 0o777),
        };
        if let Some(mode) = mode {
            // Some file systems have no modes, and a file that is written in place may be another's.
            let _ = file.set_permissions(Permissions::from_mode(mode));
        }
        Ok((file, NewFile { draft, path: self.path.clone() }))
    }

    fn check(&mut self) -> io::Result<()> {
        if self.old.is_none() {
            return self.try_creating();
        }
        let mut start = Vec::new();
        let read = File::open(&self.path).and_then(|it| it.take(4).read_to_end(&mut start));
        // It may be the measured program, or one that a profile needs. No result is ever one.
        if read.is_ok() && start == ELF_MAGIC {
            return Err(io::Error::other("it is a program, and is left as it is"));
        }
        self.options().open(&self.path)?;
        let status = rustix::fs::statx(CWD, &self.path, AtFlags::empty(), StatxFlags::empty());
        self.is_in_place = status
            .is_ok_and(|it| it.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
            || self.try_creating().is_err_and(|error| {
                matches!(
                    error.kind(),
                    io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem
                )
            });
        Ok(())
    }

    fn try_creating(&mut self) -> io::Result<()> {
        self.can_be_nameless = self.create_nameless().is_ok_and(|file| {
            // Before Linux 6.0, a file system without ACLs gives such a file no umask.
            let has_umask = file.metadata().is_ok_and(|it| it.mode() & 0o777 != 0o666);
            has_umask && link(&file, &self.path).is_ok()
        });
        if self.can_be_nameless { Ok(()) } else { self.create_beside().map(drop) }
    }

    fn create_nameless(&self) -> io::Result<File> {
        let flags = OFlags::TMPFILE.bits().cast_signed();
        self.options().custom_flags(flags).open(self.path.parent().unwrap_or(&self.path))
    }

    fn create_beside(&self) -> io::Result<(File, TempPath)> {
        beside(&self.path, |path| self.options().create_new(true).open(path))
    }

    fn options(&self) -> OpenOptions {
        let mode = if self.readers == Readers::Owner { 0o600 } else { 0o666 };
        let mut options = OpenOptions::new();
        options.write(true).mode(mode).custom_flags(OFlags::NOFOLLOW.bits().cast_signed());
        options
    }
}

impl NewFile {
    /// Gives the file its name.
    pub fn put_in_place(self) -> io::Result<()> {
        let temporary = match self.draft {
            // A link cannot replace a file.
            Draft::Nameless(file) => link(&file, &self.path)?,
            Draft::Temporary(temporary) => temporary,
            Draft::InPlace => return Ok(()),
        };
        temporary.persist(self.path).map_err(|it| it.error)
    }
}

impl WholeRecords {
    pub(super) fn new(file: File) -> Self {
        Self { file, written: 0, flushed: 0, has_failed: false }
    }
}

impl Write for WholeRecords {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.has_failed {
            return Err(io::Error::other("an earlier write has failed"));
        }
        let written = self.file.write(bytes).inspect_err(|_| {
            self.has_failed = true;
            let _ = self.file.set_len(self.flushed);
        })?;
        self.written += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.flushed = self.written;
        Ok(())
    }
}

/// Has `make` make a file beside `path`. Its name has no extension, so that a collector of `*.prom`
/// passes over it.
fn beside<T>(path: &Path, make: impl Fn(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let folder = path.parent().unwrap_or(path);
    Builder::new().prefix(".pmuscope").make_in(folder, make).map(NamedTempFile::into_parts)
}

/// Gives a nameless file a temporary name beside `path`.
fn link(file: &File, path: &Path) -> io::Result<TempPath> {
    let own = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(rustix::fs::linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    beside(path, link).map(|((), temporary)| temporary)
}

/// Opens a pipe or a device for writing.
pub fn open_stream(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).open(path)
}

/// Replaces a regular file at one instant, so that a reader never sees it half written.
pub fn publish(name: &Path, text: &str) -> io::Result<()> {
    let Place::File(replacement) = Place::of(name, Readers::All)? else {
        return Err(io::Error::other("it is not a regular file"));
    };
    let (mut file, new) = replacement.create()?;
    file.write_all(text.as_bytes())?;
    new.put_in_place()
}

/// The absolute path with its links followed. Its last parts need not exist.
///
/// Another user could point a link at any of our files, so theirs in a shared folder are refused.
/// A link of `/proc` stands for an open file, and not for a name, so it is left to the kernel.
pub fn resolve(name: &Path) -> io::Result<PathBuf> {
    let (mut resolved, mut rest, mut links) = (PathBuf::new(), std::path::absolute(name)?, 0);
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return Ok(resolved) };
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
        rest = parts.collect();
        let Some(link) = resolved.symlink_metadata().ok().filter(Metadata::is_symlink) else {
            continue;
        };
        if resolved.starts_with("/proc") {
            continue;
        }
        let target = fs::read_link(&resolved)?;
        let folder = resolved.parent().unwrap_or(&resolved).metadata()?;
        let trusted = [0, rustix::process::geteuid().as_raw(), folder.uid()];
        if folder.mode() & WRITABLE_BY_OTHERS != 0 && !trusted.contains(&link.uid()) {
            let link = resolved.display();
            return Err(io::Error::other(format!(
                "{link} is another user's link in a shared folder"
            )));
        }
        links += 1;
        if links > MOST_LINKS {
            return Err(rustix::io::Errno::LOOP.into());
        }
        resolved.pop();
        rest = if rest.as_os_str().is_empty() { target } else { target.join(rest) };
    }
}
