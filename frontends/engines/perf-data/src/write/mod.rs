//! Writing the two forms of `perf.data`.

mod description;
mod records;
mod seekable;
mod stream;

use std::ffi::OsString;
use std::fs::File;
use std::io;

use description::Description;
pub use description::{Event, Host, Progress, metadata};
pub use records::{
    PendingRecord, put_build_id, put_comm, put_end_of_round, put_lost_samples, records_in,
};
use seekable::Seekable;
use stream::Stream;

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
pub struct Writer(Form);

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
    ) -> io::Result<Self> {
        let about = Description::new(events, host, command_line);
        Ok(Self(match output {
            Output::File(file) => Form::Seekable(Seekable::new(file, events, about)?),
            Output::Stream(file) => Form::Stream(Stream::new(file, events, &about)?),
        }))
    }

    /// Adds whole records.
    pub fn append(&mut self, records: &[u8]) -> io::Result<()> {
        match &mut self.0 {
            Form::Seekable(file) => file.append(records),
            Form::Stream(stream) => stream.append(records),
        }
    }

    /// Writes the rest, and returns the length of it all. A stream has no place for the table of build ids.
    pub fn finish(self, build_ids: Vec<u8>, progress: Progress) -> io::Result<u64> {
        match self.0 {
            Form::Seekable(file) => file.finish(build_ids, progress),
            Form::Stream(stream) => stream.finish(progress),
        }
    }
}
