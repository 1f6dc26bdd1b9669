//! Compressed records, as `perf record -z` writes them.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::layout::{RECORD_HEADER_BYTES, kind};
use crate::{Put, RawRecord};

/// The most that one zstd frame holds. perf makes room for this much at each compressed record.
const FRAME_BYTES: usize = 512 << 10;

/// The section that tells perf to expect them: a version, zstd, a level, a ratio and that room.
pub(super) fn section() -> Vec<u8> {
    Vec::new().u32(0).u32(1).u32(1).u32(1).count(2 * FRAME_BYTES).clone()
}

/// Compresses whole records. The ends of rounds stay outside, as in perf's files.
pub(super) fn compressed(mut records: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    while !records.is_empty() {
        let mut len = 0;
        while let Some((record, size)) = RawRecord::parse(&records[len..]) {
            if record.kind == kind::FINISHED_ROUND || len + size > FRAME_BYTES {
                break;
            }
            len += size;
        }
        let (frame, rest) = records.split_at(len.max(RECORD_HEADER_BYTES));
        records = rest;
        if len == 0 {
            out.bytes(frame);
            continue;
        }
        for piece in compress_to_vec(frame, CompressionLevel::Fastest).chunks(65_000) {
            out.record(kind::COMPRESSED, 0, piece);
        }
    }
    out
}
