//! Compressed records, as `perf record -z` writes them.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::layout::{RECORD_HEADER_BYTES, kind};
use crate::{Put, RawRecord};

/// The most that one zstd frame holds. perf makes room for this much at each compressed record.
const FRAME_BYTES: usize = 128 << 10;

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
        // perf refuses a piece of a frame that gives no bytes, so what fits no record stays as it is.
        let packed = (len > 0).then(|| compress_to_vec(frame, CompressionLevel::Fastest));
        if !packed.is_some_and(|packed| out.record(kind::COMPRESSED, 0, &packed)) {
            out.bytes(frame);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_never_split() {
        let records = |byte: &mut dyn FnMut() -> u8| {
            let mut out = Vec::new();
            for _ in 0..3 {
                out.record(kind::SAMPLE, 0, &(0..40_000).map(|_| byte()).collect::<Vec<_>>());
            }
            out
        };
        let mut random = fastrand::Rng::with_seed(1);
        let noise = records(&mut || random.u8(..));
        assert_eq!(compressed(&noise), noise);
        let packed = compressed(&records(&mut || 0));
        let (first, size) = RawRecord::parse(&packed).unwrap();
        assert_eq!((first.kind, size), (kind::COMPRESSED, packed.len()));
    }
}
