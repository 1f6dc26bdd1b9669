//! What is put around an input.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;
use std::sync::Arc;

use super::Progress;

pub(super) struct Counting<R> {
    pub(super) input: R,
    pub(super) progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&bytes| (self.progress)(Progress::Read(bytes as u64)))
    }
}

/// Ends where a compressed stream was cut short, so that what it held is not lost.
pub(super) struct UntilCut<R> {
    pub(super) input: R,
    pub(super) is_cut: Rc<Cell<bool>>,
}

impl<R: Read> Read for UntilCut<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_cut.get() {
            return Ok(0);
        }
        self.input.read(buffer).or_else(|error| {
            self.is_cut.set(error.kind() == io::ErrorKind::UnexpectedEof);
            if self.is_cut.get() { Ok(0) } else { Err(error) }
        })
    }
}
