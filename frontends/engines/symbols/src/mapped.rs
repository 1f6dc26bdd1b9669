//! Files mapped into memory.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fs::{File, Metadata};
use std::ops::{Deref, Range};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::{fmt, fs, io, mem, ptr};

use memmap2::Mmap;

/// The bytes of a file, which the kernel reads as they are touched.
///
/// If another process shortens the file meanwhile, what it lost reads as zeros, and
/// [`MappedFile::was_any_cut_short`] says so. For that, the first one takes over `SIGBUS`.
#[derive(Debug)]
pub struct MappedFile {
    bytes: Mmap,
    metadata: Metadata,
}

/// A file's size and its time of modification, which identify one that has no build id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) seconds: i64,
    pub(crate) nanoseconds: i64,
}

impl Stamp {
    pub(crate) fn of(file: &Metadata) -> Self {
        Self { size: file.len(), seconds: file.mtime(), nanoseconds: file.mtime_nsec() }
    }
}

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
        HANDLER.call_once(handle_bus_errors);
        // SAFETY: The bytes must not change while they are mapped, which no process can enforce.
        // Linkers, package managers and recorders replace a file or append to it, and neither
        // touches what is mapped.
        let bytes = unsafe { Mmap::map(file) }?;
        Ok(Self { bytes, metadata: file.metadata()? })
    }

    /// The file as it was when it was mapped.
    pub(crate) fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Whether some file has lost bytes that were then read, so that nothing read since is sure.
    pub fn was_any_cut_short() -> bool {
        WAS_CUT_SHORT.load(Ordering::Relaxed)
    }
}

static HANDLER: Once = Once::new();
static WAS_CUT_SHORT: AtomicBool = AtomicBool::new(false);

fn handle_bus_errors() {
    // SAFETY: Zeros make a valid `sigaction`, and the handler has the type that the flag promises.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = map_zeros as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &raw const action, ptr::null_mut());
    }
}

/// Puts a page of zeros where a file has ended. Any other bus error ends the process, as usual.
extern "C" fn map_zeros(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: The kernel passes a valid `info`, and all these calls are safe in a handler. The page
    // that is replaced could not be read, so no content is lost.
    unsafe {
        let page_size = usize::try_from(libc::sysconf(libc::_SC_PAGESIZE)).unwrap_or(1);
        let page = (*info).si_addr().map_addr(|address| address & !(page_size - 1));
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        if (*info).si_code == libc::BUS_ADRERR
            && libc::mmap(page, page_size, libc::PROT_READ, flags, -1, 0) == page
        {
            WAS_CUT_SHORT.store(true, Ordering::Relaxed);
        } else {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

impl Deref for MappedFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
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
    /// The metadata of the file that they are part of.
    pub(crate) fn metadata(&self) -> Option<&Metadata> {
        match &*self.owner {
            Owner::File(file) => Some(file.metadata()),
            Owner::Memory(_) => None,
        }
    }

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_file_has_lost_reads_as_zeros() {
        let mut file = tempfile::tempfile().unwrap();
        io::Write::write_all(&mut file, &vec![1; 1 << 18]).unwrap();
        let mapped = MappedFile::new(&file).unwrap();
        file.set_len(1).unwrap();
        assert_eq!((mapped[0], mapped[1 << 17]), (1, 0));
        assert!(MappedFile::was_any_cut_short());
    }
}
