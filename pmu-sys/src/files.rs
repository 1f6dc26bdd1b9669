//! Reading files and directories.

use core::ffi::CStr;

use pmuscope_core::Errno;

use crate::fd::{CLOSE_ON_EXEC, Fd};
use crate::syscall::{syscall, uninterrupted};

const PATH_MAX: usize = 4096;
pub(crate) const AT_FDCWD: isize = -100;
const O_DIRECTORY: usize =
    if cfg!(any(target_arch = "aarch64", target_arch = "arm")) { 0o40_000 } else { 0o200_000 };

/// Where `linux_dirent64` keeps its own length, and its name.
const ENTRY_LENGTH_OFFSET: usize = 16;
const ENTRY_NAME_OFFSET: usize = 19;

/// Room for directory entries, aligned for the 64-bit fields that the kernel stores in them.
#[repr(align(8))]
struct Entries([u8; 2048]);

/// A path as the kernel takes it.
pub(crate) type Path = heapless::CString<PATH_MAX>;

/// Concatenates `parts`.
pub(crate) fn path_of(parts: &[&[u8]]) -> Result<Path, Errno> {
    let mut path = Path::new();
    for part in parts {
        if part.contains(&0) {
            return Err(Errno::EINVAL);
        }
        path.extend_from_bytes(part).map_err(|_| Errno::ENAMETOOLONG)?;
    }
    Ok(path)
}

fn open(path: &str, flags: usize) -> Result<Fd, Errno> {
    let path = path_of(&[path.as_bytes()])?;
    let path = path.as_c_str().as_ptr();
    // SAFETY: the kernel only reads the path, which is terminated and outlives the call.
    uninterrupted(|| unsafe { syscall!(openat, AT_FDCWD, path, flags | CLOSE_ON_EXEC) })
        .map(Fd::returned)
}

pub(crate) fn open_directory(path: &str) -> Result<Fd, Errno> {
    open(path, O_DIRECTORY)
}

/// Reads as much of a file as fits, from `offset` on, and returns that length.
pub(crate) fn read(path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
    let file = open(path, 0)?;
    if offset > 0 {
        let offset = usize::try_from(offset).map_err(|_| Errno::EINVAL)?;
        // SAFETY: no memory is passed. The last argument is `SEEK_SET`.
        unsafe { syscall!(lseek, file.raw(), offset, 0) }?;
    }
    let mut length = 0;
    // Files in /proc come a page or a record at a time, so a short read is not the end.
    while let Some(room @ [_, ..]) = buffer.get_mut(length..) {
        match file.read(room) {
            // A process's memory ends in an error, where its mapping does.
            Err(Errno::EIO) if length > 0 => break,
            Ok(0) => break,
            count => length += count?,
        }
    }
    Ok(length)
}

/// Visits the names in a directory, but for `.`, `..` and those that are not UTF-8.
pub(crate) fn list(path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
    let directory = open_directory(path)?;
    let Entries(buffer) = &mut Entries([0; _]);
    loop {
        // SAFETY: the kernel writes at most `buffer.len()` bytes, all within `buffer`.
        let length =
            unsafe { syscall!(getdents64, directory.raw(), buffer.as_mut_ptr(), buffer.len()) }?;
        let Some(mut entries @ [_, ..]) = buffer.get(..length) else { return Ok(()) };
        while let Some((name, rest)) = split_entry(entries) {
            match name.to_str() {
                Ok("." | "..") | Err(_) => {}
                Ok(name) => visit(name),
            }
            entries = rest;
        }
    }
}

/// The first entry's name, and the entries after it.
fn split_entry(entries: &[u8]) -> Option<(&CStr, &[u8])> {
    let length = u16::from_ne_bytes(*entries.get(ENTRY_LENGTH_OFFSET..)?.first_chunk()?);
    let (entry, rest) = entries.split_at_checked(length.into())?;
    Some((CStr::from_bytes_until_nul(entry.get(ENTRY_NAME_OFFSET..)?).ok()?, rest))
}
