//! Files mapped into memory.

#![allow(unsafe_code)]

use std::fs::File;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use memmap2::Mmap;

/// The bytes of a file, which the kernel reads as they are touched.
///
/// As with any mapping, the process gets `SIGBUS` if another one shortens the file meanwhile.
#[derive(Debug)]
pub struct MappedFile(Mmap);

impl MappedFile {
    /// Maps the regular file at `path`. Anything else is refused unopened, since opening a pipe
    /// would wait and opening a device may act on it.
    pub fn open(path: &Path) -> io::Result<Self> {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
        }
        Self::new(&File::open(path)?)
    }

    /// Maps the whole of an open file.
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: The bytes must not change while they are mapped, which no process can enforce.
        // Linkers, package managers and recorders replace a file or append to it, and neither
        // touches what is mapped.
        unsafe { Mmap::map(file) }.map(Self)
    }
}

impl Deref for MappedFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

enum Owner {
    File(MappedFile),
    Memory(Vec<u8>),
}

/// A part of a mapping or of a buffer, which keeps the whole alive.
#[derive(Clone)]
pub(crate) struct Bytes {
    owner: Arc<Owner>,
    range: Range<usize>,
}

impl Bytes {
    /// Shares `part`, if it was borrowed from these bytes, and else copies it.
    pub(crate) fn share(&self, part: &[u8]) -> Self {
        let offset = part.as_ptr().addr().wrapping_sub(self.as_ptr().addr());
        if offset > self.len() || part.len() > self.len() - offset {
            return part.to_vec().into();
        }
        let start = self.range.start + offset;
        Self { owner: Arc::clone(&self.owner), range: start..start + part.len() }
    }
}

impl From<MappedFile> for Bytes {
    fn from(file: MappedFile) -> Self {
        Self { range: 0..file.len(), owner: Arc::new(Owner::File(file)) }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), owner: Arc::new(Owner::Memory(bytes)) }
    }
}

impl Default for Bytes {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &*self.owner {
            Owner::File(file) => &file[self.range.clone()],
            Owner::Memory(bytes) => &bytes[self.range.clone()],
        }
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}

// SAFETY: The bytes belong to an `Owner` behind an `Arc`, which never changes, so moving a `Bytes`
// does not move them.
unsafe impl gimli::StableDeref for Bytes {}
// SAFETY: A clone has the same owner and the same range.
unsafe impl gimli::CloneStableDeref for Bytes {}
