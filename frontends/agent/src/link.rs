//! The agent's end of the link: its standard input and output.

use pmuscope_core::Errno;

use crate::protocol::{self, CHUNK_BYTES, MOST_FRAME_BYTES, Reply};
use crate::sys::{self, POLLOUT, Poll, SECOND};

/// The link is taken to be lost after so many seconds in which nothing comes, or nothing can be sent.
pub(crate) const MOST_SILENT_SECONDS: u32 = 60;

/// A pipe that can be written takes this much without waiting.
const PIPE_BUF: usize = 4096;

/// It has room for what a command leaves in its two pipes, behind a chunk of everything else.
const MOST_WAITING_BYTES: usize = 14 * CHUNK_BYTES;

/// Replies on their way out. Once sending has failed they are dropped, and the agent's loop ends.
///
/// Waiting for the link would stop the agent's clock, so it does that only when it has no more room.
pub(crate) struct Sender {
    waiting: heapless::Vec<u8, MOST_WAITING_BYTES>,
    pub(crate) is_lost: bool,
}

impl Sender {
    pub(crate) const fn new() -> Self {
        Self { waiting: heapless::Vec::new(), is_lost: false }
    }

    /// A payload that is too long for a frame is not sent.
    pub(crate) fn send(&mut self, reply: &Reply, payload: &[u8]) {
        if let Some(head) = protocol::head(reply, payload) {
            self.put(&head);
            self.put(payload);
        }
    }

    pub(crate) fn answer(&mut self, outcome: Result<u64, Errno>) {
        self.send(&Reply::Answer { outcome }, &[]);
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.wait_for_room(CHUNK_BYTES);
            let _ = self.waiting.extend_from_slice(chunk);
            if self.waiting.len() > CHUNK_BYTES {
                self.write(0);
            }
        }
    }

    /// Whether replies wait for the link. Outputs, rings and files then stay where they are.
    pub(crate) fn is_busy(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(crate) fn flush(&mut self) {
        self.wait_for_room(MOST_WAITING_BYTES);
    }

    fn wait_for_room(&mut self, bytes: usize) {
        let mut seconds = 0;
        while self.waiting.len() + bytes > MOST_WAITING_BYTES {
            seconds = if self.write(SECOND) { 0 } else { seconds + 1 };
            self.is_lost |= seconds > MOST_SILENT_SECONDS;
        }
    }

    /// Waits at most `timeout` for the link, writes what it takes at once, and returns whether it took any.
    ///
    /// The descriptor's flags are shared with others, so it is polled in place of being made not to wait.
    pub(crate) fn write(&mut self, mut timeout: u64) -> bool {
        let mut sent = 0;
        while let rest @ [_, ..] = &self.waiting[sent..] {
            let mut polls = [Poll::new(Some(1), POLLOUT)];
            sys::poll(&mut polls, core::mem::take(&mut timeout));
            let piece = &rest[..rest.len().min(PIPE_BUF)];
            match if polls[0].is_ready() { sys::write(1, piece) } else { Err(Errno::EAGAIN) } {
                Ok(len) => sent += len,
                Err(errno) => {
                    self.is_lost |= errno != Errno::EAGAIN;
                    break;
                }
            }
        }
        if sent > 0 {
            self.waiting.copy_within(sent.., 0);
        }
        self.waiting.truncate(if self.is_lost { 0 } else { self.waiting.len() - sent });
        sent > 0
    }
}

/// The bytes that have come in and have not been acted on.
pub(crate) struct Receiver {
    bytes: [u8; MOST_FRAME_BYTES],
    start: usize,
    end: usize,
}

impl Receiver {
    pub(crate) const fn new() -> Self {
        Self { bytes: [0; _], start: 0, end: 0 }
    }

    /// Reads once. Fails at the end of the input.
    pub(crate) fn fill(&mut self) -> Result<(), Errno> {
        self.bytes.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        match sys::read(0, &mut self.bytes[self.end..]) {
            Ok(0) => return Err(Errno::ENOLINK),
            Err(Errno::EAGAIN) => {}
            read => self.end += read?,
        }
        Ok(())
    }

    /// The next whole frame.
    pub(crate) fn next(
        &mut self,
    ) -> Result<Option<protocol::Frame<'_, protocol::Request>>, protocol::Damaged> {
        let frame = protocol::parse(&self.bytes[self.start..self.end])?;
        self.start += frame.as_ref().map_or(0, |frame| frame.len);
        Ok(frame)
    }
}
