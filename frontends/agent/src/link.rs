//! The agent's end of the link: its standard input and output.

use pmuscope_core::Errno;

use crate::protocol::{self, CHUNK_BYTES, MOST_FRAME_BYTES, Reply};
use crate::sys::{self, POLLOUT, Poll, SECOND};

/// The link is taken to be lost after so many seconds in which nothing comes, or nothing can be sent.
pub(crate) const MOST_SILENT_SECONDS: u32 = 60;

/// A pipe that can be written takes this much without waiting.
const PIPE_BUF: usize = 4096;

/// Replies on their way out. Once sending has failed they are dropped, and the agent's loop ends.
pub(crate) struct Sender {
    waiting: heapless::Vec<u8, { 2 * CHUNK_BYTES }>,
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
            if self.waiting.len() > CHUNK_BYTES {
                self.flush();
            }
            let _ = self.waiting.extend_from_slice(chunk);
        }
    }

    /// The descriptor's flags are shared with others, so it is polled in place of being made not to wait.
    pub(crate) fn flush(&mut self) {
        let (mut rest, mut seconds) = (&self.waiting[..], 0);
        while !rest.is_empty() && !self.is_lost {
            let mut polls = [Poll::new(Some(1), POLLOUT)];
            sys::poll(&mut polls, SECOND);
            let piece = &rest[..rest.len().min(PIPE_BUF)];
            match if polls[0].is_ready() { sys::write(1, piece) } else { Err(Errno::EAGAIN) } {
                Ok(len) => (rest, seconds) = (&rest[len..], 0),
                Err(Errno::EAGAIN) if seconds < MOST_SILENT_SECONDS => seconds += 1,
                Err(_) => self.is_lost = true,
            }
        }
        self.waiting.clear();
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
