//! Writing the two forms of `perf.data`.

mod compression;
mod description;
mod records;
mod seekable;
mod stream;

use std::ffi::OsString;
use std::fs::File;
use std::io;

use description::Description;
pub use description::{Ending, Event, Host, Progress, metadata};
pub use records::{
    BlockedThread, PendingRecord, put_accounts, put_build_id, put_comm, put_end_of_round,
    put_lost_samples, put_names, put_place, put_plan, put_start, put_switch, put_totals,
    put_trimmed, put_unwound, records_in,
};
use seekable::Seekable;
use stream::Stream;

use crate::layout::feature;

/// Where a recording goes, and so which form of `perf.data` it has.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output {
    /// An empty regular file, which gets the usual form.
    File(File),
    /// A pipe or the like, which gets the form of `perf record -o -`.
    Stream(File),
}

/// A `perf.data` that is being written.
pub struct Writer {
    form: Form,
    compresses: bool,
}

enum Form {
    Seekable(Seekable),
    Stream(Stream),
}

impl Writer {
    /// Writes all that comes before the records. `command_line` is the recorder's own.
    pub fn new(
        output: Output,
        events: &[Event<'_>],
        host: Host,
        command_line: &[OsString],
        compresses: bool,
    ) -> io::Result<Self> {
        let mut about = Description::new(events, host, command_line);
        about.0.extend(compresses.then(|| (feature::COMPRESSED, compression::section())));
        let form = match output {
            Output::File(file) => Form::Seekable(Seekable::new(file, events, about)?),
            Output::Stream(file) => Form::Stream(Stream::new(file, events, &about)?),
        };
        Ok(Self { form, compresses })
    }

    /// Adds whole records.
    pub fn append(&mut self, records: &[u8]) -> io::Result<()> {
        let compressed = self.compresses.then(|| compression::compressed(records));
        let records = compressed.as_deref().unwrap_or(records);
        match &mut self.form {
            Form::Seekable(file) => file.append(records),
            Form::Stream(stream) => stream.append(records),
        }
    }

    /// Writes the rest, and returns the length of it all. A stream gets only the progress.
    pub fn finish(self, ending: Ending) -> io::Result<u64> {
        match self.form {
            Form::Seekable(file) => file.finish(ending),
            Form::Stream(stream) => stream.finish(ending.progress),
        }
    }
}
