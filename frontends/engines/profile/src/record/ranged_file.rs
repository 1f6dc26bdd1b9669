//! A file of the sampled machine, read in ranges.

use std::io::{self, Read, Seek, SeekFrom};

use pmuscope_core::Kernel;

/// A file of a [`Kernel`]'s, from some offset on.
pub(super) struct RangedFile<'f> {
    kernel: &'f dyn Kernel,
    path: &'f str,
    start: u64,
    position: u64,
}

impl<'f> RangedFile<'f> {
    pub(super) fn new(kernel: &'f dyn Kernel, path: &'f str, start: u64) -> Self {
        Self { kernel, path, start, position: 0 }
    }
}

impl Read for RangedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let offset = self.start.saturating_add(self.position);
        let len = self.kernel.read_file_at(self.path, offset, buffer).map_err(io::Error::other)?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for RangedFile<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(distance) => self.position.saturating_add_signed(distance),
            // The length is not known. Readers ask for it only to bound what they allocate.
            SeekFrom::End(_) => 1 << 24,
        };
        Ok(self.position)
    }
}
