//! `perf.data`, as perf, simpleperf and pmuscope write it.
//!
//! Records are read once, as a stream. Equal call chains become one as they are decoded, so what
//! waits to be put in time order is small. Each chain is then placed in its process's mappings once,
//! and each address is named once at the end.

mod attr;
mod bytes;
mod chain;
mod decode;
mod dso;
mod embedded;
mod framing;
mod header;
mod machine;
mod metadata;
mod naming;
mod placer;
mod read_ahead;
mod replay;
mod sample;
mod space;
mod timeline;
mod unpack;
mod zstd;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use decode::Decoder;
use header::Header;
use metadata::Metadata;
use unpack::Leftover;

use crate::{Error, Profile, Reader};

/// The magic and the header's size, which is all the header that a pipe has.
pub(super) const PIPE_HEADER: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    File,
    Pipe,
}

/// `None` if these first bytes are not those of a `perf.data`.
pub(super) fn form(start: &[u8]) -> Result<Option<Form>, Error> {
    let unread = |kind| {
        let error = Error::new(format_args!("it is a perf.data {kind}, which is not supported"));
        Err(error.with_hint("the output of `perf script` for it can be read"))
    };
    match start.split_first_chunk() {
        Some((b"PERFILE2", size)) if size == PIPE_HEADER.to_le_bytes() => Ok(Some(Form::Pipe)),
        Some((b"PERFILE2", _)) => Ok(Some(Form::File)),
        Some((b"2ELIFREP", _)) => unread("from a big-endian machine"),
        Some((b"PERFFILE" | b"ELIFFREP", _)) => unread("in the format of before Linux 3.4"),
        _ => Ok(None),
    }
}

/// `parts` are the files of records that `perf record --threads` puts beside it.
pub(super) fn read_file(
    mut file: &File,
    parts: &[PathBuf],
    reader: &Reader,
) -> Result<Profile, Error> {
    let header = Header::read(file)?;
    if header.has_parts() && parts.is_empty() {
        let error = Error::new("it is one part of a recording by `perf record --threads`");
        return Err(error.with_hint("name the folder that holds all the parts"));
    }
    let mut decoder = Decoder::new(header.metadata(file)?, reader);
    decoder.trusts_rounds = parts.is_empty();
    file.seek(SeekFrom::Start(header.data.offset))?;
    let records = reader.counting(file.take(header.length_of_records()));
    let leftover = unpack::read(records, header.data.offset, &mut decoder)?;
    match header.incompleteness() {
        Some(warning) => decoder.warn(warning),
        None => warn_of(leftover, &mut decoder),
    }
    for part in parts {
        let leftover = unpack::read(reader.counting(File::open(part)?), 0, &mut decoder)?;
        warn_of(leftover, &mut decoder);
    }
    Ok(decoder.finish())
}

pub(super) fn read_pipe(mut input: impl Read, reader: &Reader) -> Result<Profile, Error> {
    io::copy(&mut input.by_ref().take(PIPE_HEADER), &mut io::sink())?;
    let mut decoder = Decoder::new(Metadata::default(), reader);
    let leftover = unpack::read(input, PIPE_HEADER, &mut decoder)?;
    warn_of(leftover, &mut decoder);
    Ok(decoder.finish())
}

fn warn_of(leftover: Option<Leftover>, decoder: &mut Decoder<'_>) {
    if let Some(Leftover { offset }) = leftover {
        decoder.warn(format!("it is truncated: the record at offset {offset} is not whole"));
    }
}
