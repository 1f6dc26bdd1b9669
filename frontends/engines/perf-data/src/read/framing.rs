//! Cutting a stream of bytes into records.

use crate::layout::{RECORD_HEADER_BYTES, kind};
use crate::{Error, RawRecord};

#[derive(Debug, Default)]
pub(crate) struct Framer {
    /// The offset of the first byte that has not been used.
    pub(crate) offset: u64,
    unskipped: u64,
    passes_over_text: bool,
    /// Whether there was text between the records.
    pub(crate) has_text: bool,
}

impl Framer {
    pub(crate) fn at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// Skips text between records, for a pipe, into which `2>&1` also puts what perf and its command print.
    pub(crate) fn passing_over_text(self) -> Self {
        Self { passes_over_text: true, ..self }
    }

    /// Hands over each whole record with its offset, and returns how many bytes were used.
    pub(crate) fn split(
        &mut self,
        bytes: &[u8],
        mut take: impl FnMut(RawRecord<'_>, u64) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        let mut rest = bytes;
        loop {
            let skipped = usize::try_from(self.unskipped).unwrap_or(usize::MAX).min(rest.len());
            self.unskipped -= skipped as u64;
            self.offset += skipped as u64;
            rest = &rest[skipped..];
            if self.passes_over_text
                && let length @ 1.. = length_of_text(rest)
            {
                (self.unskipped, self.has_text) = (length as u64, true);
                continue;
            }
            let Some((record, size)) = RawRecord::parse(rest) else { break };
            check(record.kind, size).map_err(|error| error.at(self.offset))?;
            let Some(body) = record.body.get(..size - RECORD_HEADER_BYTES) else { break };
            let record = RawRecord { body, ..record };
            let length = record.payload().saturating_add(size as u64);
            // The formats of tracepoints are needed, so they count as a part of their record.
            let end = if record.kind == kind::TRACING_DATA { length } else { size as u64 };
            let body = usize::try_from(end).ok().and_then(|end| rest.get(RECORD_HEADER_BYTES..end));
            let Some(body) = body else { break };
            take(RawRecord { body, ..record }, self.offset)?;
            self.unskipped = length;
        }
        Ok(bytes.len() - rest.len())
    }

    /// Whether the input may end with these bytes, which were not used. A message's last is not.
    pub(crate) fn may_end_with(&self, rest: &[u8]) -> bool {
        self.unskipped == 0
            && (rest.is_empty() || self.has_text && rest.len() == 1 || rest == b"\n")
    }
}

/// How many of the first bytes are surely text.
///
/// Text has no NUL, and the second byte of a record is one. So the last byte that looks like text is
/// not counted: it may be the type of the next record.
fn length_of_text(bytes: &[u8]) -> usize {
    let is_text = |byte: &&u8| !byte.is_ascii_control() || b"\t\n\r\x07\x08\x1b".contains(byte);
    let length = bytes.iter().take_while(is_text).count();
    match bytes[length..] {
        [] | [0, ..] => length.saturating_sub(1),
        _ => length,
    }
}

/// There is room for types that are yet to come, which are passed over.
fn check(kind: u32, size: usize) -> Result<(), Error> {
    if matches!(kind, 1..=255 | 32769..=33023) && size >= RECORD_HEADER_BYTES {
        return Ok(());
    }
    Err(Error::new(format_args!("it is damaged: no record has type {kind} and size {size}")))
}
