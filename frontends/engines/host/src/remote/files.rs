//! The other machine's files: the small ones of a batch, and ranges of any.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use indicatif::HumanBytes;
use pmuscope_agent::protocol::{FETCHED_BYTES, FileStatus, Request};
use pmuscope_core::Errno;
use pmuscope_symbols::{RemoteFiles, RemoteStatus};
use pmuscope_sys::Signals;

use super::Remote;
use super::connection::Connection;
use super::inbox::{Loss, Transfer};
use crate::progress;

/// The channel of the run's own thread, and that of the threads which name its samples.
const FOR_RUN: u8 = 0;
const FOR_SYMBOLS: u8 = 1;

/// A run takes its signals at once. One that waits for this long came after it, and is meant for a fetch.
const PATIENCE: Duration = Duration::from_secs(1);

/// The files and folders that a batch has brought.
#[derive(Debug, Default)]
pub(super) struct Fetched {
    /// What was asked for. A file that matches and has not come does not exist.
    patterns: Vec<String>,
    files: HashMap<Vec<u8>, Result<Vec<u8>, Errno>>,
    /// The entries of the folders that have not come whole yet.
    entries: HashMap<Vec<u8>, Vec<String>>,
    folders: HashMap<Vec<u8>, Result<Vec<String>, Errno>>,
}

impl Fetched {
    pub(super) fn add_file(&mut self, path: &[u8], content: Result<Vec<u8>, Errno>) {
        self.files.insert(path.into(), content);
    }

    /// Names may be printed, or saved as those of files here, so only plain ones are kept.
    pub(super) fn add_entry(&mut self, path: &[u8]) {
        if let Some((folder, name)) = str::from_utf8(path).ok().and_then(|it| it.rsplit_once('/'))
            && !matches!(name, "" | "." | "..")
            && !name.contains(char::is_control)
        {
            self.entries.entry(folder.into()).or_default().push(name.into());
        }
    }

    pub(super) fn add_folder(&mut self, path: &[u8], outcome: Result<(), Errno>) {
        let names = self.entries.remove(path).unwrap_or_default();
        self.folders.insert(path.into(), outcome.map(|()| names));
    }

    pub(super) fn folder(&self, path: &str) -> Option<Result<Vec<String>, Errno>> {
        self.folders.get(path.as_bytes()).cloned()
    }

    /// Reads as a kernel would. `None` if the batch does not tell.
    fn read(&self, path: &str, buffer: &mut [u8]) -> Option<Result<usize, Errno>> {
        let matches = |pattern: &String| {
            let is_same = |(wanted, name)| wanted == name || wanted == "*";
            pattern.split('/').count() == path.split('/').count()
                && pattern.split('/').zip(path.split('/')).all(is_same)
        };
        match self.files.get(path.as_bytes()) {
            None => self.patterns.iter().any(matches).then_some(Err(Errno::ENOENT)),
            Some(Err(errno)) => Some(Err(*errno)),
            Some(Ok(start)) if start.len() >= FETCHED_BYTES && buffer.len() > start.len() => None,
            Some(Ok(content)) => Some(Ok((&mut *buffer).write(content).unwrap_or(0))),
        }
    }
}

impl Remote {
    /// Adds the files at a pattern to the batch.
    pub(super) fn submit_files(&self, pattern: &str) {
        self.connection.inbox().fetching.get_or_insert_default().0.patterns.push(pattern.into());
        self.connection.send(&Request::ReadFiles, pattern.as_bytes());
    }

    /// The files of the batch that has just been completed.
    pub(super) fn take_files(&self) -> Fetched {
        self.connection.inbox().fetching.take().unwrap_or_default().0
    }

    pub(super) fn read_range(
        &self,
        path: &str,
        offset: u64,
        mut buffer: &mut [u8],
    ) -> Result<usize, Errno> {
        if let Some(read) = self.fetched.borrow().read(path, buffer).filter(|_| offset == 0) {
            return read;
        }
        let room = buffer.len();
        let range = offset..offset.saturating_add(room as u64);
        let take = &mut |bytes: &[u8]| drop(buffer.write(bytes));
        self.connection.transfer(FOR_RUN, path.as_bytes(), range, take)?;
        Ok(room - buffer.len())
    }

    pub(super) fn names(&self, folder: &str) -> Result<Vec<String>, Errno> {
        let folder = folder.trim_end_matches('/');
        if let Some(names) = self.fetched.borrow().folder(folder) {
            return names;
        }
        self.submit_files(&format!("{folder}/*/"));
        self.connection.ping()?;
        self.take_files().folder(folder).unwrap_or(Err(Errno::ENAMETOOLONG))
    }
}

impl Connection {
    /// Shows `take` a range of a file as it arrives.
    fn transfer(
        &self,
        channel: u8,
        path: &[u8],
        range: Range<u64>,
        take: &mut dyn FnMut(&[u8]),
    ) -> Result<Option<FileStatus>, Errno> {
        let (at, len) = (usize::from(channel), range.end.saturating_sub(range.start));
        let _in_use = self.channels[at].lock().unwrap_or_else(PoisonError::into_inner);
        self.inbox().transfers[at] = Transfer { allowance: len, ..Transfer::default() };
        self.try_send(&Request::ReadFile { channel, offset: range.start, len }, path)?;
        loop {
            let (bytes, outcome) = self.wait(|inbox| {
                let Transfer { bytes, outcome, .. } = &mut inbox.transfers[at];
                (!bytes.is_empty() || outcome.is_some()).then(|| (std::mem::take(bytes), *outcome))
            })?;
            take(&bytes);
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    }
}

impl RemoteFiles for Connection {
    fn copy(
        &self,
        path: &Path,
        range: Range<u64>,
        to: &mut dyn Write,
    ) -> io::Result<Option<RemoteStatus>> {
        let (mut written, mut unsignalled) = (Ok(()), Instant::now());
        let mut received = 0;
        let take = &mut |bytes: &[u8]| {
            received += bytes.len() as u64;
            progress::wait_for(path, format_args!("{} fetched", HumanBytes(received)));
            if !Signals::is_stop_pending() {
                unsignalled = Instant::now();
            } else if unsignalled.elapsed() > PATIENCE {
                self.lose(Loss::Interrupted);
            }
            if written.is_ok() {
                written = to.write_all(bytes);
            }
        };
        let status = self.transfer(FOR_SYMBOLS, path.as_os_str().as_bytes(), range, take);
        progress::stop_waiting();
        let status = status.map_err(|errno| match errno {
            Errno::ENOLINK => io::Error::other("the link was lost"),
            _ => io::Error::from_raw_os_error(errno.number().into()),
        })?;
        let of = |FileStatus { owner, inode, age }| RemoteStatus {
            owner,
            inode,
            age: Duration::from_secs(age.into()),
        };
        written.map(|()| status.map(of))
    }
}
