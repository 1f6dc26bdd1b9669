//! `perf.data`, as perf, simpleperf and pmuscope write it.
//!
//! Records are read once, as a stream. Equal call chains become one as they are decoded, so what
//! waits to be put in time order is small. Each chain is then placed in its process's mappings once,
//! and the samples go to a sink. The one that makes a profile names each address once, at the end.

mod chain;
mod decode;
mod dso;
mod generated;
mod live;
mod machine;
mod merge;
mod missing_names;
mod naming;
mod placer;
mod read_ahead;
mod replay;
mod space;
mod timeline;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use decode::{Decoded, Decoder};
pub(crate) use live::{Code, LiveDecoder, code_of};
use merge::Merger;
use pmuscope_perf_data::Metadata;
use pmuscope_perf_data::read::{self, Header};

use crate::{Error, Profile, Reader, SampleSink};

/// Reads the file form. `parts` are the files of records that `perf record --threads` puts beside it.
pub(super) fn read_file(
    file: &File,
    parts: &[PathBuf],
    reader: &Reader,
    sink: &mut dyn SampleSink,
) -> Result<Decoded, Error> {
    let header = Header::read(file)?;
    if header.has_parts() && parts.is_empty() {
        let error = Error::new("it is one part of a recording by `perf record --threads`");
        return Err(error.with_hint("name the folder that holds all the parts"));
    }
    let mut decoder = Decoder::new(header.metadata(file)?, reader, sink);
    decoder.trusts_rounds = parts.is_empty();
    header.read_records(reader.counting(header.records(file)?), &mut decoder)?;
    for part in parts {
        read::read_part(reader.counting(File::open(part)?), &mut decoder)?;
    }
    Ok(decoder.finish())
}

/// Reads the form for pipes, whose first record is at `offset`.
pub(super) fn read_pipe(
    input: impl Read,
    offset: u64,
    reader: &Reader,
    sink: &mut dyn SampleSink,
) -> Result<Decoded, Error> {
    let mut decoder = Decoder::new(Metadata::default(), reader, sink);
    read::read_pipe(input, offset, &mut decoder)?;
    Ok(decoder.finish())
}

/// Merges into a profile the samples that `read` gives to its sink.
pub(super) fn merged(
    reader: &Reader,
    read: impl FnOnce(&mut dyn SampleSink) -> Result<Decoded, Error>,
) -> Result<Profile, Error> {
    let mut merger = Merger::default();
    let decoded = read(&mut merger)?;
    Ok(merger.finish(decoded, reader))
}
