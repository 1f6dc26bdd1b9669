//! Sending files and the lists of folders.

use pmuscope_core::{Errno, Kernel};
use pmuscope_sys::Linux;

use crate::link::Sender;
use crate::protocol::{CHUNK_BYTES, FETCHED_BYTES, FileStatus, Reply};
use crate::sys::{self, Fd};

const MOST_PATH_BYTES: usize = 1024;
const MOST_WILDCARDS: usize = 4;

/// A range of a file that is being sent. It goes a chunk at a time, so that other work goes on.
pub(crate) struct Transfer {
    file: Fd,
    unsent: u64,
    status: Option<FileStatus>,
}

impl Transfer {
    pub(crate) fn start(path: &[u8], offset: u64, len: u64) -> Result<Self, Errno> {
        let file = Fd::open(path)?;
        if offset > 0 {
            file.seek(offset)?;
        }
        Ok(Self { status: file.status()?, file, unsent: len })
    }

    /// Sends a chunk, and returns the outcome if that was the last.
    pub(crate) fn send_some(
        &mut self,
        channel: u8,
        sender: &mut Sender,
    ) -> Option<Result<Option<FileStatus>, Errno>> {
        let mut chunk = [0; CHUNK_BYTES];
        let room = &mut chunk[..self.unsent.try_into().unwrap_or(CHUNK_BYTES).min(CHUNK_BYTES)];
        let (len, outcome) = fill(&self.file, room);
        sender.send(&Reply::Chunk { channel }, &room[..len]);
        self.unsent -= len as u64;
        (len < room.len() || self.unsent == 0).then(|| outcome.map(|()| self.status))
    }
}

/// Reads until the buffer is full, since files in `/proc` come a page or a record at a time.
fn fill(file: &Fd, buffer: &mut [u8]) -> (usize, Result<(), Errno>) {
    let mut len = 0;
    while len < buffer.len() {
        match sys::read(file.0, &mut buffer[len..]) {
            Ok(count @ 1..) => len += count,
            // A process's memory ends in an error, where its mapping does.
            Err(Errno::EIO) if len > 0 => break,
            end => return (len, end.map(drop)),
        }
    }
    (len, Ok(()))
}

/// Sends the files at a path in which `*` stands for any name, and the folders on the way.
pub(crate) fn send_all(pattern: &[u8], sender: &mut Sender) {
    walk(&mut [0; _], 0, pattern, MOST_WILDCARDS, sender);
}

/// The buffer holds a path of `len` bytes, and later the file after it.
fn walk(
    buffer: &mut [u8; MOST_PATH_BYTES + FETCHED_BYTES],
    len: usize,
    pattern: &[u8],
    wildcards: usize,
    sender: &mut Sender,
) -> Option<()> {
    let wildcard = pattern.windows(2).position(|pair| pair == b"/*");
    let (literal, rest) = pattern.split_at(wildcard.unwrap_or(pattern.len()));
    let len = append(buffer, len, literal)?;
    if let [b'/', b'*', rest @ ..] = rest {
        let (mut folder, wildcards) = ([0; MOST_PATH_BYTES], wildcards.checked_sub(1)?);
        folder[..len].copy_from_slice(&buffer[..len]);
        let listed = Linux::new().list_dir(str::from_utf8(&folder[..len]).ok()?, &mut |name| {
            if let Some(len) =
                append(buffer, len, b"/").and_then(|len| append(buffer, len, name.as_bytes()))
            {
                sender.send(&Reply::Entry, &buffer[..len]);
                walk(buffer, len, rest, wildcards, sender);
            }
        });
        sender.send(&Reply::Listed { outcome: listed }, &folder[..len]);
    } else if literal != b"/" {
        let (path, room) = buffer.split_at_mut(len);
        let (read, outcome) = match Fd::open(path) {
            Ok(file) => fill(&file, &mut room[..FETCHED_BYTES]),
            Err(Errno::ENOENT) => return None,
            Err(errno) => (0, Err(errno)),
        };
        let path_len = len.try_into().ok()?;
        sender.send(&Reply::File { path_len, outcome }, &buffer[..len + read]);
    }
    Some(())
}

/// Adds to a path, and returns its new length.
fn append(buffer: &mut [u8], len: usize, more: &[u8]) -> Option<usize> {
    buffer[..MOST_PATH_BYTES].get_mut(len..len + more.len())?.copy_from_slice(more);
    Some(len + more.len())
}
