//! Compressing an output whose name asks for it.

use std::io::{self, Write};
use std::path::Path;

use lzma_rust2::{XzOptions, XzWriter};
use ruzstd::encoding::CompressionLevel;

type Pack = fn(&[u8]) -> io::Result<Vec<u8>>;

/// The most that is held back between flushes.
const MOST_PENDING: usize = 4 << 20;

/// Each flush ends a stream of its own. All three formats read such a row of streams as one, so the
/// file is whole at any time.
struct Compressor<W> {
    file: W,
    pack: Pack,
    pending: Vec<u8>,
    /// An empty file is not valid in any of the formats, so the first flush always writes.
    has_stream: bool,
}

/// `file` itself, unless `path` ends in `.gz`, `.xz` or `.zst`.
pub(super) fn as_named(path: &Path, file: impl Write + Send + 'static) -> Box<dyn Write + Send> {
    let pack: Pack = match path.extension().and_then(|it| it.to_str()) {
        Some("gz") => gzip,
        Some("xz") => xz,
        Some("zst") => {
            |text| Ok(ruzstd::encoding::compress_to_vec(text, CompressionLevel::Fastest))
        }
        _ => return Box::new(file),
    };
    Box::new(Compressor { file, pack, pending: Vec::new(), has_stream: false })
}

/// Compresses bytes with gzip.
pub fn gzip(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text)?;
    encoder.finish()
}

fn xz(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = XzWriter::new(Vec::new(), XzOptions::with_preset(1))?;
    encoder.write_all(text)?;
    encoder.finish()
}

impl<W: Write> Write for Compressor<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() >= MOST_PENDING {
            self.flush()?;
        }
        self.pending.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_stream, true) || !self.pending.is_empty() {
            self.file.write_all(&(self.pack)(&std::mem::take(&mut self.pending))?)?;
        }
        self.file.flush()
    }
}
