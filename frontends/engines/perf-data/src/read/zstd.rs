//! The zstd stream that runs through the bodies of compressed records.

use pmuscope_import::zstd_window;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::Error;

const LAST_BLOCK: [u8; 3] = [1, 0, 0];
const SINGLE_SEGMENT: u8 = 1 << 5;
const HAS_CHECKSUM: u8 = 1 << 2;

#[derive(Default)]
pub(crate) struct Inflater {
    decoder: FrameDecoder,
    /// The start of a block or of a frame's header.
    pending: Vec<u8>,
    window: u64,
    has_checksum: bool,
}

impl Inflater {
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
    }

    /// How far what comes out is behind what has gone in. Nothing is held back between frames.
    pub(crate) fn lag(&self) -> u64 {
        if self.decoder.is_finished() { 0 } else { self.window }
    }

    /// Appends what one more block gives, which bounds the memory. `false` if none is whole.
    pub(crate) fn next_block(&mut self, out: &mut Vec<u8>) -> Result<bool, Error> {
        if self.decoder.is_finished() && !self.start_frame()? {
            return Ok(false);
        }
        let Some(block) = self.block_length().and_then(|length| self.pending.get(..length)) else {
            return Ok(false);
        };
        self.decoder.decode_blocks(block, BlockDecodingStrategy::UptoBlocks(1)).map_err(damaged)?;
        self.pending.drain(..block.len());
        self.decoder.collect_to_writer(out)?;
        Ok(true)
    }

    /// Appends what is held back, since perf never ends its frame. `false` if a block was cut short.
    pub(crate) fn finish(&mut self, out: &mut Vec<u8>) -> Result<bool, Error> {
        let was_whole = self.pending.is_empty();
        if !self.decoder.is_finished() {
            self.pending = LAST_BLOCK.into();
            self.pending.extend([0; 4]);
            self.next_block(out)?;
        }
        Ok(was_whole)
    }

    fn start_frame(&mut self) -> Result<bool, Error> {
        let Some(&[descriptor, window]) = self.pending.get(4..6) else { return Ok(false) };
        let is_single = descriptor & SINGLE_SEGMENT != 0;
        let size_bytes = [usize::from(is_single), 2, 4, 8][usize::from(descriptor >> 6)];
        let dictionary_bytes = [0, 1, 2, 4][usize::from(descriptor & 3)];
        let length = 5 + usize::from(!is_single) + dictionary_bytes + size_bytes;
        let Some(header) = self.pending.get(..length) else { return Ok(false) };
        self.decoder.reset(header).map_err(damaged)?;
        self.pending.drain(..length);
        self.has_checksum = descriptor & HAS_CHECKSUM != 0;
        self.window =
            zstd_window([descriptor, window], self.decoder.content_size()).map_err(Error::new)?;
        Ok(true)
    }

    fn block_length(&self) -> Option<usize> {
        let &[low, middle, high] = self.pending.first_chunk()?;
        let (is_last, is_run) = (low & 1 == 1, low >> 1 & 3 == 1);
        let size = u32::from_le_bytes([low, middle, high, 0]) as usize >> 3;
        Some(3 + if is_run { 1 } else { size } + if is_last && self.has_checksum { 4 } else { 0 })
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format_args!("its zstd stream is damaged: {cause}"))
}
