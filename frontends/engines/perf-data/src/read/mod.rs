//! Reading the records of a file or a pipe.

mod framing;
mod header;
mod unpack;
mod zstd;

use std::io::{self, Read};

use framing::Framer;
pub use header::Header;
pub use unpack::{RecordSink, read_whole_records};

use crate::Error;
use crate::layout::{MAGIC, PIPE_HEADER_BYTES};

/// How many of an input's first bytes [`form`] needs. What perf prints before it records fits in them.
pub const START: u64 = 16 << 10;

/// The two forms of `perf.data`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The usual form, which starts with a [`Header`].
    File,
    /// The form for pipes, with the offset of its first record.
    Pipe(u64),
}

/// The form of the input that starts with these bytes, or `None` if it is no `perf.data`.
pub fn form(start: &[u8]) -> Result<Option<Form>, Error> {
    let unread = |kind| {
        let error = Error::new(format_args!("it is a perf.data {kind}, which is not supported"));
        Err(error.with_hint("the output of `perf script` for it can be read"))
    };
    // With `2>&1`, perf's warnings come first. They have no NUL, so the first one is the header's.
    let first_nul = start.iter().position(|&byte| byte == 0).unwrap_or(0);
    let text = first_nul.saturating_sub(MAGIC.len() + 1);
    if start[text..].starts_with(&[*MAGIC, PIPE_HEADER_BYTES.to_le_bytes()].concat()) {
        return Ok(Some(Form::Pipe(text as u64 + PIPE_HEADER_BYTES)));
    }
    match start.split_first_chunk() {
        Some((MAGIC, _)) => Ok(Some(Form::File)),
        Some((b"2ELIFREP", _)) => unread("from a big-endian machine"),
        Some((b"PERFFILE" | b"ELIFFREP", _)) => unread("in the format of before Linux 3.4"),
        _ => Ok(None),
    }
}

/// Reads one of the files of records that `perf record --threads` puts beside the main one.
pub fn read_part(mut input: impl Read, sink: &mut impl RecordSink) -> Result<(), Error> {
    if let Some(truncation) = unpack::read(&mut input, &mut Framer::at(0), sink)? {
        sink.metadata().set_incomplete(truncation);
    }
    Ok(())
}

/// Reads the form for pipes, whose first record is at `offset`.
pub fn read_pipe(
    mut input: impl Read,
    offset: u64,
    sink: &mut impl RecordSink,
) -> Result<(), Error> {
    io::copy(&mut input.by_ref().take(offset), &mut io::sink())?;
    let mut framer = Framer::at(offset).passing_over_text();
    let truncation = unpack::read(&mut input, &mut framer, sink).map_err(|error| {
        error.with_hint("if it was saved with `2>&1`, a message may be inside a record")
    })?;
    if framer.has_text || offset > PIPE_HEADER_BYTES {
        let warning = "text between its records was passed over; `2>&1` puts it there";
        sink.metadata().warnings.push(warning.into());
    }
    if let Some(truncation) = truncation {
        sink.metadata().set_incomplete(truncation);
    }
    Ok(())
}
