//! The commands' standard input, output and error. All commands share them, as they would a shell's.

use pmuscope_core::{Descriptor, Errno};

use crate::link::Sender;
use crate::protocol::{CHUNK_BYTES, OUTPUT_WINDOW, Reply};
use crate::sys::{self, Fd, POLLIN, POLLOUT, Poll};

/// The largest pipe holds this many chunks. A command's children may go on writing for ever.
const MOST_CHUNKS_AT_EXIT: usize = 64;

pub(crate) struct Streams {
    /// The commands' ends. With no third, errors go where the output does.
    theirs: [Option<Fd>; 3],
    ours: [Option<Fd>; 3],
    /// The input that has found no room in its pipe yet.
    input: heapless::Vec<u8, CHUNK_BYTES>,
    /// The bytes of each output that have been sent and not yet taken.
    in_transit: [u64; 2],
}

impl Streams {
    pub(crate) const fn new() -> Self {
        let input = heapless::Vec::new();
        Self { theirs: [None, None, None], ours: [None, None, None], input, in_transit: [0; 2] }
    }

    pub(crate) fn open(
        &mut self,
        terminals: [Option<[u16; 2]>; 2],
        are_merged: bool,
    ) -> Result<(), Errno> {
        for stream in 0..3 - usize::from(are_merged) {
            // The C library buffers a command's output by lines only if it goes to a terminal.
            let size = stream.checked_sub(1).and_then(|output| terminals[output]);
            let mut ends =
                size.ok_or(Errno::ENXIO).and_then(Fd::terminal).or_else(|_| Fd::pipe())?;
            if stream == 0 {
                ends.reverse();
            }
            ends[0].never_wait();
            [self.ours[stream], self.theirs[stream]] = ends.map(Some);
        }
        Ok(())
    }

    /// A command's streams. It fails without them, since the command would get the link.
    pub(crate) fn for_command(&self) -> Result<[Option<Descriptor>; 3], Errno> {
        let [Some(input), Some(output), errors] = &self.theirs else { return Err(Errno::EMFILE) };
        Ok([input, output, errors.as_ref().unwrap_or(output)].map(|it| Some(Descriptor::new(it.0))))
    }

    pub(crate) fn add_input(&mut self, bytes: &[u8]) {
        if bytes.is_empty() || self.input.extend_from_slice(bytes).is_err() {
            self.ours[0] = None;
        }
    }

    pub(crate) fn note_taken(&mut self, output: u8, bytes: u32) {
        let output = usize::from(output & 1);
        self.in_transit[output] = self.in_transit[output].saturating_sub(bytes.into());
        if bytes == 0 {
            self.ours[1 + output] = None;
        }
    }

    /// What to wait on for each stream.
    pub(crate) fn poll(&self, stream: usize, takes_output: bool) -> Poll {
        let (is_wanted, wanted) = match stream.checked_sub(1) {
            Some(output) => (takes_output && self.in_transit[output] < OUTPUT_WINDOW, POLLIN),
            None => (!self.input.is_empty(), POLLOUT),
        };
        Poll::new(self.ours[stream].as_ref().filter(|_| is_wanted).map(|it| it.0), wanted)
    }

    /// Moves a chunk of a stream, and returns whether there was one.
    pub(crate) fn copy(&mut self, stream: usize, sender: &mut Sender) -> bool {
        let Some(Fd(ours)) = self.ours[stream] else { return false };
        let Some(output) = stream.checked_sub(1) else {
            let len = sys::write(ours, &self.input).unwrap_or(0);
            self.input.copy_within(len.., 0);
            self.input.truncate(self.input.len() - len);
            if self.input.is_empty() {
                sender.send(&Reply::InputTaken, &[]);
            }
            return len > 0;
        };
        let mut chunk = [0; CHUNK_BYTES];
        let Ok(len @ 1..) = sys::read(ours, &mut chunk) else { return false };
        self.in_transit[output] += len as u64;
        sender.send(&Reply::Output { output: (output == 1).into() }, &chunk[..len]);
        true
    }

    /// Sends what a command has left in its outputs, so that it comes before the news of its end.
    pub(crate) fn drain(&mut self, sender: &mut Sender) {
        for stream in 1..3 {
            let _ = (0..MOST_CHUNKS_AT_EXIT).all(|_| self.copy(stream, sender));
        }
    }
}
