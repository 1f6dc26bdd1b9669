//! Undoes the compression that a stream's first bytes announce.

use std::io::ErrorKind::UnexpectedEof;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::errors::ReadFrameHeaderError::SkipFrame;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const LONGEST_MAGIC: u64 = 6;
/// The limit on xz's memory: four times what `xz -9` needs.
const XZ_MEMORY_KIB: u32 = 256 << 10;
/// The limit on a window, which is what zstd's highest level uses.
const LARGEST_ZSTD_WINDOW: u64 = 128 << 20;

/// The plain stream, and the name of the compression if there was one: gzip, xz or zstd.
pub fn decompress(
    input: impl Read + Send + 'static,
) -> io::Result<(Box<dyn Read + Send>, Option<&'static str>)> {
    decompress_boxed(Box::new(input))
}

/// It is not generic, so that the three decoders are compiled once.
fn decompress_boxed(
    mut input: Box<dyn Read + Send>,
) -> io::Result<(Box<dyn Read + Send>, Option<&'static str>)> {
    let mut magic = Vec::new();
    input.by_ref().take(LONGEST_MAGIC).read_to_end(&mut magic)?;
    let input = BufReader::new(Cursor::new(magic.clone()).chain(input));
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => (Box::new(MultiGzDecoder::new(input)), Some("gzip")),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            (Box::new(XzReader::new_mem_limit(input, true, XZ_MEMORY_KIB)), Some("xz"))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            (Box::new(ZstdFrames { input, frame: FrameDecoder::new() }), Some("zstd"))
        }
        _ => (Box::new(input), None),
    })
}

/// The window of a zstd frame, from the two bytes after its magic. Fails if it is past the limit.
pub fn zstd_window([descriptor, window]: [u8; 2], content_size: u64) -> io::Result<u64> {
    const SINGLE_SEGMENT: u8 = 1 << 5;
    let stated = (8 + u64::from(window & 7)) << (7 + (window >> 3));
    let bytes = if descriptor & SINGLE_SEGMENT == 0 { stated } else { content_size };
    if bytes > LARGEST_ZSTD_WINDOW {
        return Err(io::Error::other("its zstd window is over the limit of 128 MiB"));
    }
    Ok(bytes)
}

/// A reader of zstd frames. `ruzstd`'s own stops after one frame, and does not compare checksums.
struct ZstdFrames<R> {
    input: R,
    frame: FrameDecoder,
}

impl<R: BufRead> ZstdFrames<R> {
    fn check_frame(&self) -> io::Result<()> {
        match self.frame.get_checksum_from_data() {
            Some(sum) if Some(sum) != self.frame.get_calculated_checksum() => {
                Err(io::Error::other("wrong checksum"))
            }
            _ => Ok(()),
        }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        let mut start = [0; 6];
        self.input.read_exact(&mut start)?;
        // One that has been used would refuse a window of over 100 MiB.
        self.frame = FrameDecoder::new();
        match self.frame.reset(start.chain(&mut self.input)) {
            Err(FrameDecoderError::ReadFrameHeaderError(SkipFrame { length, .. })) => {
                let skipped = io::copy(&mut (&mut self.input).take(length.into()), &mut io::sink());
                if skipped? == u64::from(length) { Ok(()) } else { Err(UnexpectedEof.into()) }
            }
            Err(error) => Err(io::Error::other(error)),
            Ok(()) => zstd_window([start[4], start[5]], self.frame.content_size()).map(drop),
        }
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if self.frame.is_finished() {
                self.check_frame()?;
                if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.start_frame()?;
            } else {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.input, one_block).map_err(io::Error::other)?;
            }
        }
        self.frame.read(buffer)
    }
}
